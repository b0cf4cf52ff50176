"""A user's flags change Eigen's packets, and with them the order of Stan's sums."""

import subprocess
from pathlib import Path

import pytest

from tests.native.building import HERE, findings


@pytest.mark.parametrize(
    "flags", ["", "-march=native", "-march=native -mno-avx512f", "-DEIGEN_DONT_VECTORIZE"]
)
def test_the_passes_round_as_eigen_does(built, tmp_path, flags):
    cmdstan = Path(built().location, "bin/cmdstan")
    math = cmdstan / "stan/lib/stan_math"
    [eigen] = math.glob("lib/eigen_*")
    clang = [cmdstan / "toolchain/bin/clang++", "-O2", *flags.split(), "-I", math, "-I", eigen]
    clang += ["-fuse-ld=lld", f"-Wl,-rpath,{cmdstan}/toolchain/lib"]
    subprocess.run([*clang, HERE / "sampler_passes.cpp", "-o", tmp_path / "passes"], check=True)
    assert findings(tmp_path / "passes", "") == {"wrong": 0}
