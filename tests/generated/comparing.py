"""Builds one generated program both ways, and lists where the builds differ."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from stanforge_inside.probes.conformance.evaluator import MAIN, UNOPTIMISED, Evaluator
from tests.generated import inputs
from tests.generated.programs import STATEMENTS, generate

_TOLERANCE = 1e-10
_INPUTS_FOR_EACH = 8


@dataclass
class Findings:
    differences: list[str] = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)


def _compile(source: Path, flag: str, optimised: bool) -> str:
    """What went wrong, if anything did."""
    main = shutil.copy(MAIN, source.parent)
    options = [f"STAN_OPENCL={source.parent.name == 'opencl'}", f"CMDSTAN_MAIN={main}"]
    options += [f"STANCFLAGS={flag}"] + [f"CXXFLAGS_PROGRAM={UNOPTIMISED['clang']}"] * (
        not optimised
    )
    argv = [os.environ["MAKE"], "-s", "-C", os.environ["CMDSTAN"], source.with_suffix(""), *options]
    made = subprocess.run(argv, capture_output=True, text=True)
    errors = [line for line in made.stderr.splitlines() if "rror" in line]
    return "\n".join(errors[:4] or [made.stderr])[:1500] if made.returncode else ""


def _without_numbers(message: str) -> str:
    """A message may quote a value that was computed on the device."""
    return re.sub(r"-?\d+\.\d+(e[-+]\d+)?", "#", message)[:200]


def _difference(found, expected, nudged) -> str:
    """`nudged` gives the CPU's answers at points a few roundings away."""
    if found.problem or expected.problem:
        same = _without_numbers(found.problem) == _without_numbers(expected.problem)
        return "" if same else f"OpenCL: {found.problem or 'ok'}; CPU: {expected.problem or 'ok'}"
    a, b = found.numbers, expected.numbers
    with np.errstate(invalid="ignore"):
        allowed = _TOLERANCE * np.maximum(1, np.abs(np.nan_to_num(b, posinf=0, neginf=0)))
        agree = (a == b) | (np.isnan(a) & np.isnan(b)) | (np.abs(a - b) <= allowed)
        # No build can be asked for digits that the last bits of its input decide.
        for each in () if agree.all() else nudged():
            if not each.problem:
                agree |= np.isfinite(b) & (np.abs(a - b) <= 10 * np.abs(each.numbers - b))
    at = np.argmin(agree)
    return (
        "" if agree.all() else f"number {at} is {a[at]:.17g} with OpenCL, and {b[at]:.17g} without"
    )


def compare(seed: int, keep: Path | None = None, optimised: bool = False) -> Findings:
    """With `keep`, the program and the input of each difference are saved there."""
    program, findings = generate(seed), Findings()
    with tempfile.TemporaryDirectory() as scratch:
        for build in ("cpu", "opencl"):
            source = Path(scratch, build, "generated.stan")
            source.parent.mkdir()
            source.write_text(program.text)
            if problem := _compile(source, program.stanc_flag, optimised):
                # stanc's optimiser has faults of its own, which are not about OpenCL.
                if build == "cpu" and program.stanc_flag != "--O0":
                    findings.counts["programs that stanc's optimiser broke"] += 1
                else:
                    findings.differences.append(f"seed {seed}: no {build} build: {problem}")
                return findings
        findings.counts["programs"] += 1
        with (
            closing(Evaluator(Path(scratch, "opencl/generated"), "opencl")) as device,
            closing(Evaluator(Path(scratch, "cpu/generated"), "cpu")) as cpu,
        ):
            _try_inputs(seed, program, device, cpu, Path(scratch, "input"), keep, findings)
    return findings


def _try_inputs(seed, program, device, cpu, path, keep, findings) -> None:
    random = np.random.default_rng(seed)
    for index, statement in enumerate([*program.statements, "all together"]):
        on = [int(index in (at, STATEMENTS)) for at in range(STATEMENTS)]
        for turn in range(_INPUTS_FOR_EACH):
            data, about = inputs.draw(random, on)

            def nudged(data=data):
                for noise in map(np.random.default_rng, range(4)):
                    point = data["point"] * (1 + noise.normal(0, 1e-15, len(data["point"])))
                    yield cpu.evaluate(path, data | {"point": point})

            found, expected = (each.evaluate(path, data) for each in (device, cpu))
            findings.counts["inputs"] += 1
            findings.counts["refused by the CPU"] += bool(expected.problem)
            findings.counts["left by the device to the CPU"] += bool(found.declined)
            if difference := _difference(found, expected, nudged):
                findings.differences.append(
                    f"seed {seed} {program.stanc_flag}, {about}: {statement}\n  {difference}"
                )
                if keep:
                    keep.mkdir(parents=True, exist_ok=True)
                    (keep / f"{seed}.stan").write_text(program.text)
                    (keep / f"{seed}-{index}-{turn}.json").write_text(json.dumps(data))
