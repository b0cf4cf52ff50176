"""A draw's long variables come from kernels, and a seed still gives the CPU build's."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from stanforge_inside import reports
from tests.cli import CHECKOUT
from tests.system.native import program
from tests.system.tiny import UNOPTIMISED

DRAWS = 40


@pytest.fixture(scope="module")
def programs(built, tmp_path_factory):
    return [
        program(built(), "draws", tmp_path_factory.mktemp("draws"), on, UNOPTIMISED)
        for on in ("STAN_OPENCL=true", "STAN_OPENCL=false")
    ]


def run(path, *method, data, **variables):
    path.with_suffix(".json").write_text(json.dumps({"N": 53, "flag": 1, "limit": 0.01} | data))
    inputs = "data", f"file={path}.json", "random", "seed=3", "output", f"file={path}-out.csv"
    return subprocess.run(
        [path, *method, *inputs, "sig_figs=14", "refresh=0"],
        env=os.environ | {"STANFORGE_HOST_LIMIT": "0"} | variables,
        capture_output=True,
        text=True,
    )


def written(path):
    lines = Path(f"{path}-out.csv").read_text().splitlines()
    return np.loadtxt([each for each in lines if each[0] != "#"][1:], delimiter=",")


def on_device(path):
    return json.loads(reports.in_file(f"{path}-out.csv"))["draws"]


def compared(programs, *method, data):
    """Gives what the OpenCL build printed."""
    ours, stans = (run(each, *method, data=data) for each in programs)
    assert ours.returncode == stans.returncode == 0, ours.stderr
    assert "row compiler" not in ours.stderr
    np.testing.assert_allclose(*map(written, programs), rtol=1e-9, atol=1e-11)
    said = (re.findall(r"before.*|Exception.*", it.stdout + it.stderr) for it in (ours, stans))
    assert next(said) == next(said)
    return ours.stdout + ours.stderr


SAMPLE = "sample", "num_warmup=20", f"num_samples={DRAWS}"


@pytest.mark.parametrize("data", [{}, {"flag": 0}, {"N": 1}], ids=str)
def test_a_seed_gives_the_cpu_builds_draws(programs, data):
    assert compared(programs, *SAMPLE, data=data).count("before") == DRAWS
    assert on_device(programs[0]) == DRAWS


@pytest.mark.parametrize(("flag", "fused"), [(1, DRAWS), (2, 0)])
def test_so_does_generate_quantities(programs, tmp_path, flag, fused):
    """With the flag 2, rounding decides a number. That is no fault, and Stan's is written."""
    run(programs[1], *SAMPLE, data={})
    fitted = Path(f"{programs[1]}-out.csv").rename(tmp_path / "fitted.csv")
    compared(programs, "generate_quantities", f"fitted_params={fitted}", data={"flag": flag})
    assert on_device(programs[0]) == fused


def test_a_draw_that_stan_refuses_has_its_message_and_spares_the_later_ones(programs):
    refused = compared(programs, *SAMPLE, data={"limit": 0.35}).count("Exception: log1p")
    assert 0 < refused < DRAWS / 2
    assert on_device(programs[0]) == DRAWS - refused


def test_few_rows_are_left_to_stan_and_many_are_not(programs):
    for rows, expected in ((53, 0), (60_001, 2)):
        method = "sample", "num_warmup=0", "num_samples=2", "algorithm=fixed_param"
        run(programs[0], *method, data={"N": rows}, STANFORGE_HOST_LIMIT="")
        assert on_device(programs[0]) == expected


def test_a_wrong_kernel_is_found_and_stans_numbers_are_written(programs, tmp_path):
    right, wrong = b"% TILE] = term;", b"% TILE] =-term;"
    code = programs[0].read_bytes()
    assert right in code
    (broken := tmp_path / "draws").write_bytes(code.replace(right, wrong))
    broken.chmod(0o755)
    done, _ = (run(each, *SAMPLE, data={}) for each in (broken, programs[1]))
    assert "of a draw differs from Stan's" in done.stderr
    np.testing.assert_allclose(written(broken), written(programs[1]), rtol=1e-9, atol=1e-11)


def test_a_large_output_is_announced(programs):
    def notice(path, processes):
        done = run(path, *SAMPLE, data={}, STANFORGE_PROCESSES=str(processes))
        return re.findall(r"stanforge: this run will write.*", done.stderr)

    run(programs[0], *SAMPLE, data={})
    megabytes = Path(f"{programs[0]}-out.csv").stat().st_size / 1e6
    assert not notice(programs[0], int(800 / megabytes))
    for path in programs:
        [line] = notice(path, int(5000 / megabytes))
        assert 4.5 < float(re.search(r"about ([\d.]+) GB", line)[1]) < 7
        assert {"by_class", "table", "log_lik"} <= set(re.findall(r"for (\w+)", line))
        assert " for b," not in line


@pytest.mark.slow
def test_generated_quantities_of_mixed_constructs_agree(stanforge, built):
    command = "python", "-B", "-m", "tests.generated.language", "--draws", "--programs", 7
    printed = stanforge("run", "--env", built().name, "--", *command, cwd=CHECKOUT).stdout
    assert printed.endswith("\n0 differences\n"), printed
    assert int(re.search(r"^7 programs, (\d+) fused", printed, re.MULTILINE)[1]) >= 4
