"""One program's CPU and OpenCL builds, and how their answers to an input differ."""

import os
import re
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stanforge_inside.launches import logged_launches
from stanforge_inside.probes.conformance.evaluator import MAIN, UNOPTIMISED, Evaluation, Evaluator

BUILDS = ("cpu", "opencl")
MOSTLY_ON_CPU = re.compile(r"stanforge: most of this model's work stays on the CPU.*\n?")
_TOLERANCE = 1e-10
_NAN_DERIVATIVE = re.compile(r"its gradient\[(?!1\])\d+\] is -?nan")
_FAILED_PLAN = re.compile(r"stanforge: the row compiler failed.*")
_FAILED_SELF_CHECK = re.compile(r"^stanforge: the row compiler.*differs.*", re.MULTILINE)


def limit_memory() -> None:
    """At --O1, stanc turns a few programs into C++ that allocates without end."""
    resource.setrlimit(resource.RLIMIT_DATA, (8 << 30, 8 << 30))


def build(
    source: Path,
    flag: str,
    optimised: bool,
    variables: Sequence[str] = (),
    main: Path | None = MAIN,
) -> str:
    """What went wrong, if anything did. The source's folder is named for one of BUILDS."""
    options = [f"STAN_OPENCL={source.parent.name == 'opencl'}", *variables]
    options += [f"CMDSTAN_MAIN={shutil.copy(main, source.parent)}"] if main else []
    options += [f"STANCFLAGS={flag}"] + [f"CXXFLAGS_PROGRAM={UNOPTIMISED['clang']}"] * (
        not optimised
    )
    argv = [os.environ["MAKE"], "-s", "-C", os.environ["CMDSTAN"], source.with_suffix(""), *options]
    made = subprocess.run(argv, capture_output=True, text=True)
    if failure := _FAILED_PLAN.search(made.stderr):
        return failure[0]
    errors = [line for line in made.stderr.splitlines() if "rror" in line]
    return "\n".join(errors[:4] or [made.stderr])[:1500] if made.returncode else ""


def _without_numbers(message: str) -> str:
    """A message may quote a value that was computed on the device."""
    return re.sub(r"-?\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)", "#", message)[:200]


def _difference(found, expected, nudged) -> str:
    """`nudged` gives the CPU's answers at points a few roundings away."""
    if found.problem or expected.problem:
        same = _without_numbers(found.problem) == _without_numbers(expected.problem)
        return "" if same else f"OpenCL: {found.problem or 'ok'}; CPU: {expected.problem or 'ok'}"
    a, b = found.numbers, expected.numbers
    if a.size != b.size:
        return f"there are {a.size} numbers with OpenCL, and {b.size} without"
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


@dataclass(frozen=True)
class Comparison:
    found: Evaluation
    expected: Evaluation
    difference: str
    fused: bool
    spared: bool
    """Stan's tape multiplies 0 by infinity in a value that the target does not use, and a kernel
    has no such step. docs/compiler.md lists that as a known difference."""


@contextmanager
def _stderr_to(path: Path) -> Iterator[None]:
    """For the programs started in the block, which inherit it."""
    before = os.dup(2)
    with path.open("ab") as file:
        os.dup2(file.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(before, 2)
        os.close(before)


class Pair:
    """Both builds, running."""

    def __init__(self, device, cpu, path, launches, stderr) -> None:
        self._device, self._cpu, self._path = device, cpu, path
        self._launches, self._stderr = launches, stderr

    def on_the_cpu(self, data) -> Evaluation:
        return self._cpu.evaluate(self._path, data)

    def compare(self, data) -> Comparison:
        def nudged():
            for noise in map(np.random.default_rng, range(4)):
                point = data["point"] * (1 + noise.normal(0, 1e-15, len(data["point"])))
                yield self.on_the_cpu(data | {"point": point})

        found, expected = self._device.evaluate(self._path, data), self.on_the_cpu(data)
        complaints = _FAILED_SELF_CHECK.findall(self._stderr.read())
        fused = any(name.startswith(("fused_rows", "fused_terms")) for name in self._launches())
        spared = fused and not found.problem and bool(_NAN_DERIVATIVE.search(expected.problem))
        difference = "" if spared else _difference(found, expected, nudged)
        return Comparison(
            found, expected, complaints[0] if complaints else difference, fused, spared
        )


@contextmanager
def running(folder: Path, name: str) -> Iterator[Pair]:
    """The programs are cpu/NAME and opencl/NAME. What they write on stderr is shown at the end."""
    log = folder / "stderr"
    try:
        with (
            logged_launches() as launches,
            _stderr_to(log),
            log.open(errors="replace") as stderr,
            closing(Evaluator(folder / "opencl" / name, "opencl")) as device,
            closing(Evaluator(folder / "cpu" / name, "cpu")) as cpu,
        ):
            yield Pair(device, cpu, folder / "input", launches, stderr)
    finally:
        for line in dict.fromkeys(log.read_text(errors="replace").splitlines()):
            if not (_FAILED_SELF_CHECK.match(line) or MOSTLY_ON_CPU.match(line)):
                print(line, file=sys.stderr)
