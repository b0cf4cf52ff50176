"""The statements that make a draw: transformed parameters and generated quantities.

They are lowered as the log density's are. But the host must write their results, and draw their
random numbers. So a container that it is about to need is *fetched*: a sweep gives its elements.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..front import editing, tree
from ..front.tree import Model, Stmt
from ..ir.builder import Builder
from ..ir.declines import Decline, Reason
from ..ir.ops import Op
from ..ir.program import Program, Step
from . import fission
from .model import ModelScope
from .variables import Lowering


def _steps(block: Sequence[Stmt], is_in_branch: bool = False) -> Iterator[tuple[Stmt, bool]]:
    for each in block:
        if each.kind not in ("block", "profile"):
            yield each, is_in_branch
        if each.kind in ("block", "profile", "if"):
            yield from _steps((*each.body, *each.otherwise), is_in_branch or each.kind == "if")


def _is_for_host(statement: Stmt) -> bool:
    """It reads the point, writes or checks a result, draws, or calls what adds to the target."""
    every = tree.expressions([statement])
    return (
        statement.kind == "call"
        or fission.is_random(statement)
        or any(it.name.startswith(("FnRead", "FnWrite")) for it in every)
        or any(each.calls_lp for each in tree.statements([statement]))
    )


@dataclass
class _DrawScope(ModelScope):
    parts: dict[Stmt, fission.Parts] = field(default_factory=dict)
    wanted: dict[Stmt, set[str]] = field(default_factory=dict)
    """The variables that the host needs as each statement leaves them."""
    fetched: list[str] = field(default_factory=list)

    def look_ahead(self, body: Sequence[Stmt]) -> None:
        """A branch may be skipped, so the host needs what it changes both before and after it."""
        next_needed, ever_needed = set[str](), set[str]()
        for number, (statement, is_in_branch) in reversed(list(enumerate(_steps(body)))):
            hosts, kernels = [statement], list[Stmt]()
            if statement.kind == "if":
                hosts = [replace(statement, body=(), otherwise=())]
            elif not _is_for_host(statement):
                hosts, kernels = kernels, hosts
            elif fission.is_random(statement) and (
                parts := fission.apart(self.lowering.model, statement, number)
            ):
                self.parts[statement] = parts
                hosts, kernels = [*parts.for_host], [*parts.for_kernels]
            self.wanted[statement] = set(ever_needed if is_in_branch else next_needed)
            changed = set(tree.assigned_in(kernels))
            if is_in_branch:
                next_needed |= changed & ever_needed
            else:
                next_needed -= changed
            next_needed |= tree.mentioned_in(hosts)
            ever_needed |= next_needed

    def _statement(self, step: Step) -> None:
        self.fetched = []
        super()._statement(step)
        for name in () if self.steps[-1].decline else self.fetched:
            self.lives[name] += 1
            self.held[name] = Decline(Reason.NEEDED_WHOLE, (name,), (step.statement,))
            self._set_by_stan(name)

    def _fetch(self, name: str) -> None:
        builder, value = self.builder, self.variables[name].value
        if value.is_integer:
            raise Reason.NEEDED_WHOLE(name)
        sweep = builder.rows("sweep", value.shape, lambda it: [builder.read(value.op, *it)])
        builder.emit(Op("fetch", (sweep,), attr=self.declarations[name]))
        self.fetched.append(name)

    def _replace(self, statement: Stmt) -> None:
        parts, wanted = self.parts.get(statement), self.wanted[statement]
        is_bare = statement.kind == "declare" and not statement.value
        if (not parts and _is_for_host(statement)) or (is_bare and statement.name in wanted):
            raise Reason.NO_SUM()
        changed = tree.assigned_in(parts.for_kernels if parts else [statement])
        self.is_in_branch &= not self._containers(set(changed)) <= wanted
        if parts:
            self._run_apart(statement, parts)
        else:
            super()._replace(statement)
        for name in sorted(self.writes & wanted):
            self._fetch(name)

    def _run_apart(self, statement: Stmt, parts: fission.Parts) -> None:
        if statement.kind == "declare":
            self.held[statement.name] = Decline(Reason.NO_SUM)
        if unheld := self._containers(tree.mentioned_in(parts.for_host)) - self.held.keys():
            raise Reason.NEEDED_WHOLE(min(unheld))
        whole = self.surroundings
        self.surroundings = (*parts.for_kernels, *parts.for_host, *whole)
        try:
            for each in parts.temporaries:
                self.declarations[each.name] = each
                self.declare(each)
            for each in parts.for_kernels:
                self.run(each)
        finally:
            self.surroundings = whole
        for each in parts.temporaries:
            self._fetch(each.name)
        self.builder.emit(Op("draw", attr=Stmt("block", body=parts.for_host)))

    def _require_rows(self, made: Sequence[Op], unheld: frozenset[str]) -> None:
        if not self.fetched:
            super()._require_rows(made, unheld)


def lower_draws(model: Model) -> Program:
    """The model's body is its `draw`, and has been through `names.resolved`."""
    body = editing.without_autodiff(model.body)
    model = replace(model, body=body)
    scope = _DrawScope(Lowering(model, Builder({})), var=False, propto=False, surroundings=body)
    scope.look_ahead(body)
    scope.run_block(body, (), may_defer=False)
    return Program(model, tuple(scope.steps), scope.builder.floating, is_of_draws=True)
