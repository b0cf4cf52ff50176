"""Probes of Stan itself, driven through cmdstanpy as a user would drive it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from provision.verify.checks import TOLERANCE, Outcome, Probe, failed, passed
from provision.verify.inquiry import Inquiry

_SCRIPT = "ask_stan.py"
_LARGEST_Z = 4
_LINEAR_ALGEBRA_KERNELS = ("matrix_multiply", "cholesky_decompose")

WRONG_ANSWER = "Do not use results from this environment."


def judge_agreement(found: Mapping[str, Any], kernels: Sequence[str], rebuild: str) -> Outcome:
    error = found["error"]
    if error > TOLERANCE:
        return failed(
            f"log density and gradient differ from the CPU's by {error:.1e} (limit {TOLERANCE})",
            f"{WRONG_ANSWER} {rebuild} If it fails again, update the GPU's driver.",
        )
    if absent := [name for name in kernels if name not in found["kernels"]]:
        return failed(f"the kernel {absent[0]} was never launched", rebuild)
    return passed(f"log density and gradient match the CPU's to {error:.1e}")


def judge_recovery(found: Mapping[str, Sequence[float]], rebuild: str) -> Outcome:
    """The prior's sd is 1, so a posterior that is close to as wide has learnt nothing."""
    rows = list(zip(found["truth"], found["mean"], found["sd"], strict=True))
    for truth, mean, sd in rows:
        if not (0 < sd < 0.3 and abs(mean - truth) < _LARGEST_Z * sd):
            return failed(
                f"a coefficient of {truth:g} came out as {mean:.2f}, with sd {sd:.2f}",
                f"{WRONG_ANSWER} {rebuild}",
            )
    worst = max(abs(mean - truth) / sd for truth, mean, sd in rows)
    return passed(f"{len(rows)} coefficients recovered, all within {worst:.1f} sd")


class StanProbes:
    def __init__(self, inquiry: Inquiry, device_name: str, stock: bool, rebuild: str) -> None:
        self._inquiry = inquiry
        self._device_name = device_name
        self._stock = stock
        self._rebuild = rebuild

    def probes(self) -> list[Probe]:
        rebuild = self._rebuild
        return [
            Probe(
                "compile",
                "Compiling two models, for the CPU and for OpenCL",
                self._compile,
                f"Check your own settings in CmdStan's make/local. If they are sound: {rebuild}",
                ("environment",),
            ),
            Probe("stan-device", "Starting Stan", self._named, rebuild, ("kernel", "compile")),
            Probe("launches", "Counting launches", self._launches, rebuild, ("stan-device",)),
            Probe("gradient", "Comparing gradients", self._gradient, rebuild, ("launches",)),
            Probe("sampling", "Sampling", self._sampling, rebuild, ("gradient",)),
            Probe("linear-algebra", "Comparing matrices", self._matrices, rebuild, ("launches",)),
        ]

    def _compile(self) -> Outcome:
        found = self._inquiry.ask(_SCRIPT, "compile", seconds=1800)
        return passed(f"cmdstanpy built {found['count']} programs in {found['seconds']:.0f} s")

    @cached_property
    def _first_run(self) -> Any:
        return self._inquiry.ask(_SCRIPT, "start", seconds=300)

    def _named(self) -> Outcome:
        named = self._first_run["device"]
        if named != self._device_name:
            return failed(
                f"Stan names {named or 'no device'}, not {self._device_name}", self._rebuild
            )
        return passed(f"opencl_device_name = {named}")

    def _launches(self) -> Outcome:
        launches, gradients = self._first_run["launches"], self._first_run["gradients"]
        detail = f"{launches} kernel launches for {gradients} gradients"
        if launches >= gradients > 0:
            return passed(detail)
        remedy = "Stock CmdStan does this under cmdstanpy. Run `stanforge build` without --stock."
        return failed(
            f"{detail}: Stan names the device, but computes on the CPU",
            remedy if self._stock else f"The model was translated for the CPU. {self._rebuild}",
        )

    def _gradient(self) -> Outcome:
        found = self._inquiry.ask(_SCRIPT, "compare", "logistic", seconds=300)
        return judge_agreement(found, ["calculate" if self._stock else "glm_rows"], self._rebuild)

    def _sampling(self) -> Outcome:
        return judge_recovery(self._inquiry.ask(_SCRIPT, "recover", seconds=600), self._rebuild)

    def _matrices(self) -> Outcome:
        found = self._inquiry.ask(_SCRIPT, "compare", "linear_algebra", seconds=600)
        return judge_agreement(found, _LINEAR_ALGEBRA_KERNELS, self._rebuild)
