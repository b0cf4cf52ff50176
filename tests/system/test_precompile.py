"""The toolchain's precompile script, with the real compiler and a Stan of three lines."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.system.damage import DAMAGES, damage

SOURCES = {
    "stan/src/stan/model/model_header.hpp": "#include <cstddef>\n#include <mine.hpp>",
    "src/cmdstan/main.cpp": "const char* value() { return VALUE; }",
    "stan/lib/stan_math/stanforge/device.cpp": "int device;",
}


@pytest.fixture
def header(tmp_path):
    path = tmp_path / "Jane's $x #1/mine.hpp"
    path.parent.mkdir()
    path.write_text('#define VALUE "first"\n')
    return path


@pytest.fixture
def precompile(built, tmp_path, header):
    """Returns the folder, and whether it had to be made."""
    real = Path(built().location, "bin/cmdstan/toolchain").resolve()
    cmdstan = tmp_path / "toolchain/bin/cmdstan"
    for name, text in SOURCES.items():
        (cmdstan / name).parent.mkdir(parents=True)
        (cmdstan / name).write_text(text)
    (cmdstan / "toolchain").symlink_to("../..")
    script = real / "share/stanforge/precompile"
    argv = [
        script,
        tmp_path / "a cache",
        real / "bin/clang++",
        "-DSTAN_OPENCL",
        "-I",
        header.parent,
    ]

    def run(*_):
        done = subprocess.run(argv, cwd=cmdstan, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return Path(done.stdout.strip()), "Precompiling" in done.stderr

    return run


@pytest.mark.parametrize(
    ("name", "how"), list(zip(["model_header.pch", "main.o", "device.o"], DAMAGES, strict=True))
)
def test_one_of_four_builds_replaces_a_damaged_file(precompile, name, how):
    folder, _ = precompile()
    assert precompile() == (folder, False)
    damage(folder / name, how)
    damaged = (folder / name).read_bytes()
    with ThreadPoolExecutor(4) as pool:
        results = sorted(pool.map(precompile, range(4)))
    assert results == [(folder, False)] * 3 + [(folder, True)]
    assert (folder / name).read_bytes() != damaged


def test_an_edit_to_a_header_of_the_users_is_seen(precompile, header):
    precompile()
    header.write_text('#define VALUE "other"\n')
    folder, _ = precompile()
    assert b"other" in (folder / "main.o").read_bytes()
