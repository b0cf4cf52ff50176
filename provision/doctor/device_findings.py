"""What a list of devices shows, whichever machine it came from."""

import shlex
from collections.abc import Iterator

from provision.devices.choice import Choice, integrated, suits_stan, too_old, twins
from provision.devices.inventory import Device, Failure, Inventory, Platform
from provision.doctor.findings import Finding

GET_A_DRIVER = (
    "With an NVIDIA card, on Linux or WSL2, run `stanforge build`. With AMD or Intel, install "
    "the maker's OpenCL driver (ROCm, or intel-opencl-icd), then run "
    "`stanforge build --target system`."
)


def in_r(device: Device) -> str:
    assert device.ids
    return f"opencl_ids = c({device.ids[0]}, {device.ids[1]})"


def judge(inventory: Inventory, choice: Choice) -> Iterator[Finding]:
    yield from map(_failure, inventory.failures)
    for device in inventory.devices:
        if device.type == "GPU":
            yield from _unfit(device, problem=choice.verdict == "no-gpu")
        if "pocl" in (device.version or "").lower() and "-generic" in (device.version or ""):
            yield Finding(
                "pocl-unknown-cpu",
                f"{device.label} reports '{device.version}': PoCL's LLVM does not know this CPU, "
                "and may fail to build kernels for it.",
                "Use a newer PoCL: `stanforge build --target pocl-cpu`.",
                problem=False,
            )
    for platform in inventory.platforms:
        if platform.device_count == 0:
            yield _empty(platform, inventory, choice)
    if choice.verdict == "no-gpu":
        yield from _no_gpu(inventory)
    if inventory.form != "live":
        yield from _limits_of_paste(inventory, choice)
    yield from _which_to_pick(inventory, choice)


def _failure(failure: Failure) -> Finding:
    if not failure.fatal:
        return Finding(
            "query-failed",
            f"{failure.driver} {failure.what}, so that value is unknown.",
            "Update that driver if Stan fails on it.",
            problem=False,
        )
    remedy = "Update or remove that driver. `stanforge build` uses only a driver of its own."
    if failure.icd_file:
        paths = shlex.join([failure.icd_file, f"{failure.icd_file}.off"])
        remedy = f"Update that driver, or turn it off: `sudo mv {paths}`."
    return Finding("driver-crash", f"{failure.driver} {failure.what}.", remedy)


def _unfit(gpu: Device, problem: bool) -> Iterator[Finding]:
    if gpu.fp64 is False:
        yield Finding(
            "no-fp64",
            f"{gpu.label} has no double precision (cl_khr_fp64), so it cannot run Stan.",
            "Use another GPU, or sample without OpenCL. Do not turn on fp64 emulation.",
            problem,
        )
    if too_old(gpu):
        yield Finding(
            "opencl-too-old",
            f"{gpu.label} offers '{gpu.version}', and Stan needs OpenCL 1.2.",
            "Install the maker's current driver (ROCm in place of Mesa's Clover, for AMD). "
            "If there is none, sample without OpenCL.",
            problem,
        )
    if gpu.available is False:
        yield Finding(
            "device-unavailable",
            f"{gpu.label} is listed, but its driver says that it or its compiler is unavailable.",
            "Close programs that hold it exclusively, or reinstall its driver.",
            problem,
        )


def _empty(platform: Platform, inventory: Inventory, choice: Choice) -> Finding:
    name = platform.name or "unnamed"
    where = f"Platform {platform.index} ({name})" if platform.index is not None else name
    remedy = "Remove that driver's file from /etc/OpenCL/vendors; the ids after it then go down."
    if "Portable Computing" in name:
        remedy = (
            "PoCL shows no device when it cannot write its cache, so first try "
            f"`export POCL_CACHE_DIR=$(mktemp -d)`. Failing that, {remedy[0].lower()}{remedy[1:]}"
        )
    elif choice.verdict == "no-gpu":
        remedy = (
            "If that driver is meant for your GPU, check that it supports the card and that you "
            "may open it: `sudo usermod -aG render,video $USER`, then log in again."
        )
    if platform.index == 0 and inventory.devices:
        return Finding(
            "empty-first-platform",
            f"{where} has no device. It keeps its index, and Stan opens 0:0 as it starts, so it "
            "aborts there even with valid opencl_ids.",
            remedy,
        )
    detail = f"{where} has no device. It keeps its index."
    return Finding("empty-platform", detail, remedy, problem=choice.verdict == "no-gpu")


def _no_gpu(inventory: Inventory) -> Iterator[Finding]:
    if not inventory.platforms:
        yield Finding(
            "no-platform",
            "The loader found no OpenCL driver: there are 0 platforms.",
            f"{GET_A_DRIVER} In a GPU container, run `mkdir -p /etc/OpenCL/vendors && echo "
            "libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd`. Installing "
            "pocl-opencl-icd hides the error, but adds only the CPU.",
        )
    elif not inventory.devices:
        yield Finding("no-device", "No OpenCL platform has a device.", GET_A_DRIVER)
    elif not any(device.type == "GPU" for device in inventory.devices):
        listed = "; ".join(f"{each.label} ({each.type})" for each in inventory.devices)
        yield Finding(
            "cpu-only",
            f"OpenCL shows no GPU, only: {listed}. Stan will use that without a warning, "
            "and gain nothing.",
            GET_A_DRIVER,
        )


def _limits_of_paste(inventory: Inventory, choice: Choice) -> Iterator[Finding]:
    if inventory.listings > 1:
        yield Finding(
            "several-listings",
            f"The paste holds {inventory.listings} different runs of clinfo. This is the last.",
            "To judge another, give it alone.",
            problem=False,
        )
    if inventory.form == "list":
        detail = "The list form gives names and ids, but neither type nor double precision."
    elif any(device.ids is None for device in inventory.devices):
        detail = "The paste lacks the headings or earlier devices that give a device its ids."
    elif not inventory.complete:
        detail = "The paste is cut: it does not show every platform and device."
    elif choice.verdict == "unknown":
        detail = "The paste does not show a device's type, version or double precision."
    else:
        return
    remedy = "Give all that plain `clinfo` prints; join the parts of a split post."
    yield Finding("paste-incomplete", detail, remedy, problem=False)


def _which_to_pick(inventory: Inventory, choice: Choice) -> Iterator[Finding]:
    pairs = twins(inventory)
    for one, other in pairs[:8]:
        yield Finding(
            "same-chip-twice",
            f"{one.label} ({one.platform}) and {other.label} ({other.platform}) look like one "
            "chip, listed by two drivers.",
            "Use one of them; using both adds nothing.",
            problem=False,
        )
    best = choice.device
    if best is None:
        return
    first = next((device for device in inventory.devices if device.ids == (0, 0)), None)
    if first and first != best:
        kind = "an integrated GPU" if first.type == "GPU" and integrated(first) else first.type
        yield Finding(
            "gpu-not-first",
            f"Stan's default, 0:0, is {first.title} ({kind}), not {best.title}.",
            f"Pass {in_r(best)} on every run.",
            problem=False,
        )
    doubles = {other if one == best or other != best else one for one, other in pairs}
    gpus = [each for each in inventory.devices if each.ids and suits_stan(each)]
    gpus = [each for each in gpus if each not in doubles]
    if len(gpus) > 1:
        yield Finding(
            "several-gpus",
            f"{len(gpus)} GPUs can run Stan: {'; '.join(each.label for each in gpus)}. "
            "All the chains of a run go to one.",
            "To use them all, start one run for each, with its own opencl_ids and seed.",
            problem=False,
        )
