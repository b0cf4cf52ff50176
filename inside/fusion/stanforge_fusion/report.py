"""The plan, in terms of places in the user's program, for `stanforge explain`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from . import cpp, tree
from .plan import Plan
from .tree import Stmt


@dataclass(frozen=True)
class Verdict:
    """On a statement that the compiler considered, or on one inside it."""

    file: str
    line: int
    column: int
    fused: bool
    reason: str
    """What stopped it; or if it is fused, why the host still computes something for each row."""


def verdicts(plan: Plan, code: str, spans: Sequence[Mapping[Stmt, cpp.Span]]) -> list[Verdict]:
    found = {statement: (False, reason) for statement, reason in plan.declined.items()}
    for site in plan.sites:
        reasons = [it for sweep in plan.sweeps if sweep.site is site for it in sweep.left_out]
        if site.statement.kind != "if":
            found[site.statement] = (True, next(iter(reasons), ""))
    table = cpp.locations(code)
    listed = {
        Verdict(*table[span.location], *verdict): None
        for statement, verdict in found.items()
        for each in tree.statements([statement])
        if each.kind != "declare" and (span := spans[-1].get(each)) and span.location in table
    }
    return sorted(listed, key=lambda each: (each.file, each.line, each.column))
