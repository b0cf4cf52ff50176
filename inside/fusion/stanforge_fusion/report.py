"""The plan, in terms of places in the user's program, for `stanforge explain`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from . import cpp, names, tree
from .plan import Plan, Site
from .tree import Expr, Stmt


@dataclass(frozen=True)
class Verdict:
    """On a statement that the compiler considered, or on one inside it."""

    number: int
    """As `numbered` gives it. The statements of a truncation share one place."""
    kind: str
    place: cpp.Location | None
    fused: bool
    reason: str
    """What stopped it; or if it is fused, why the host still computes something for each row."""
    cause: cpp.Location | None = None
    """The statement that the reason is about, where the plan leaves no doubt."""
    region: int | None = None
    sums_for: int | None = None
    """If it is part of a statement that launches a kernel: the number of that one."""
    host_functions: tuple[str, ...] = ()
    """Of a fused statement: the user's functions that the host still calls for every gradient."""
    host_sums: tuple[str, ...] = ()
    """Of a fused statement: the calls in which the host still goes through data."""


def numbered(statements: Iterable[Stmt]) -> dict[Stmt, int]:
    """Those that are sure to be one statement of the C++."""
    kept = (each for each in statements if each.kind not in ("block", "profile", "call"))
    return {each: number for number, each in enumerate(kept)}


def _host_calls(exprs: Iterable[Expr | None]) -> Iterator[Expr]:
    for part in (part for each in exprs if each for part in each.walk()):
        if part.kind in ("builtin", "user") and not (part.fixed or part.name.endswith("__")):
            yield part


def _reads_data(call: Expr) -> bool:
    """Whether it takes a container that was made from a container of the data."""
    parts = (part for arg in call.args if arg.type.rank for part in arg.walk())
    return any(each.kind == "variable" and each.fixed and each.type.rank for each in parts)


def _on_host(site: Site) -> tuple[tuple[str, ...], tuple[str, ...]]:
    values = [each.value for each in site.actions if each.kind != "require"]
    every = _host_calls([*values, *(sent.expr for sent in site.inputs)])
    return (
        tuple(sorted({each.name for each in every if each.kind == "user"})),
        tuple(sorted({each.name for each in _host_calls(values) if _reads_data(each)})),
    )


def _cause(statement: Stmt, reason: str, declined: Mapping[Stmt, str]) -> Stmt | None:
    """All that touch a row variable are declined for one reason, which names a call or a loop."""
    words = reason.split()
    suspects = [each for each, its in declined.items() if words and its == reason]
    for suspect in sorted(suspects, key=lambda each: each is not statement):
        for each in tree.statements([suspect]):
            calls = (part for expr in each.own_exprs() for part in expr.walk() if part.args)
            if any(call.name == words[0] for call in calls):
                return each
    loops = [each for each in suspects if each.kind in ("for", "while") and "loop" in words]
    if len(loops) > 1:
        loops = [each for each in loops if set(tree.assigned_in(each.body)) & set(words[1:])]
    return loops[0] if len(loops) == 1 else None


def verdicts(plan: Plan, code: str, spans: Sequence[Mapping[Stmt, cpp.Span]]) -> list[Verdict]:
    table, numbers = cpp.locations(code), numbered(spans[-1])

    def place(statement: Stmt | None) -> cpp.Location | None:
        span = spans[-1].get(statement) if statement else None
        return table.get(span.location) if span else None

    def verdict(statement: Stmt, fused: bool, reason: str) -> Verdict:
        cause = place(_cause(statement, reason, plan.declined))
        reason = names.as_written(reason)
        return Verdict(numbers[statement], statement.kind, place(statement), fused, reason, cause)

    found = {it: verdict(it, False, why) for it, why in plan.declined.items() if it in numbers}
    for site in plan.sites if plan.sweeps else ():
        if site.statement in numbers and site.statement.kind != "if":
            sweeps = [each for each in plan.sweeps if each.site is site]
            functions, sums = _on_host(site)
            found[site.statement] = replace(
                verdict(site.statement, True, next((it for s in sweeps for it in s.left_out), "")),
                region=site.region,
                sums_for=numbers[site.statement] if sweeps else None,
                host_functions=functions,
                host_sums=sums,
            )
    listed = (
        replace(whole, number=numbers[each], kind=each.kind, place=place(each))
        for statement, whole in found.items()
        for each in tree.statements([statement])
        if each in numbers
    )
    return sorted(listed, key=lambda each: each.number)
