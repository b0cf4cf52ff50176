"""Compiling test programs with an environment's own tools."""

import os
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent


def shared_library(record, source, out, *flags):
    root = Path(record.location)
    clang = root / "bin/cmdstan/toolchain/bin/clang"
    argv = [clang, "-shared", "-fPIC", "-I", root / "include", HERE / source, "-o", out, *flags]
    subprocess.run(argv, check=True)
    return out


def make(record, *arguments, status=0, **variables):
    root = Path(record.location)
    done = subprocess.run(
        [root / "bin/make", "-s", "-C", root / "bin/cmdstan", *arguments],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def program(record, model, folder, *options):
    """The name in messages is fixed, so that the compile cache serves every folder."""
    source = Path(shutil.copy(HERE / "models" / f"{model}.stan", folder))
    flags = f"STANCFLAGS=--filename-in-msg={source.name}"
    make(record, source.with_suffix(""), flags, *options)
    return source.with_suffix("")


def stanc(record, *arguments):
    return subprocess.check_output(
        [f"{record.location}/bin/cmdstan/bin/stanc", *arguments], text=True
    )
