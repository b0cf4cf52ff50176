"""Makes regions of the statements that factorise square matrices.

`claim_dense` chooses them, and `place` then leaves them to Stan, as do the passes after it.
`count_dense` gives them their regions, so that the counts decide where they run.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from ..front import tree
from ..front.tree import Expr, Model, Stmt
from ..ir.dense import Dense, name_of
from ..ir.program import Count, Program, Step, outermost
from ..lower.dense import rewrite
from .dense_work import DenseWork, Work
from .place import place

# Of a matrix of 100 rows, which is about where the device begins to pay.
_LEAST_OPERATIONS = 1e6


def _spreads(model: Model, expr: Expr) -> bool:
    """Whether what a matrix gives may be read by many more rows than the matrix has."""
    own = [it for it in expr.args if any(name_of(x) or x.kind == "user" for x in it.walk())]
    others = (it for it in expr.args if it not in own and it.type.rank > 1)
    has_rows = expr.kind == "indexed" or any(
        it.type.arrays or not it.names.isdisjoint(model.data) for it in others
    )
    return bool(own) and not name_of(expr) and (has_rows or any(_spreads(model, it) for it in own))


def _has_rows(model: Model, step: Step, dense: Dense) -> bool:
    """A step that is fused stays so if its matrices may be a row's small ones."""
    statement = step.statement
    if step.decline or statement.kind == "if" or not any(dense.within(model, [statement])):
        return False
    other = dense.alternatives.get(statement)
    if not other or (other is statement and not step.partly):
        return True
    return any(_spreads(model, each) for each in other.own_exprs())


def _groups(program: Program, dense: Dense) -> tuple[tuple[Stmt, ...], ...]:
    found: list[tuple[set[str], list[Stmt]]] = []
    for statement in dict.fromkeys(it.statement for it in program.steps):
        if statement.kind != "if" and any(dense.within(program.model, [statement])):
            names = {it.name for it in tree.statements([statement])} | tree.read_in([statement])
            own = names & dense.variables, [statement]
            for other in [it for it in found if it[0] & own[0]]:
                found.remove(other)
                own = own[0] | other[0], other[1] + own[1]
            found.append(own)
    return tuple(tuple(statements) for _, statements in found)


def _work(program: Program, dense: Dense) -> dict[Step, Work]:
    counter = DenseWork(program.model, dense)
    return {step: counter.of_step(step.statement) for step in program.steps}


def _too_small(program: Program, dense: Dense) -> Iterator[Stmt]:
    """The statements of the groups whose work is slight, whatever the data."""
    work = {step.statement: it.operations for step, it in _work(program, dense).items()}
    for group in dense.groups:
        if all(work[it].is_constant and work[it].at({}) < _LEAST_OPERATIONS for it in group):
            yield from group


def _rewritten(program: Program, barred: Collection[Stmt]) -> Dense:
    dense = rewrite(program.model, {*tree.statements(barred)})
    groups = _groups(program, dense)
    used = dense.within(program.model, (it for group in groups for it in group))
    return Dense(dense.variables, {it: dense.alternatives[it] for it in used}, groups)


def claim_dense(program: Program) -> Program:
    dense, barred = _rewritten(program, ()), set[Stmt]()
    steps = place(program).steps if dense.groups else ()
    while more := {
        *(it.statement for it in steps if _has_rows(program.model, it, dense)),
        *(_too_small(program, dense) if dense.groups else ()),
    }:
        barred |= more
        dense = _rewritten(program, barred)
    return replace(program, dense=dense)


def count_dense(program: Program) -> Program:
    if not program.dense.groups:
        return program
    taken = [region for step in program.steps for _, region in outermost(step.ops, step.region)]
    taken += [*(it.region for it in program.steps), *(it for pair in program.needs for it in pair)]
    groups = enumerate(program.dense.groups, max(taken) + 1)
    regions = {each: region for region, group in groups for each in group}
    steps, counts = list(program.steps), list(program.counts)
    for number, (step, work) in enumerate(_work(program, program.dense).items()):
        if (region := regions.get(step.statement)) is not None:
            steps[number] = replace(step, decline=None, region=region)
            counts += [
                Count("kept", number, work.kept, region),
                Count("dense", number, work.operations, region),
                Count("trips", number, work.trips, region),
            ]
    return replace(
        program, steps=tuple(steps), counts=tuple(it for it in counts if it.amount.terms)
    )


def small_regions(program: Program, sizes: Mapping[str, float]) -> set[int]:
    """Those whose matrices would stay with Stan, at these sizes."""
    counts = [it for it in program.counts if it.kind == "dense"]
    return {it.on for it in counts} - {
        it.on for it in counts if it.amount.at(sizes) >= _LEAST_OPERATIONS
    }
