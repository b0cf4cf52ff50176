"""The array program: a step for each outermost statement of the log density, or of a draw."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..front.tree import Expr, Model, Stmt
from .declines import Decline
from .dense import Dense
from .ops import Host, Op
from .polynomial import Polynomial


@dataclass(frozen=True)
class Branch:
    """One side of an `if` that the host runs."""

    statement: Stmt
    holds: bool
    is_fixed: bool
    """Whether the data decide it."""

    @property
    def reached(self) -> Host:
        """The steps of this side send it as 1. To a kernel, what has not been sent is 0."""
        return Host(Expr("reached"), version=self.holds, statement=self.statement)


Path = tuple[Branch, ...]


@dataclass(frozen=True, eq=False)
class Step:
    """Stan's own statement stays, and runs whenever these operations do not.

    The step of an `if` follows those of its sides, and joins the values that they leave.
    """

    statement: Stmt
    path: Path = ()
    ops: tuple[Op, ...] = ()
    mentions: frozenset[str] = frozenset()
    """The model's local containers that Stan's statement needs."""
    writes: frozenset[str] = frozenset()
    """Those that get a value which only the operations hold."""
    may_defer: bool = True
    """Whether its terms may reach the target later than Stan's would."""
    decline: Decline | None = None
    """Why only Stan's statement runs."""
    partly: Decline | None = None
    """Why the host computes some of a statement that is fused."""
    region: int = -1
    """The steps of a region are on the device together, or not at all."""
    tapes: frozenset[int] = frozenset()
    """The regions of parameters that Stan's code reads, if the data lead to this step."""


@dataclass(frozen=True)
class Count:
    """Work in nanoseconds on one core, or a number of values.

    | kind | of | is |
    | stan | a step | what Stan's own statement does |
    | kept | a step | what the host still does if it is fused |
    | row | a sweep | what the kernel does for each row |
    | sent | a sweep | the values that go to the device and back |
    | width | a sweep | the columns of its dense products |
    | dense | a step | the operations of its factorisations on the device |
    | trips | a step | the launches and copies that those take |
    """

    kind: Literal["stan", "kept", "row", "sent", "width", "dense", "trips"]
    owner: int
    amount: Polynomial
    on: int = -1
    off: int = -1
    """It counts only if the region `on` is on the device, and the region `off` is not."""


@dataclass(frozen=True)
class Program:
    model: Model
    steps: tuple[Step, ...]
    floating: dict[Hashable, Op] = field(repr=False)
    needs: frozenset[tuple[int, int]] = frozenset()
    """If Stan runs the first region of a pair, it must run the second."""
    counts: tuple[Count, ...] = ()
    rows: Mapping[int, tuple[Polynomial, ...]] = field(default_factory=dict)
    """The extents of each sweep, as they are counted."""
    measured: Mapping[Op, str] = field(default_factory=dict)
    """Lists of lengths, each with the name that the counts have for its greatest."""
    dense: Dense = field(default_factory=Dense)
    is_of_draws: bool = False
    """Its sweeps then give each row's term, in order, and no derivatives."""

    @property
    def sweeps(self) -> list[tuple[Step, int, Op]]:
        """In order, each with its step and its region."""
        return [
            (step, region, op)
            for step in self.steps
            for op, region in outermost(step.ops, step.region)
            if op.kind == "sweep"
        ]

    @property
    def parameters(self) -> set[int]:
        """The regions that only read parameters. Kernels take those the same way, on or off."""
        return {
            step.region
            for step in self.steps
            if any(op.kind == "parameter" and op.args[0].is_host("variable") for op in step.ops)
        }

    @property
    def stand_ins(self) -> dict[Op, int]:
        """The sweeps that run only if another region is Stan's, each with that region."""
        return {
            each: region
            for step in self.steps
            for op, _ in outermost(step.ops, step.region)
            if (region := switch_of(op)) is not None
            for each in op.otherwise
            if each.kind == "sweep"
        }

    @property
    def paths(self) -> dict[Op, Path]:
        """The host's branches that lead to each map and sweep."""

        def within(block: Iterable[Op], path: Path) -> Iterator[tuple[Op, Path]]:
            for op in block:
                if op.kind in ("map", "sweep"):
                    yield op, path
                else:
                    own = (*path, op.attr) if op.kind == "side" else path
                    yield from within((*op.body, *op.otherwise), own)

        return dict(each for step in self.steps for each in within(step.ops, step.path))


def switch_for(region: int) -> Host:
    return Host(Expr("switch", str(region)))


def switch_of(op: Op) -> int | None:
    """The region whose place decides between the sides of an `either` or an `if`."""
    test = op.attr if op.kind == "either" else op.args[0] if op.kind == "if" else None
    return int(test.attr.expr.name) if test and test.is_host("switch") else None


def outermost(ops: "tuple[Op, ...] | list[Op]", region: int) -> list[tuple[Op, int]]:
    """A step's operations outside its kernels, each with the region in which it runs."""
    found = []
    for op in ops:
        if (inner := switch_of(op)) is not None:
            found += outermost([*op.body], inner) + outermost([*op.otherwise], region)
        elif op.kind == "side":
            found += outermost([*op.body], region)
        found.append((op, region))
    return found


def through_sides(ops: Iterable[Op]) -> Iterator[Op]:
    for op in ops:
        yield from through_sides(op.body) if op.kind == "side" else [op]
