"""Builds one model of a corpus both ways, and compares the builds at several points."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stanforge_inside.probes.agreement import worst_error
from tests.corpus import data
from tests.generated.builds import BUILDS, Comparison, build, running

FAILURES = ("differs", "no OpenCL build")


@dataclass(frozen=True)
class Result:
    name: str
    verdict: str
    detail: str


def _error(compared: Comparison) -> float:
    finite = np.isfinite(compared.expected.numbers)
    return worst_error(compared.found.numbers[finite], compared.expected.numbers[finite])


def _judge(name: str, comparisons: list[tuple[Comparison, str]]) -> Result:
    for compared, about in comparisons:
        if compared.difference:
            return Result(name, "differs", f"{about}: {compared.difference}")
    valid = [compared for compared, _ in comparisons if not compared.expected.problem]
    if not valid:
        return Result(name, "no valid point", comparisons[0][0].expected.problem)
    return Result(
        name,
        "fused" if any(it.fused and not it.found.declined for it in valid) else "not fused",
        f"worst error {max(map(_error, valid)):.1e} at {len(valid)} of {len(comparisons)} points",
    )


def folder_of(model: Path) -> Path:
    """Where its programs and its verdict are kept."""
    return model.resolve().parent / "builds" / model.stem


def _compare(model: Path, flag: str, optimised: bool) -> Result:
    for name in BUILDS:
        source = folder_of(model) / name / "corpus.stan"
        source.parent.mkdir(parents=True)
        shutil.copy(model, source)
        if problem := build(source, flag, optimised):
            verdict = "no CPU build" if name == "cpu" else "no OpenCL build"
            return Result(model.stem, verdict, " ".join(problem.split()))
    with running(folder_of(model), "corpus") as pair:
        inputs = data.inputs(pair.on_the_cpu, data.read(model.with_suffix(".json")))
        return _judge(model.stem, [(pair.compare(given), about) for given, about in inputs])


def compare(model: Path, flag: str, optimised: bool) -> Result:
    shutil.rmtree(folder_of(model), ignore_errors=True)
    result = _compare(model, flag, optimised)
    (folder_of(model) / "verdict").write_text(result.verdict)
    return result
