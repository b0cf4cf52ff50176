"""What the analysis decides: which statements give way to kernels, and what takes their place."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from .ir import Builder, Input, walk
from .items import Index, Number
from .tree import Expr, Stmt


@dataclass(frozen=True)
class Action:
    """A step of the host's. `defer` adds a sweep's sum to the target once the device has it."""

    kind: Literal["require", "bind", "launch", "defer", "target", "assign"]
    value: Expr | None = None
    name: str = ""
    indices: tuple[Expr, ...] = ()
    sweep: "Sweep | None" = None


@dataclass(eq=False)
class Site:
    """A statement that is replaced by actions. An `if` is kept, and its actions precede it.

    A kernel's inputs are taken where the program used them, so later statements may change them.
    """

    statement: Stmt
    path: tuple[object, ...]
    """The branches that lead to it."""
    actions: list[Action] = field(default_factory=list)
    inputs: dict[Input, None] = field(default_factory=dict)
    variables: set[Stmt] = field(default_factory=set)
    """The declarations of the row variables that it mentions."""
    versions: Mapping[str, int] = field(default_factory=dict)
    """How many earlier statements have set each of the host's variables."""
    region: int = 0

    def key(self, expr: Expr) -> Hashable:
        """Equal wherever an expression is sure to have the same value."""
        if expr.kind == "variable":
            return expr, self.versions.get(expr.name)
        return expr, None if expr.is_known_early else self


@dataclass(frozen=True, eq=False)
class Definition:
    """What one statement does to row variables. `visit` does it for one row."""

    site: Site
    extents: Index
    visit: Callable[[Index], object]
    stands_in_for: Index = ()
    """If it only makes the checks of a call that has no elements: the shape of that call."""


@dataclass(eq=False)
class Sweep:
    """One kernel, which adds up a term for each row."""

    site: Site
    builder: Builder = field(default_factory=Builder)
    axes: dict[Number, Number] = field(default_factory=dict)
    """Each index of a row, with its extent."""
    taken: list[tuple[Site, Input]] = field(default_factory=list)
    covered: set[Definition] = field(default_factory=set)
    """Those that it carries out for every row, and so checks."""
    read: dict[Stmt, bool] = field(default_factory=dict)
    """The row variables that it reads, and whether at its own row."""
    left_out: dict[str, None] = field(default_factory=dict)
    """Why the host still computes some value for each of its rows."""

    @property
    def reads_data(self) -> bool:
        return any(sent.rank and sent.expr.fixed for _, sent in self.taken)

    @property
    def widths(self) -> list[Expr]:
        """Of its dense products, which can make few rows much work."""
        matrices = [
            node.inputs[0].expr for node, _ in walk(self.builder.root) if node.kind == "product"
        ]
        return [
            Expr("extent", "1", (each,), fixed=True) for each in matrices if each.kind == "variable"
        ]

    @property
    def extents(self) -> list[Expr]:
        return [each.host for each in self.axes.values() if each.host]


@dataclass(frozen=True)
class Plan:
    """A region is the sites that share row variables. It is fused, or not, as a whole."""

    sites: list[Site]
    sweeps: list[Sweep]
    declined: dict[Stmt, str]
