"""Builds some programs as one, and compares their kernels with Stan's code at several points."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from tests.generated.builds import build, running
from tests.generated.language import inputs
from tests.generated.language.programs import Program, source

_HERE = Path(__file__).parent
_ONE_WAY = (f"USER_HEADER={_HERE / 'one_way.hpp'}",)


@dataclass(frozen=True)
class Verdict:
    program: Program
    difference: str = ""
    counts: Counter = field(default_factory=Counter)


def _compared(programs: Sequence[Program], folder: Path, limit: int) -> list[list]:
    with (
        patch.dict(os.environ, STANFORGE_HOST_LIMIT=str(limit)),
        running(folder, "generated") as pair,
    ):
        return [list(map(pair.compare, inputs.draw(each))) for each in programs]


def _verdict(program: Program, compared: list, on_host: list) -> Verdict:
    """Only an answer that came from kernels, with no second run by Stan's code, counts as fused."""
    refused = sum(bool(each.expected.problem) for each in compared)
    fused = sum(it.fused and not (it.found.problem or it.found.declined) for it in compared)
    counts = {"programs": 1, "fused": bool(fused), "fused and refused": bool(fused and refused)}
    counts |= {"points": len(compared), "fused points": fused, "refused points": refused}
    differences = (
        f"at point {n} on the {place}, {it.difference}"
        for place, own in (("device", compared), ("host", on_host))
        for n, it in enumerate(own, 1)
        if it.difference
    )
    return Verdict(program, next(differences, ""), Counter(counts))


def _build(programs: Sequence[Program], folder: Path, name: str, variables: Sequence[str]) -> str:
    path = folder / name / "generated.stan"
    path.parent.mkdir(exist_ok=True)
    path.write_text(source(programs))
    return build(path, programs[0].stanc_flag, False, variables)


def _build_pair(programs: Sequence[Program], folder: Path, thorough: bool) -> str:
    """Unless it is thorough, the CPU's program is the OpenCL build with its kernels turned off."""
    if thorough:
        return _build(programs, folder, "opencl", ()) or _build(programs, folder, "cpu", ())
    (folder / "cpu").mkdir()
    shutil.copy(_HERE / "unfused.sh", folder / "cpu/generated")
    return _build(programs, folder, "opencl", _ONE_WAY)


def compare(programs: Sequence[Program], thorough: bool) -> list[Verdict]:
    """They have one flag for stanc. If they do not build, each half is tried."""
    with tempfile.TemporaryDirectory() as scratch:
        if not (problem := _build_pair(programs, Path(scratch), thorough)):
            places = (_compared(programs, Path(scratch), limit) for limit in (0, 10**9))
            return list(map(_verdict, programs, *places))
        if half := len(programs) // 2:
            return compare(programs[:half], thorough) + compare(programs[half:], thorough)
        # stanc has faults of its own, which are not about OpenCL.
        if _build(programs, Path(scratch), "cpu", () if thorough else _ONE_WAY):
            return [Verdict(programs[0], counts=Counter(["not built for the CPU either"]))]
    return [Verdict(programs[0], f"it does not build: {problem}")]
