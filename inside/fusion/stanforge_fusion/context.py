"""The state of one attempt at compiling a program, and the steps that every part of it takes."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from .ir import Builder, DeclinedError, Input, Node
from .items import Box, Index, Number, on_host
from .plan import Action, Definition, Site, Sweep
from .tree import INT, REAL, Expr, ExprKind, Program

_MOST_NODES = 20_000


@dataclass
class Context:
    program: Program
    site: Site
    sweep: Sweep | None = None
    """The kernel that is being written, if any."""
    is_conditional: bool = False
    """Whether Stan may skip this part of the statement. If so, the host must not compute it."""
    is_nested: bool = False
    """Whether this is inside a container or a density, where a sum is rarely one over rows."""
    spread: Expr | None = None
    """A vectorised call whose elements may become rows of the kernel."""
    sizes: set[Number] = field(default_factory=set)
    """Those that are known not to be negative."""
    positions: dict[tuple[Number, Number | Expr | None], Number] = field(default_factory=dict)
    """From a position, and the start of its range or its list of indices, back to the number."""
    inputs: dict[Hashable, Input] = field(default_factory=dict)
    sweeps: list[Sweep] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    names: int = 0
    """How many variables the compiler has given the host."""
    fallback: str = ""
    """Why the host was last left a sum."""

    @property
    def builder(self) -> Builder:
        if not self.sweep:
            raise DeclinedError("a single row is used outside a loop over the rows")
        if self.sweep.builder.size > _MOST_NODES:
            raise DeclinedError(f"a row takes over {_MOST_NODES} operations")
        return self.sweep.builder

    @contextmanager
    def having(self, **values: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in values}
        vars(self).update(values)
        try:
            yield
        finally:
            vars(self).update(before)

    def input(self, expr: Expr) -> Input:
        found = self.inputs.setdefault(self.site.key(expr), Input(expr))
        if self.sweep:
            self.sweep.taken.append((self.site, found))
        return found

    def node(self, number: Number) -> Node:
        source, kind = number.source, "int" if number.integer else "double"
        if isinstance(source, Node):
            return source
        if (constant := number.constant) is not None:
            return self.builder.let(kind, _spelt(constant, number.integer))
        while source.kind == "promotion" and source.args[0].type == REAL:
            source = source.args[0]
        return self.builder.pure(Node("read", type=kind, inputs=(self.input(source),)))

    def pinned(self, number: Number) -> Number:
        """The value as it is at this site, for use at another."""
        if number.is_known_early:
            return number
        return Number(self.node(number), number.var)

    def address(self, index: Index, extents: Sequence[Node]) -> Node:
        """Containers are stored with their first index changing fastest."""
        found = None
        for each, extent in reversed(list(zip(index, extents, strict=True))):
            self.builder.guard("{0} >= 1 && {0} <= {1}", self.node(each), extent)
            own = self.builder.let("long", "{0} - 1", self.node(each))
            found = (
                self.builder.let("long", "{0} + {1} * {2}", own, extent, found) if found else own
            )
        assert found
        return found

    def extents(self, stored: Input) -> list[Node]:
        sizes = (
            Node("size", (), str(each), "int", inputs=(stored,)) for each in range(stored.rank)
        )
        return list(map(self.builder.pure, sizes))

    def stored(self, expr: Expr, shape: Index | None = None, left_out: str = "") -> Box:
        """A container that the host computes and sends."""
        kind = "int" if expr.type.base == "int" else "double"

        def at(index: Index) -> Number:
            sent = self.input(expr)
            if left_out and self.sweep and any(each in self.sweep.axes for each in index):
                self.sweep.left_out[left_out] = None
            address = self.address(index, self.extents(sent))
            read = Node("read", (address,), type=kind, inputs=(sent,))
            return Number(self.builder.pure(read), expr.autodiff)

        if shape is None:
            kind_of_size: ExprKind = "extent" if expr.fixed else "size"
            sizes = (
                Expr(kind_of_size, str(at), (expr,), fixed=True) for at in range(expr.type.rank)
            )
            shape = tuple(map(on_host, sizes))
            self.sizes.update(shape)
        box = Box(shape, at, kind == "int", expr.autodiff, expr, expr.fixed, left_out=left_out)
        is_data_matrix = expr.fixed and len(shape) == 2 and not box.integer
        return replace(box, rows_of=(expr, lambda index: index[0]) if is_data_matrix else None)

    def require_equal(self, first: Number, second: Number) -> Number:
        """Of two sizes that must agree, gives the one that is better known."""
        if first != second and self.sweep:
            self.builder.guard("{0} == {1}", self.node(first), self.node(second))
        elif first != second:
            assert first.host and second.host
            fixed = first.host.fixed and second.host.fixed
            equal = Expr("builtin", "Equals__", (first.host, second.host), INT, fixed=fixed)
            self.site.actions.append(Action("require", equal))
        return max(first, second, key=lambda each: (each.is_known_early, each in self.sizes))

    def choose(self, test: Node, yes: Callable[[], Number], no: Callable[[], Number]) -> Number:
        """A real branch: times zero, a NaN from the other side would spoil the gradient."""
        cell, found = self.builder.cell("int"), []
        branch = self.builder.branch(test)
        for block, side in ((branch.body, yes), (branch.otherwise, no)):
            with self.builder.inside(block), self.having(is_conditional=True):
                found.append(side())
                self.builder.store(cell, self.node(found[-1]))
        cell.type = "int" if all(each.integer for each in found) else "double"
        return Number(self.builder.load(cell), any(each.var for each in found))

    @contextmanager
    def loop(self, count: Number) -> Iterator[Number]:
        """Gives an index that counts from 1."""
        with self.builder.loop(self.node(count)) as counter, self.having(is_conditional=True):
            yield Number(self.builder.let("int", "{0} + 1", counter))

    def axis(self, extent: Number) -> Number:
        """Gives the kernel's rows one more index."""
        assert self.sweep
        if not extent.is_known_early:
            raise DeclinedError("the number of its rows does not follow from the data")
        extents = tuple(map(self.node, (*self.sweep.axes.values(), extent)))
        index = Number(self.builder.emit(Node("axis", extents, type="int", by_row=True)))
        self.sweep.axes[index] = extent
        return index

    def write_sweep(self, extents: Index, row: Callable[[Index], object]) -> Sweep:
        sweep = Sweep(self.site)
        with self.having(sweep=sweep, is_conditional=False):
            row(tuple(map(self.axis, extents)))
        return sweep

    def launch(self, sweep: Sweep) -> Number:
        self.site.actions.append(Action("launch", sweep=sweep))
        self.sweeps.append(sweep)
        var = sweep.builder.adds_var
        return on_host(Expr("sum", str(len(self.sweeps) - 1), type=REAL, autodiff=var))

    def add(self, term: Number) -> None:
        self.builder.emit(Node("add", (self.node(term),)))
        self.builder.adds_var |= term.var


def _spelt(constant: float, integer: bool) -> str:
    if integer:
        return "INT_MIN" if constant == -(2**31) else str(int(constant))
    return repr(constant).replace("nan", "(double)NAN").replace("inf", "(double)INFINITY")
