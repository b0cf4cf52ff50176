"""Runs the conformance suite that plans.json describes. Runs inside the environment."""

import json
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from agreement import worst_error
from answering import answer
from evaluator import UNOPTIMISED, Evaluator
from inputs import inputs, stan_data
from programs import BUILDS, Program, compile_all, logged_launches, program_path, workers


def _trials(model: str, plan: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, object]]]:
    path = Path(f"{model}.json")
    with (
        logged_launches() as launched,
        closing(Evaluator(program_path(model, "opencl"), "opencl")) as device,
        closing(Evaluator(program_path(model, "cpu"), "cpu")) as cpu,
    ):
        for which, case in enumerate(plan["cases"]):
            for given in inputs(case, plan["sizes"]):
                path.write_text(json.dumps(stan_data(which, given.values, plan)))
                device.submit(path)
                cpu.submit(path)
                on_device, on_cpu = device.collect(path), cpu.collect(path)
                found, expected = on_device.numbers, on_cpu.numbers
                agreeable = not (on_device.problem or on_cpu.problem)
                if agreeable and not given.valid:
                    either = ~(np.isnan(found) & np.isnan(expected))
                    found, expected = found[either], expected[either]
                yield (
                    case["name"],
                    {
                        "label": given.label,
                        "valid": given.valid,
                        "empty": given.empty,
                        "cpu_problem": on_cpu.problem,
                        "device_problem": on_device.problem,
                        "error": worst_error(found, expected) if agreeable else 0.0,
                        "launches": len(launched()),
                        "declined": on_device.declined,
                    },
                )


def _run_group(model: str, plan: Mapping[str, Any]) -> list[tuple[str, dict[str, object]]]:
    return list(_trials(model, plan))


def _plans() -> Any:
    return json.loads(Path("plans.json").read_text())


def compile_(compiler: str) -> dict[str, float]:
    programs = []
    for model, plan in _plans().items():
        flags = {} if plan["uses_header"] else {"CXXFLAGS_PROGRAM": UNOPTIMISED[compiler]}
        programs += [
            Program(model, build, plan["uses_header"], "evaluate.cpp", flags) for build in BUILDS
        ]
    return compile_all(programs)


def run() -> dict[str, list[dict[str, object]]]:
    plans = _plans()
    os.environ["STANFORGE_HOST_LIMIT"] = "0"  # or small priors would stay on the CPU, untested
    by_case: dict[str, list[dict[str, object]]] = {}
    with ProcessPoolExecutor(workers()) as pool:
        for group in pool.map(_run_group, plans.keys(), plans.values()):
            for name, trial in group:
                by_case.setdefault(name, []).append(trial)
    return by_case


if __name__ == "__main__":
    answer(compile_, run)
