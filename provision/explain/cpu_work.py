"""What every gradient still computes on the CPU, beside the work of the device.

The data is not at hand, so sizes are compared as they are declared: a variable is as long as the
data if it has the sizes of the outcome of a likelihood.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from provision.explain import calls
from provision.explain.expressions import as_written, spell
from provision.explain.steps import Step, Steps
from provision.model.host_limit import host_limit
from stanforge_fusion.tree import Expr, Stmt

_FREE = ("rows", "cols", "size", "num_elements", "dims", "FnLength", "to_matrix_cl", "Transpose__")
# Their cost grows faster than their arguments.
_COSTLY = re.compile(
    r"cholesky_decompose|inverse.*|gp_.*_cov|mdivide_.*|LDivide__|.*_determinant.*|matrix_exp.*"
    r"|eigen.*|svd.*|multi_(normal|student_t|gp)_lpdf|(ode|dae|integrate|solve|algebra|hmm)_.*"
)
_SHORT_LOOP = 20


@dataclass(frozen=True)
class CpuWork:
    per_row: list[str]
    """It grows with the rows, as the device's work does."""
    unsized: list[str]
    """It could be large or small, depending on the data."""
    predictors: list[Step]
    """The CPU's assignments to variables that are as long as the data."""


@dataclass(frozen=True)
class _Sized:
    """Some sizes, as they are spelt, and the variables that have them."""

    sizes: set[str]
    variables: set[str]

    def within(self, expr: Expr) -> bool:
        """Whether an expression reads such a variable, or such a size."""
        names = {part.name for part in expr.walk() if part.kind in ("variable", "literal")}
        return bool(names & (self.variables | self.sizes)) or spell(expr) in self.sizes

    def fill(self, expr: Expr) -> bool:
        """Whether it is a container of such a size."""
        if expr.kind == "variable":
            return expr.name in self.variables
        return bool(expr.type.rank) and self.within(expr)


def _is_parameter(step: Step) -> bool:
    return step.value.calls("FnReadParam")


def _is_small_number(size: str) -> bool:
    return size.isdigit() and int(size) <= host_limit()


def _rows(steps: Steps) -> _Sized:
    parts = [part for step in steps.model for part in step.value.walk()]
    outcomes = [call.args[0] for call in parts if calls.is_density(call)]
    outcomes += [call.args[1] for call in parts if call.calls("reduce_sum", "reduce_sum_static")]
    names = {name for each in outcomes if not each.autodiff for name in as_written(each).names()}
    shapes = [list(map(spell, steps.sizes[name])) for name in names if name in steps.sizes]
    # In a table of persons by items, each cell is a row, and neither persons nor items are.
    counts = [{it for it in each if not _is_small_number(it)} or {each[0]} for each in shapes]
    sizes = {size for each in counts if len(each) == 1 for size in each}
    variables = {
        name
        for name, own in steps.sizes.items()
        if any(each <= set(map(spell, own)) for each in counts)
    }
    # A small number says nothing: the 2 in `2 * b` is not the 2 in `vector[2] y`.
    return _Sized({it for it in sizes if not _is_small_number(it)}, variables)


def _coefficients(steps: Steps, rows: _Sized) -> _Sized:
    """What is no longer than a parameter, which the sampler goes through anyway."""
    parameters = (step.variable for step in steps.model if _is_parameter(step))
    sizes = {spell(size) for name in parameters for size in steps.sizes.get(name, ())} - rows.sizes
    return _Sized(
        sizes,
        {
            name
            for name, own in steps.sizes.items()
            if all(it in sizes or _is_small_number(it) for it in map(spell, own))
        },
    )


def _operations(expr: Expr) -> Iterator[Expr]:
    """The parts of an expression that the CPU computes from containers, outermost first."""
    for part in expr.walk():
        if part.kind in ("variable", "literal", "range") or calls.offloaded(part):
            continue
        if part.calls(*_FREE) or (part.kind == "indexed" and not part.type.rank):
            continue
        is_check = part.kind == "internal" and part.name.startswith("FnCheck")
        if not is_check and any(each.type.rank for each in (part, *part.args)):
            yield as_written(part)


def _subject(operation: Expr, step: Step) -> str:
    if step.function:
        return f"the function {step.function}"
    if operation.kind == "user" or calls.is_distribution(operation):
        return f"the call of {operation.name}"
    if step.variable:
        return f"the arithmetic for {spell(Expr('variable', step.variable))}"
    text = spell(operation)
    if operation.calls(*calls.PARALLEL) or "..." in text or len(text) > 40:
        named = operation.kind == "builtin" and not operation.name.endswith("__")
        return f"the call of {operation.name}" if named else "vector arithmetic"
    return text


def _loop(loop: Stmt, step: Step) -> str:
    place = f" in {step.function}" if step.function else ""
    if loop.kind == "while":
        return f"a while loop{place}"
    span = ":".join(map(spell, loop.exprs))
    return f"a loop{place}" if "..." in span else f"a loop over {span}{place}"


def _per_row(step: Step, rows: _Sized) -> Iterator[str]:
    if step.fused:
        yield from (f"the call of {name}" for name in step.fused.host_sums)
        return
    value = as_written(step.value)
    picks_rows = any(part.kind == "indexed" and rows.fill(part.args[0]) for part in value.walk())
    over_rows = [loop for loop in step.loops if any(map(rows.within, loop.exprs))]
    if over_rows or (step.loops and (picks_rows or step.variable in rows.variables)):
        yield _loop((over_rows or step.loops)[0], step)
        return
    if _is_parameter(step):
        if step.variable in rows.variables:
            yield f"the sampler's handling of {spell(Expr('variable', step.variable))}"
        return
    for operation in _operations(step.value):
        assigns_rows = step.variable in rows.variables and operation.type.rank
        given_rows = operation.kind == "user" and rows.within(operation)
        if assigns_rows or given_rows or any(map(rows.fill, (operation, *operation.args))):
            yield _subject(operation, step)
            return


def _is_short(loop: Stmt, few: _Sized) -> bool:
    numbers = [int(bound.name) for bound in loop.exprs if bound.name.isdigit()]
    if len(numbers) == 2:
        return numbers[1] - numbers[0] < _SHORT_LOOP
    return loop.kind == "for" and spell(loop.exprs[1]) in few.sizes


def _unsized(step: Step, few: _Sized) -> Iterator[str]:
    """A function's variables have no known size, so only its loops and its calls count."""
    if long := [loop for loop in step.loops if not _is_short(loop, few)]:
        yield _loop(long[0], step)
    elif not _is_parameter(step):
        for operation in _operations(step.value):
            is_prior = calls.is_density(operation) and operation.args[0].autodiff
            sized = operation.args[0] if is_prior else operation
            containers = {it.name for it in sized.walk() if it.kind == "variable" and it.type.rank}
            is_long = not step.function and containers - few.variables
            if is_long or any(it.args and _COSTLY.fullmatch(it.name) for it in operation.walk()):
                yield _subject(operation, step)
                return


def find(steps: Steps) -> CpuWork:
    rows, functions = _rows(steps), steps.called_on_cpu()
    few = _coefficients(steps, rows)
    on_cpu = [step for step in steps.model if not step.fused]
    on_cpu += [step for step in steps.functions if step.function in functions]
    per_row = [work for step in steps.model for work in _per_row(step, rows)]
    unsized = [work for step in on_cpu for work in _unsized(step, few)]
    if not per_row and any(step.fused and step.fused.reason for step in steps.model):
        per_row = unsized or ["an input of a fused statement"]
    predictors = [it for it in on_cpu if it.variable in rows.variables and not it.function]
    computed = [step for step in predictors if not _is_parameter(step)]
    return CpuWork(list(dict.fromkeys(per_row)), list(dict.fromkeys(unsized)), computed)
