"""Scalar functions, applied to numbers and to each element of containers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from . import rules
from .context import Context
from .ir import DeclinedError
from .items import ONE, ZERO, Box, Index, Item, Number, element, made_from, on_host, whole
from .tree import INT, REAL, Expr

# These cannot fail, so the host may compute them even where Stan would not.
SAFE_INTEGER_STEPS = ("Plus__", "Minus__", "Times__", "max", "min")


def _rule(name: str, count: int, integer: bool) -> rules.Rule:
    table = rules.INTEGERS if integer else rules.REALS
    if found := table.get((rules.SYNONYMS.get(name, name), count)):
        return found
    raise DeclinedError(f"{name} has no kernel")


def _in_kernel(context: Context, name: str, args: Sequence[Number], integer: bool) -> Number:
    name = rules.SYNONYMS.get(name, name)
    if name == "pow" and not args[1].var and (simpler := rules.POWERS.get(args[1].constant or 0)):
        name, args = simpler, args[:1]
    rule = _rule(name, len(args), integer)
    if name in rules.WITH_DATA_SECOND and not args[1].var:
        rule = rules.WITH_DATA_SECOND[name]
    builder = context.builder
    nodes = [context.node(each if integer else as_real(context, each)) for each in args]
    if rule.needs:
        builder.check(rule.needs, *nodes)
    if rule.odds:
        nodes.append(builder.shared("Odds", f"odds_of_logit({rule.odds})", *nodes))
    value = builder.let("int" if integer else "double", rule.value, *nodes, partials=rule.partials)
    return Number(value, not integer and any(each.var for each in args))


def _plain(context: Context, name: str, args: Sequence[Number], integer: bool) -> Number:
    hosts = tuple(each.host for each in args if each.host)
    is_safe = integer and name in SAFE_INTEGER_STEPS
    if len(hosts) == len(args) and (is_safe or not context.sweep):
        var = not integer and any(each.var for each in args)
        fixed = all(each.fixed for each in hosts)
        return on_host(Expr("builtin", name, hosts, INT if integer else REAL, var, fixed=fixed))
    return _in_kernel(context, name, args, integer)


def as_real(context: Context, number: Number) -> Number:
    if not number.integer:
        return number
    if host := number.host:
        return Number(Expr("promotion", args=(host,), type=REAL, fixed=host.fixed))
    return Number(context.builder.let("double", "{0}", context.node(number)))


def shifted(context: Context, number: Number, by: int) -> Number:
    """Shifts are merged, so that `n + start - 1` is seen to be n where start is 1."""
    if (constant := number.constant) is not None:
        return whole(int(constant) + by)
    base, earlier = number.shifted_from or (number, 0)
    if earlier + by == 0:
        return base
    found = _plain(context, "Plus__", (base, whole(earlier + by)), integer=True)
    return replace(found, shifted_from=(base, earlier + by))


def apply(context: Context, name: str, *args: Number, integer: bool = False) -> Number:
    if integer and name in ("Plus__", "Minus__"):
        first, second = args
        if second.constant is not None:
            return shifted(context, first, int(second.constant) * (1 if name == "Plus__" else -1))
        if first.constant is not None and name == "Plus__":
            return shifted(context, second, int(first.constant))
    return _plain(context, name, args, integer)


def offset(context: Context, index: Number, first: Number) -> Number:
    """The index-th number from `first` on."""
    known = context.positions.get((index, first))
    return known or shifted(context, apply(context, "Plus__", index, first, integer=True), -1)


def position(context: Context, number: Number, first: Number) -> Number:
    found = shifted(context, apply(context, "Minus__", number, first, integer=True), 1)
    context.positions[found, first] = number
    return found


def count(context: Context, first: Number, last: Number) -> Number:
    """How many numbers a range has."""
    span = position(context, last, first)
    if span.constant is not None:
        return whole(max(0, int(span.constant)))
    return span if span in context.sizes else apply(context, "max", span, ZERO, integer=True)


def total_size(context: Context, shape: Index) -> Number:
    sizes = [each for each in shape if each != ONE] or [ONE]
    return reduce(lambda a, b: apply(context, "Times__", a, b, integer=True), sizes)


def common_shape(context: Context, items: Sequence[Item]) -> Index:
    shapes = [each.shape for each in items if isinstance(each, Box)]
    if len({len(each) for each in shapes}) > 1:
        raise DeclinedError("its arguments have different numbers of dimensions")
    return tuple(reduce(context.require_equal, sizes) for sizes in zip(*shapes, strict=True))


def each_element(context: Context, name: str, items: Sequence[Item], integer: bool) -> Item:
    numbers = [each for each in items if isinstance(each, Number)]
    if len(numbers) == len(items):
        return apply(context, name, *numbers, integer=integer)
    needs = _rule(name, len(items), integer).needs

    def at(index: Index) -> Number:
        return apply(context, name, *(element(each, index) for each in items), integer=integer)

    box = made_from(items, common_shape(context, items), at)
    has_checks = box.has_checks or (box.var and bool(needs))
    return replace(box, integer=integer, var=box.var and not integer, has_checks=has_checks)
