"""What a kernel does for one row: single assignments in nested branches and loops.

A variable that changes is a cell, which is stored to and loaded from. So values need no merging
where branches meet, and the derivative of each node is local.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from .tree import Expr

T = TypeVar("T")


class DeclinedError(Exception):
    """Why some code is left to Stan. The text completes "It is not fused, because"."""


@dataclass(frozen=True, eq=False)
class Input:
    """A value that the host hands to kernels."""

    expr: Expr

    @property
    def rank(self) -> int:
        return self.expr.type.rank

    @property
    def has_derivative(self) -> bool:
        return self.expr.autodiff and not self.expr.fixed


Kind = Literal[
    "let",  # text, with its args filled in
    "axis",  # one index of the row
    "size",  # of inputs[0], in the dimension that text names
    "read",  # inputs[0], at the address args[0] unless it is a scalar
    "product",  # inputs[1] times a row of inputs[0]; args are its address and the two extents
    "cell",  # declares a variable, or with a link to a measure, an array
    "load",  # link, at the address args[0] if it is an array
    "store",  # args[0] in link, at the address args[1]; text is = or +=
    "measure",  # args[0] is a count, of which the survey finds the greatest
    "guard",  # args[0] keeps an access inside its array. The survey proves it, once
    "check",  # unless args[0], Stan would throw
    "add",  # args[0] to the sum over rows
    "if",
    "loop",  # args[0] passes, measured by link. The node's own value counts them from 0
    "back",  # the loop in link, backwards
    "keep",  # args[0], for the backward pass
    "recall",  # link, which was kept
    "repeat",  # link, computed again
    "adjoint",  # declares the cell for the derivative by link
    "give",  # args[0] is the derivative by link, a read or a product
]


@dataclass(eq=False)
class Node:
    kind: Kind
    args: tuple["Node", ...] = ()
    text: str = ""
    type: str = ""
    """OpenCL's name for the type of its value."""
    partials: tuple[str, ...] = ()
    """Of a let, by each arg: text in which {v} is its value. Empty where there is none."""
    inputs: tuple[Input, ...] = ()
    link: "Node | None" = None
    body: list["Node"] = field(default_factory=list)
    otherwise: list["Node"] = field(default_factory=list)
    by_row: bool = False
    """Whether it may differ between rows."""

    @property
    def linked(self) -> "Node":
        assert self.link
        return self.link


def walk(
    block: Iterable[Node], around: tuple[Node, ...] = ()
) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Each node, with the branches and loops around it."""
    for node in block:
        yield node, around
        yield from walk((*node.body, *node.otherwise), (*around, node))


def loops(around: Iterable[Node]) -> list[Node]:
    return [each.linked if each.kind == "back" else each for each in around if each.kind != "if"]


def _key(node: Node) -> Hashable:
    return node.kind, node.args, node.text, node.type, node.inputs


class Builder:
    """Appends nodes to the innermost open block. A value is computed once where it is in scope."""

    def __init__(self) -> None:
        self.root: list[Node] = []
        self._blocks = [self.root]
        self._known: list[dict[Hashable, Any]] = [{}]
        self._depths: dict[Node, int] = {}
        self.loops = 0
        self.size = 0
        self.adds_var = False

    @property
    def is_at_root(self) -> bool:
        return len(self._blocks) == 1

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        for known in self._known:
            if key in known:
                return known[key]  # type: ignore[no-any-return]
        made = self._known[-1][key] = make()
        return made

    def emit(self, node: Node) -> Node:
        node.by_row |= any(arg.by_row for arg in node.args)
        self._blocks[-1].append(node)
        self._depths[node] = len(self._blocks) - 1
        self.size += 1
        return node

    def pure(self, node: Node) -> Node:
        if not node.args:
            return self.early(node)
        return self.once(_key(node), lambda: self.emit(node))

    def early(self, node: Node) -> Node:
        """Placed as soon as its args are known, so that all the branches which follow share it."""
        depth = max((self._depths[arg] + (arg.kind == "loop") for arg in node.args), default=0)
        if _key(node) not in self._known[depth]:
            block, is_open = self._blocks[depth], depth < len(self._blocks) - 1
            block.insert(len(block) - is_open, node)
            node.by_row = any(arg.by_row for arg in node.args)
            self._known[depth][_key(node)], self._depths[node] = node, depth
        return self._known[depth][_key(node)]  # type: ignore[no-any-return]

    def let(self, of_type: str, text: str, *args: Node, partials: Sequence[str] = ()) -> Node:
        return self.pure(Node("let", args, text, of_type, tuple(partials)))

    def shared(self, of_type: str, text: str, *args: Node) -> Node:
        """A costly step with no derivative of its own."""
        return self.early(Node("let", args, text, of_type))

    def guard(self, text: str, *args: Node) -> None:
        self.pure(Node("guard", (self.let("int", text, *args),)))

    def check(self, text: str, *args: Node) -> None:
        self.pure(Node("check", (self.let("int", text, *args),)))

    def cell(self, of_type: str, count: Node | None = None) -> Node:
        return self.emit(Node("cell", type=of_type, link=count and self.measure(count)))

    def measure(self, count: Node) -> Node:
        return self.pure(Node("measure", (count,)))

    def load(self, cell: Node, *address: Node) -> Node:
        return self.emit(Node("load", address, type=cell.type, link=cell, by_row=True))

    def store(self, cell: Node, value: Node, *address: Node) -> None:
        self.emit(Node("store", (value, *address), "=", link=cell))

    @contextmanager
    def inside(self, block: list[Node]) -> Iterator[None]:
        self._blocks.append(block)
        self._known.append({})
        try:
            yield
        finally:
            self._blocks.pop()
            self._known.pop()

    def branch(self, test: Node) -> Node:
        return self.emit(Node("if", (test,)))

    @contextmanager
    def loop(self, count: Node, measure: Node | None = None) -> Iterator[Node]:
        """A loop with a measure of its own has `count` only as its limit."""
        node = self.emit(Node("loop", (count,), type="int", link=measure or self.measure(count)))
        self.loops += 1
        try:
            with self.inside(node.body):
                yield node
        finally:
            self.loops -= 1
