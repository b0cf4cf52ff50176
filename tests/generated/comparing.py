"""Builds one generated program both ways, and lists where the builds differ."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tests.generated import inputs, programs
from tests.generated.builds import BUILDS, build, running
from tests.generated.rows import inputs as row_inputs
from tests.generated.rows import programs as row_programs


@dataclass(frozen=True)
class Kind:
    generate: Callable[[int], programs.Program]
    draw: Callable
    """From a random generator, the switches and the seed, to an input and a few words on it."""
    inputs_for_each: int


KINDS = {
    "calls": Kind(programs.generate, lambda random, on, _: inputs.draw(random, on), 8),
    "rows": Kind(row_programs.generate, row_inputs.draw, 12),
}


@dataclass
class Findings:
    differences: list[str] = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)


def compare(kind: Kind, seed: int, keep: Path | None = None, optimised: bool = False) -> Findings:
    """With `keep`, the program and the input of each difference are saved there."""
    program, findings = kind.generate(seed), Findings()
    with tempfile.TemporaryDirectory() as scratch:
        for name in BUILDS:
            source = Path(scratch, name, "generated.stan")
            source.parent.mkdir()
            source.write_text(program.text)
            if problem := build(source, program.stanc_flag, optimised):
                # stanc's optimiser has faults of its own, which are not about OpenCL.
                if name == "cpu" and program.stanc_flag != "--O0":
                    findings.counts["programs that stanc's optimiser broke"] += 1
                else:
                    findings.differences.append(f"seed {seed}: no {name} build: {problem}")
                return findings
        findings.counts["programs"] += 1
        with running(Path(scratch), "generated") as pair:
            _try_inputs(kind, seed, program, pair, keep, findings)
    return findings


def _try_inputs(kind, seed, program, pair, keep, findings) -> None:
    random, count = np.random.default_rng(seed), len(program.statements)
    for index, statement in enumerate([*program.statements, "all together"]):
        on = [int(index in (at, count)) for at in range(count)]
        for turn in range(kind.inputs_for_each):
            data, about = kind.draw(random, on, seed)
            compared = pair.compare(data)
            findings.counts["inputs"] += 1
            findings.counts["refused by the CPU"] += bool(compared.expected.problem)
            findings.counts["left by the device to the CPU"] += bool(compared.found.declined)
            findings.counts["with a fused kernel"] += compared.fused
            findings.counts["with a NaN gradient only on the CPU"] += compared.spared
            if compared.difference:
                findings.differences.append(
                    f"seed {seed} {program.stanc_flag}, {about}: {statement}\n"
                    f"  {compared.difference}"
                )
                if keep:
                    keep.mkdir(parents=True, exist_ok=True)
                    (keep / f"{seed}.stan").write_text(program.text)
                    listed = json.dumps(data, default=np.ndarray.tolist)
                    (keep / f"{seed}-{index}-{turn}.json").write_text(listed)
