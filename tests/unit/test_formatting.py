"""Our C, C++ and OpenCL are as clang-format leaves them."""

import subprocess
import sys
from pathlib import Path

from tests.cli import CHECKOUT


def test_clang_format_changes_nothing():
    files = [
        path
        for folder in ("inside", "provision", "tests")
        for path in (CHECKOUT / folder).rglob("*")
        if path.suffix in (".c", ".h", ".cpp", ".hpp", ".cl")
    ]
    assert CHECKOUT / "inside/native/stanforge/densities/tails.cl" in files
    argv = [Path(sys.executable).with_name("clang-format"), "--dry-run", "--Werror", *files]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
