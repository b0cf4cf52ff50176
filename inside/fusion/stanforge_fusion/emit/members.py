"""The model's Fusion as C++: the plan that the run-time reads, and the kernels' sources."""

import json
from collections.abc import Collection, Mapping, Sequence

from ..front import tree
from ..ir import ops
from ..ir.program import Path, Program, outermost
from ..library import lists
from ..passes.guesses import CHAINS
from . import host_kernels, kernels, report
from .host_code import HostCode
from .scalars import braced


def _raw(source: str) -> str:
    """Indented, so that no line is taken for a part of stanc's layout."""
    return 'R"opencl(' + "".join(f"\n      {it}" for it in source.splitlines()) + '\n      )opencl"'


def _members(
    plan: Mapping[str, object], sources: Sequence[str], sizes: Sequence[str], others: Sequence[str]
) -> list[str]:
    literal = json.dumps(json.dumps(plan, separators=(",", ":")))
    listed = "".join(f"\n    {_raw(each)}," for each in sources)
    means = ", ".join(f"stanforge::mean_of({each})" for each in sizes)
    on_host = ", fused_kernels__" * (host_kernels.DECLARATION in others)
    lines = [f"mutable stanforge::Fusion fused__{{{literal}, {{{listed}}}{on_host}}};", *others]
    return [*lines, *braced("void fused_sizes__() const", [f"fused__.set_sizes({{{means}}});"])]


def of_nothing(reason: str) -> list[str]:
    """The program then only tells why it runs on the CPU."""
    lists = "statements", "sweeps", "counts", "needs", "parameters", "integers"
    plan = {**dict.fromkeys(lists, ()), "fixed_paths": [True], "is_of_draws": False}
    return _members(plan | {"reason": reason}, (), (), ())


def _integers_written(model: tree.Model) -> list[str]:
    return [it.name for it in model.draw if it.kind == "declare" and it.type.base == "int"]


def of(
    program: Program,
    host: HostCode,
    paths: Mapping[Path, int],
    places: report.Places,
    on_host: Collection[ops.Op] = (),
) -> list[str]:
    """The steps' own code has been written, by `host`."""
    steps, stand_ins = {it: at for at, it in enumerate(program.steps)}, program.stand_ins
    sweeps, sources = [], [kernels.template("opencl/functions.cl")] * bool(program.sweeps)
    every = [op for step in program.steps for op, _ in outermost(step.ops, step.region)]
    deferred = {op.args[0] for op in every if op.kind == "defer"}
    fetched = {op.args[0] for op in every if op.kind == "fetch"}
    staged = {op.args[0]: op.args[1] for op in every if op.kind == "stage"}
    for step, region, op in program.sweeps:
        made = kernels.write(op, is_summed=not program.is_of_draws)
        sources += [made.survey, made.rows]
        inputs = [
            {
                "number": host.input(it),
                "rank": it.rank,
                "is_fixed": it.is_fixed,
                "is_switch": it.is_host("switch", "reached") and it.is_fixed,
                "most_held": most,
            }
            for it, most in zip(made.inputs, made.most_held, strict=True)
        ]
        weights = next((it for it in made.inputs if it in staged), None)
        own = {
            name: getattr(made, name) for name in ("counts", "reads", "arrays", "surveyed_arrays")
        }
        sweeps.append(
            {
                "statement": steps[step],
                "region": region,
                "unless": stand_ins.get(op, -1),
                "only_checks": bool(op.attr),
                "is_regrouped": any(
                    lists.is_call(it, "rows_by_key") for it in ops.operands(*made.inputs)
                ),
                "is_deferred": op in deferred or bool(op.attr),
                "array": host.input(staged[weights]) if weights else -1,
                "weights": host.input(weights) if weights else -1,
                "has_data": op.has_data,
                "has_host_kernel": op in on_host,
                "is_fetched": op in fetched,
                "inputs": inputs,
            }
            | own
        )
    counts = [
        {"kind": each.kind, "owner": each.owner, "on": each.on, "off": each.off}
        | {"terms": [[x, *map(host.size, names)] for names, x in each.amount.terms]}
        for each in program.counts
    ]
    statements = [
        report.described(step, places) | {"path": paths[step.path], "region": step.region}
        for step in program.steps
    ]
    plan = {
        "statements": statements,
        "sweeps": sweeps,
        "counts": counts,
        "needs": sorted(program.needs),
        "parameters": sorted(program.parameters),
        "is_of_draws": program.is_of_draws,
        "integers": _integers_written(program.model),
        "fixed_paths": [all(it.is_fixed for it in path) for path in paths],
    }
    later = {CHAINS, *program.measured.values()}
    sizes = ["0" if each in later else each for each in host.sizes]
    others = [*host.members, *[host_kernels.DECLARATION] * bool(on_host)]
    return _members(plan, sources, sizes, others)
