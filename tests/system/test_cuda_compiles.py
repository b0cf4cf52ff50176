"""PoCL's CUDA path with no GPU. These show that kernels compile to PTX, not that they run."""

import os
import re
import subprocess
from contextlib import closing

import pytest

from stanforge_fusion import densities
from tests import tools
from tests.fusion.kernels import density_program, library, rule_program, shapes
from tests.fusion.kernels.sweeps import Device, Kernel
from tests.system.breaking import runtime_copy
from tests.system.native import HERE
from tests.system.test_launch_sizes import fits, registers

GROUP = 256
ERF = "\n__kernel void f(__global double *x) { x[0] = erf(x[0]) + erfc(x[1]); }"


def compile_to_ptx(record, stub, files):
    argv = [f"{record.location}/bin/python", HERE / "cuda/compile_kernels.py", *files]
    return subprocess.run(argv, env=os.environ | stub, capture_output=True, text=True)


def test_erf_compiles_with_our_change_and_not_without(built, stub, tmp_path):
    (tmp_path / "erf").write_text(ERF)
    done = compile_to_ptx(built("wsl-cuda"), stub, [tmp_path / "erf"])
    assert done.returncode == 0, done.stderr
    with runtime_copy(built("wsl-cuda"), changes=()) as unchanged:
        done = compile_to_ptx(unchanged, stub, [tmp_path / "erf"])
    assert "unresolved: .extern .func" in done.stderr
    assert "erf" in done.stderr.partition("unresolved")[2].splitlines()[0]


def test_a_gpu_that_runs_nothing_does_not_pass(stanforge, built, stub):
    name = built("wsl-cuda").name
    report = stanforge.with_variables(**stub).json("verify", "--env", name, status=1)
    statuses = {check["name"]: check["status"] for check in report["checks"]}
    assert report["device"] == {"name": "Stub GPU", "type": "GPU"}
    assert (statuses["device"], statuses["kernel"]) == ("pass", "fail")


def generated_sources(device):
    """A stub cannot survey the rows, so the macros come from a run on the CPU."""
    call = rule_program.CALLS[0]
    answers = [
        rule_program.runner(device)(call, call.case.points[0]),
        density_program.kernel(device, densities.UNIVARIATE)(density_program.drawn("normal_lpdf")),
    ]
    for shape, given in (
        (shapes.PRODUCTS["in branches"], shapes.drawn(columns=35)),
        (shapes.WITHIN_A_ROW["functions of a short vector"], shapes.drawn()),
    ):
        answers.append(Kernel(device, device.translated(shape.program))(given, holds=False))
    return [each for answer in answers for each in answer.sources.items()]


@pytest.mark.slow
def test_the_row_compilers_kernels_compile_and_ptxas_takes_them(built, stub, home, tmp_path):
    with closing(Device(built())) as device:
        sources = generated_sources(device)
    sources.append(("sum_pieces", (library.FOLDER / "kernels/pieces.cl").read_text()))
    files = [tmp_path / f"{at}.cl" for at in range(len(sources))]
    for file, (_, source) in zip(files, sources, strict=True):
        file.write_text(f"-w\n{library.shared_source(GROUP)}{source}")
    done = compile_to_ptx(built("wsl-cuda"), stub | {"STUB_RECORDS": str(tmp_path)}, files)
    assert done.returncode == 0, done.stderr
    modules = list(tmp_path.glob("*.ptx"))
    entries = [it for each in modules for it in re.findall(r"\.entry (\w+)", each.read_text())]
    assert sorted(entries) == sorted(name for name, _ in sources)
    ptxas = tools.install("ptxas", home) / "bin/ptxas"
    for module in modules:
        assert fits(GROUP, registers(ptxas, module, "sm_86"))
