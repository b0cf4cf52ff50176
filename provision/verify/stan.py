"""Checks of Stan itself, driven through cmdstanpy as a user would drive it."""

from collections.abc import Sequence
from functools import cached_property

from provision.devices.checks import TOLERANCE, Check, Outcome, failed, passed
from provision.environments.probing import Prober
from stanforge_inside.answers import Agreement, Compiled, Estimate, FirstRun

_LARGEST_Z = 4
_LINEAR_ALGEBRA_KERNELS = ("matrix_multiply", "cholesky_decompose")

WRONG_ANSWER = "Do not use results from this environment."


def judge_agreement(found: Agreement, kernels: Sequence[str], rebuild: str) -> Outcome:
    error = found.error
    if error > TOLERANCE:
        return failed(
            f"log density and gradient differ from the CPU's by {error:.1e} (limit {TOLERANCE})",
            f"{WRONG_ANSWER} {rebuild} If it fails again, update the GPU's driver.",
        )
    if absent := [name for name in kernels if name not in found.kernels]:
        return failed(f"the kernel {absent[0]} was never launched", rebuild)
    return passed(f"log density and gradient match the CPU's to {error:.1e}")


def judge_recovery(found: Sequence[Estimate], rebuild: str) -> Outcome:
    """The prior's sd is 1, so a posterior that is close to as wide has learnt nothing."""
    for each in found:
        if not (0 < each.sd < 0.3 and abs(each.mean - each.truth) < _LARGEST_Z * each.sd):
            return failed(
                f"a coefficient of {each.truth:g} came out as {each.mean:.2f}, "
                f"with sd {each.sd:.2f}",
                f"{WRONG_ANSWER} {rebuild}",
            )
    worst = max(abs(each.mean - each.truth) / each.sd for each in found)
    return passed(f"{len(found)} coefficients recovered, all within {worst:.1f} sd")


class StanChecks:
    def __init__(self, prober: Prober, device_name: str, stock: bool, rebuild: str) -> None:
        self._prober = prober
        self._device_name = device_name
        self._stock = stock
        self._rebuild = rebuild

    def checks(self) -> list[Check]:
        rebuild = self._rebuild
        return [
            Check(
                "compile",
                "Compiling two models, for the CPU and for OpenCL",
                self._compile,
                f"Check your own settings in CmdStan's make/local. If they are sound: {rebuild}",
                ("environment",),
            ),
            Check("stan-device", "Starting Stan", self._named, rebuild, ("kernel", "compile")),
            Check("launches", "Counting launches", self._launches, rebuild, ("stan-device",)),
            Check("gradient", "Comparing gradients", self._gradient, rebuild, ("launches",)),
            Check("sampling", "Sampling", self._sampling, rebuild, ("gradient",)),
            Check("linear-algebra", "Comparing matrices", self._matrices, rebuild, ("launches",)),
        ]

    def _compile(self) -> Outcome:
        found = self._prober.ask(Compiled, "stan.compile_models", seconds=1800)
        return passed(f"cmdstanpy built {found.count} programs in {found.seconds:.0f} s")

    @cached_property
    def _first_run(self) -> FirstRun:
        return self._prober.ask(FirstRun, "stan.start", seconds=300)

    def _named(self) -> Outcome:
        named = self._first_run.device
        if named != self._device_name:
            return failed(
                f"Stan names {named or 'no device'}, not {self._device_name}", self._rebuild
            )
        return passed(f"opencl_device_name = {named}")

    def _launches(self) -> Outcome:
        work = self._first_run.work
        if work.on_device:
            return passed(str(work))
        remedy = "Stock CmdStan does this under cmdstanpy. Run `stanforge build` without --stock."
        return failed(
            f"{work}: Stan names the device, but computes on the CPU",
            remedy if self._stock else f"The model was translated for the CPU. {self._rebuild}",
        )

    def _gradient(self) -> Outcome:
        found = self._prober.ask(Agreement, "stan.compare", "logistic", seconds=300)
        return judge_agreement(found, ["calculate" if self._stock else "glm_rows"], self._rebuild)

    def _sampling(self) -> Outcome:
        found = self._prober.ask(list[Estimate], "stan.recover", seconds=600)
        return judge_recovery(found, self._rebuild)

    def _matrices(self) -> Outcome:
        found = self._prober.ask(Agreement, "stan.compare", "linear_algebra", seconds=600)
        return judge_agreement(found, _LINEAR_ALGEBRA_KERNELS, self._rebuild)
