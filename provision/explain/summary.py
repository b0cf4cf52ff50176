"""What to expect from a GPU. It promises a gain only where the CPU has little left to do."""

from collections.abc import Sequence

from provision.explain.cpu_work import CpuWork

_MOST_NAMED = 3


def _named(work: Sequence[str]) -> str:
    rest = len(work) - _MOST_NAMED
    return "; ".join(work[:_MOST_NAMED]) + (f"; and {rest} more" if rest > 0 else "")


def _caveat(work: CpuWork) -> str:
    """Empty if the device has all the heavy work."""
    if work.per_row:
        return (
            "Expect little or no gain from a GPU, because every gradient still goes through the "
            f"rows on the CPU, for: {_named(work.per_row)}."
        )
    if work.unsized:
        return (
            f"Every gradient also spends time on the CPU, for: {_named(work.unsized)}. "
            "A GPU does not shorten that, so measure with `stanforge bench`."
        )
    return ""


def summarise(likelihood: Sequence[bool], priors: Sequence[bool], work: CpuWork) -> str:
    """The two lists say whether each statement of that kind is offloaded."""
    if any(likelihood):
        count = f"Likelihood statements on the device: {sum(likelihood)} of {len(likelihood)}."
        return f"{count} {_caveat(work) or 'That starts to pay at about 20,000 rows.'}"
    if any(priors):
        return "Only priors go to the device, so a GPU is unlikely to make this model faster."
    return "Nothing in this model goes to the device, so a GPU will not make it faster."
