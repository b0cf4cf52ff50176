"""What depends on parameters, and which operations a kernel needs."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from ..ir import ops
from ..ir.declines import Reason
from ..ir.ops import Op

# The args that the data must decide.
_INDICES = {"read": 1, "load": 1, "visit": 1, "store": 2, "product": 2}
_COUNTED = ("loop", "sum", "map", "cell")


class Facts:
    def __init__(self, block: Sequence[Op]) -> None:
        self.around = dict(ops.nested(block))
        """The branches and loops around each operation."""

    @cached_property
    def _varying(self) -> set[Op]:
        self._varying = set()
        self._spread(self._varying, self._joins_varying)
        return self._varying

    def _spread(self, found: set[Op], joins: Callable[[Op], bool]) -> None:
        """A store passes a property to its cell, and so to loads that come earlier in a loop."""
        waiting, count = _in_order_of_closing(self.around), -1
        while count != len(found):
            count = len(found)
            for op in waiting:
                if joins(op):
                    found.update([op, op.args[0]] if op.kind == "store" else [op])
            waiting = [each for each in waiting if each not in found]

    def varies(self, op: Op) -> bool:
        """Whether it can change from one evaluation to the next."""
        if not op.floats:
            return op in self._varying
        if op.is_fixed or op.kind == "extent":
            return False
        return op.kind in ("host", "constants") or any(map(self.varies, op.args))

    def _joins_varying(self, op: Op) -> bool:
        if op.kind == "result":
            return self.varies(op.args[0].yields[op.attr[0]])
        if op.kind == "store" and self.is_chosen(op, op.args[0]):
            return True
        return any(map(self.varies, (*op.args, *op.yields)))

    def is_chosen(self, op: Op, within: Op | None = None) -> bool:
        """Whether a parameter decides if it is reached, once `within` has been."""
        around = self.around[op][len(self.around[within]) if within else 0 :]
        return any(each.kind == "if" and each in self._varying for each in around)

    def may_fail(self, op: Op) -> bool:
        """What the data alone decide needs no check: Stan's own code runs once, and would throw."""
        if op.kind == "guard":
            return op in self._varying
        return op.kind == "check" and (op in self._varying or self.is_chosen(op))

    def can_fail(self, made: Op) -> bool:
        """Whether a map, of itself, may make Stan throw at a later point."""
        return any(
            self.may_fail(each) or (each.kind in ("guard", "read") and self.is_chosen(each, made))
            for each in ops.walk(made.body)
        )

    def refusal(self, op: Op) -> Reason | None:
        if op.kind in _COUNTED and any(map(self.varies, op.args)):
            return Reason.CHOSEN_LENGTH
        index = op.args[_INDICES[op.kind] :] if op.kind in _INDICES else ()
        return Reason.CHOSEN_INDEX if any(map(self.varies, index)) else None

    @cached_property
    def active(self) -> set[Op]:
        """In a kernel: the operations that have a derivative."""
        found: set[Op] = set()

        def joins(op: Op) -> bool:
            if op.kind in ("read", "product"):
                return has_derivative(op.args[op.kind == "product"])
            if op.kind == "call":
                pairs = zip(op.args, op.attr.partials, strict=False)
                return any(partial and arg in found for arg, partial in pairs)
            return op.kind in ("load", "store") and op.args[op.kind == "store"] in found

        self._spread(found, joins)
        return found


def has_derivative(op: Op) -> bool:
    return op.kind == "host" and op.attr.expr.autodiff and not op.is_fixed


def _in_order_of_closing(around: dict[Op, ops.Index]) -> list[Op]:
    """A map follows its body, so that one round of a long chain of maps is enough."""
    found: list[Op] = []
    opened: list[Op] = []
    for op, outer in around.items():
        while opened and opened[-1] not in outer:
            found.append(opened.pop())
        (opened if op.yields else found).append(op)
    return found + opened[::-1]


def needed(
    around: dict[Op, ops.Index], roots: Iterable[Op], skips: Callable[[Op], bool] = lambda _: False
) -> set[Op]:
    """`skips` is true of a branch whose test is not wanted."""
    stores: dict[Op, list[Op]] = {}
    for op in around:
        if op.kind == "store":
            stores.setdefault(op.args[0], []).append(op)
    found, waiting = set(), list(roots)
    while waiting:
        if (op := waiting.pop()) not in found and op in around:
            found.add(op)
            waiting += () if op.kind == "if" and skips(op) else (*op.args, *op.yields)
            waiting += [*around[op][-1:], *stores.get(op, ())]
    return found
