"""What a sweep's two kernels share: names, numbers, and the text of values."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template

from . import dependence
from .ir import Input, Node, loops, walk

_SIMPLE = re.compile(r"[\w.]+")


def opencl(file: str) -> str:
    """Without its comments, which are for the reader of that file."""
    return re.sub(r"(?m)^//.*\n", "", (Path(__file__).with_name("opencl") / file).read_text())


class Writer:
    """Both kernels give a node the same name, and an input, a count or a read the same number."""

    def __init__(self, row: Sequence[Node], facts: dependence.Facts) -> None:
        nodes = dict(walk(row))
        self.facts, self.around = facts, facts.around | nodes
        self.inputs = list(dict.fromkeys(it for node in self.around for it in node.inputs))
        self.counts = [each for each in nodes if each.kind == "measure"]
        self.reads = [each.linked for each in nodes if each.kind == "give"][::-1]
        self.axes = sum(each.kind == "axis" for each in facts.around)
        self._names: dict[Node, str] = {}

    def name(self, node: Node) -> str:
        if node.kind == "size":
            return f"in{self.inputs.index(node.inputs[0])}_{node.text}"
        if node.kind == "read" and not node.args:
            return f"in{self.inputs.index(node.inputs[0])}"
        if node.kind == "let" and not node.args and _SIMPLE.fullmatch(node.text):
            return node.text + "." * (node.type == "double" and node.text.isdigit())
        if node.kind == "adjoint":
            return f"by_{self.name(node.linked)}"
        return self._names.setdefault(node, f"v{len(self._names)}")

    def is_inline(self, node: Node) -> bool:
        return not re.fullmatch(r"v\d+", self.name(node))

    def loops_of(self, node: Node) -> list[int]:
        return [self.counts.index(each.linked) for each in loops(self.around[node])]

    def pass_of(self, node: Node) -> str:
        """Numbers the passes of the loops around a node."""
        found = "0"
        for loop in loops(self.around[node]):
            earlier = (
                f"({found}) * MOST_{self.counts.index(loop.linked)} + " if found != "0" else ""
            )
            found = earlier + self.name(loop)
        return found

    def value(self, node: Node) -> str:
        args = list(map(self.name, node.args))
        if node.kind == "axis":
            row = "(int)row" + "".join(f" / {each}" for each in args[:-1])
            return f"{row}{f' % {args[-1]}' if len(args) < self.axes else ''} + 1"
        if node.kind == "let":
            return node.text.format(*args)
        whole = self.name(node.linked) if node.link else f"in{self.inputs.index(node.inputs[0])}"
        return whole + "".join(f"[{each}]" for each in args)

    def loop(self, node: Node, body: list[str]) -> Iterator[str]:
        loop = node.linked if node.kind == "back" else node
        passes, at = self.name(loop.args[0]), self.name(loop)
        if loop.linked in self.counts:
            passes = f"PASSES({self.counts.index(loop.linked)}, {passes})"
        forward, back = f"0; {at} < {passes}; {at}++", f"{passes} - 1; {at} >= 0; {at}--"
        yield from braced(f"for (int {at} = {back if node.kind == 'back' else forward})", body)

    def statement(self, node: Node) -> str:
        args = list(map(self.name, node.args))
        if node.kind == "store":
            place = "".join(f"[{each}]" for each in args[1:])
            return f"{self.name(node.linked)}{place} {node.text} {args[0]};"
        return f"const {node.type} {self.name(node)} = {self.value(node)};"

    def declare_inputs(self, has_values: bool) -> Iterator[str]:
        """`known` has each input's value or its place among `values`, and then its sizes."""
        at = 0
        for number, sent in enumerate(self.inputs):
            kind = _type(sent)
            if sent.expr.fixed and not sent.rank:
                yield f"const {kind} in{number} = known[{at}];"
            elif not sent.expr.fixed and not has_values:
                yield f"const int at{number} = known[{at}];"
            elif not sent.expr.fixed and sent.rank:
                yield f"global const double* in{number} = values + (int)known[{at}];"
            elif not sent.expr.fixed:
                yield f"const {kind} in{number} = values[(int)known[{at}]];"
            for each in range(sent.rank):
                yield f"const int in{number}_{each} = known[{at + 1 + each}];"
            at += 1 + sent.rank

    def filled(self, file: str, **parts: Sequence[str]) -> str:
        data = (
            f",\n    global const {_type(sent)}* restrict in{number}"
            for number, sent in enumerate(self.inputs)
            if sent.expr.fixed and sent.rank
        )
        texts = {
            name: ("\n    " if name == "row" else "\n  ").join(it) for name, it in parts.items()
        }
        return Template(re.sub(r"(?m)(\$\w+);$", r"\1", opencl(file))).substitute(
            texts, data="".join(data), counts=len(self.counts)
        )


def _type(sent: Input) -> str:
    return "int" if sent.expr.type.base == "int" else "double"


def braced(head: str, body: Sequence[str], otherwise: Sequence[str] = ()) -> Iterator[str]:
    yield f"{head} {{".lstrip()
    yield from (f"  {line}" for line in body)
    yield from braced("} else", otherwise) if otherwise else ["}"]
