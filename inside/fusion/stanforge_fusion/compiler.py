"""The way through the layers, from what stanc writes to the C++ for OpenCL, or to the plan."""

from collections.abc import Callable, Iterator

from .emit import report, splicing
from .emit.for_opencl import for_opencl
from .front import cpp, mir, names
from .ir.program import Program
from .ir.verifier import verify
from .lower.model import lower
from .passes.addresses import address
from .passes.axes import choose_axes
from .passes.count import count
from .passes.cover import cover
from .passes.defer import defer
from .passes.dense import claim_dense, count_dense
from .passes.differentiate import differentiate
from .passes.expand import expand, prune
from .passes.fuse import fuse
from .passes.loops import lower_loops
from .passes.place import place
from .passes.products import find_products
from .passes.row_arrays import store_or_inline
from .passes.spread import spread
from .passes.survey import split_survey

Pass = Callable[[Program], Program]
PLANNING: tuple[Pass, ...] = (
    store_or_inline,
    spread,
    claim_dense,
    place,
    cover,
    fuse,
    choose_axes,
    find_products,
    count,
    count_dense,
)
PASSES = (*PLANNING, defer, lower_loops, address, split_survey, differentiate, expand, prune)


def stages(text: str, passes: tuple[Pass, ...] = PASSES) -> Iterator[tuple[str, Program]]:
    """From MIR: the program as it is lowered, and after each pass."""
    program = lower(names.resolved(mir.parse(text)))
    yield "lower", program
    for each in passes:
        program = each(program)
        yield each.__name__, program


def compiled(text: str, passes: tuple[Pass, ...] = PASSES) -> Program:
    *_, (_, program) = stages(text, passes)
    verify(program)
    return program


def fused(text: str, stans: str) -> str:
    program, code = compiled(text), for_opencl(stans)
    spans = cpp.find(program.model.body, code)
    return splicing.splice(program, code, spans, cpp.locations(program.model, code, spans[-1]))


def unfused(stans: str, reason: str) -> str:
    """The program then only tells why it runs on the CPU."""
    empty = dict.fromkeys(("statements", "sweeps", "counts", "needs", "parameters"), ())
    return splicing.with_member(
        for_opencl(stans), {**empty, "fixed_paths": [True], "reason": reason}
    )


def planned(text: str, stans: str) -> dict[str, object]:
    program = compiled(text, PLANNING)
    spans = cpp.find(program.model.body, stans)[-1]
    return report.plan(program, cpp.locations(program.model, stans, spans))
