"""The comment in which a run says what ran. The readers of Stan's CSV files must pass over it."""

import json
import subprocess

import pytest

from tests.system.native import make
from tests.system.tiny import MODEL, UNOPTIMISED
from tests.system.varying import GRADIENT, METHODS, SAMPLE

PREFIX = "# stanforge: "
MISREAD = ("=", "(Total)", "#", "Elapsed Time", "inverse mass matrix", "Adaptation terminated")


def comments(text):
    return [line for line in text.splitlines() if line.startswith(PREFIX)]


@pytest.mark.parametrize("method", [*METHODS.values(), GRADIENT, "pathfinder num_paths=1"])
def test_it_is_the_last_line_and_only_with_opencl(varying, runner, method):
    if "laplace" in method:
        runner.find_mode(varying[0])
    written = runner(varying[0], method).written
    assert comments(written) == written.splitlines()[-1:]
    assert json.loads(comments(written)[0].removeprefix(PREFIX))["evaluations"] > 0
    assert not comments(runner(varying[1], method).written)


def test_stansummary_reads_the_times_before_it(built, varying, runner):
    runner(varying[0], SAMPLE)
    argv = [f"{built().location}/bin/cmdstan/bin/stansummary", runner.folder / "output.csv"]
    printed = subprocess.check_output(argv, text=True)
    assert "iter=20" in printed and "Sampling took" in printed


def test_a_files_name_is_no_setting_and_the_table_of_diagnose_stays_last(built, tmp_path):
    name = " ".join(MISREAD)
    (tmp_path / "m.stan").write_text(MODEL)
    flags = f"STANCFLAGS='--filename-in-msg={name}'"
    make(built(), tmp_path / "m", "STAN_OPENCL=true", UNOPTIMISED, flags)
    subprocess.run(["./m", "diagnose"], cwd=tmp_path, check=True, capture_output=True)
    before, table = (tmp_path / "output.csv").read_text().split("Log probability=")
    [comment] = comments(before)
    assert not comments(table)
    assert not [text for text in MISREAD if text in comment.removeprefix(PREFIX)]
    assert name in [it["file"] for it in json.loads(comment.removeprefix(PREFIX))["statements"]]
