"""What every gradient still computes on the CPU, beside the calls that go to the device.

The data is not at hand, so sizes are compared as they are declared: a variable is as long as the
data if it shares a size with the outcome of a likelihood.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from provision.explain import calls
from provision.explain.expressions import Expr, spell
from provision.explain.host_limit import host_limit
from provision.explain.mir import Loop, Program, Step

_SIZE_QUERIES = ("rows", "cols", "size", "num_elements", "dims")
_REARRANGEMENTS = ("to_matrix_cl", "Transpose__")
_SHORT_LOOP = 20


@dataclass(frozen=True)
class CpuWork:
    per_row: list[str]
    """It grows with the rows, as the device's work does."""
    unsized: list[str]
    """It could be large or small, depending on the data."""


@dataclass(frozen=True)
class _Rows:
    sizes: set[str]
    variables: set[str]

    def within(self, expr: Expr) -> bool:
        """Whether an expression reads a variable as long as the data, or that length."""
        names = {part.name for part in expr.walk() if part.kind in ("variable", "literal")}
        return bool(names & (self.variables | self.sizes)) or spell(expr) in self.sizes

    def fill(self, expr: Expr) -> bool:
        """Whether it is a container with an element for each row."""
        if expr.kind == "variable":
            return expr.name in self.variables
        return not expr.scalar and self.within(expr)


def _rows(program: Program) -> _Rows:
    outcomes = {
        name
        for step in program.model
        for call in step.value.walk()
        if calls.is_density(call) and call.args[0].data
        for name in call.args[0].as_written().variables()
    }
    sizes = {spell(size) for name in outcomes for size in program.sizes.get(name, ())[:1]}
    variables = {name for name, own in program.sizes.items() if sizes & set(map(spell, own))}
    # A small number says nothing: the 2 in `2 * b` is not the 2 in `vector[2] y`.
    return _Rows({it for it in sizes if not _is_small_number(it)}, variables)


def _is_small_number(size: str) -> bool:
    return size.isdigit() and int(size) <= host_limit()


def _operations(expr: Expr) -> Iterator[Expr]:
    """The parts of an expression that the CPU computes from containers, outermost first."""
    for part in expr.walk():
        if part.kind in ("variable", "literal", "range") or calls.offloaded(part):
            continue
        if part.calls(*_SIZE_QUERIES, *_REARRANGEMENTS) or (part.kind == "indexed" and part.scalar):
            continue
        if part.type and not all(each.scalar for each in (part, *part.args)):
            yield part.as_written()


def _subject(operation: Expr, step: Step) -> str:
    if operation.kind == "user" or calls.is_density(operation) or calls.is_cdf(operation):
        return f"the call of {operation.name}"
    if step.variable:
        return f"the arithmetic for {spell(Expr('variable', step.variable))}"
    text = spell(operation)
    if operation.calls(*calls.PARALLEL) or "..." in text or len(text) > 40:
        named = operation.kind == "builtin" and not operation.name.endswith("__")
        return f"the call of {operation.name}" if named else "vector arithmetic"
    return text


def _loop(loop: Loop, step: Step) -> str:
    place = f" in {step.function}" if step.function else ""
    if not loop.bounds:
        return f"a while loop{place}"
    span = ":".join(map(spell, loop.bounds))
    return f"a loop{place}" if "..." in span else f"a loop over {span}{place}"


def _per_row(step: Step, rows: _Rows) -> Iterator[str]:
    value = step.value.as_written()
    picks_rows = any(part.kind == "indexed" and rows.fill(part.args[0]) for part in value.walk())
    over_rows = [loop for loop in step.loops if any(map(rows.within, loop.bounds))]
    if over_rows or (step.loops and (picks_rows or step.variable in rows.variables)):
        yield _loop((over_rows or step.loops)[0], step)
        return
    if step.is_parameter:
        if step.variable in rows.variables:
            yield f"the sampler's handling of {spell(Expr('variable', step.variable))}"
        return
    for operation in _operations(step.value):
        assigns_rows = step.variable in rows.variables and not operation.scalar
        given_rows = operation.kind == "user" and rows.within(operation)
        if assigns_rows or given_rows or any(map(rows.fill, (operation, *operation.args))):
            yield _subject(operation, step)
            return


def _is_short(loop: Loop) -> bool:
    numbers = [int(bound.name) for bound in loop.bounds if bound.name.isdigit()]
    return len(numbers) == 2 and numbers[1] - numbers[0] < _SHORT_LOOP


def _unsized(step: Step, few: set[str]) -> Iterator[str]:
    if long := [loop for loop in step.loops if not _is_short(loop)]:
        yield _loop(long[0], step)
    elif not step.is_parameter:
        for operation in _operations(step.value):
            containers = [part for part in operation.walk() if not part.scalar]
            if any(
                part.type == "matrix" or (part.kind == "variable" and part.name not in few)
                for part in containers
            ):
                yield (
                    f"the function {step.function}" if step.function else _subject(operation, step)
                )
                return


def _few(program: Program) -> set[str]:
    """Variables whose sizes are small numbers, or the count of a GLM's predictors."""
    predictors = {
        spell(size)
        for step in program.model
        for call in step.value.walk()
        if calls.offloaded(call)
        for arg in call.args
        if arg.type == "matrix" and arg.data
        for size in program.sizes.get(arg.as_written().name, ())[1:]
    }
    return {
        name
        for name, sizes in program.sizes.items()
        if all(it in predictors or _is_small_number(it) for it in map(spell, sizes))
    }


def find(program: Program) -> CpuWork:
    rows, few = _rows(program), _few(program)
    per_row = [work for step in program.model for work in _per_row(step, rows)]
    unsized = [work for step in program.model for work in _unsized(step, few)]
    used = program.used_functions()
    for step in program.functions:
        if step.function in used:  # its arguments have no declared size
            unsized += _unsized(step, set())
    return CpuWork(list(dict.fromkeys(per_row)), list(dict.fromkeys(unsized)))
