"""How a map or a sum reads the arrays that others make."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..ir import ops
from ..ir.builder import linear_form
from ..ir.ops import Index, Op


@dataclass(frozen=True)
class Access:
    op: Op
    """A read or a visit."""
    around: Index
    """The branches and loops that are around it, and not around its array."""

    @property
    def array(self) -> Op:
        return self.op.args[0]

    @property
    def made(self) -> Op:
        """The array, as kernels would compute it."""
        array = self.array
        while array.kind == "either":
            array = array.args[0]
        return array

    @property
    def index(self) -> Index:
        """Of the row of the map that it reads."""
        is_whole = self.op.kind == "visit" or self.made.floats
        places = range(len(self.op.args) - 1) if is_whole else ops.source(self.made)[2]
        return tuple(self.op.args[1 + at] for at in places)

    @property
    def counters(self) -> Index:
        return tuple(param for each in self.around for param in each.params)

    @property
    def is_own_row(self) -> bool:
        """Whether it reads at the reader's own index, and that is sure to be in range."""
        made, own = ops.source(self.made)[0], self.around[0].params
        return (
            made.kind == "map"
            and len(set(self.index)) == len(self.index)
            and all(
                it in own and it.args[0] is extent
                for it, extent in zip(self.index, made.args, strict=True)
            )
        )

    @property
    def is_once(self) -> bool:
        """Whether no row of the map would be computed twice for it."""
        terms = [set(linear_form(each)[1]) for each in self.index]
        counters = self.around[0].params if self.is_own_row else self.counters
        return all(any(each in it for it in terms) for each in counters)

    @property
    def is_whole(self) -> bool:
        """Whether it reads every row, once."""
        extents = tuple(each.args[0] if each.kind == "index" else None for each in self.index)
        return (
            not any(
                each.kind == "if" or (each.args[1:] and each.kind == "loop") for each in self.around
            )
            and sorted(map(id, self.index)) == sorted(map(id, self.counters))
            and extents == ops.source(self.made)[0].args
        )


def accesses(reader: Op) -> Iterator[Access]:
    """Of the arrays that are made outside it."""
    for op, around in ops.nested([reader]):
        if op.kind in ("read", "visit") and op.args[0].kind in ("map", "result", "either"):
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
