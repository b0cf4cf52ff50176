"""Counts a gradient's double-precision operations, and calculates their time on an RTX 3060.

    PYTHONPATH=inside/python python -m benchmarks.multilevel.operations FOLDER

FOLDER holds the programs, compiled under `wsl-cuda`: NVIDIA's profiler, ncu, cannot see its OpenCL.
"""

import csv
import os
import subprocess
import tempfile
from pathlib import Path

from .options import design_of, make_parser
from .report import Result, report
from .stan_json import Inputs, write_inputs

_INSTRUCTIONS = "sm__inst_executed_pipe_fp64.sum"
_BYTES = "dram__bytes_read.sum"
# An instruction takes the time of a whole warp, however few of its work-items follow that branch.
_WARP = 32
# An RTX 3060 has 28 multiprocessors of 2 double-precision units, at 1,777 MHz, and moves 360 GB/s.
_OPERATIONS_A_MICROSECOND = 28 * 2 * 1777
_BYTES_A_MICROSECOND = 360_000


def _counters(program: Path, inputs: Inputs, log: Path) -> dict[str, list[float]]:
    """For each launch. The profiler empties the caches before it, as a small card's would be."""
    profiler = ["ncu", "--csv", "--print-units=base", "--clock-control=none", f"--log-file={log}"]
    profiler += [
        f"--metrics={_INSTRUCTIONS},{_BYTES}",
        "--kernel-name=regex:_rows|_columns|_pieces",
    ]
    method = ["log_prob", f"constrained_params={inputs.start}", "data", f"file={inputs.data}"]
    argv = [*profiler, str(program), *method, "output", f"file={os.devnull}"]
    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)
    found: dict[str, list[float]] = {_INSTRUCTIONS: [], _BYTES: []}
    for row in csv.DictReader(it for it in log.read_text().splitlines() if it.startswith('"')):
        found[row["Metric Name"]].append(float(row["Metric Value"].replace(",", "")))
    return found


def count(program: Path, inputs: Inputs, rows: int, log: Path) -> Result:
    """The program makes its gradient twice, the second time to check itself."""
    found = _counters(program, inputs, log)
    launches = len(found[_INSTRUCTIONS]) // 2
    if not launches or found[_INSTRUCTIONS][:launches] != found[_INSTRUCTIONS][launches:]:
        raise SystemExit(f"{program} did not launch the same kernels twice: {found}")
    operations, read = _WARP * sum(found[_INSTRUCTIONS]) / 2, sum(found[_BYTES]) / 2
    return {
        "operations_a_row": round(operations / rows),
        "bytes_a_row": round(read / rows),
        "calculated_arithmetic": round(operations / _OPERATIONS_A_MICROSECOND),
        "calculated_memory": round(read / _BYTES_A_MICROSECOND),
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    design = design_of(given)
    with tempfile.TemporaryDirectory() as scratch:
        for model in given.models:
            inputs = write_inputs(model, design, Path(scratch))
            found = count(given.folder.resolve() / model, inputs, design.rows, Path(scratch, "log"))
            report(model, "wsl-cuda", design, found)


if __name__ == "__main__":
    main()
