"""What to expect from a GPU. It promises a gain only where the CPU has little left to do."""

from collections.abc import Sequence
from typing import Protocol

from provision.explain.cpu_work import CpuWork
from provision.model.host_limit import host_limit

_MOST_NAMED = 3


class Judged(Protocol):
    @property
    def offloaded(self) -> bool: ...
    @property
    def fused(self) -> bool: ...
    @property
    def prior(self) -> bool: ...


def _named(work: Sequence[str]) -> str:
    rest = len(work) - _MOST_NAMED
    return "; ".join(work[:_MOST_NAMED]) + (f"; and {rest} more" if rest > 0 else "")


def _outlook(work: CpuWork, any_fused: bool, all_fused: bool) -> str:
    if work.per_row:
        return (
            f"Expect {'a limited' if any_fused else 'little or no'} gain from a GPU, because every "
            f"gradient still goes through the rows on the CPU, for: {_named(work.per_row)}."
        )
    if work.unsized:
        return (
            f"Every gradient also spends time on the CPU, for: {_named(work.unsized)}. "
            "A GPU does not shorten that, so measure with `stanforge bench`."
        )
    rows = round(host_limit(), -3) if all_fused else 20_000
    return f"That starts to pay at about {rows:,} rows, and the gain grows with them."


def summarise(statements: Sequence[Judged], work: CpuWork) -> str:
    """A prior that is fused reads rows of data, as the model for a missing value does."""
    likelihood = [each for each in statements if each.fused or not each.prior]
    sent, fused = sum(it.offloaded for it in likelihood), sum(it.fused for it in likelihood)
    if sent:
        count = f"Likelihood statements on the device: {sent} of {len(likelihood)}"
        share = f" ({fused} fused)" if fused else ""
        few = f" With up to {host_limit()} rows, a fused statement stays on the CPU." * bool(fused)
        return f"{count}{share}. {_outlook(work, fused > 0, fused == sent)}{few}"
    if any(each.offloaded for each in statements):
        return "Only priors go to the device, so a GPU is unlikely to make this model faster."
    return "Nothing in this model goes to the device, so a GPU will not make it faster."
