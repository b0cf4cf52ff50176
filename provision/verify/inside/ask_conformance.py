"""Runs the conformance suite that plans.json describes. Runs inside the environment."""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from agreement import worst_error
from answering import answer
from inputs import inputs, stan_data
from programs import BUILDS, Program, compile_all, logged_launches, program_path, workers

# Optimising the distributions' host code would take four times as long, and the arithmetic
# under test is in kernels, which the driver compiles. The header is made for -O2, which
# clang would otherwise hold against it.
_UNOPTIMISED = {"clang": "-O0 -Xclang -fno-validate-pch", "gcc": "-O0"}


class Evaluator:
    """A running evaluate.cpp, which is started again if it crashes."""

    def __init__(self, model: str, build: str) -> None:
        self._model, self._build = model, build
        self._start()

    def _start(self) -> None:
        read, write = os.pipe()
        self._replies = os.fdopen(read, errors="replace")
        argv = [str(program_path(self._model, self._build)), f"/dev/fd/{write}", self._build]
        self._process = subprocess.Popen(argv, stdin=subprocess.PIPE, pass_fds=[write], bufsize=0)
        os.close(write)

    def submit(self, path: Path) -> None:
        assert self._process.stdin
        self._process.stdin.write(f"{path}\n".encode())

    def collect(self, path: Path) -> tuple[str, Any]:
        """Why the input was refused, or the numbers. A crash is neither, and so never agrees."""
        reply = self._replies.readline()
        if not reply:
            self.close()
            reply = f"failed with exit status {self._process.returncode}"
            self._start()
        if reply.strip():
            return reply.strip()[:300], None
        return "", np.fromfile(f"{path}.{self._build}")

    def close(self) -> None:
        self._process.communicate()
        self._replies.close()


def _trials(model: str, plan: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, object]]]:
    path = Path(f"{model}.json")
    with (
        logged_launches() as launched,
        closing(Evaluator(model, "opencl")) as device,
        closing(Evaluator(model, "cpu")) as cpu,
    ):
        for which, case in enumerate(plan["cases"]):
            for given in inputs(case["arguments"], plan["sizes"]):
                path.write_text(json.dumps(stan_data(which, given.values, plan["variables"])))
                device.submit(path)
                cpu.submit(path)
                device_problem, found = device.collect(path)
                cpu_problem, expected = cpu.collect(path)
                agreeable = not (device_problem or cpu_problem)
                if agreeable and not given.valid:
                    either = ~(np.isnan(found) & np.isnan(expected))
                    found, expected = found[either], expected[either]
                yield (
                    case["name"],
                    {
                        "label": given.label,
                        "valid": given.valid,
                        "empty": given.empty,
                        "cpu_problem": cpu_problem,
                        "device_problem": device_problem,
                        "error": worst_error(found, expected) if agreeable else 0.0,
                        "launches": len(launched()),
                    },
                )


def _run_group(model: str, plan: Mapping[str, Any]) -> list[tuple[str, dict[str, object]]]:
    return list(_trials(model, plan))


def _plans() -> Any:
    return json.loads(Path("plans.json").read_text())


def compile_(compiler: str) -> dict[str, float]:
    programs = []
    for model, plan in _plans().items():
        flags = {} if plan["uses_header"] else {"CXXFLAGS_PROGRAM": _UNOPTIMISED[compiler]}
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
