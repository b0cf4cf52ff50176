"""The row compiler's verdicts, in sentences."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from provision.explain.expressions import as_written, spell
from provision.explain.steps import Step
from provision.model.sources import Source
from stanforge_fusion.cpp import Location
from stanforge_fusion.report import Verdict
from stanforge_fusion.tree import Expr


def _spans(lines: Sequence[int]) -> str:
    runs = [
        [line for _, line in run] for _, run in groupby(enumerate(lines), lambda it: it[1] - it[0])
    ]
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def line_of(place: Location, here: Location, sources: Mapping[str, Source]) -> str:
    file = "" if place.file == here.file else f" of {sources[place.file].path}"
    return f"line {place.line}{file}"


def because(verdict: Verdict, here: Location, sources: Mapping[str, Source]) -> str:
    cause = verdict.cause
    if not cause or (cause.file, cause.line) == (here.file, here.line):
        return f"because {verdict.reason}."
    return f"because {verdict.reason} ({line_of(cause, here, sources)})."


def kernel(verdict: Verdict, here: Location, model: Sequence[Step]) -> str:
    """It names the assignments of the same region, which the CPU no longer makes."""
    places = (it.fused.place for it in _region(verdict, model) if it.variable and it.fused)
    lines = sorted({each.line for each in places if each and each.file == here.file} - {here.line})
    plural = "s" * (len(lines) > 1)
    along = f", with the assignment{plural} on line{plural} {_spans(lines)}" if lines else ""
    return f"A generated kernel computes it and its gradient{along}."


def _region(verdict: Verdict, model: Sequence[Step]) -> list[Step]:
    return [each for each in model if each.fused and each.fused.region == verdict.region]


def left_to_cpu(
    verdict: Verdict, model: Sequence[Step], predictors: Sequence[Step]
) -> tuple[str, Verdict | None] | None:
    """What the CPU computes for each row of a fused statement, and the verdict that says why."""
    read = {name for each in _region(verdict, model) for name in as_written(each.value).names()}
    steps = [each for each in predictors if each.variable in read]
    if not (steps or verdict.reason):
        return None
    names = dict.fromkeys(spell(Expr("variable", each.variable)) for each in steps)
    held = {each.variable for each in steps}
    steps += [it for it in model if not it.fused and held & as_written(it.value).names()]
    why = (each for each in (verdict, *(it.verdict for it in steps)) if each and each.reason)
    return ", ".join(names) or "an input", next(why, None)
