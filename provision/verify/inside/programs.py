"""Compiling and watching Stan programs. Runs inside the environment."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import cmdstanpy

BUILDS = ("opencl", "cpu")

cmdstanpy.utils.get_logger().setLevel(logging.ERROR)


def program_path(model: str, build: str) -> Path:
    return Path(build, model).resolve()


def _compile(model: str, build: str) -> None:
    Path(build).mkdir(exist_ok=True)
    # cmdstanpy copes with a space in a model's path but not in a header's, so copy it out.
    with tempfile.TemporaryDirectory() as plain:
        header = Path(f"{model}_functions.hpp")
        cmdstanpy.CmdStanModel(
            stan_file=shutil.copy(f"{model}.stan", build),
            cpp_options={"STAN_OPENCL": True} if build == "opencl" else {"STAN_OPENCL": ""},
            user_header=shutil.copy(header, plain) if header.exists() else None,
        )


def compile_all(programs: Sequence[tuple[str, str]]) -> None:
    """Compiles (model, build) pairs, as many at once as cores and memory allow."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    workers = max(1, min(len(os.sched_getaffinity(0)), memory // (3 << 30)))
    with ProcessPoolExecutor(workers) as pool:  # cmdstanpy changes folder, so not threads
        list(pool.map(_compile, *zip(*programs, strict=True)))


@contextmanager
def logged_launches() -> Iterator[list[str]]:
    """Afterwards, the list names each kernel that programs started in the block launched."""
    launched: list[str] = []
    before = dict(os.environ)
    with tempfile.NamedTemporaryFile("r") as log:
        os.environ["STANFORGE_LAUNCH_LOG"] = log.name
        os.environ["LD_PRELOAD"] = f"{sys.prefix}/lib/stanforge/log-launches.so"
        try:
            yield launched
        finally:
            os.environ.clear()
            os.environ.update(before)
        launched += log.read().split()
