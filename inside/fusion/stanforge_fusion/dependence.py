"""What in a row depends on parameters, and which nodes each kernel needs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from .ir import DeclinedError, Node, walk

Around = dict[Node, tuple[Node, ...]]


@dataclass(frozen=True)
class Facts:
    around: Around
    """The branches and loops around each node."""
    varying: set[Node]
    """The nodes that can change from one evaluation to the next."""
    active: set[Node]
    """Those of them that have a derivative."""

    def is_chosen(self, node: Node, within: Node | None = None) -> bool:
        """Whether a parameter decides if it is reached, once `within` has been."""
        depth = len(self.around[within]) if within else 0
        return any(each in self.varying for each in self.around[node][depth:])

    def may_fail(self, node: Node) -> bool:
        """What the data alone decide needs no check: Stan's own code runs once, and would throw."""
        if node.kind == "guard":
            return node.args[0] in self.varying
        return node.kind == "check" and (node.args[0] in self.varying or self.is_chosen(node))

    @property
    def can_fail(self) -> bool:
        return any(
            self.may_fail(each) or (each.kind == "guard" and self.is_chosen(each))
            for each in self.around
        )

    def needed(
        self, roots: Iterable[Node], passes: Callable[[Node], bool] = lambda _: True
    ) -> set[Node]:
        """`passes` is false of a branch whose test is not wanted."""
        stores: dict[Node, list[Node]] = {}
        for node in self.around:
            if node.kind == "store":
                stores.setdefault(node.linked, []).append(node)
        found, waiting = set(), list(roots)
        while waiting:
            if (node := waiting.pop()) not in found:
                found.add(node)
                waiting += node.args if node.kind != "if" or passes(node) else ()
                waiting += [*self.around[node][-1:], *stores.get(node, ())]
                waiting += [node.link] if node.link else []
        return found

    def for_rows(self) -> set[Node]:
        return self.needed(it for it in self.around if it.kind == "add" or self.may_fail(it))


def _spread(nodes: Sequence[Node], found: set[Node], joins: Callable[[Node], bool]) -> None:
    """A store passes a property to its cell, and so to loads that come earlier in a loop."""
    count = -1
    while count != len(found):
        count = len(found)
        for node in nodes:
            if node not in found and joins(node):
                found.update([node, node.linked] if node.kind == "store" else [node])


def analyse(root: Sequence[Node]) -> Facts:
    facts = Facts(dict(walk(root)), set(), set())

    def varies(node: Node) -> bool:
        return (
            any(each in facts.varying for each in node.args)
            or (node.kind in ("read", "product") and not node.inputs[-1].expr.fixed)
            or (node.kind == "load" and node.link in facts.varying)
            or (node.kind == "store" and facts.is_chosen(node, node.linked))
            or (node.kind == "let" and "constants" in node.text)
        )

    def has_derivative(node: Node) -> bool:
        if node.kind in ("read", "product"):
            return node.inputs[-1].has_derivative
        if node.kind == "let":
            return any(
                text and arg in facts.active
                for arg, text in zip(node.args, node.partials, strict=False)
            )
        return (
            node.link in facts.active
            if node.kind == "load"
            else node.kind == "store" and node.args[0] in facts.active
        )

    _spread(list(facts.around), facts.varying, varies)
    _spread(list(facts.around), facts.active, has_derivative)
    for node in facts.for_rows():
        addresses = {
            "read": node.args,
            "product": node.args,
            "load": node.args,
            "store": node.args[1:],
        }
        if any(each in facts.varying for each in addresses.get(node.kind, ())):
            raise DeclinedError("a parameter, or a local integer, chooses an index")
        is_while = node.kind == "loop" and node in facts.around[node.linked]
        if (node.kind == "measure" and node in facts.varying) or (
            is_while and facts.is_chosen(node.linked, node)
        ):
            raise DeclinedError("a parameter, or a local integer, decides the length of a loop")
    return facts
