"""What the comments of a CmdStan CSV file say about the device."""

import re
from dataclasses import dataclass, field, replace

from provision import reading, stored
from provision.devices.choice import named_like_a_cpu
from provision.devices.inventory import shown
from provision.errors import RequestError
from provision.explain import wording
from provision.model.row_compiler import Plan
from stanforge_inside import reports

# A spreadsheet quotes a line that has a comma in it, and pads each line with separators.
_SETTING = re.compile(r'(?m)^[ \t"]*#\s*(\w+) *=(.*)')


@dataclass(frozen=True)
class Fit:
    offloaded: bool | None
    """Whether a kernel ran. With no report, whether the program was built to offload."""
    device: str | None
    platform: str | None
    reason: str
    device_share: float | None = None
    work: list[wording.Work] = field(default_factory=list)


def _verdict(flags: str | None, device: str | None, report: str) -> tuple[bool | None, str]:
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
    used, reason = reports.used_device(device, [report])
    if named_like_a_cpu(device):
        reason += " By its name that device is the CPU, not a GPU: run `stanforge doctor`."
    return used is not False, reason


def parse(text: str, name: str) -> Fit:
    text, settings = text.replace("\u00a0", " "), dict[str, str]()
    # A line with no end may have lost the flag that matters.
    for key, value in _SETTING.findall(text.rpartition("\n")[0]):
        settings.setdefault(key, value.strip(' \t,;"'))
    if not settings.keys() & {"stan_version_major", "stanc_version", "stancflags"}:
        raise RequestError(
            f"{name} does not start with the comments that CmdStan writes.",
            "Give one of fit$output_files() in R, or fit.runset.csv_files in Python. "
            "For a brms fit, run `stanforge::used_device(fit)` in R.",
        )
    device, report = shown(settings.get("opencl_device_name")), reports.find(text)
    offloaded, reason = _verdict(settings.get("stancflags"), device, report)
    counts = [re.match(r"\d*", settings.get(key, "")) for key in ("num_chains", "num_threads")]
    if (
        offloaded
        and not report
        and all(count and count[0] not in ("", "0", "1") for count in counts)
    ):
        reason += (
            " Its chains were threads of one process, which gives wrong draws with OpenCL "
            "unless stanforge built the CmdStan."
        )
    fit = Fit(offloaded, device, shown(settings.get("opencl_platform_name")), reason)
    if not report:
        return replace(fit, device_share=0 if offloaded is False else None)
    try:
        statements = wording.whole(stored.from_json(Plan, report).statements, {})
    except ValueError as error:
        raise RequestError(
            f"In {name}, stanforge's report is damaged: {error}.",
            "Give the file as CmdStan wrote it.",
        ) from error
    work = wording.work(statements.values(), {})
    return replace(fit, device_share=reports.device_share(report), work=work)


def read_fit(source: str) -> Fit:
    with reading.opened(source) as file:
        return parse(reading.as_text(reports.read_ends(file), source), reading.name_of(source))
