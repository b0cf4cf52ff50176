"""Every launch of the conformance suite, on a stub of NVIDIA's driver."""

import re
import subprocess
from pathlib import Path

import pytest

from stanforge_inside.probes.conformance.inputs import inputs
from tests import tools
from tests.system.suite import CompiledSuite


def registers(ptxas, module, architecture):
    argv = [ptxas, "--verbose", f"--gpu-name={architecture}", module, "--output-file=/dev/null"]
    printed = subprocess.run(argv, capture_output=True, text=True, check=True).stderr
    return max(map(int, re.findall(r"Used (\d+) registers", printed)))


def fits(threads, each):
    """Registers go to a warp of 32 threads in eights, and warps to a block in fours."""
    return threads <= 1024 and -(-threads // 128) * 128 * -(-each // 8) * 8 <= 65536


@pytest.mark.slow
def test_every_launch_of_the_suite_compiles_and_fits_its_registers(
    built, stub, home, tmp_path, monkeypatch
):
    suite = CompiledSuite(built("wsl-cuda"), tmp_path)
    for name, value in (
        stub | {"STUB_RECORDS": str(tmp_path), "STANFORGE_HOST_LIMIT": "0"}
    ).items():
        monkeypatch.setenv(name, value)
    sizes = [(1, 1), (999, 257), (1000, 256), (1024, 520)]
    for plan, case in suite.cases():
        # Our host code uses what it reads back unless that is NaN, and Stan's checks need zeros.
        monkeypatch.setenv("STUB_GIVES_NAN", "" if plan.uses_header else "1")
        wide = [(65537, 2)] * ("wide" in case.name)
        valid = [each.values for each in inputs(case, sizes + wide) if each.valid]
        for evaluation in suite.evaluate(plan, case, "opencl", valid):
            # The stub computes nothing, so Stan may well refuse what comes back.
            assert not evaluation.problem.startswith("failed"), (case.name, evaluation.problem)

    launches = {tuple(line.split()) for line in (tmp_path / "launches").read_text().splitlines()}
    assert {name for _, name, _, _ in launches} >= {
        *("fused_survey", "fused_rows"),
        *("calculate", "matrix_multiply", "cholesky_decompose", "gp_exp_quad_cov"),
    }
    assert max(int(groups) for *_, groups in launches) <= 65535
    largest = {}
    for module, name, threads, _ in launches:
        ptx = Path(module).read_text()
        largest[ptx] = max(largest.get(ptx, ()), (int(threads), name, module))
    ptxas = tools.install("ptxas", home) / "bin/ptxas"
    for threads, name, module in largest.values():
        # An RTX 3060 for all, and an H100 too where a count of registers could be too many.
        for architecture in ("sm_86", "sm_90")[: 1 if fits(threads, 255) else 2]:
            assert fits(threads, registers(ptxas, module, architecture)), (name, threads)
    assert not fits(1000, 72), "the launch that PoCL chose for a binomial of 1000 rows"
