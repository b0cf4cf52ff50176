"""Appends operations to the innermost open block. A value is computed once where it is in scope."""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from .ops import ONE, Cell, Function, Host, Index, Kind, Op, Passes, Scalar, integer, real

T = TypeVar("T")

# These cannot fail on integers, so the host may compute them even where Stan does not.
_SAFE: dict[str, Callable[..., Any]] = {
    "*": operator.mul,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "max": max,
    "min": min,
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
    "not": operator.not_,
    "within": lambda index, extent: 1 <= index <= extent,
}
primitive = cache(Function)
"""Calls are shared only if they have the very same Function."""


@dataclass
class _Block:
    is_row: bool
    """Whether it is the body of a map, a sum or a sweep."""
    ops: list[Op] = field(default_factory=list)
    keys: list[Hashable] = field(default_factory=list)


class Builder:
    """An operation with a body is appended once that is closed, so others can still precede it."""

    def __init__(self, floating: dict[Hashable, Op]) -> None:
        self.floating = floating
        self._blocks = [_Block(False)]
        self._rows: list[int] = []
        self._known: dict[Hashable, Any] = {}
        self._depths: dict[Op, int] = {}

    @property
    def depth(self) -> int:
        return len(self._blocks) - 1

    @property
    def in_kernel(self) -> bool:
        return bool(self._rows)

    @property
    def is_conditional(self) -> bool:
        """Whether a row may skip the open block."""
        return self.in_kernel and self.depth > self._rows[0]

    @contextmanager
    def block(self, params: Index = (), is_row: bool = False) -> Iterator[list[Op]]:
        self._blocks.append(opened := _Block(is_row))
        self._rows += [self.depth] * is_row
        self._depths |= dict.fromkeys(params, self.depth)
        try:
            yield opened.ops
        finally:
            del self._blocks[-1], self._rows[len(self._rows) - is_row :]
            for key in opened.keys:
                del self._known[key]

    @property
    def open_block(self) -> Sequence[Op]:
        return self._blocks[-1].ops

    @contextmanager
    def outside(self, depth: int) -> Iterator[None]:
        """`emit` then appends to an outer block, and so before those that are open inside it."""
        inner, self._blocks = self._blocks[depth + 1 :], self._blocks[: depth + 1]
        try:
            yield
        finally:
            self._blocks += inner

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """What it appends is dropped if it raises."""
        block = self._blocks[-1]
        ops, keys = len(block.ops), len(block.keys)
        try:
            yield
        except Exception:
            for key in block.keys[keys:]:
                del self._known[key]
            del block.ops[ops:], block.keys[keys:]
            raise

    def is_known_at(self, depth: int, ops: Iterable[Op]) -> bool:
        """Whether an operation that is appended to that open block can use these."""
        return all(self._depths.get(each, 0) <= depth for each in ops)

    def emit(self, op: Op, depth: int | None = None) -> Op:
        self._depths[op] = depth = self.depth if depth is None else depth
        self._blocks[depth].ops.append(op)
        return op

    def emit_outside(self, op: Op) -> Op:
        """Before the kernel that is open, if one is."""
        return self.emit(op, self._rows[0] - 1 if self._rows else None)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = make()
            self._blocks[-1].keys.append(key)
        return self._known[key]  # type: ignore[no-any-return]

    def pure(self, op: Op, key: Hashable = None) -> Op:
        key = key or (op.kind, op.args, op.type, op.attr)
        if op.floats:
            return self.floating.setdefault(key, op)
        if found := self._known.get(key):
            return found  # type: ignore[no-any-return]
        depth = self.depth
        if self._rows and (op.is_uniform or (op.kind == "call" and op.attr.is_shared)):
            depth = max(self._rows[-1], *(self._depths.get(each, 0) for each in op.args), 0)
        self._blocks[depth].keys.append(key)
        self._known[key] = self.emit(op, depth)
        return op

    def host(self, host: Host, *args: Op) -> Op:
        of_type: Scalar = "int" if host.expr.type.base == "int" else "real"
        return self.pure(Op("host", args, of_type, host, host.expr.type.rank, floats=True))

    def extents(self, array: Op) -> Index:
        """Of a host's array."""
        sizes = (Op("extent", (array,), "int", each, floats=True) for each in range(array.rank))
        return tuple(map(self.pure, sizes))

    def linear(self, terms: Iterable[tuple[int, Op]], shift: int = 0) -> Op:
        """It has one form, so that `n + start - 1` is seen to be n where start is 1."""
        factors: dict[Op, int] = {}
        for factor, op in terms:
            own_shift, own = linear_form(op)
            shift += factor * own_shift
            for each, its in own.items():
                factors[each] = factors.get(each, 0) + factor * its
        factors = {op: factor for op, factor in factors.items() if factor}
        if not factors:
            return integer(shift)
        if not shift and list(factors.values()) == [1]:
            return next(iter(factors))
        floats = all(each.floats for each in factors)
        op = Op("linear", tuple(factors), "int", (shift, *factors.values()), floats=floats)
        return self.pure(op, (frozenset(factors.items()), shift))

    def shifted(self, number: Op, by: int) -> Op:
        return self.linear([(1, number)], by)

    def call(self, function: Function, *args: Op) -> Op:
        name, numbers = function.name, [each.number for each in args]
        if name == "real" and numbers[0] is not None:
            return real(numbers[0])
        if name == "within" and args[0].kind == "index" and args[0].args[0] is args[1]:
            return ONE
        is_safe = (name in _SAFE or name == "real") and all(each.type == "int" for each in args)
        if is_safe and None not in numbers:
            return integer(_SAFE[name](*numbers))
        if is_safe and name == "*" and numbers != [None, None]:
            at = numbers[0] is None
            return self.linear([(args[at].attr, args[not at])])
        if name == "and" and ONE in args:
            return args[args[0] is ONE]
        floats = is_safe and all(each.floats for each in args)
        return self.pure(Op("call", args, function.type, function, floats=floats))

    def real(self, number: Op) -> Op:
        return self.call(primitive("real"), number) if number.type == "int" else number

    def field(self, struct: Op, name: str) -> Op:
        return self.pure(Op("field", (struct,), "real", name))

    def read(self, array: Op, *index: Op) -> Op:
        if array.kind == "cell":
            return self.emit(Op("load", (array, *index), array.type))
        return self.pure(Op("read", (array, *index), array.type))

    def cell(self, of_type: Scalar, shape: Index = (), fill: Op | None = None) -> Op:
        return self.emit(Op("cell", shape, of_type, Cell(fill), len(shape)))

    def store(self, cell: Op, value: Op, *index: Op, adds: bool = False) -> None:
        value = self.real(value) if cell.type == "real" else value
        self.emit(Op("store", (cell, value, *index), attr=adds))

    def claim(self, kind: Kind, holds: Op) -> None:
        """A check, a guard or a require."""
        if not holds.number:
            self.pure(Op(kind, (holds,)))

    def guard_index(self, index: Index, shape: Index) -> None:
        for each in zip(index, shape, strict=True):
            self.claim("guard", self.call(primitive("within", "int"), *each))

    def branch(self, test: Op, yes: Callable[[], object], no: Callable[[], object]) -> None:
        if test.number is not None:
            (yes if test.number else no)()
            return
        with self.block() as body:
            yes()
        with self.block() as otherwise:
            no()
        if body or otherwise:
            self.emit(Op("if", (test,), body=body, otherwise=otherwise))

    def when(self, test: Op, body: Callable[[], object]) -> None:
        self.branch(test, body, lambda: None)

    def choose(self, test: Op, of_type: Scalar, *sides: Callable[[], Op]) -> Op:
        """A real branch: times zero, a NaN from the other side would spoil the gradient."""
        yes, no = sides
        if test.number is not None:
            found = (yes if test.number else no)()
            return self.real(found) if of_type == "real" else found
        cell = self.cell(of_type)
        self.branch(test, lambda: self.store(cell, yes()), lambda: self.store(cell, no()))
        return self.read(cell)

    @contextmanager
    def loop(self, count: Op, *going: Op, passes: Passes | None = None) -> Iterator[Op]:
        index = Op("index", (count,), "int")
        with self.block((index,)) as body:
            yield index
        self.emit(Op("loop", (count, *going), attr=passes or Passes(), params=(index,), body=body))

    @contextmanager
    def loops(self, shape: Index) -> Iterator[Index]:
        with ExitStack() as stack:
            yield tuple(stack.enter_context(self.loop(extent)) for extent in shape)

    def rows(
        self, kind: Kind, shape: Index, row: Callable[[Index], Sequence[Op]], attr: object = None
    ) -> Op:
        """A map, a sum or a sweep."""
        params = tuple(Op("index", (extent,), "int") for extent in shape)
        with self.block(params, is_row=True) as body:
            yields = tuple(row(params))
        of_type, rank = yields[0].type if yields else "", len(shape) * (kind == "map")
        return self.emit(Op(kind, shape, of_type, attr, rank, params, body, yields=yields))


def linear_form(op: Op) -> tuple[int, dict[Op, int]]:
    """An integer as a constant, and the factor of each of its terms."""
    if op.kind == "constant":
        return op.attr, {}
    if op.kind == "linear":
        return op.attr[0], dict(zip(op.args, op.attr[1:], strict=True))
    return 0, {op: 1}
