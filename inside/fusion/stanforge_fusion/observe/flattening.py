"""Brings the terms of the target into the open: out of functions, copies and running totals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from ..front import editing, tree
from ..front.tree import REAL, Expr, Function, Model, Stmt
from ..lower import nests
from . import selections
from .printing import UnclearError, is_density

_DEEPEST = 16
_MINUS = Expr("builtin", "PMinus__", (editing.literal(1),), REAL)

Term = tuple[tuple[Expr, ...], Expr]
"""Scalar factors, and what they multiply. A container stands for the sum of its elements."""


def terms_of(expr: Expr, factors: tuple[Expr, ...] = ()) -> Iterator[Term]:
    args = expr.args
    is_even = all(each.type.rank == expr.type.rank for each in args)
    scored = [any(map(_may_hold_terms, each.walk())) for each in args]
    if expr.kind == "promotion" or expr.calls("sum"):
        yield from terms_of(args[0], factors)
    elif expr.calls("Plus__", "Minus__", "PMinus__") and is_even:
        for at, each in enumerate(args, 1):
            is_negated = expr.name != "Plus__" and at == len(args)
            yield from terms_of(each, (*factors, *[_MINUS] * is_negated))
    elif expr.calls("Times__") and is_even and not expr.type.rank and sum(scored) == 1:
        yield from terms_of(args[scored[1]], (*factors, args[scored[0]]))
    elif expr.calls("Divide__") and not expr.type.rank and scored == [True, False]:
        yield from terms_of(args[0], (*factors, Expr("builtin", "inv", args[1:], REAL)))
    else:
        yield factors, expr


def _may_hold_terms(expr: Expr) -> bool:
    return is_density(expr) or expr.kind == "user" or expr.name.startswith(("sum", "reduce_sum"))


def _target(terms: Sequence[Term]) -> list[Stmt]:
    def plus(a: Expr, b: Expr) -> Expr:
        return Expr("builtin", "Plus__", (a, b), REAL)

    whole = None
    for factors, core in terms:
        own = Expr("builtin", "sum", (core,), REAL) if core.type.rank else core
        own = selections.product(*factors, own)
        whole = plus(whole, own) if whole else own
    return [Stmt("target", value=whole)] * bool(whole)


def substituted(block: Sequence[Stmt], values: Mapping[str, Expr]) -> tuple[Stmt, ...]:
    return editing.rewritten(block, lambda it: editing.with_exprs(it, lambda e: put_in(e, values)))


def put_in(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    if expr.kind == "variable":
        return values.get(expr.name, expr)
    return replace(expr, args=tuple(put_in(each, values) for each in expr.args))


def _returning_last(block: Sequence[Stmt], factors: tuple[Expr, ...]) -> tuple[Stmt, ...]:
    """What it returns goes to the target."""
    for at, each in enumerate(block):
        if each.kind == "return":
            return (*block[:at], *_target([(factors, each.value)] if each.value else []))
        if "return" in tree.jumps([each]):
            if each.kind not in ("if", "block"):
                raise UnclearError("a function returns the likelihood from inside a loop")
            sides = (each.body, each.otherwise)[: 1 + (each.kind == "if")]
            body, *other = (_returning_last((*it, *block[at + 1 :]), factors) for it in sides)
            return (*block[:at], replace(each, body=body, otherwise=other[0] if other else ()))
    return tuple(block)


class _Flattening:
    def __init__(self, model: Model, is_opened: Callable[[Expr], bool]) -> None:
        self._model, self._is_opened, self._calls = model, is_opened, count(1)

    def _callee(self, call: Expr) -> tuple[Function, Sequence[Expr]] | None:
        name, args = call.name, call.args
        if call.calls("reduce_sum", "reduce_sum_static"):
            name, rows = args[0].name, args[1]
            args = (rows, selections.ONE, selections.length(self._model, rows), *args[3:])
        elif call.kind != "user":
            return None
        found = self._model.overload(tree.normalised(name), (each.type for each in args))
        is_wanted = name.endswith("_lp") or self._is_opened(call)
        return (found, args) if found and found.body is not None and is_wanted else None

    def _inlined(self, function: Function, args: Sequence[Expr], factors: tuple[Expr, ...]) -> Stmt:
        """An argument that takes work is computed once, if its size can be told."""
        number, body = next(self._calls), _returning_last(function.body or (), factors)
        own = {it.name for it in tree.statements(body) if it.kind in ("declare", "for")}
        body = editing.renamed(body, {each: f"{each}__{number}__" for each in own})
        values, before = {}, []
        for (name, kind), arg in zip(function.parameters, args, strict=True):
            values[name] = arg = selections.plain(arg)
            is_data = arg.names <= self._model.data.keys()
            if kind.rank == 1 and not is_data and not selections.Selection.of(arg):
                values[name] = editing.variable(f"{name}__{number}__", kind)
                size = (selections.length(self._model, arg),)
                before.append(Stmt("declare", values[name].name, arg, size, type=kind))
        return Stmt("block", body=(*before, *substituted(body, values)))

    def _opened(self, block: Sequence[Stmt], depth: int) -> Iterator[Stmt]:
        if depth > _DEEPEST:
            raise UnclearError("a function of the likelihood calls itself")
        for given in block:
            each = editing.with_exprs(given, selections.plain)
            if each.kind in ("block", "profile"):
                yield from self._opened(each.body, depth)
            elif each.kind == "target" or (each.kind == "call" and each.calls_lp):
                terms = [(it, self._callee(it[1])) for it in terms_of(each.given)]
                if not any(callee for _, callee in terms):
                    yield each
                    continue
                yield from _target([term for term, callee in terms if not callee])
                inlined = [self._inlined(*callee, term[0]) for term, callee in terms if callee]
                yield from self._opened(inlined, depth + 1)
            else:
                sides = (tuple(self._opened(it, depth)) for it in (each.body, each.otherwise))
                yield replace(each, body=next(sides), otherwise=next(sides))

    def flat(self, block: Sequence[Stmt]) -> tuple[Stmt, ...]:
        """A total may be given the value of a function, and a function may have a total."""
        found, before = tuple(block), None
        while before != (now := tree.read_in(found)):
            found = _without_totals(tuple(self._opened(found, 0)), is_in_loop=False)
            found, before = _without_copies(found, {*self._model.data}), now
        return found


def _without_copies(block: Sequence[Stmt], fixed: set[str]) -> tuple[Stmt, ...]:
    """A variable that only names a part of the data gives way to that. So does foreach's."""
    found, rest = [], list(block)
    while rest:
        each, later = rest[0], rest[1:]
        value = each.value if each.kind == "declare" else None
        is_set_next = later and (later[0].kind, later[0].name) == ("assign", each.name)
        if each.kind == "declare" and is_set_next and not later[0].exprs:
            value, later = later[0].value, later[1:]
        part = value and editing.indices_of(selections.unwrapped(value))[0].kind == "variable"
        is_copy = value and (part or each.type == tree.INT) and value.names <= fixed
        if value and is_copy and each.name not in tree.assigned_in(later):
            rest = list(substituted(later, {each.name: value}))
            continue
        inner = fixed | {each.name} if each.kind == "for" else fixed
        sides = (_without_copies(it, inner) for it in (each.body, each.otherwise))
        found.append(replace(each, body=next(sides), otherwise=next(sides)))
        del rest[0]
    return tuple(found)


def _as_terms(name: str, block: Sequence[Stmt], is_in_loop: bool) -> tuple[Stmt, ...] | None:
    """The block with no such total, if all that it does is to be added to the target here."""
    own = [it for it in block if name in {it.name, *tree.mentioned_in([it])}]
    *before, use = own
    terms = list(terms_of(use.given)) if use.kind == "target" else []
    others = [it for it in terms if it != ((), editing.variable(name, REAL))]
    first = next((it for it in before if it.value or it.kind != "declare"), None)
    if len(others) + 1 != len(terms) or not first or first.name != name or tree.jumps(block):
        return None
    if is_in_loop and not any(it.kind == "for" for it in tree.statements(before)):
        return None  # it may be one observation's

    def change(statement: Stmt) -> Stmt:
        is_own = (statement.kind, statement.name) == ("assign", name)
        rest = nests.increment(name, statement.given) if is_own else None
        return Stmt("target", value=rest) if rest else statement

    found: list[Stmt] = []
    for each in block:
        if each is use or each is first:
            found += _target(others) if each is use else [Stmt("target", value=each.given)]
        elif each is not own[0]:
            found += editing.rewritten([each], change)
    return None if name in tree.mentioned_in(found) else tuple(found)


def _without_totals(block: Sequence[Stmt], is_in_loop: bool) -> tuple[Stmt, ...]:
    for name in [it.name for it in block if it.kind == "declare" and it.type == REAL][::-1]:
        block = _as_terms(name, block, is_in_loop) or block
    return tuple(
        replace(
            each,
            body=_without_totals(each.body, is_in_loop or each.kind != "if"),
            otherwise=_without_totals(each.otherwise, is_in_loop),
        )
        for each in block
    )


def flattened(model: Model, is_opened: Callable[[Expr], bool]) -> tuple[Stmt, ...]:
    """`is_opened` says whether a call that is added to the target is replaced by its body."""
    return _Flattening(model, is_opened).flat(model.body)
