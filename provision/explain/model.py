"""What a model sends to the device: the compiler's plan, with real sizes if there is data."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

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


def _with_counts(plan: Plan, report: Plan) -> Iterator[Statement]:
    """The plan's statements with the report's figures. A report leaves out the smallest."""
    counted = {(PurePath(it.file).name, it.line, it.column): it for it in report.statements}
    for planned in plan.statements:
        if found := counted.pop((PurePath(planned.file).name, planned.line, planned.column), None):
            yield replace(found, fused=planned.fused, terms=planned.terms)
        else:
            yield replace(planned, share=0, device=0, rows=(), reason="it is very little work")
    yield from counted.values()


def _densities(statements: Sequence[Statement], sources: Mapping[str, Source]) -> list[Density]:
    """One in a function is fused if all that call it are."""
    holders: dict[Term, list[Statement]] = defaultdict(list)
    for statement in statements:
        for term in dict.fromkeys(statement.terms):
            holders[term].append(statement)
    found = []
    for term in sorted(holders, key=lambda it: bool(it.function)):
        worst = min(holders[term], key=lambda it: (it.fused, it.device))
        file, text = wording.as_written(sources, term.file, term.line, term.column)
        where = (worst.fused, worst.device > 0, sum(it.share for it in holders[term]))
        reason = wording.reason(worst, sources)
        found.append(Density(file, term.line, text, term.function, term.prior, *where, reason))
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
    work = wording.work(plan.statements, sources)
    summary = f"{wording.guessed(plan.device_share, work)} {note}"
    return Explanation(summary, None, _densities(plan.statements, sources), work)


def _counted(plan: Plan, run: FirstGradient, workload: Workload) -> Explanation:
    if not run.report:
        problem = workload.in_users_words(run.problem)
        return _guessed(plan, workload.sources, f"The real sizes could not be counted: {problem}")
    report, share = stored.from_json(Plan, run.report), reports.device_share(run.report)
    statements = list(_with_counts(plan, report))
    work = wording.work(statements, workload.sources)
    summary = wording.counted(share, work)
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
