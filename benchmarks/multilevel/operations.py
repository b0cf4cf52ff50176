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
from .report import report
from .stan_json import write_inputs

_INSTRUCTIONS = "sm__inst_executed_pipe_fp64.sum"
_BYTES = "dram__bytes_read.sum"
# An instruction takes the time of a whole warp, however few of its work-items follow that branch.
_WARP = 32
# An RTX 3060 has 28 multiprocessors of 2 double-precision units, at 1,777 MHz, and moves 360 GB/s.
_OPERATIONS_A_MICROSECOND = 28 * 2 * 1777
_BYTES_A_MICROSECOND = 360_000


def count(program: Path, data: Path, point: str) -> dict[str, int]:
    """`point` is an argument of the method log_prob. The profiler empties the caches before each
    launch, as a small card's would be."""
    with tempfile.NamedTemporaryFile("r") as log:
        profiler = ["ncu", "--csv", "--print-units=base", "--clock-control=none"]
        profiler += [f"--log-file={log.name}", f"--metrics={_INSTRUCTIONS},{_BYTES}"]
        method = ["log_prob", point, "data", f"file={data}", "output", f"file={os.devnull}"]
        subprocess.run([*profiler, program, *method], check=True, stdout=subprocess.DEVNULL)
        rows = list(csv.DictReader(it for it in log if it.startswith('"')))
    found: dict[str, list[float]] = {_INSTRUCTIONS: [], _BYTES: []}
    for row in (each for each in rows if "survey" not in each["Kernel Name"]):
        found[row["Metric Name"]].append(float(row["Metric Value"].replace(",", "")))
    if not found[_BYTES]:
        raise SystemExit(f"{program} launched no kernel")
    operations, read = _WARP * sum(found[_INSTRUCTIONS]), sum(found[_BYTES])
    return {
        "operations": round(operations),
        "bytes": round(read),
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
            point = f"constrained_params={inputs.start}"
            found = count(given.folder.resolve() / model, inputs.data, point)
            report(model, "wsl-cuda", design, {**found})


if __name__ == "__main__":
    main()
