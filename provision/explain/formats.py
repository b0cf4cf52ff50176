"""An explanation as text or as JSON."""

from dataclasses import asdict

from provision.explain.fit import Fit
from provision.explain.statements import Explanation
from provision.output import wrapped


def as_json(found: Explanation) -> dict[str, object]:
    """`rewrite` is a released key, and is always null."""
    statements = [asdict(each) | {"rewrite": None} for each in found.statements]
    return {"statements": statements, "summary": found.summary}


def as_text(found: Explanation, width: int) -> str:
    """The likelihood, then the functions, then the priors."""
    paragraphs = []
    for each in sorted(found.statements, key=lambda it: (it.prior, bool(it.function))):
        where = "fused" if each.fused else "device" if each.offloaded else "CPU"
        reason = wrapped(each.reason, width, f"  {where:8}", " " * 10)
        paragraphs.append(f"{each.file}:{each.line}: {each.text}\n{reason}")
    return "\n\n".join([*paragraphs, wrapped(found.summary, width)])


def fit_as_json(fit: Fit) -> dict[str, object]:
    return {"statements": [], **asdict(fit)}


def fit_as_text(fit: Fit, width: int) -> str:
    return wrapped(fit.reason, width)
