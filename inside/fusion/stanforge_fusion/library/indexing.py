"""Parts of containers: reading them, and the container once a part has been assigned."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..front.tree import Type
from ..ir.builder import Builder
from ..ir.declines import Reason
from ..ir.formulas import formula
from ..ir.ops import ONE, Index, Op
from . import arithmetic, values
from .values import Value


@dataclass(frozen=True)
class Range:
    first: Op = ONE
    last: Op | None = None


def span(builder: Builder, first: Op, count: Op) -> Range:
    return Range(first, formula(builder, "x + y - 1", first, count))


def index_at(builder: Builder, offset: Op, shape: Index) -> Index:
    """Of the element that has `offset` before it, where the first index changes fastest."""
    found = list[Op]()
    for extent in shape[:-1]:
        found.append(formula(builder, "modulus(x, y) + 1", offset, extent))
        offset = formula(builder, "quotient(x, y)", offset, extent)
    return (*found, builder.shifted(offset, 1))


Selector = Op | Value | Range
"""One index, a list of them, or a range."""


@dataclass(frozen=True)
class Selection:
    shape: Index
    selectors: Sequence[Selector]
    """One for each dimension of the whole."""

    def locate(self, builder: Builder, index: Index) -> Index:
        """From an index of the part to the whole's."""
        remaining = iter(index)
        return tuple(
            formula(builder, "x + y - 1", next(remaining), each.first)
            if isinstance(each, Range)
            else builder.read(each.op, next(remaining))
            if isinstance(each, Value)
            else each
            for each in self.selectors
        )


def selection(builder: Builder, shape: Index, selectors: Sequence[Selector]) -> Selection:
    padded = [*selectors, *[Range()] * (len(shape) - len(selectors))]
    sizes = (
        each.shape[0]
        if isinstance(each, Value)
        else values.count(builder, each.first, each.last or extent)
        if each != Range()
        else extent
        for each, extent in zip(padded, shape, strict=True)
        if not isinstance(each, Op)
    )
    return Selection(tuple(sizes), padded)


def select(builder: Builder, whole: Value, *selectors: Selector) -> Value:
    part = selection(builder, whole.shape, selectors)
    if not (part.shape or builder.in_kernel):
        raise Reason.OUTSIDE_ROWS("a single element")

    def element(index: Index) -> Value:
        return values.at(builder, whole, *part.locate(builder, index))

    return values.each_index(builder, part.shape, element) if part.shape else element(())


def within(builder: Builder, index: Index, firsts: Index, counts: Index) -> tuple[Index, Op]:
    """The place of an index in some ranges, and whether it is inside them all."""
    places = tuple(formula(builder, "x - y + 1", *each) for each in zip(index, firsts, strict=True))
    inside = ONE
    for each in zip(places, counts, strict=True):
        inside = formula(builder, "z and within(x, y)", *each, inside)
    return places, inside


def _last_to_name(builder: Builder, name: str, listed: Value, extent: Op) -> Op:
    """For each index, its last place in the list, or 0. The host finds them once."""
    if not (listed.stan and listed.stan.is_fixed and extent.is_fixed):
        raise Reason.CHOSEN_PLACES(name)
    return values.host_call(builder, "last_to_name", Type("int", 1), listed.stan, extent)


def overwritten(
    builder: Builder, name: str, old: Value, selectors: Sequence[Selector], value: Value
) -> Value:
    """`old`, once a part of it has been assigned."""
    part = selection(builder, old.shape, selectors)
    arithmetic.common_shape(builder, [part.shape, value.shape])
    lasts = {
        at: _last_to_name(builder, name, each, old.shape[at])
        for at, each in enumerate(part.selectors)
        if isinstance(each, Value)
    }
    plain = [Range() if isinstance(each, Value) else each for each in part.selectors]
    firsts = tuple(each.first if isinstance(each, Range) else each for each in plain)
    remaining = iter(part.shape)
    counts = tuple(next(remaining) if isinstance(each, Range) else ONE for each in plain)
    if part.shape == old.shape and set(firsts) == {ONE} and not lasts:
        return value

    def element(index: Index) -> Value:
        sources = (
            builder.read(lasts[at], it) if at in lasts else it for at, it in enumerate(index)
        )
        places, inside = within(builder, tuple(sources), firsts, counts)
        own = [at for at, each in zip(places, plain, strict=True) if isinstance(each, Range)]
        sides = (lambda: values.at(builder, value, *own).op, lambda: builder.read(old.op, *index))
        return Value(builder.choose(inside, old.op.type, *sides))

    return values.each_index(builder, old.shape, element, [old])
