"""PoCL's CUDA path with no GPU. These show that kernels compile to PTX, not that they run."""

import os
import subprocess

from tests.system.breaking import runtime_copy
from tests.system.native import HERE

ERF = "\n__kernel void f(__global double *x) { x[0] = erf(x[0]) + erfc(x[1]); }"
FMOD = "\n__kernel void f(__global double *x) { x[0] = fmod(x[0], x[1]); }"


def compile_to_ptx(record, stub, files):
    argv = [f"{record.location}/bin/python", HERE / "cuda/compile_kernels.py", *files]
    return subprocess.run(argv, env=os.environ | stub, capture_output=True, text=True)


def rounds_a_quotient(record, stub, folder):
    """Whether fmod's PTX truncates a double, as x - trunc(x / y) * y does."""
    folder.mkdir()
    (folder / "fmod").write_text(FMOD)
    compile_to_ptx(record, stub | {"STUB_RECORDS": str(folder)}, [folder / "fmod"])
    [module] = folder.glob("*.ptx")
    return "cvt.rzi.f64.f64" in module.read_text()


def test_erf_and_fmod_need_our_change(built, stub, tmp_path):
    assert not rounds_a_quotient(built("wsl-cuda"), stub, tmp_path / "changed")
    (tmp_path / "erf").write_text(ERF)
    done = compile_to_ptx(built("wsl-cuda"), stub, [tmp_path / "erf"])
    assert done.returncode == 0, done.stderr
    with runtime_copy(built("wsl-cuda"), changes=()) as unchanged:
        assert rounds_a_quotient(unchanged, stub, tmp_path / "unchanged")
        done = compile_to_ptx(unchanged, stub, [tmp_path / "erf"])
    assert "unresolved: .extern .func" in done.stderr
    assert "erf" in done.stderr.partition("unresolved")[2].splitlines()[0]


def test_a_gpu_that_runs_nothing_does_not_pass(stanforge, built, stub):
    name = built("wsl-cuda").name
    report = stanforge.with_variables(**stub).json("verify", "--env", name, status=1)
    statuses = {check["name"]: check["status"] for check in report["checks"]}
    assert report["device"] == {"name": "Stub GPU", "type": "GPU"}
    assert (statuses["device"], statuses["kernel"]) == ("pass", "fail")
