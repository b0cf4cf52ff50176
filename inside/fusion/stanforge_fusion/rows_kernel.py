"""Writes the kernel that sums a sweep's rows, and their derivatives."""

from collections.abc import Iterator, Sequence

from .ir import Node
from .writer import Writer, braced


def _size(counts: Sequence[int]) -> str:
    return " * ".join(f"MOST_{each}" for each in counts) or "1"


class RowsKernel:
    """What is the same in every row is computed before the loop over them."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._uniform: set[Node] = set()
        self._before: list[str] = []
        self._start: list[str] = []
        self._columns: list[str] = []
        self.arrays: list[list[int]] = []

    def source(self, row: Sequence[Node]) -> str:
        lines = list(self._block(row))
        return self._writer.filled(
            "rows.cl",
            before=self._before,
            row=self._start + lines,
            columns=self._columns,
            inputs=list(self._writer.declare_inputs(has_values=True)),
        )

    def _array(self, of_type: str, name: str, counts: list[int]) -> str:
        self.arrays += [counts] if counts else []
        return f"{of_type} {name}[{_size(counts)}];"

    def _uniform_statement(self, node: Node) -> str:
        if node.type != "Shape":
            return self._writer.statement(node)
        return f"SHAPE({self._writer.name(node)}, {self._writer.value(node)})"

    def _block(self, block: Sequence[Node]) -> Iterator[str]:
        writer = self._writer
        for node in block:
            if node.kind in ("size", "read", "let") and writer.is_inline(node):
                self._uniform.add(node)
            elif node.kind == "let" and all(each in self._uniform for each in node.args):
                self._uniform.add(node)
                self._before.append(self._uniform_statement(node))
            elif node.kind == "if":
                sides = list(self._block(node.body)), list(self._block(node.otherwise))
                yield from braced(f"if ({writer.name(node.args[0])})", *sides)
            elif node.kind in ("loop", "back"):
                yield from writer.loop(node, list(self._block(node.body)))
            elif node.kind in ("keep", "recall", "repeat"):
                yield from self._for_backward(node)
            elif node.kind in ("cell", "adjoint"):
                yield from self._declaration(node)
            elif node.kind != "measure":
                yield self._simple(node)

    def _for_backward(self, node: Node) -> Iterator[str]:
        writer, value = self._writer, node.link or node.args[0]
        if value in self._uniform:
            return
        name, kept = writer.name(value), f"kept_{writer.name(value)}"
        if node.kind == "keep":
            self._start.append(self._array(value.type, kept, writer.loops_of(value)))
            yield f"{kept}[{writer.pass_of(value)}] = {name};"
        elif node.kind == "recall":
            yield f"const {value.type} {name} = {kept}[{writer.pass_of(value)}];"
        else:
            yield writer.statement(value)

    def _declaration(self, node: Node) -> Iterator[str]:
        writer, name = self._writer, self._writer.name(node)
        cell = node.linked if node.kind == "adjoint" else node
        start = "-0.0" if node.kind == "adjoint" else "0"  # adding to -0.0 is no operation at all
        if cell.kind != "cell" or not cell.link:
            yield f"{node.type} {name} = {start};"
            return
        counts = [writer.counts.index(cell.link)]
        yield self._array(node.type, name, counts)
        if node.kind == "adjoint":
            yield f"for (int j = 0; j < {_size(counts)}; j++) {name}[j] = {start};"

    def _simple(self, node: Node) -> str:
        writer = self._writer
        args = list(map(writer.name, node.args))
        if node.kind in ("check", "guard"):
            return f"CHECK({args[0]});"
        if node.kind == "add":
            return f"sums[0] += {args[0]};"
        if node.kind == "product":
            matrix, weights = map(writer.inputs.index, node.inputs)
            return f"PRODUCT({writer.name(node)}, in{matrix}, {weights}, {', '.join(args)})"
        return self._give(node.linked, args) if node.kind == "give" else writer.statement(node)

    def _give(self, read: Node, args: Sequence[str]) -> str:
        writer = self._writer
        number, sent = writer.reads.index(read), writer.inputs.index(read.inputs[-1])
        is_product = read.kind == "product"
        if writer.facts.is_chosen(read) or (is_product and writer.around[read]):
            passes = "2" if is_product else _size(writer.loops_of(read))
            self._start.append(f"CLEAR({number}, {sent}, {passes});")
        if not is_product:
            return f"GIVE({number}, {sent}, {writer.pass_of(read)}, {[*args, '0'][1]}, {args[0]})"
        matrix, (slope, first, height, width) = f"in{writer.inputs.index(read.inputs[0])}", args
        self._columns.append(f"SUM_COLUMNS({number}, {matrix}, {sent}, {height}, {width})")
        return f"GIVE_PRODUCT({number}, {matrix}, {sent}, {first}, {height}, {slope})"
