"""What the head of a CmdStan CSV file says about OpenCL."""

import re
from dataclasses import dataclass

from provision import reading
from provision.devices.choice import named_like_a_cpu
from provision.devices.inventory import shown
from provision.errors import RequestError

# The draws may run to gigabytes, and the comments that matter come before them.
_HEAD_BYTES = 100_000
# A spreadsheet quotes a line that has a comma in it, and pads each line with separators.
_SETTING = re.compile(r'(?m)^[ \t"]*#\s*(\w+) *=(.*)')


@dataclass(frozen=True)
class Fit:
    offloaded: bool | None
    """Whether the program was built to offload; None if the file does not say."""
    device: str | None
    platform: str | None
    reason: str


def _verdict(flags: str | None, device: str | None) -> tuple[bool | None, str]:
    recompile = (
        "Compile it again with `cpp_options = list(stan_opencl = TRUE)` and "
        "`force_recompile = TRUE`, or in an environment from `stanforge build`."
    )
    if flags is None:
        named = f"It names {device}, which does not prove any use of it. " if device else ""
        return None, (
            f"The file has no stancflags line, so it does not say how the model was built. {named}"
            "It is cut short, or from an old CmdStan."
        )
    # stanc accepts any unambiguous start of an option's name.
    if not re.search(r"--use(-o\w*)?\b", flags):
        if device:
            return False, (
                f"Not built to offload. The file names {device}, but --use-opencl is not in its "
                f"stancflags, so the device was opened and the model ran on the CPU. {recompile}"
            )
        return False, f"Not built to offload: this fit ran on the CPU, with no OpenCL. {recompile}"
    if device is None:
        return None, "stanc was given --use-opencl, but the file names no device. Is it edited?"
    reason = f"Built to offload, and run on {device}."
    if named_like_a_cpu(device):
        reason += " By its name that is the CPU, not a GPU: run `stanforge doctor`."
    return True, f"{reason} `stanforge explain --model` says which statements went there."


def parse(head: str, name: str) -> Fit:
    settings: dict[str, str] = {}
    for key, value in _SETTING.findall(head.replace("\u00a0", " ")):
        settings.setdefault(key, value.strip(' \t,;"'))
    if not settings.keys() & {"stan_version_major", "stanc_version", "stancflags"}:
        raise RequestError(
            f"{name} does not start with the comments that CmdStan writes.",
            "Give one of fit$output_files() in R, or fit.runset.csv_files in Python. "
            "For a brms fit, run `stanforge::used_device(fit)` in R.",
        )
    device = shown(settings.get("opencl_device_name"))
    offloaded, reason = _verdict(settings.get("stancflags"), device)
    counts = [re.match(r"\d*", settings.get(key, "")) for key in ("num_chains", "num_threads")]
    if offloaded and all(count and count[0] not in ("", "0", "1") for count in counts):
        reason += (
            " Its chains were threads of one process, which gives wrong draws with OpenCL "
            "unless stanforge built the CmdStan."
        )
    return Fit(offloaded, device, shown(settings.get("opencl_platform_name")), reason)


def read_fit(source: str) -> Fit:
    head = reading.as_text(reading.read_start(source, _HEAD_BYTES), source)
    # A line with no end may have lost the flag that matters.
    return parse(head.rpartition("\n")[0], reading.name_of(source))
