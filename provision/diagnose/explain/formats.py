"""An explanation as text or as JSON."""

from collections.abc import Sequence
from dataclasses import asdict

from provision.diagnose.explain.fit import Fit
from provision.diagnose.explain.model import Statement
from provision.diagnose.formats import wrapped


def as_json(statements: Sequence[Statement]) -> dict[str, object]:
    """The reason holds the rewrite too, for readers that know only the first four keys."""
    return {
        "statements": [
            asdict(each) | {"reason": " ".join(filter(None, [each.reason, each.rewrite]))}
            for each in statements
        ]
    }


def _summary(statements: Sequence[Statement]) -> str:
    likelihood = [each for each in statements if not each.prior]
    count = sum(each.offloaded for each in likelihood)
    if count:
        return (
            f"Likelihood statements on the device: {count} of {len(likelihood)}. "
            "That starts to pay at about 20,000 rows."
        )
    if any(each.offloaded for each in statements):
        return "Only priors go to the device, so a GPU is unlikely to make this model faster."
    return "Nothing in this model goes to the device, so a GPU will not make it faster."


def as_text(statements: Sequence[Statement], width: int) -> str:
    paragraphs = []
    for each in statements:
        where = "device" if each.offloaded else "CPU"
        lines = [
            f"{each.file}:{each.line}: {each.text}",
            wrapped(each.reason, width, f"  {where:8}", " " * 10),
        ]
        if each.rewrite:
            lines.append(wrapped(each.rewrite, width, "  ->      ", " " * 10))
        paragraphs.append("\n".join(lines))
    return "\n\n".join([*paragraphs, wrapped(_summary(statements), width)])


def fit_as_json(fit: Fit) -> dict[str, object]:
    return {"statements": [], **asdict(fit)}


def fit_as_text(fit: Fit, width: int) -> str:
    return wrapped(fit.reason, width)
