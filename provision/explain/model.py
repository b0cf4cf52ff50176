"""What a model sends to the device: the compiler's plan, with real sizes if there is data."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from provision import output, stored
from provision.backends.environment import Environment
from provision.devices.driver_checks import require_device
from provision.environments.opening import open_in_scratch
from provision.environments.probing import ProbeError, Prober
from provision.environments.records import Record
from provision.errors import RequestError, StanforgeError
from provision.explain import wording
from provision.model import row_compiler, stanc
from provision.model.row_compiler import Plan, Statement, Term
from provision.model.sources import Source
from provision.model.workload import Workload
from stanforge_inside import reports
from stanforge_inside.answers import FirstGradient, RefusedError

_PATIENCE = 3600


@dataclass(frozen=True)
class Density:
    """A statement that adds to the log density. All but its place is its outermost statement's."""

    file: str
    line: int
    text: str
    function: str | None
    prior: bool
    fused: bool
    offloaded: bool
    share: float
    reason: str


@dataclass(frozen=True)
class Explanation:
    summary: str
    device_share: float | None = None
    """None where the shares below are guesses."""
    statements: list[Density] = field(default_factory=list)
    work: list[wording.Work] = field(default_factory=list)


def _with_counts(plan: Plan, report: Plan, sources: Mapping[str, Source]) -> Iterator[Statement]:
    """The plan's statements with the report's figures. A report leaves out the smallest."""
    counted = wording.whole(report.statements, sources)
    for place, it in wording.whole(plan.statements, sources).items():
        if found := counted.pop(place, None):
            yield replace(found, line=it.line, column=it.column, fused=it.fused, terms=it.terms)
        else:
            yield replace(it, share=0, device=0, rows=(), reason="it is very little work")
    yield from counted.values()


def _densities(statements: Collection[Statement], sources: Mapping[str, Source]) -> list[Density]:
    """One in a function is fused if all that call it are."""
    terms: dict[wording.Place, Term] = {}
    holders: dict[wording.Place, dict[Statement, None]] = defaultdict(dict)
    for statement in statements:
        for term in sorted(statement.terms, key=lambda it: (it.line, it.column)):
            place = wording.as_written(term, sources)[0]
            terms.setdefault(place, term)
            holders[place][statement] = None
    found = []
    for place, term in sorted(terms.items(), key=lambda it: bool(it[1].function)):
        worst = min(holders[place], key=lambda it: (it.fused, it.device))
        where = (worst.fused, worst.device > 0, sum(it.share for it in holders[place]))
        text, reason = wording.as_written(term, sources)[1], wording.reason(worst, sources)
        found.append(Density(place[0], term.line, text, term.function, term.prior, *where, reason))
    return found


def _run(environment: Environment, record: Record, workload: Workload) -> FirstGradient:
    prober = Prober(environment)
    workload.write(prober.folder)
    try:
        if refusal := stanc.refusal(environment, _PATIENCE):  # of a function with no body
            raise RefusedError(refusal)
        with output.step("Building the model, and counting its work"):
            probe = "data.first_gradient"
            return prober.ask(FirstGradient, probe, workload.data_name, seconds=_PATIENCE)
    except RefusedError as error:
        if "Exception: " not in str(error):  # the program may have failed before the model began
            require_device(prober, record)
        raise RequestError(
            f"Stan stopped:\n{workload.in_users_words(str(error))}", "Mend the model or its data."
        ) from error
    except ProbeError as error:
        raise StanforgeError(
            f"The model could not be built: {workload.in_users_words(str(error))}",
            "Run `stanforge verify`.",
        ) from error


def _guessed(plan: Plan, sources: Mapping[str, Source], note: str) -> Explanation:
    statements = wording.whole(plan.statements, sources).values()
    work = wording.work(statements, sources)
    summary = f"{wording.guessed(plan.device_share, plan.host_share, work)} {note}"
    return Explanation(summary, None, _densities(statements, sources), work)


def _counted(plan: Plan, run: FirstGradient, workload: Workload) -> Explanation:
    if not run.report:
        problem = workload.in_users_words(run.problem)
        return _guessed(plan, workload.sources, f"The real sizes could not be counted: {problem}")
    report, share = stored.from_json(Plan, run.report), reports.device_share(run.report)
    statements = list(_with_counts(plan, report, workload.sources))
    work = wording.work(statements, workload.sources)
    summary = wording.counted(share, report.host_share, work)
    return Explanation(summary, share, _densities(statements, workload.sources), work)


def explain(workload: Workload, record: Record) -> Explanation:
    workload.require_well_formed()
    with open_in_scratch(record) as environment:
        files = stanc.translate(environment, workload.sources)
        if record.stock:
            return Explanation(
                "A stock environment has no row compiler, and so no plan to show. To see what "
                f"stanforge sends to the device, run `stanforge build --target {record.target}`."
            )
        try:
            plan = row_compiler.plan(environment, *files)
        except row_compiler.NoCompilerError:
            return Explanation(
                "An earlier release built this environment, so it has no plan to show. "
                f"Run `{record.build_command}`."
            )
        if plan is None:
            return Explanation(
                "The row compiler fails on this model, so all of it runs on the CPU. "
                "Please report that, with the model.",
                0 if workload.data else None,
            )
        if not workload.data:
            return _guessed(plan, workload.sources, "For real sizes, add `--data FILE`.")
        return _counted(plan, _run(environment, record, workload), workload)
