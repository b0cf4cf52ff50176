"""Probes of each way to drive Stan: the same file is built both ways, and sampled briefly."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from provision.environments.records import Record
from provision.verify.checks import TOLERANCE, Outcome, Probe, failed, passed
from provision.verify.inquiry import Inquiry
from provision.verify.stan import WRONG_ANSWER


def judge_interface(found: Mapping[str, Any], rebuild: str) -> Outcome:
    """With one seed and a fixed step, the draws agree only if every gradient did."""
    device, cpu = found["opencl"], found["cpu"]
    counted = f"{device['launches']} kernel launches for {device['gradients']} gradients"
    if not device["launches"] >= device["gradients"] > 0:
        return failed(f"{counted}: asked for OpenCL, it computes on the CPU", rebuild)
    if cpu["launches"]:
        return failed("asked for the CPU, it runs the OpenCL program", rebuild)
    error = found["error"]
    if error > TOLERANCE:
        return failed(f"draws differ from the CPU's by {error:.1e}", f"{WRONG_ANSWER} {rebuild}")
    return passed(f"{counted}; draws match the CPU's to {error:.1e}")


def interface_probes(inquiry: Inquiry, record: Record, rebuild: str) -> list[Probe]:
    def check(name: str) -> Outcome:
        found = inquiry.ask("ask_interfaces.py", "both_ways", name, seconds=1800)
        return judge_interface(found, rebuild)

    names = ["make", "cmdstanpy", *(["cmdstanr", "brms"] if "r" in record.addons else [])]
    return [
        Probe(name, f"Sampling through {name}", partial(check, name), rebuild, ("launches",))
        for name in names
    ]
