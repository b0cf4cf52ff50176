"""Proves that the passes of a loop do not depend on each other.

A pass may read anything that the loop leaves alone. What the loop assigns must be one of these:
a container of which each pass touches only its own element; a sum that nothing reads meanwhile;
or scratch, which no pass takes over from another and nothing reads afterwards.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..front import editing, tree
from ..front.tree import Expr, Stmt
from ..ir.declines import DeclinedError, Reason
from ..library.containers import SIZE_QUERIES, measures_a_variable


@dataclass
class Nest:
    loops: tuple[Stmt, ...]
    """Outermost first. Their passes, in every combination, are the rows."""
    body: tuple[Stmt, ...]
    """A row's own part of `x` is the variable `own(x)`, and `s += ...` is a target named s."""
    places: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """For each container, which of its indices each loop gives."""
    sums: list[str] = field(default_factory=list)
    """The accumulators, and "" for the target."""
    scratch: list[str] = field(default_factory=list)


def own(name: str) -> str:
    return f"{name}[row]"


def _only_prepares(block: Sequence[Stmt]) -> bool:
    """Whether it could be run again with no effect, and at little cost."""
    is_plain = all(
        each.kind in ("declare", "assign", "call", "if") and not each.type.rank
        for each in tree.statements(block)
    )
    is_short = not any(
        each.kind == "user" or (each.type.rank and each.kind != "variable")
        for each in tree.expressions(block)
    )
    return is_plain and is_short and not tree.assigned_in(block)


def depths(loop: Stmt) -> Iterator[Nest]:
    """The ways to take a loop and those inside it as rows, the most rows first."""
    *before, last = loop.body or [loop]
    if last is not loop and last.kind == "for" and _only_prepares(before):
        local = {each.name for each in before}
        stays_apart = not local & {
            *tree.assigned_in([last]),
            *tree.read_in([replace(last, body=())]),
        }
        for inner in depths(last) if stays_apart else ():
            if all(loop.name not in bound.names for each in inner.loops for bound in each.exprs):
                yield Nest((loop, *inner.loops), (*before, *inner.body))
    yield Nest((loop,), loop.body)


def increment(name: str, value: Expr) -> Expr | None:
    """The rest of `name + rest`, however it is written."""
    is_own = [(each.kind, each.name) == ("variable", name) for each in value.args]
    if value.calls("fma") and is_own[2]:
        return replace(value, name="Times__", args=value.args[:2])
    if value.calls("Plus__") and any(is_own):
        return value.args[is_own[0]]
    if value.calls("Minus__") and is_own[0]:
        return replace(value, name="PMinus__", args=value.args[1:])
    if value.calls("Plus__", "Minus__") and (rest := increment(name, value.args[0])):
        return replace(value, args=(rest, value.args[1]))
    return None


def _as_sum(name: str, body: Sequence[Stmt]) -> tuple[Stmt, ...] | None:
    def change(statement: Stmt) -> Stmt:
        is_assigned = (statement.kind, statement.name) == ("assign", name) and not statement.exprs
        is_real = is_assigned and statement.given.type == tree.REAL
        rest = increment(name, statement.given) if is_real else None
        return Stmt("target", name, rest) if rest else statement

    changed = editing.rewritten(body, change)
    return None if name in {*tree.read_in(changed), *tree.assigned_in(changed)} else changed


def _is_set_first(name: str, block: Sequence[Stmt]) -> bool | None:
    """True if it is always assigned whole before it is read; None if it may be left untouched."""
    for each in block:
        if any(name in expr.names for expr in each.own_exprs()):
            return False
        if (each.kind, each.name) == ("assign", name) and not each.exprs:
            return True
        sides = [_is_set_first(name, each.body), _is_set_first(name, each.otherwise)]
        if False in sides:
            return False
        if (each.kind == "if" and all(sides)) or (each.kind == "block" and sides[0]):
            return True
    return None


def later_than(statement: Stmt, block: Sequence[Stmt]) -> list[Stmt]:
    """What may run after a statement that is in no loop."""
    for at, each in enumerate(block):
        if any(it is statement for it in tree.statements([each])):
            inside = () if each is statement else (each.body, each.otherwise)
            return [
                *(it for side in inside for it in later_than(statement, side)),
                *block[at + 1 :],
            ]
    return []


def is_read(name: str, block: Sequence[Stmt]) -> bool:
    """Whether anything could see what a loop left in a variable."""
    for each in block:
        if any(name in expr.names for expr in each.own_exprs()):
            return True
        starts_afresh = each.kind == "for" and _is_set_first(name, each.body) is not False
        if not starts_afresh and is_read(name, (*each.body, *each.otherwise)):
            return True
    return False


def _mentions(name: str, block: Sequence[Stmt]) -> int:
    named = sum(each.kind == "assign" and each.name == name for each in tree.statements(block))
    return named + sum((it.kind, it.name) == ("variable", name) for it in tree.expressions(block))


def _with_own_parts(name: str, counters: Sequence[str], nest: Nest) -> tuple[Stmt, ...]:
    def rest(indices: Sequence[Expr], verb: str) -> tuple[Expr, ...]:
        names = [each.name if each.kind == "variable" else "" for each in indices]
        places = tuple(names.index(each) for each in counters if each in names)
        if len(places) < len(counters) or nest.places.setdefault(name, places) != places:
            raise Reason.OTHER_ROW(verb, name)
        return tuple(in_expr(each) for at, each in enumerate(indices) if at not in places)

    def in_expr(expr: Expr) -> Expr:
        whole, indices = editing.indices_of(expr)
        if (whole.kind, whole.name) == ("variable", name):
            others, part = (
                rest(indices, "reads"),
                replace(expr, kind="variable", name=own(name), args=()),
            )
            return replace(expr, args=(replace(part, type=whole.type), *others)) if others else part
        if measures_a_variable(expr):
            return expr
        return replace(expr, args=tuple(map(in_expr, expr.args)))

    def change(statement: Stmt) -> Stmt:
        if (statement.kind, statement.name) == ("assign", name):
            statement = replace(statement, name=own(name), exprs=rest(statement.exprs, "writes"))
        return editing.with_exprs(statement, in_expr)

    return editing.rewritten(nest.body, change)


def with_sums(nest: Nest, is_container: Callable[[str], bool]) -> Nest:
    """The loops must run to ends that stay as they are."""
    if leaving := tree.jumps(nest.body) - {"continue"}:
        raise Reason.ENDS_EARLY(min(leaving))
    assigned, nest = tree.assigned_in(nest.body), Nest(nest.loops, nest.body)
    if any(
        set(assigned) & bound.names
        for each in nest.loops
        for bound in each.exprs[1:]
        if not bound.calls(*SIZE_QUERIES)
    ):
        raise Reason.MOVES_END()
    if any(each.kind == "target" or each.calls_lp for each in tree.statements(nest.body)):
        nest.sums.append("")
    for name in assigned:
        if not is_container(name) and (summing := _as_sum(name, nest.body)):
            nest.body = summing
            nest.sums.append(name)
    return nest


def analyse(nest: Nest, is_container: Callable[[str], bool], surroundings: Sequence[Stmt]) -> Nest:
    """`surroundings` is all the code that can see the variables which the loop assigns."""
    nest = with_sums(nest, is_container)
    for name in tree.assigned_in(nest.body):
        if is_container(name):
            _place(name, nest, surroundings)
        elif starts_afresh(name, nest, is_container=False) and not is_read(name, surroundings):
            nest.scratch.append(name)
        else:
            raise Reason.CARRIES(name)
    return nest


def _place(name: str, nest: Nest, surroundings: Sequence[Stmt]) -> None:
    try:
        nest.body = _with_own_parts(name, [each.name for each in nest.loops], nest)
    except DeclinedError:
        nest.places.pop(name, None)
        is_scratch = _is_set_first(name, nest.body) and not is_read(name, surroundings)
        is_private = _is_filled_first(name, nest) and (
            _mentions(name, surroundings) == _mentions(name, nest.loops[0].body)
        )
        if not (is_scratch or is_private):
            raise
        nest.scratch.append(name)


def starts_afresh(name: str, nest: Nest, is_container: bool) -> bool:
    """Whether no pass reads what another has left in a variable."""
    is_set = _is_set_first(name, nest.body)
    return bool(is_set) or (_is_filled_first(name, nest) if is_container else is_set is None)


def _is_filled_first(name: str, nest: Nest) -> bool:
    """Whether every element that a pass ever writes is written before the pass reads any.

    The indices must be the same in every pass: numbers, or the counters of plain loops."""
    block = nest.body
    mentioning = [each for each in block if _mentions(name, [each])]
    writing = [each for each in mentioning if name in tree.assigned_in([each])]
    varying = {each.name for each in tree.statements(block) if each.kind in ("declare", "assign")}
    varying |= {each.name for each in nest.loops}
    return (
        mentioning[: len(writing)] == writing
        and not tree.jumps(block)
        and all(_fills(name, each, varying) for each in writing)
    )


def _fills(name: str, statement: Stmt, varying: set[str], counters: tuple[str, ...] = ()) -> bool:
    if statement.kind == "for":
        is_plain = all(it.kind in ("literal", "variable") for it in statement.exprs)
        inner = [each for each in statement.body if _mentions(name, [each])]
        return (
            is_plain
            and not varying & tree.read_in([replace(statement, body=())])
            and not tree.jumps(statement.body)
            and all(_fills(name, each, varying, (*counters, statement.name)) for each in inner)
        )
    return (
        (statement.kind, statement.name) == ("assign", name)
        and name not in statement.given.names
        and all(
            it.kind == "literal" or (it.kind == "variable" and it.name in counters)
            for it in statement.exprs
        )
    )
