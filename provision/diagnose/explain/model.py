"""Each statement of a model that adds to its log density, and whether it goes to the device."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from provision.backends.opening import open_environment
from provision.backends.records import Record
from provision.backends.staging import scratch_folder
from provision.diagnose.explain import advice, locations
from provision.diagnose.explain.expressions import Expr
from provision.diagnose.explain.locations import Location
from provision.diagnose.explain.mir import Program, Step
from provision.diagnose.explain.sources import MAIN, Source
from provision.diagnose.explain.stanc import Stanc
from provision.errors import RequestError, StanforgeError


@dataclass(frozen=True)
class Statement:
    file: str
    line: int
    text: str
    offloaded: bool
    reason: str
    rewrite: str | None
    copies_data: bool
    """Whether data goes to the device again on every evaluation."""
    prior: bool
    """Whether the outcome is a parameter."""


@dataclass
class _Found:
    start: Location
    uses: list[tuple[Expr | None, Step]] = field(default_factory=list)


def _normalised(name: str) -> str:
    return re.sub(r"_lup([dm]f)$", r"_lp\1", name)


def _used_functions(program: Program) -> set[str]:
    """brms writes functions that only generated quantities call, or that nothing does."""
    used: set[str] = set()
    steps = program.model
    while steps:
        parts = (part for step in steps for part in step.value.walk())
        names = {_normalised(p.name) for p in parts if p.kind == "user" or p.type == "function"}
        steps = [step for step in program.functions if step.function in names - used]
        used |= names
    return used


def _uses(step: Step) -> Iterator[tuple[str, Expr | None]]:
    """What in a step is worth a verdict, with its name in the C++."""
    if step.kind == "target":
        yield locations.TARGET, None
    for part in step.value.walk():
        distribution = advice.is_density(part) or advice.is_cdf(part)
        if part.kind == "builtin" and (distribution or part.calls(*advice.PARALLEL)):
            yield f"stan::math::{part.name}", part
        adds_to_target = distribution or part.name.endswith("_lp") or step.kind == "target"
        if part.kind == "user" and adds_to_target and not step.function:
            yield part.name, part


def _locate(program: Program, cpp: str, sources: Mapping[str, Source]) -> list[_Found]:
    """A truncation becomes several statements in C++, which all end at one semicolon."""
    used = _used_functions(program)
    statements: dict[tuple[str, int], _Found] = {}
    for steps, calls in zip((program.model, program.functions), locations.find(cpp), strict=True):
        for step in steps:
            for name, call in _uses(step):
                start = _next(calls[name], name)
                if step.function is None or step.function in used:
                    end, _ = sources[start.file].statement(start.line, start.column)
                    found = statements.setdefault((start.file, end), _Found(start))
                    found.start = min(found.start, start)
                    found.uses.append((call, step))
    return list(statements.values())


def _next(places: deque[Location], name: str) -> Location:
    if not places:
        raise StanforgeError(
            f"stanc's C++ has no call of {name} where its other output has one.",
            "This is a fault in stanforge. Please report it, with the model.",
        )
    return places.popleft()


def _importance(use: tuple[Expr | None, Step]) -> tuple[bool, ...]:
    call = use[0]
    if call is None:
        return (False,)
    density = advice.is_density(call)
    return True, advice.offloaded(call), density and call.args[0].data, density


def statements(
    program: Program, cpp: str, sources: Mapping[str, Source], offloads: Callable[[Expr], bool]
) -> Iterator[Statement]:
    for found in _locate(program, cpp, sources):
        call, step = max(found.uses, key=_importance)
        if call is None and step.value.kind in ("variable", "literal", "other"):
            continue  # `target += lprior`, whose parts have statements of their own
        truncated = any(each and advice.is_cdf(each) and s is not step for each, s in found.uses)
        reason, rewrite = advice.Adviser(offloads, program.model, truncated).advise(call, step)
        calls = [each for each, _ in found.uses if each]
        offloaded = any(map(advice.offloaded, calls))
        if offloaded and (rest := {each.name for each in calls if not advice.offloaded(each)}):
            reason += f" On the CPU: {', '.join(sorted(rest))}."
        source = sources[found.start.file]
        prior = bool(call and advice.is_density(call) and not call.args[0].data)
        yield Statement(
            file=source.path,
            line=found.start.line,
            text=source.statement(found.start.line, found.start.column)[1],
            offloaded=offloaded,
            reason=reason,
            rewrite=rewrite,
            copies_data=any(advice.copied(each, data=True) for each in calls),
            prior=prior and step.function is None,
        )


def explain(sources: Mapping[str, Source], record: Record) -> list[Statement]:
    with scratch_folder() as folder, open_environment(record, folder) as environment:
        stanc = Stanc(environment)
        try:
            return list(statements(*stanc.translate(sources), sources, stanc.offloads))
        except RecursionError as error:
            raise RequestError(
                f"{sources[MAIN].path} has an expression with hundreds of terms or levels.",
                "Split it over several statements.",
            ) from error
