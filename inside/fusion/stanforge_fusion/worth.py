"""Which of the variables that kernels could compute are worth it.

One with an element for each row is. One with an element for each level would be computed again by
every row of that level, which pays only if it takes a step or two of arithmetic.
"""

from collections.abc import Mapping, Sequence

from . import tree
from .ir import walk
from .plan import Definition, Sweep
from .tree import Program, Stmt

_MOST_STEPS = 4


def _made_by(definition: Definition) -> set[Stmt]:
    site = definition.site
    names = {site.statement.name, *tree.assigned_in([site.statement])}
    return {each for each in site.variables if each.name in names}


def _is_cheap(trial: Sweep) -> bool:
    """Each further parameter that a row gathers costs a pass over the rows."""
    nodes = [node for node, _ in walk(trial.builder.root)]
    steps = [each.text for each in nodes if each.type == "double" and each.partials]
    gathers = sum(each.kind == "read" and each.by_row for each in nodes)
    is_plain = not any(each.kind in ("loop", "product", "if", "check") for each in nodes)
    is_arithmetic = len(steps) <= _MOST_STEPS and all(
        it[4:5] in "+-*" and "(" not in it for it in steps
    )
    return is_plain and is_arithmetic and gathers <= 1 and not trial.left_out


def _worthwhile(
    program: Program, sweeps: Sequence[Sweep], trials: Mapping[Definition, Sweep]
) -> set[Stmt]:
    lengths = {each.exprs[0] for each in program.data.values() if each.exprs}
    lengths = {each for each in lengths if each.kind != "literal"}
    reads = [(it, own, sweep.reads_data) for sweep in sweeps for it, own in sweep.read.items()]
    found = {it for it, own, with_data in reads if with_data and (own or lengths & {*it.exprs})}
    # What is made from a row variable, even just for output, must not send that to the host.
    for definition, trial in trials.items():
        if any(own and each in found for each, own in trial.read.items()):
            found |= _made_by(definition)
    costly = {
        it
        for definition, trial in trials.items()
        if not _is_cheap(trial)
        for it in _made_by(definition)
    }
    in_priors = {it for it, _, with_data in reads if not with_data}
    return found | ({it for it, _, _ in reads} - costly - in_priors)


def for_the_host(
    unstored: set[Stmt],
    program: Program,
    sweeps: Sequence[Sweep],
    trials: Mapping[Definition, Sweep],
) -> set[Stmt]:
    """One that is made from another such may become cheap once the host holds that."""
    wasteful = unstored - _worthwhile(program, sweeps, trials)
    waiting = {
        made
        for definition, trial in trials.items()
        for made in _made_by(definition)
        if wasteful & trial.read.keys() - {made}
    }
    return wasteful - waiting or wasteful
