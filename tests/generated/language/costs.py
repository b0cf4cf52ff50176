"""Watches what a generated program costs: the size of its kernels, and the time of its gradient."""

import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np

from stanforge_fusion import compiler
from stanforge_fusion.front import mir, tree
from stanforge_fusion.ir import ops
from stanforge_inside.answers import RefusedError
from stanforge_inside.probes.timing import Chain
from tests.generated.builds import build
from tests.generated.language import inputs
from tests.generated.language.comparing import Verdict
from tests.generated.language.programs import Program, source

# Operations of a kernel and its survey, for each node of the program's expressions.
_MOST_GROWTH = 40
_ROWS, _SECONDS = 3001, 0.3
# What a quiet machine's noise allows: a ratio, and microseconds.
_SLOWER, _SLACK = 1.3, 20


def _nodes(model: tree.Model) -> int:
    return sum(1 for _ in model.reached(tree.expressions(model.body)))


def size(program: Program) -> Verdict:
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "sized.stan")).write_text(source([program]))
        argv = [
            Path(os.environ["CMDSTAN"], "bin/stanc"),
            program.stanc_flag,
            "--debug-optimized-mir",
            path,
        ]
        translated = subprocess.run(argv, capture_output=True, text=True)
    if translated.returncode:  # stanc has faults of its own
        return Verdict(program)
    compiled = compiler.compiled(mir.parse(translated.stdout))
    made, given = (
        sum(1 for _ in ops.walk(op for _, _, op in compiled.sweeps)),
        _nodes(compiled.model),
    )
    fault = f"its {given} nodes became {made} operations" * (made > _MOST_GROWTH * given)
    return Verdict(program, fault, Counter({"nodes": given, "operations": made}))


def _microseconds(path: Path, data: Path, **variables: str) -> float:
    with patch.dict(os.environ, variables):
        return Chain(path, data).time(_SECONDS).least


def _timed(program: Program, path: Path) -> Verdict:
    data = path.with_suffix(".json")
    data.write_text(json.dumps(next(inputs.draw(program, _ROWS)), default=np.ndarray.tolist))
    try:
        stans = _microseconds(path, data, STANFORGE_FUSE="0")
    except RefusedError:
        return Verdict(program, counts=Counter(["with no point to time"]))
    ours = _microseconds(path, data, STANFORGE_HOST_LIMIT="")
    fault = f"a gradient takes {ours:.0f} microseconds, and Stan's {stans:.0f}"
    counts = Counter({"timed": 1, "twice as fast": 2 * ours < stans})
    return Verdict(program, fault * (ours > _SLOWER * stans + _SLACK), counts)


def speeds(programs: Sequence[Program]) -> list[Verdict]:
    """With many rows, built as users build, and placed by the count of work."""
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "opencl/generated.stan")).parent.mkdir()
        path.write_text(source(programs))
        if build(path, programs[0].stanc_flag, optimised=True, main=None):
            return [Verdict(each, counts=Counter(["not built to be timed"])) for each in programs]
        return [_timed(each, path.with_suffix("")) for each in programs]
