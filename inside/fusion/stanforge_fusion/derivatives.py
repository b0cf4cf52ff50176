"""Reverse-mode differentiation of one row. The backward pass mirrors its branches and loops."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .dependence import Facts
from .ir import Node, walk

_PLACE = re.compile(r"\{(\w+)\}")


def pruned(block: Sequence[Node], needed: set[Node]) -> list[Node]:
    """Branches and loops keep their identity, because other nodes refer to them."""
    for node in block:
        node.body, node.otherwise = pruned(node.body, needed), pruned(node.otherwise, needed)
    return [each for each in block if each in needed]


def _partial(node: Node, text: str) -> Node:
    """A node of its own, with only the values that it uses, so that it may leave the row's loop."""
    names = list(dict.fromkeys(_PLACE.findall(text)))
    args = tuple(node if name == "v" else node.args[int(name)] for name in names)
    return Node("let", args, _PLACE.sub(lambda it: f"{{{names.index(it[1])}}}", text), "double")


class _Backward:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._adjoints: dict[Node, Node] = {}

    def _adjoint(self, node: Node) -> Node:
        return self._adjoints.setdefault(node, Node("adjoint", type="double", link=node))

    def _gain(self, node: Node, amount: Node, *address: Node) -> Iterator[Node]:
        if node in self._facts.active:
            yield Node("store", (amount, *address), "+=", link=self._adjoint(node))

    def _step(self, node: Node) -> Iterator[Node]:
        if node.kind == "add":
            yield (one := Node("let", (), "1", "double"))
            yield from self._gain(node.args[0], one)
        elif node.kind in ("if", "loop"):
            sides = self.block(node.body), self.block(node.otherwise)
            mirror = replace(node, body=sides[0], otherwise=sides[1])
            if any(sides):
                yield replace(mirror, kind="back", link=node) if node.kind == "loop" else mirror
        elif node.kind == "store" and node.linked in self._facts.active:
            cell, address = self._adjoint(node.linked), node.args[1:]
            yield (found := Node("load", address, type="double", link=cell))
            yield from self._gain(node.args[0], found)
            if node.text == "=":
                yield (zero := Node("let", (), "-0.0", "double"))
                yield Node("store", (zero, *address), "=", link=cell)
        elif node in self._adjoints and node.kind != "cell":
            yield (found := Node("load", type="double", link=self._adjoints[node]))
            yield from self._pass_on(node, found)

    def _pass_on(self, node: Node, adjoint: Node) -> Iterator[Node]:
        if node.kind == "load":
            yield from self._gain(node.linked, adjoint, *node.args)
        elif node.kind in ("read", "product"):
            yield Node("give", (adjoint, *node.args), link=node)
        for arg, text in zip(node.args, node.partials, strict=False):
            if text == "1":
                yield from self._gain(arg, adjoint)
            elif text and arg in self._facts.active:
                yield (partial := _partial(node, text))
                yield (amount := Node("let", (adjoint, partial), "passed_on({0}, {1})", "double"))
                yield from self._gain(arg, amount)

    def _can_be_repeated(self, node: Node) -> bool:
        """Reading the data again is cheaper than keeping a copy for each pass of a loop."""
        is_cheap = node.kind in ("read", "size") or (
            node.kind == "let" and node.type in ("int", "long")
        )
        return is_cheap and all(
            it.kind == "loop" or not self._facts.around[it] or self._can_be_repeated(it)
            for it in node.args
        )

    def block(self, forward: list[Node], is_root: bool = False) -> list[Node]:
        """Also adds to the forward block what the backward one needs kept."""
        steps = [each for node in reversed(forward) for each in self._step(node)]
        used = {arg for node, _ in walk(steps) for arg in node.args}
        recalled: list[Node] = []
        for node in reversed([] if is_root else list(forward)):
            if node in used and node.kind != "loop":
                if self._can_be_repeated(node):
                    used.update(node.args)
                    recalled.insert(0, Node("repeat", node.args, link=node))
                else:
                    forward.insert(forward.index(node) + 1, Node("keep", (node,)))
                    recalled.insert(0, Node("recall", link=node))
        declared = [self._adjoints[each] for each in forward if each in self._adjoints]
        return [*recalled, *declared, *steps] if steps else []


def differentiate(root: list[Node], facts: Facts) -> list[Node]:
    """The row's forward pass, and then its backward pass."""
    backward = _Backward(facts).block(root, is_root=True)
    return root + backward
