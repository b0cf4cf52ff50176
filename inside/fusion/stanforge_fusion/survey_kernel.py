"""Writes the kernel that proves a sweep's indices, and finds which parameters each row reads."""

from collections.abc import Iterator, Sequence

from .ir import Node
from .writer import Writer, braced


class SurveyKernel:
    def __init__(self, writer: Writer) -> None:
        facts = writer.facts
        self._writer, self._varying = writer, facts.varying
        self._placed = [each for each in writer.reads if each.kind == "read" and each.args]
        guards = [it for it in facts.around if it.kind == "guard" and it not in facts.varying]
        addresses = [each.args[0] for each in self._placed]
        around = [it for each in self._placed for it in facts.around[each][-1:]]
        roots = [*guards, *writer.counts, *addresses, *around]
        self._needed = facts.needed(roots, lambda branch: branch not in facts.varying)

    def source(self, row: Sequence[Node]) -> str:
        writer = self._writer
        names = [f"MOST_{n}" for n in range(len(writer.counts))]
        names += [f"FIRST_{n}" for n in range(len(writer.reads))]
        before = [*writer.declare_inputs(has_values=False)]
        before += [f"const int {name} = table[{at}];" for at, name in enumerate(names)]
        return writer.filled("survey.cl", before=before, row=list(self._block(row)))

    def _block(self, block: Sequence[Node]) -> Iterator[str]:
        writer = self._writer
        for node in block:
            if node in self._placed:
                number, sent = writer.reads.index(node), writer.inputs.index(node.inputs[0])
                place = f"{writer.pass_of(node)}, {writer.name(node.args[0])}"
                yield f"PLACE({number}, {sent}, {place});"
            if node not in self._needed or (node.type and writer.is_inline(node)):
                continue
            sides = list(self._block(node.body)), list(self._block(node.otherwise))
            if node.kind == "if" and node in self._varying:
                yield from (line for side in sides if side for line in braced("", side))
            elif node.kind == "if":
                yield from braced(f"if ({writer.name(node.args[0])})", *sides)
            elif node.kind == "loop" and node not in self._varying:
                yield from writer.loop(node, sides[0])
            elif node not in self._varying:
                yield from self._simple(node)

    def _simple(self, node: Node) -> Iterator[str]:
        writer = self._writer
        if node.kind == "cell":
            yield f"{node.type} {writer.name(node)}{'[LONGEST]' if node.link else ' = 0'};"
        elif node.kind == "guard":
            yield f"GUARD({writer.name(node.args[0])});"
        elif node.kind == "product":
            matrix, weights = map(writer.inputs.index, node.inputs)
            first, height, width = map(writer.name, node.args)
            yield f"double {writer.name(node)} = 0;"
            yield (
                f"for (long j = 0; j < {width}; j++) "
                f"{writer.name(node)} += in{matrix}[{first} + j * {height}] * in{weights}[j];"
            )
        elif node.kind != "measure":
            yield writer.statement(node)
        elif node in writer.counts:
            yield f"MEASURE({writer.counts.index(node)}, {writer.name(node.args[0])});"
