"""Row variables. One is never stored: each statement gives it a new rule for its elements, in terms
of the old one, and a kernel follows those rules back for just the row that it needs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from . import arithmetic, indexing
from .context import Context
from .indexing import Range
from .ir import DeclinedError, Node
from .items import ONE, Box, Index, Item, Number, element, made_from
from .plan import Definition
from .scope import NeedsHostError, Scope, Variable
from .tree import Expr

T = TypeVar("T")


def define(context: Context, extents: Index, visit: Callable[[Index], T]) -> Callable[[Index], T]:
    """The same rule, for use from any later statement. A kernel follows it once for an index."""

    def from_anywhere(index: Index) -> T:
        sweep = context.sweep
        assert sweep
        is_every_row = [sweep.axes.get(each) for each in index] == list(extents)
        # A kernel with no rows checks nothing. Stan's code stands in if an inner axis is empty.
        is_every_row &= len(set(index)) == len(index) and next(iter(sweep.axes)) in index
        if is_every_row and context.builder.is_at_root:
            sweep.covered.add(definition)
        with context.having(site=definition.site, is_conditional=False, spread=None):
            return context.builder.once((definition, index), lambda: visit(index))

    definition = Definition(context.site, extents, from_anywhere)
    context.definitions.append(definition)
    return from_anywhere


def set_rule(scope: Scope, name: str, rule: Box) -> None:
    """The model's own variables note how they are read, which tells whether they are rows."""
    context, old = scope.context, scope.variables[name]
    assert isinstance(old, Variable)
    own = [] if scope.calls else [each for each in context.site.variables if each.name == name]

    def at(index: Index) -> Number:
        index = tuple(map(context.pinned, index))
        for declared in own:
            if not any(context.node(each).by_row for each in index):
                raise NeedsHostError("", frozenset([name]))
            assert context.sweep
            is_own = any(each in context.sweep.axes for each in index)
            context.sweep.read[declared] = context.sweep.read.get(declared, False) or is_own
        return replace(rule.at(index), var=old.var)

    unstored = frozenset() if rule.host else rule.unstored | {name}
    new = Box(rule.shape, at, rule.integer, old.var, rule.host, rule.has_data, unstored)
    scope.variables[name] = replace(old, item=replace(new, prepare=rule.prepare))


def within(context: Context, index: Index, firsts: Index, counts: Index) -> tuple[Index, Node]:
    """The place of an index in some ranges, and whether it is inside them all."""
    places = tuple(arithmetic.position(context, *each) for each in zip(index, firsts, strict=True))
    inside = context.node(ONE)
    for place, count in zip(places, counts, strict=True):
        text = "{0} && {1} >= 1 && {1} <= {2}"
        inside = context.builder.let("int", text, inside, context.node(place), context.node(count))
    return places, inside


def _last_to_name(context: Context, name: str, listed: Box, extent: Number) -> Box:
    """For each index, its last place in the list, or 0. The host finds them once."""
    if not (listed.host and listed.host.is_known_early and extent.host and extent.is_known_early):
        raise DeclinedError(f"a list of indices that is not data chooses where {name} is written")
    call = Expr("internal", "last_to_name", (listed.host, extent.host), listed.host.type)
    return context.stored(replace(call, fixed=True), (extent,))


def overwritten(
    context: Context, name: str, old: Box, selectors: Sequence[indexing.Selector], value: Item
) -> Box:
    """`old`, once a part of it has been assigned."""
    padded = [*selectors, *[Range()] * (len(old.shape) - len(selectors))]
    lists = {at: each for at, each in enumerate(padded) if isinstance(each, Box)}
    if lists and isinstance(value, Box) and value.has_checks:
        raise DeclinedError(f"{name} takes some elements of a result in which any may be refused")
    lasts = {at: _last_to_name(context, name, each, old.shape[at]) for at, each in lists.items()}
    plain = [Range() if isinstance(each, Box) else each for each in padded]
    sizes = indexing.selection(context, old.shape, padded).shape
    arithmetic.common_shape(context, [replace(old, shape=sizes), value] if sizes else [])
    firsts = tuple(each.first if isinstance(each, Range) else each for each in plain)
    remaining = iter(sizes)
    counts = tuple(next(remaining) if isinstance(each, Range) else ONE for each in plain)
    if isinstance(value, Box) and sizes == old.shape and set(firsts) == {ONE} and not lists:
        return value

    def at(index: Index) -> Number:
        sources = list(index)
        for axis, last in lasts.items():
            sources[axis] = last.at((index[axis],))
            context.positions[sources[axis], lists[axis].host] = index[axis]
        places, inside = within(context, tuple(sources), firsts, counts)
        own = tuple(at for at, each in zip(places, plain, strict=True) if isinstance(each, Range))
        before = old.at(index)  # outside the branch, so that both sides share it
        return context.choose(inside, lambda: element(value, own), lambda: before)

    found = made_from([old, value, *lasts.values()], old.shape, at)
    return replace(found, integer=old.integer)
