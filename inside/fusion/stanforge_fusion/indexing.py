"""Parts of containers. A part holds no elements of its own: it maps its indices to the whole's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from . import arithmetic
from .context import Context
from .ir import DeclinedError
from .items import ONE, Box, Index, Item, Number, made_from


@dataclass(frozen=True)
class Range:
    first: Number = ONE
    last: Number | None = None


Selector = Number | Box | Range


@dataclass(frozen=True)
class Selection:
    shape: Index
    locate: Callable[[Index], Index]
    """From an index of the part to the whole's."""


def selection(context: Context, shape: Index, selectors: Sequence[Selector]) -> Selection:
    padded = [*selectors, *[Range()] * (len(shape) - len(selectors))]
    sizes = [
        each.shape[0]
        if isinstance(each, Box)
        else arithmetic.count(context, each.first, each.last or extent)
        if each != Range()
        else extent
        for each, extent in zip(padded, shape, strict=True)
        if not isinstance(each, Number)
    ]

    def locate(index: Index) -> Index:
        remaining, found = iter(index), []
        for each, extent in zip(padded, shape, strict=True):
            if isinstance(each, Range):
                own = arithmetic.offset(context, next(remaining), each.first)
            elif isinstance(each, Box):
                place = next(remaining)
                own = context.positions.get((place, each.host)) or each.at((place,))
            else:
                own = each
            context.builder.guard("{0} >= 1 && {0} <= {1}", context.node(own), context.node(extent))
            found.append(own)
        return tuple(found)

    return Selection(tuple(sizes), locate)


def part(context: Context, box: Box, *selectors: Selector) -> Item:
    """For a caller that goes through every part in turn."""
    chosen = selection(context, box.shape, selectors)
    if not chosen.shape:
        return box.at(chosen.locate(()))
    if box.prepare and context.sweep and isinstance(selectors[0], Number):
        box.prepare(selectors[0])
    lists = [each for each in selectors if isinstance(each, Box)]
    found = made_from([box, *lists], chosen.shape, lambda index: box.at(chosen.locate(index)))
    found = replace(found, integer=box.integer)
    if box.rows_of and len(box.shape) == 2 and all(each == Range() for each in selectors[1:]):
        matrix, row = box.rows_of
        rows = selection(context, box.shape[:1], selectors[:1])
        return replace(found, rows_of=(matrix, lambda index: row(rows.locate(index))))
    return found


def sent_whole(context: Context, box: Box) -> Box:
    """Arithmetic on parameters alone is done once by the host, not again for each row."""
    if box.host and not box.has_data and not box.host.fixed and box.host.kind != "variable":
        return context.stored(box.host, box.shape)
    return box


def repeated(context: Context, box: Box) -> Box:
    """For a result that reads it once for each of its rows or columns, which may be none."""
    box = sent_whole(context, box)
    if box.has_checks:
        raise DeclinedError("it repeats a result in which any element may be refused")
    return box


def select(context: Context, box: Box, *selectors: Selector) -> Item:
    box = sent_whole(context, box)
    if box.has_checks:
        raise DeclinedError("it takes some elements of a result in which any may be refused")
    return part(context, box, *selectors)
