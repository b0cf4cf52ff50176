"""The warning that chains do not fit, on a stub of NVIDIA's driver whose card has 1 GiB."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.system.native import program, shared_library

FULL = "the GPU's memory is full"
# As cmdstanpy and brms do, it hides all that the chain prints.
HIDING = "import subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True, check=True)"


@pytest.fixture(scope="module")
def model(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    shared_library(built("wsl-cuda"), "cuda/small_card.c", folder / "libcuda.so.1")
    return program(built("wsl-cuda"), "wide_data", folder, "STAN_OPENCL=true")


@pytest.fixture
def start(model, tmp_path):
    """start(rows) gives a chain that is sampling, and what it printed before its first draw."""

    def chain(rows, card="0", draws=10**9, parent=()):
        (data := tmp_path / f"{rows}.json").write_text(f'{{"rows": {rows}}}')
        argv = [*parent, model, "sample", "num_warmup=0", f"num_samples={draws}", "adapt"]
        argv += ["engaged=0", "algorithm=hmc", "engine=nuts", "max_depth=1", "data", f"file={data}"]
        argv += ["output", f"file={tmp_path}/draws.csv", "refresh=1"]
        variables = {"LD_LIBRARY_PATH": model.parent, "CUDA_VISIBLE_DEVICES": card}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = subprocess.Popen(argv, env=os.environ | variables, text=True, **pipes)
        stack.enter_context(process)
        stack.callback(process.kill)
        printed = ""
        for line in process.stdout:  # left unread, the pipe then holds the chain still
            printed += line
            if line.startswith("Iteration"):
                return process, printed
        assert process.wait() == 0, printed
        return process, printed

    with ExitStack() as stack:
        yield chain


def test_the_chain_that_fills_the_card_says_so_before_it_samples(start):
    three = [start(2500) for _ in range(3)]
    assert not [printed for _, printed in three if FULL in printed]
    assert FULL not in start(2500, card="1")[1]

    fourth, printed = start(2500)
    needed = re.findall(r"4 chains need at least (\d+) MiB, and it has 1024 MiB", printed)
    assert len(needed) == 1 and 1024 < int(needed[0]) < 1024 + 4 * 40
    assert "parallel_chains" in printed

    hidden = start(2500, draws=1, parent=(sys.executable, "-c", HIDING))[1]
    assert "5 chains need" in hidden and "Iteration" not in hidden

    for process in (fourth, three[0][0]):
        process.kill()
        process.wait()
    assert FULL not in start(2500)[1]


def test_it_is_the_data_that_counts(start):
    assert FULL not in start(20_000)[1] + start(20_000)[1]
    assert "3 chains need" in start(20_000)[1]
