"""How a map or a sum reads the arrays that others make."""

from collections.abc import Iterator
from functools import cached_property

from ..ir import ops
from ..ir.builder import linear_form
from ..ir.ops import Index, Op
from ..library.lists import is_call


def is_member(index: Op) -> bool:
    """Of a chain, and so of only one row."""
    return index.kind == "read" and is_call(index.args[0], "list_in")


def is_gathered(index: Op) -> bool:
    return not index.floats and (index.kind == "read" or any(map(is_gathered, index.args)))


class Access:
    """A read. `around` has the branches and loops that are not around its array too."""

    def __init__(self, op: Op, around: Index) -> None:
        self.op, self.around, self.array = op, around, op.args[0]
        self.map, _, places = ops.source(self.array)
        """What would compute the array, unless it is the host's."""
        self.index = tuple(op.args[1 + at] for at in places)
        """Of the row of that map."""

    @property
    def counters(self) -> Index:
        return tuple(param for each in self.around for param in each.params)

    @cached_property
    def is_own_row(self) -> bool:
        """Whether it reads at the reader's own index, and that is sure to be in range."""
        own, extents = self.around[0].params, self.map.args
        return (
            self.map.kind == "map"
            and len(set(self.index)) == len(self.index)
            and all(
                it in own and it.args[0] is n for it, n in zip(self.index, extents, strict=True)
            )
        )

    @cached_property
    def is_once(self) -> bool:
        """Whether no row of the map would be computed twice for it."""
        terms = [it for each in self.index for it in linear_form(each)[1]]
        # `to_vector` reads each element once, by a quotient and its remainder.
        divided = {each.args for each in terms if each.calls("quotient")}
        for each in [it for it in terms if it.calls("modulus") and it.args in divided]:
            terms += linear_form(each.args[0])[1]
        if any(map(is_member, terms)):
            return True
        counters = self.around[0].params if self.is_own_row else self.counters
        return all(each in terms or each.args[0] is ops.ONE for each in counters)

    @property
    def is_whole(self) -> bool:
        """Whether it reads every row, once."""
        extents = tuple(each.args[0] if each.kind == "index" else None for each in self.index)
        return (
            not any(
                each.kind == "if" or (each.args[1:] and each.kind == "loop") for each in self.around
            )
            and sorted(map(id, self.index)) == sorted(map(id, self.counters))
            and extents == self.map.args
        )


def accesses(reader: Op) -> Iterator[Access]:
    """Of the arrays that are made outside it."""
    for op, around in ops.nested([reader]):
        if op.kind == "read" and op.args[0].kind in ("map", "result", "either"):
            yield Access(op, around)


def depends_on(op: Op, params: Index) -> bool:
    """What is loaded from a cell may depend on anything."""
    waiting, seen = [op], set()
    while waiting:
        if (this := waiting.pop()) in params or this.kind in ("load", "sum"):
            return True
        if this not in seen and not this.floats and not this.rank:
            seen.add(this)
            waiting += this.args
    return False
