"""Checks of each way to drive Stan: the same file is built both ways, and sampled briefly."""

from functools import partial

from provision.devices.checks import TOLERANCE, Check, Outcome, failed, passed
from provision.environments.probing import Prober
from provision.environments.records import Record
from provision.verify.stan import WRONG_ANSWER
from stanforge_inside.answers import BothBuilds


def judge_interface(found: BothBuilds, rebuild: str) -> Outcome:
    """With one seed and a fixed step, the draws agree only if every gradient did."""
    if not found.opencl.on_device:
        return failed(f"{found.opencl}: asked for OpenCL, it computes on the CPU", rebuild)
    if found.cpu.launches:
        return failed("asked for the CPU, it runs the OpenCL program", rebuild)
    error = found.error
    if error > TOLERANCE:
        return failed(f"draws differ from the CPU's by {error:.1e}", f"{WRONG_ANSWER} {rebuild}")
    return passed(f"{found.opencl}; draws match the CPU's to {error:.1e}")


def interface_checks(prober: Prober, record: Record, rebuild: str) -> list[Check]:
    def check(name: str) -> Outcome:
        found = prober.ask(BothBuilds, "interfaces.both_builds", name, seconds=1800)
        return judge_interface(found, rebuild)

    names = ["make", "cmdstanpy", *(["cmdstanr", "brms"] if "r" in record.addons else [])]
    return [
        Check(name, f"Sampling through {name}", partial(check, name), rebuild, ("launches",))
        for name in names
    ]
