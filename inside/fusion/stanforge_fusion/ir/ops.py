"""The operations. Each gives at most one value, and is that value's name.

An index counts from 1. A variable that changes is a cell, which is stored to and loaded from, so
values need no merging where branches meet, and the derivative of each operation is local.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import Any, Literal

from ..front.tree import Expr, Stmt

Scalar = Literal["", "int", "real", "long", "Row", "Shape", "Odds"]
"""A long is an address. The last three are structs of the kernels' library."""

Kind = Literal[
    # These float: they stand in no block, and equal ones are one object.
    "constant",  # attr
    "constants",  # not 0 if this evaluation keeps the terms that a `~` drops
    "host",  # what Stan's own code gives for attr, a Host, of args
    "extent",  # of args[0], a host's array, in the dimension attr
    # Scalars. Safe arithmetic on floating integers floats too.
    "linear",  # attr[0] + attr[1] * args[0] + attr[2] * args[1] ...
    "call",  # attr, a Function, of args
    "field",  # attr, of the struct args[0]
    "index",  # one of the params of a map, a sum or a loop. It runs up to args[0]
    "read",  # args[0] at the index args[1:], which is checked
    "product",  # row args[2] of args[0] times args[1], or its column args[4]; args[3] terms
    "load",  # the cell args[0], at args[1:]
    "pass",  # numbers the passes of the loops whose indices are args and whose counts are attr
    # Arrays.
    "map",  # yields, for every index up to args
    "result",  # of the map args[0]: its yields[attr[0]], with its params as dimensions attr[1]
    "either",  # args[0], which body computes, or the host's args[1]. Its extents may follow
    "cell",  # a variable with the extents args, and attr a Cell
    # Sums of yields[0], for every index up to args.
    "sum",  # within a row. attr is true of a density's elements
    "sweep",  # over rows: one kernel, and 0 if that is not run. Its survey is in `otherwise`
    # Effects in a kernel.
    "store",  # args[1] in the cell args[0], at args[2:]. If attr, it is added
    "check",  # unless args[0], Stan would throw
    "guard",  # args[0] keeps an access inside its array. The survey proves it, once
    "visit",  # carries out the map args[0] at the index args[1:], for its checks
    "if",  # body if args[0], and otherwise `otherwise`
    "loop",  # args[0] passes, or fewer once the cell args[1] holds 0; attr is a Passes
    "measure",  # the survey finds the least and the greatest of args[0], the count numbered attr
    "place",  # the survey notes that the Read attr, in pass args[1], takes args[0] at args[2]
    "give",  # args[2] is the derivative by what that read took from args[0], at args[3:]
    # Effects on the host.
    "side",  # body, if args[0], which the data decide; attr a Branch. Its values stay in scope
    "decline",  # if this is reached, its region is left to Stan; attr a Decline
    "evaluate",  # args[0], which may throw
    "parameter",  # gives kernels args[0], of the extents args[1:], under the constraint attr
    "stage",  # the next sweep, with the weights args[0], gives args[1], of the extents args[2:]
    "send",  # args[0] to the kernels that follow
    "require",  # unless args[0], the evaluation is left to Stan
    "target",  # adds args[0]
    "defer",  # the sweep args[0] is added to the target at the end, by the run-time
    "assign",  # args[0] to the host's variable attr, at args[1:]
    "fetch",  # the terms of the sweep args[0] become the elements of what attr declares
    "draw",  # runs attr, a block that draws random numbers
]


@dataclass(frozen=True, eq=False)
class Function:
    """A primitive, which the emitters know by name, or else one that formulas define."""

    name: str
    type: Scalar = "real"
    parameters: tuple[str, ...] = ()
    value: str = ""
    partials: tuple[str, ...] = ()
    """By each parameter, with `v` for the value. Empty where there is none."""
    cost: float = 0
    """Nanoseconds on one core, derivatives included."""
    is_shared: bool = False
    """Costly and safe, so it is computed before the branches that need it."""


@dataclass(frozen=True)
class Host:
    expr: Expr
    """Without its arguments."""
    is_fixed: bool = True
    """Whether the data decide it, if they decide its arguments."""
    version: int = 0
    """Of a variable: how many statements have set it."""
    life: int = 0
    """Of a container: how often kernels have taken it over from Stan's statements."""
    statement: Stmt | None = None
    """The loop over the data, or the `if` that was reached."""
    names: tuple[str, ...] = ()
    """The variables of that loop, for which the arguments stand."""
    is_parameter: bool = False
    """Whether kernels can read it from the sampler's point, with no tape."""

    @property
    def container(self) -> str:
        return life_of(self.expr.name, self.life)


def life_of(name: str, life: int) -> str:
    """To the passes, each life of a container is another container."""
    return f"{name}__{life}__" if life else name


@dataclass(frozen=True)
class Cell:
    fill: "Op | None" = None
    counts: tuple[int, ...] = ()
    """Once it has addresses: the measured counts whose greatest values multiply to its size."""


@dataclass(frozen=True)
class Passes:
    count: int = -1
    """The number of its measured count, once it has one."""
    is_backward: bool = False


@dataclass(frozen=True)
class Read:
    """A place where the rows read a parameter, and so give it a derivative."""

    number: int
    loops: tuple[int, ...]
    """The counts of the loops around it."""
    is_by_row: bool
    """Whether rows may read different elements."""
    may_be_skipped: bool
    """Whether a row may leave unwritten a derivative that is then added up."""
    width: int = -1
    """Of a product: the count of its terms."""
    is_own: bool = False
    """Whether each row reads the element at its own index."""


@dataclass(eq=False, slots=True)
class Op:
    kind: Kind
    args: tuple["Op", ...] = ()
    type: Scalar = ""
    attr: Any = None
    rank: int = 0
    params: tuple["Op", ...] = ()
    body: Sequence["Op"] = ()
    otherwise: Sequence["Op"] = ()
    yields: tuple["Op", ...] = ()
    floats: bool = False
    is_fixed: bool = field(init=False)
    """Whether the host can compute it anywhere, from the data alone."""
    is_uniform: bool = field(init=False)
    """Whether it is the same in every row, and safe to compute in any."""
    has_data: bool = field(init=False)
    """Whether a container of the data went into it."""
    has_parameters: bool = field(init=False)
    """Whether one that `is_parameter` did."""

    def __post_init__(self) -> None:
        kind, args = self.kind, self.args
        fixed = self.floats and (self.attr.is_fixed if kind == "host" else kind != "constants")
        uniform = kind in ("linear", "call", "field") or (kind == "read" and len(args) == 1)
        has_data, has_parameters = False, self.is_parameter
        for each in args[:1] if kind == "either" else (*args, *self.body, *self.otherwise):
            fixed &= each.is_fixed
            uniform &= each.is_uniform
            has_data |= each.has_data
            has_parameters |= each.has_parameters
        self.is_fixed, self.is_uniform = fixed, self.floats or uniform
        self.has_data = bool(self.rank) and (fixed or has_data) if self.floats else has_data
        self.has_parameters = has_parameters and (bool(self.rank) or not self.floats)

    @property
    def is_parameter(self) -> bool:
        return self.kind == "host" and self.attr.is_parameter

    @property
    def number(self) -> float | None:
        return self.attr if self.kind == "constant" else None

    def calls(self, *names: str) -> bool:
        return self.kind == "call" and self.attr.name in names

    def is_host(self, *kinds: str) -> bool:
        return self.kind == "host" and self.attr.expr.kind in kinds


Index = tuple[Op, ...]


@cache
def _constant(of_type: Scalar, spelt: str) -> Op:
    return Op("constant", (), of_type, (int if of_type == "int" else float)(spelt), floats=True)


def integer(number: float) -> Op:
    return _constant("int", str(int(number)))


def real(number: float) -> Op:
    return _constant("real", repr(float(number)))


ZERO, ONE = integer(0), integer(1)
NOTHING = real(-0.0)
"""Adding to it is no operation at all."""
CONSTANTS = Op("constants", type="int", floats=True)


def nested(block: Iterable[Op]) -> Iterator[tuple[Op, Index]]:
    """Each operation, with the maps, sums, branches and loops around it."""
    waiting: list[tuple[Iterator[Op], Index]] = [(iter(block), ())]
    while waiting:
        own, around = waiting.pop()
        for op in own:
            yield op, around
            if op.body or op.otherwise:
                inside = around if op.kind in ("either", "side") else (*around, op)
                waiting += [(own, around), (chain(op.body, op.otherwise), inside)]
                break


def walk(block: Iterable[Op]) -> Iterator[Op]:
    return map(itemgetter(0), nested(block))


def operands(*roots: Op) -> list[Op]:
    """Floating values, and all that goes into them, each once."""
    found: dict[Op, None] = {}
    waiting = list(roots)
    while waiting:
        if (op := waiting.pop()) not in found:
            found[op] = None
            waiting += op.args if op.floats else ()
    return list(found)


def inputs(block: Iterable[Op]) -> list[Op]:
    """The host's values that these operations need, in order."""
    found: dict[Op, None] = {}

    def note(op: Op) -> None:
        if op.floats and op not in found:
            found[op] = None
            for each in op.args if op.kind != "host" else ():
                note(each)

    for op in walk(block):
        for each in (*op.args, *op.yields):
            note(each)
    return [each for each in found if each.kind == "host"]


def source(array: Op) -> tuple[Op, int, tuple[int, ...]]:
    """The map behind an array, which of its yields that is, and which dimensions it runs over."""
    while array.kind == "either":
        array = array.args[0]
    if array.kind == "result":
        return array.args[0], array.attr[0], array.attr[1]
    return array, 0, tuple(range(array.rank))
