"""Checks that the locked interfaces and CmdStan agree: every algorithm runs, in both builds."""

from collections.abc import Sequence
from functools import cache, partial

from provision.devices.checks import Check, Outcome, failed, passed
from provision.environments.probing import ProbeError, Prober
from provision.environments.records import Record
from provision.verify.stan import WRONG_ANSWER
from stanforge_inside.answers import Inference

_CMDSTAN = (
    *("sample", "fixed_param", "optimize", "laplace", "variational", "pathfinder"),
    *("generate_quantities", "diagnose", "log_prob"),
)
ALGORITHMS = {
    "cmdstanpy": _CMDSTAN,
    "cmdstanr": _CMDSTAN,
    "brms": ("sampling", "meanfield", "fullrank", "pathfinder", "laplace", "fixed_param"),
}
_AT_ONE_POINT = ("diagnose", "log_prob")
_WITHOUT_THE_DENSITY = ("fixed_param", "generate_quantities")
# One point takes fewer launches, so a program that left the device after its first falls short.
_LAUNCHES_OF_A_SEARCH = 8


def _least_launches(interface: str, algorithm: str) -> int:
    """R compiles cmdstanr's log_prob itself, for the CPU."""
    if algorithm in _WITHOUT_THE_DENSITY or (interface, algorithm) == ("cmdstanr", "log_prob"):
        return 0
    return 1 if algorithm in _AT_ONE_POINT else _LAUNCHES_OF_A_SEARCH


def judge_algorithm(interface: str, calls: Sequence[Inference], rebuild: str) -> Outcome:
    if {call.opencl for call in calls} != {False, True}:
        return failed("it was not run in both builds", rebuild)
    least = _least_launches(interface, calls[0].algorithm)
    for call in calls:
        build = "with OpenCL" if call.opencl else "on the CPU"
        named = f"{call.algorithm}({call.options}) {build}"
        if call.problem:
            return failed(f"{named}: {call.problem.strip()[:240]}", rebuild)
        if not call.error <= 1:
            detail = f"{named}: the result is {call.error:.2g} times as far off as it may be"
            return failed(detail, f"{WRONG_ANSWER} {rebuild}")
        if call.opencl and call.launches < least:
            return failed(f"{named}: only {call.launches} kernel launches", rebuild)
        if call.launches and not call.opencl:
            return failed(f"{named}: it runs the OpenCL program", rebuild)
    launches = min(call.launches for call in calls if call.opencl)
    device = f"at least {launches} kernel launches with OpenCL" if least else "it needs no device"
    return passed(f"{len(calls)} calls gave the right result; {device}")


def algorithm_checks(prober: Prober, record: Record, rebuild: str) -> list[Check]:
    @cache
    def run_all(interface: str) -> list[Inference] | str:
        """One probe serves all of an interface's checks, and so does its failure."""
        try:
            return prober.ask(list[Inference], "algorithms.run_all", interface, seconds=1800)
        except ProbeError as error:
            return str(error)

    def check(interface: str, algorithm: str) -> Outcome:
        if isinstance(found := run_all(interface), str):
            return failed(found, rebuild)
        calls = [call for call in found if call.algorithm == algorithm]
        return judge_algorithm(interface, calls, rebuild)

    return [
        Check(
            f"{interface}-{algorithm}",
            f"Every algorithm of {interface}" if algorithm == algorithms[0] else "",
            partial(check, interface, algorithm),
            rebuild,
            (interface,),
        )
        for interface, algorithms in ALGORITHMS.items()
        if interface == "cmdstanpy" or "r" in record.addons
        for algorithm in algorithms
    ]
