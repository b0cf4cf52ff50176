"""The order of a benchmark: compile, check, time the gradient, sweep, and fit."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provision import output
from provision.bench.budget import Budget, affordable_iterations, expected_seconds
from provision.bench.results import CHAINS, Fit, Report, Result, largest_error
from provision.environments.opening import open_environment
from provision.environments.records import Record
from provision.errors import RequestError, StanforgeError, UnavailableError
from provision.host import Host
from provision.model.workload import REFERENCE_COLUMNS, REFERENCE_ROWS, Workload, shorter_data
from provision.scratch import scratch_folder
from provision.verify import checks
from provision.verify.driver import DriverProbes
from provision.verify.inquiry import Inquiry

_PATIENCE = 3600


@dataclass(frozen=True)
class _Contender:
    inquiry: Inquiry
    workload: Workload
    result: Result

    def ask(self, title: str, question: str, *arguments: object, seconds: float = 0) -> Any:
        words = [question, self.result.build, *map(str, arguments)]
        with output.step(f"{self.result.label}: {title}"):
            found = self.inquiry.ask("ask_bench.py", *words, seconds=_PATIENCE + seconds)
        if "refusal" in found:
            complaint = self.workload.in_users_words(found["refusal"])
            raise RequestError(
                f"Stan stopped while {title}:\n{complaint}", "Mend the model or its data."
            )
        return found


def _device_name(inquiry: Inquiry, record: Record) -> str:
    outcomes: dict[str, checks.Outcome] = {}
    remedy = f"Run `stanforge verify --env {record.name}`."
    probes = DriverProbes(inquiry, record.load_target(), Host.here(), outcomes, remedy)
    checks.run_probes(probes.probes(), outcomes)
    report = checks.Report(record.target, record.name, probes.device, outcomes)
    if report.cause:
        cause = outcomes[report.cause]
        error = StanforgeError if cause.status == "fail" else UnavailableError
        raise error(f"{record.name} cannot use its device: {cause.detail}", cause.remedy)
    assert probes.device
    return str(probes.device["name"])


def _cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((it.split(":")[1].strip() for it in lines if it.startswith("model name")), "CPU")


def _open(stack: ExitStack, record: Record, workload: Workload) -> tuple[Inquiry, str]:
    folder = stack.enter_context(scratch_folder())
    inquiry = Inquiry(stack.enter_context(open_environment(record, folder)))
    shutil.copytree(Path(__file__).with_name("inside"), folder, dirs_exist_ok=True)
    device = _device_name(inquiry, record)
    workload.write(folder)
    if workload.is_reference:
        with output.step("Simulating data"):
            size = (str(REFERENCE_ROWS), str(REFERENCE_COLUMNS))
            inquiry.ask("ask_bench.py", "simulate", workload.data_name, *size, seconds=_PATIENCE)
    return inquiry, device


def _compile_and_check(contenders: Sequence[_Contender], data: str) -> None:
    expected = None
    for each in contenders:
        each.result.compile_s = each.ask("compiling", "compile")["seconds"]
        found = each.ask("checking the gradient", "evaluate", data)
        expected = expected or found["numbers"]
        each.result.launches = found["launches"]
        each.result.gradient_error = largest_error(found["numbers"], expected)


def _sweep(contenders: Sequence[_Contender], data: Path, seconds: float) -> None:
    for size, shorter in shorter_data(data.read_text(encoding="utf-8", errors="replace")):
        text = json.dumps(shorter)
        for each in contenders:
            (each.inquiry.environment.folder / "shorter.json").write_text(text)
            found = each.ask(f"timing {size} rows", "time", "shorter.json", seconds)
            each.result.sweep.append((size, found["median"]))


def _fit(contenders: Sequence[_Contender], data: str, report: Report, budget: Budget) -> None:
    """The shortest runs go first, so that a slow build costs only its own figures."""
    iterations = report.iterations or affordable_iterations(
        report.results, budget.left, report.cores
    )
    report.iterations = iterations
    runs = [
        (expected_seconds(each.result, chains, iterations, report.cores), chains, each)
        for chains in CHAINS
        for each in contenders
    ]
    for expected, chains, each in sorted(runs, key=lambda run: run[:2]):
        if (left := budget.left) < expected / 2:
            break
        title = f"sampling {chains} chain{'s' * (chains > 1)} of {iterations} + {iterations}"
        if found := each.ask(title, "fit", data, chains, iterations, left, seconds=left):
            each.result.fits.append(Fit(chains, found["seconds"], found["ess"] / found["seconds"]))


def _measure(contenders: Sequence[_Contender], report: Report, seconds: float, sweep: bool) -> None:
    data = contenders[0].workload.data_name
    _compile_and_check(contenders, data)
    budget = Budget(seconds)
    for each in contenders:
        found = each.ask("timing the gradient", "time", data, budget.gradient_seconds)
        each.result.us_per_gradient = found["median"]
        each.result.us_range = (found["least"], found["most"])
    if sweep:
        _sweep(
            contenders, contenders[0].inquiry.environment.folder / data, budget.gradient_seconds / 4
        )
    _fit(contenders, data, report, budget)


def bench(
    record: Record,
    stock: Record | None,
    workload: Workload,
    seconds: float,
    sweep: bool,
    iterations: int,
) -> Report:
    """With `iterations` at 0, the budget decides."""
    if sweep and workload.is_dump:
        raise RequestError("--sweep needs JSON data.", "Save it with cmdstanr's write_stan_json().")
    try:
        with ExitStack() as stack:
            inquiry, device = _open(stack, record, workload)
            contenders = [
                _Contender(inquiry, workload, Result("cpu", record.stock, _cpu_name())),
                _Contender(inquiry, workload, Result("opencl", record.stock, device)),
            ]
            if stock:
                inquiry, device = _open(stack, stock, workload)
                contenders.append(_Contender(inquiry, workload, Result("opencl", True, device)))
            results = [each.result for each in contenders]
            report = Report(
                workload.title, record.name, len(os.sched_getaffinity(0)), results, iterations
            )
            _measure(contenders, report, seconds, sweep)
    except checks.ProbeError as error:
        raise StanforgeError(f"The benchmark failed: {error}", "Run `stanforge verify`.") from error
    return report
