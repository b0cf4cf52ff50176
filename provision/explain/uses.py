"""The statements of the source that are worth a verdict, each with the calls in it."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from provision.errors import StanforgeError
from provision.explain import calls, locations
from provision.explain.steps import Step, Steps
from provision.model.sources import Source
from stanforge_fusion.cpp import Location
from stanforge_fusion.tree import REAL, Expr

Use = tuple[Expr | None, Step]


@dataclass
class Found:
    start: Location
    uses: list[Use] = field(default_factory=list)


def _named(step: Step) -> Iterator[tuple[str, Expr | None]]:
    """What in a step is worth a verdict, with its name in the C++."""
    is_target = step.statement.kind == "target"
    if is_target or step.statement.kind == "jacobian":
        yield locations.TARGET, None
    for part in step.value.walk():
        distribution = calls.is_distribution(part)
        if part.kind == "builtin" and (distribution or part.calls(*calls.PARALLEL)):
            yield f"stan::math::{part.name}", part
        adds_to_target = distribution or part.name.endswith("_lp") or is_target
        if part.kind == "user" and adds_to_target and not step.function:
            yield part.name, part


def _next(places: deque[Location], name: str) -> Location:
    if not places:
        raise StanforgeError(
            f"stanc's C++ has no call of {name} where its other output has one.",
            "This is a fault in stanforge. Please report it, with the model.",
        )
    return places.popleft()


def _plain_sums(model: list[Step]) -> set[Step]:
    """Fused sums that call no distribution and go into a variable, such as a sum of squares."""
    named = {step.fused.sums_for for step in model if step.fused and any(_named(step))}
    last = {
        step.fused.sums_for: step
        for step in model
        if step.fused and step.variable and step.value.type == REAL
    }
    return {step for site, step in last.items() if site not in {None, *named}}


def _placed(steps: Steps, cpp: str) -> Iterator[tuple[Location, Use]]:
    used, sums = steps.called_by(steps.model), _plain_sums(steps.model)
    for part, places in zip((steps.model, steps.functions), locations.find(cpp), strict=True):
        for step in part:
            if step in sums and step.fused and step.fused.place:
                yield step.fused.place, (None, step)
            for name, call in _named(step):
                start = _next(places[name], name)
                if step.statement.kind != "jacobian" and step.function in (None, *used):
                    yield start, (call, step)


def find(steps: Steps, cpp: str, sources: Mapping[str, Source]) -> list[Found]:
    """A truncation becomes several statements in C++, which all end at one semicolon."""
    statements: dict[tuple[str, int], Found] = {}
    for start, use in _placed(steps, cpp):
        end, _ = sources[start.file].statement(start.line, start.column)
        found = statements.setdefault((start.file, end), Found(start))
        found.start = min(found.start, start)
        found.uses.append(use)
    return list(statements.values())
