"""A sweep as OpenCL, and what the host must know in order to run it."""

from dataclasses import dataclass

from . import dependence, derivatives
from .ir import Input
from .plan import Sweep
from .rows_kernel import RowsKernel
from .survey_kernel import SurveyKernel
from .writer import Writer

# A work-item has registers for about this many derivatives by one parameter. Where the row
# chooses the element, every register is touched, so fewer pay.
_MOST_HELD, _MOST_HELD_BY_ROW = 32, 8


@dataclass(frozen=True)
class Read:
    """A place where the rows read a parameter, and so give it a derivative."""

    input: int
    loops: list[int]
    is_product: bool


@dataclass(frozen=True)
class Kernels:
    rows: str
    survey: str
    inputs: list[Input]
    most_held: list[int]
    """For each input, the size up to which a work-item sums its derivatives itself."""
    counts: int
    """How many loops and arrays the survey measures."""
    reads: list[Read]
    arrays: list[list[int]]
    """The counts whose product is the size of each of a work-item's arrays."""


def write(sweep: Sweep) -> Kernels:
    root = sweep.builder.root
    facts = dependence.analyse(root)
    whole = {node: (list(node.body), list(node.otherwise)) for node in facts.around}
    row = derivatives.differentiate(derivatives.pruned(root, facts.for_rows()), facts)
    writer = Writer(row, facts)
    rows = RowsKernel(writer)
    rows_source = rows.source(row)
    for node, sides in whole.items():
        node.body, node.otherwise = sides
    by_row = {it.inputs[0] for it in writer.reads if it.kind == "read" and it.by_row}
    given = {it.inputs[-1] for it in writer.reads}
    return Kernels(
        rows_source,
        SurveyKernel(writer).source(root),
        writer.inputs,
        [
            _MOST_HELD_BY_ROW if it in by_row else _MOST_HELD if it in given else 0
            for it in writer.inputs
        ],
        len(writer.counts),
        [
            Read(writer.inputs.index(it.inputs[-1]), writer.loops_of(it), it.kind == "product")
            for it in writer.reads
        ],
        rows.arrays,
    )
