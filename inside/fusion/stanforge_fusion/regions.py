"""The last steps of the analysis: the checks that no sum makes, and what is switched together."""

from collections.abc import Mapping, Sequence

from . import dependence
from .plan import Action, Definition, Plan, Site, Sweep
from .tree import Stmt


def _is_covered(definition: Definition, sweeps: Sequence[Sweep]) -> bool:
    """Whether some kernel carries it out for every row, whenever Stan would."""
    path = [each for each in definition.site.path if each != "profile"]
    return any(
        definition in sweep.covered and all(each in [*path, "profile"] for each in sweep.site.path)
        for sweep in sweeps
    )


def _is_off_when_needed(definition: Definition, sweeps: Sequence[Sweep]) -> bool:
    """If a call has no elements, and so no kernel of its region has rows, Stan's code runs."""
    own = [each for each in sweeps if each.site.region == definition.site.region]
    shape = set(definition.stands_in_for)
    return bool(shape) and all(shape <= set(each.axes.values()) for each in own)


def _number_regions(sites: Sequence[Site]) -> None:
    regions: list[tuple[set[Stmt], list[Site]]] = []
    for site in sites:
        joined = [each for each in regions if each[0] & site.variables]
        regions = [each for each in regions if not each[0] & site.variables]
        variables = site.variables.union(*(each[0] for each in joined))
        regions.append((variables, [site, *(other for each in joined for other in each[1])]))
    for number, (_, members) in enumerate(regions):
        for site in members:
            site.region = number


def finish(
    sites: list[Site],
    sums: Sequence[Sweep],
    trials: Mapping[Definition, Sweep],
    declined: dict[Stmt, str],
) -> Plan:
    """Stan computes every row of a variable, and throws at a bad one even if nothing reads it."""
    sweeps = list(sums)
    _number_regions(sites)
    # A later one may cover an earlier one. A stand-in must see all the others' kernels.
    latest_first = [*trials][::-1]
    for definition in sorted(latest_first, key=lambda each: bool(each.stands_in_for)):
        trial = trials[definition]
        is_spare = _is_covered(definition, sweeps) or _is_off_when_needed(definition, sweeps)
        if not is_spare and dependence.analyse(trial.builder.root).can_fail:
            trial.site.actions += [Action("launch", sweep=trial), Action("defer", sweep=trial)]
            sweeps.append(trial)
    for sweep in (*sweeps, *trials.values()):
        for site, sent in sweep.taken:
            if sweep in sweeps or not (sent.expr.fixed or sent.expr.kind == "variable"):
                site.inputs[sent] = None
    return Plan(sites, sweeps, declined)
