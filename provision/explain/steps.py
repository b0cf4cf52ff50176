"""A program as a flat list of expressions, each with what surrounds it and its verdict."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from provision.errors import StanforgeError
from stanforge_fusion import tree
from stanforge_fusion.report import Verdict, numbered
from stanforge_fusion.tree import Expr, Stmt


@dataclass(frozen=True, eq=False)
class Step:
    statement: Stmt
    value: Expr
    loops: tuple[Stmt, ...] = ()
    """Outermost first."""
    conditional: bool = False
    function: str | None = None
    verdict: Verdict | None = None
    """The row compiler's, if it considered the statement."""

    @property
    def variable(self) -> str:
        """The one that is assigned, if any."""
        return self.statement.name if self.statement.kind in ("assign", "declare") else ""

    @property
    def fused(self) -> Verdict | None:
        return self.verdict if self.verdict and self.verdict.fused else None


@dataclass(frozen=True)
class Steps:
    model: list[Step]
    """Transformed parameters and the model block: what every gradient runs."""
    functions: list[Step]
    data: frozenset[str]
    """The variables of data and transformed data."""
    sizes: Mapping[str, tuple[Expr, ...]]
    """As declared, outermost first, for each container outside the functions block."""

    def called_by(self, steps: Iterable[Step]) -> set[str]:
        """The user's functions that these steps reach."""
        parts = (part for step in steps for part in step.value.walk())
        return self._reached(
            it.name for it in parts if it.kind == "user" or it.type.base == "function"
        )

    def called_on_cpu(self) -> set[str]:
        """The others are inlined into kernels, or never called: brms writes some of those."""
        left = (name for step in self.model if step.fused for name in step.fused.host_functions)
        return self._reached(left) | self.called_by(it for it in self.model if not it.fused)

    def _reached(self, names: Iterable[str]) -> set[str]:
        found, waiting = set[str](), set(map(tree.normalised, names))
        while waiting:
            found |= waiting
            parts = (p for it in self.functions if it.function in waiting for p in it.value.walk())
            calls = (it for it in parts if it.kind == "user" or it.type.base == "function")
            waiting = {tree.normalised(each.name) for each in calls} - found
        return found


def _unpromoted(expr: Expr) -> Expr:
    if expr.kind == "promotion":
        return _unpromoted(expr.args[0])
    return replace(expr, args=tuple(map(_unpromoted, expr.args)))


def _steps(block: Sequence[Stmt], around: Step, verdicts: Mapping[Stmt, Verdict]) -> Iterator[Step]:
    """In the order in which they appear in the C++."""
    for each in block:
        inside = replace(around, conditional=around.conditional or each.kind == "if")
        if each.kind in ("for", "while"):
            inside = replace(inside, loops=(*around.loops, each))
        place = inside if each.kind == "while" else around
        values = each.exprs if each.kind == "for" else [each.value] if each.value else []
        for value in map(_unpromoted, values):
            yield replace(place, statement=each, value=value, verdict=verdicts.get(each))
        yield from _steps((*each.body, *each.otherwise), inside, verdicts)


def _by_statement(body: Sequence[Stmt], plan: Sequence[Verdict]) -> dict[Stmt, Verdict]:
    statements = dict(enumerate(numbered(tree.statements(body))))
    if any(it.number not in statements or statements[it.number].kind != it.kind for it in plan):
        raise StanforgeError(
            "The row compiler's plan does not match the statements that stanc found.",
            "Build the environment again. If that does not help, please report it, with the model.",
        )
    return {statements[each.number]: each for each in plan}


def flatten(program: tree.Program, plan: Sequence[Verdict]) -> Steps:
    nowhere = Step(Stmt("block"), Expr("unknown"))
    functions = [
        step
        for each in program.functions
        for step in _steps(each.body or (), replace(nowhere, function=each.name), {})
    ]
    model = list(_steps(program.body, nowhere, _by_statement(program.body, plan)))
    declared = [*program.data.values(), *tree.statements(program.body)]
    sizes = {it.name: it.exprs for it in declared if it.kind == "declare" and it.exprs}
    return Steps(model, functions, frozenset(program.data), sizes)
