"""Each statement of a model that adds to its log density, and whether it goes to the device."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from provision.environments.opening import open_in_scratch
from provision.environments.records import Record
from provision.errors import RequestError, StanforgeError
from provision.explain import calls, cpu_work, locations, mir, reasons, summary
from provision.explain.expressions import Expr
from provision.explain.locations import Location
from provision.explain.mir import Program, Step
from provision.explain.trials import Trials
from provision.model import stanc
from provision.model.sources import MAIN, Source


@dataclass(frozen=True)
class Statement:
    file: str
    line: int
    text: str
    offloaded: bool
    reason: str
    copies_data: bool
    """Whether data goes to the device again on every evaluation."""
    prior: bool
    """Whether the outcome is a parameter."""


@dataclass(frozen=True)
class Explanation:
    statements: list[Statement]
    summary: str


@dataclass
class _Found:
    start: Location
    uses: list[tuple[Expr | None, Step]] = field(default_factory=list)


def _uses(step: Step) -> Iterator[tuple[str, Expr | None]]:
    """What in a step is worth a verdict, with its name in the C++."""
    if step.kind == "target":
        yield locations.TARGET, None
    for part in step.value.walk():
        distribution = calls.is_density(part) or calls.is_cdf(part)
        if part.kind == "builtin" and (distribution or part.calls(*calls.PARALLEL)):
            yield f"stan::math::{part.name}", part
        adds_to_target = distribution or part.name.endswith("_lp") or step.kind == "target"
        if part.kind == "user" and adds_to_target and not step.function:
            yield part.name, part


def _locate(program: Program, cpp: str, sources: Mapping[str, Source]) -> list[_Found]:
    """A truncation becomes several statements in C++, which all end at one semicolon."""
    used = program.used_functions()
    statements: dict[tuple[str, int], _Found] = {}
    for steps, places in zip((program.model, program.functions), locations.find(cpp), strict=True):
        for step in steps:
            for name, call in _uses(step):
                start = _next(places[name], name)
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
    density = calls.is_density(call)
    return True, calls.offloaded(call), density and call.args[0].data, density


def explanation(
    program: Program, cpp: str, sources: Mapping[str, Source], offloads: reasons.Offloads
) -> Explanation:
    work, statements = cpu_work.find(program), []
    for found in _locate(program, cpp, sources):
        call, step = max(found.uses, key=_importance)
        if call is None and step.value.kind in ("variable", "literal", "other"):
            continue  # `target += lprior`, whose parts have statements of their own
        reason = reasons.reason(call, step, program.data, offloads)
        made = [each for each, _ in found.uses if each]
        offloaded = any(map(calls.offloaded, made))
        prior = bool(call and calls.is_density(call) and not call.args[0].data)
        if offloaded and (rest := {each.name for each in made if not calls.offloaded(each)}):
            reason += f" On the CPU: {', '.join(sorted(rest))}."
        if offloaded and not prior and work.per_row:
            reason += " Other work for each row stays on the CPU, and limits any gain."
        source = sources[found.start.file]
        statements.append(
            Statement(
                file=source.path,
                line=found.start.line,
                text=source.statement(found.start.line, found.start.column)[1],
                offloaded=offloaded,
                reason=reason,
                copies_data=any(calls.copied(each, data=True) for each in made),
                prior=prior and step.function is None,
            )
        )
    likelihood = [each.offloaded for each in statements if not each.prior]
    priors = [each.offloaded for each in statements if each.prior]
    return Explanation(statements, summary.summarise(likelihood, priors, work))


def explain(sources: Mapping[str, Source], record: Record) -> Explanation:
    with open_in_scratch(record) as environment:
        translation = stanc.translate(environment, sources)
        try:
            program = mir.parse(translation.mir)
            return explanation(program, translation.cpp, sources, Trials(environment).offloads)
        except RecursionError as error:
            raise RequestError(
                f"{sources[MAIN].path} has an expression with hundreds of terms or levels.",
                "Split it over several statements.",
            ) from error
