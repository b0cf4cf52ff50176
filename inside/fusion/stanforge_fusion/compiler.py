"""The way through the layers, from what stanc writes to the C++ for OpenCL, or to the plan."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from .emit import members, report, splicing
from .emit.for_opencl import for_opencl
from .front import cpp, mir, names
from .front.tree import Model
from .ir.program import Program
from .ir.verifier import verify
from .lower.draws import lower_draws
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
OF_DRAWS: tuple[Pass, ...] = (store_or_inline, place, cover, fuse, find_products, count)
OF_DRAWS += (lower_loops, address, split_survey, expand, prune)
Stages = Iterator[tuple[str, Program]]


def _through(program: Program, passes: Iterable[Pass]) -> Stages:
    yield "lower", program
    for each in passes:
        program = each(program)
        yield each.__name__, program


def _last(every: Stages) -> Program:
    *_, (_, program) = every
    verify(program)
    return program


def stages(model: Model, passes: tuple[Pass, ...] = PASSES) -> Stages:
    """The log density as it is lowered, and after each pass."""
    return _through(lower(names.resolved(model)), passes)


def stages_of_draws(model: Model) -> Stages:
    return _through(lower_draws(names.resolved(replace(model, body=model.draw))), OF_DRAWS)


def compiled(model: Model, passes: tuple[Pass, ...] = PASSES) -> Program:
    return _last(stages(model, passes))


def fused(text: str, stans: str) -> str:
    model = mir.parse(text)
    draws = _last(stages_of_draws(model))
    is_long = any(op.kind == "fetch" for step in draws.steps for op in step.ops)
    return splicing.splice(compiled(model), draws if is_long else None, for_opencl(stans))


def unfused(stans: str, reason: str) -> str:
    return splicing.with_members(for_opencl(stans), members.of_nothing(reason))


def planned(text: str, stans: str) -> dict[str, object]:
    program = compiled(mir.parse(text), PLANNING)
    spans = cpp.find(program.model.body, stans)[-1]
    return report.plan(program, cpp.locations(program.model, stans, spans))
