"""The row compiler's kernels on PoCL's CUDA path. They are compiled, and not run."""

import re
from contextlib import closing

import pytest

from stanforge_fusion.library import densities
from tests import tools
from tests.fusion.kernels import density_program, library, rule_program, shapes, test_series
from tests.fusion.kernels.sweeps import Device, Kernel
from tests.fusion.kernels.test_tails import CALLS, program_of, variables
from tests.system.test_cuda_compiles import compile_to_ptx
from tests.system.test_launch_sizes import registers

GROUP = 256


def generated_sources(device):
    """A stub cannot survey the rows, so the macros come from a run on the CPU."""
    call = rule_program.CALLS[0]
    answers = [
        rule_program.runner(device)(call, call.case.points[0]),
        density_program.kernel(device, (*densities.UNIVARIATE, "ordered_probit_lpmf"))(
            density_program.drawn("normal_lpdf")
        ),
    ]
    tails = Kernel(device, device.translated(program_of(it for it in CALLS if it[1] == "lccdf")))
    answers.append(tails(variables("normal", "lccdf", [0.0, 0.0, 1.0])))
    with_a_table = "skew_normal_lccdf(d[n] | w[n], z[n], v[n])"
    terms = [*test_series.BESSEL, *test_series.PLAIN_BESSEL, test_series.WIENER, with_a_table]
    every = test_series.kernel(device, " + ".join(terms))
    answers.append(every(test_series.one_row(k=2, v=1.0, z=0.2, w=0.4, d=0.1)))
    for shape, given, layout in (
        (shapes.PRODUCTS["in branches"], shapes.drawn(columns=35), "slopes"),
        (shapes.WITHIN_A_ROW["functions of a short vector"], shapes.drawn(), "indexed"),
    ):
        answers.append(Kernel(device, device.translated(shape.program))(given, layout=layout))
    return [each for answer in answers for each in answer.sources.items()]


@pytest.mark.slow
def test_the_row_compilers_kernels_compile_and_ptxas_takes_them(built, stub, home, tmp_path):
    with closing(Device(built())) as device:
        sources = generated_sources(device)
    sources.append(("sum_pieces", (library.FOLDER / "device/pieces.cl").read_text()))
    files = [tmp_path / f"{at}.cl" for at in range(len(sources))]
    for file, (_, source) in zip(files, sources, strict=True):
        file.write_text(f"-w\n{library.shared_source(GROUP)}{source}")
    done = compile_to_ptx(built("wsl-cuda"), stub | {"STUB_RECORDS": str(tmp_path)}, files)
    assert done.returncode == 0, done.stderr
    modules = list(tmp_path.glob("*.ptx"))
    entries = [it for each in modules for it in re.findall(r"\.entry (\w+)", each.read_text())]
    wide = ["fused_columns" for _, source in sources if re.search("define BLOCKS [1-9]", source)]
    assert wide
    sliced = ["fused_slices" for name, _ in sources if name == "fused_rows"]
    assert sorted(entries) == sorted([name for name, _ in sources] + wide + sliced)
    ptxas = tools.install("ptxas", home) / "bin/ptxas"
    for module in modules:
        registers(ptxas, module, "sm_86")  # it raises unless ptxas accepts the module
