"""An explanation as text or as JSON."""

from collections.abc import Sequence
from dataclasses import asdict

from provision.explain.fit import Fit
from provision.explain.model import Explanation
from provision.explain.wording import Work
from provision.output import wrapped
from provision.reading import printable
from stanforge_inside.reports import percent


def as_json(found: Explanation) -> dict[str, object]:
    """`rewrite` and `copies_data` are released keys, which have nothing to say."""
    is_guess = found.device_share is None
    statement = {"rewrite": None, "copies_data": False} | ({"share": None} if is_guess else {})
    work = {"share": None, "device": None} if is_guess else {}
    return asdict(found) | {
        "statements": [asdict(each) | statement for each in found.statements],
        "work": [asdict(each) | work for each in found.work],
    }


def _text(verdict: str, work: Sequence[Work], is_guess: bool, width: int) -> str:
    paragraphs = [wrapped(verdict, width)]
    for each in (each for each in work if each.is_notable):
        share = "" if is_guess else f"{percent(each.share).capitalize()} of the work. "
        heading = printable(f"{each.file}:{each.line}: {each.text}".strip())
        paragraphs.append(f"{heading}\n{wrapped(share + each.reason, width, '  ', '  ')}")
    return "\n\n".join(paragraphs)


def as_text(found: Explanation, width: int) -> str:
    return _text(found.summary, found.work, found.device_share is None, width)


def fit_as_json(fit: Fit) -> dict[str, object]:
    return {"statements": [], **asdict(fit)}


def fit_as_text(fit: Fit, width: int) -> str:
    return _text(fit.reason, fit.work, False, width)
