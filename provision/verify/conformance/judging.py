"""From the trials of a case to its outcome."""

from collections.abc import Collection, Sequence

from provision.devices.checks import TOLERANCE, Outcome, failed, passed
from stanforge_inside.answers import Trial

_REMEDY = "Do not use this function with OpenCL on this device. Please report this table."


def _fault(trial: Trial) -> str | None:
    for side, problem in (("device", trial.device_problem), ("CPU", trial.cpu_problem)):
        if problem.startswith("failed"):
            return f"the {side} {problem}"
    device_stopped, cpu_stopped = (
        each.startswith("stopped") for each in (trial.device_problem, trial.cpu_problem)
    )
    if (trial.device_problem and not trial.cpu_problem) or (device_stopped and not cpu_stopped):
        return f"only the device {trial.device_problem}"
    if trial.cpu_problem and not trial.device_problem:
        return f"only the CPU {trial.cpu_problem}"
    if trial.cpu_problem:
        return f"both {trial.cpu_problem}" if trial.valid else None
    if not trial.error <= TOLERANCE:
        return f"error {trial.error:.1e}"
    if trial.valid and not trial.empty and not trial.launches:
        return "no kernel was launched"
    if trial.valid and not trial.empty and trial.declined:
        return "the device gave no answer, and left it to the CPU"
    return None


def judge_case(trials: Sequence[Trial]) -> Outcome:
    faults = [f"{trial.label}: {fault}" for trial in trials if (fault := _fault(trial))]
    if faults:
        more = f" (and {len(faults) - 1} more)" if faults[1:] else ""
        return failed(faults[0] + more, _REMEDY)
    errors = [trial.error for trial in trials if not trial.cpu_problem]
    refused = len(trials) - len(errors)
    return passed(f"error {max(errors):.1e} on {len(errors)} inputs; both refuse {refused}")


def judge_coverage(offloaded: Collection[str], covered: Collection[str]) -> Outcome:
    remedy = "Bring provision/verify/conformance/suite.toml into line with this stanc."
    if missing := sorted({*offloaded} - {*covered}):
        return failed(f"stanc offloads {', '.join(missing)}, which the suite lacks", remedy)
    if extra := sorted({*covered} - {*offloaded}):
        return failed(f"stanc does not offload {', '.join(extra)}", remedy)
    return passed(f"stanc offloads {len(offloaded)} functions, and each has a case")
