"""Where the counts of work put a model's statements, and what the program then says of it."""

import json
import os
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest

from stanforge_inside import reports
from stanforge_inside.probes.timing import command
from tests.generated.builds import MOSTLY_ON_CPU
from tests.system.native import program
from tests.system.tiny import UNOPTIMISED

# Lines of placed.stan.
PLAIN, LEVELS, GATHERING, SUBJECTS, RECURRENCE, SERIES, GROUPS = 13, 15, 16, 19, 27, 32, 37


@dataclass(frozen=True)
class Run:
    report: dict
    notices: list

    def at(self, line):
        return max(
            (it for it in self.report["statements"] if it["line"] == line),
            key=lambda it: it["share"],
        )


@pytest.fixture(scope="module")
def run(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("placed")
    placed = program(built(), "placed", folder, "STAN_OPENCL=true", UNOPTIMISED)

    def run_with(which, rows, levels=3, passes=0, **variables):
        random, data, output = np.random.default_rng(1), folder / "data.json", folder / "out.csv"
        given = {"which": which, "N": rows, "G": levels, "T": passes, "L": np.eye(levels)}
        given |= {
            "g": random.integers(1, levels + 1, rows),
            **{it: random.normal(size=rows) for it in "xy"},
        }
        data.write_text(json.dumps(given, default=np.ndarray.tolist))
        argv = command(placed, data, 2, f"file={output}")
        done = subprocess.run(argv, env=os.environ | variables, capture_output=True, text=True)
        notices = MOSTLY_ON_CPU.findall(done.stderr)
        assert (done.returncode, done.stderr) == (0, "".join(notices))
        return Run(json.loads(reports.in_file(output)), notices)

    return run_with


def test_many_rows_go_to_the_device_with_no_notice(run):
    found = run(1, 20_011)
    assert found.report["device_share"] > 0.99 and found.report["evaluations"] > 10
    assert (found.at(PLAIN)["rows"], found.notices) == ([20_011], [])


def test_few_rows_stay_and_the_user_is_told_once(run):
    found = run(1, 101)
    assert (found.report["device_share"], found.report["evaluations"]) == (0, 0)
    [notice] = found.notices
    assert "as code that stanforge has compiled" in notice and found.report["host_share"] > 0.5
    [notice] = run(1, 3).notices
    assert "less work than a trip" in notice


def test_few_rows_of_much_work_go_to_the_device(run):
    assert run(3, 101, passes=1).report["evaluations"] == 0
    assert run(3, 101, passes=2003).at(SUBJECTS)["rows"] == [101]


def test_a_limit_that_is_set_goes_by_rows(run):
    assert run(3, 101, passes=1, STANFORGE_HOST_LIMIT="100").at(SUBJECTS)["rows"] == [101]
    [notice] = run(3, 101, passes=2003, STANFORGE_HOST_LIMIT="101").notices
    assert "too few for the device" in notice


def test_levels_are_stored_if_rows_would_compute_them_again_and_again(run):
    found = run(2, 20_011, levels=101)
    assert found.at(LEVELS)["device"] == 0 and "storing" in found.at(LEVELS)["reason"]
    assert found.at(GATHERING)["rows"] == [20_011]


def test_levels_are_computed_by_the_rows_if_those_read_few(run):
    found = run(2, 23, levels=251, STANFORGE_HOST_LIMIT="0")
    assert found.at(LEVELS)["device"] == found.at(LEVELS)["share"] > 0.5


def test_the_notice_names_the_line_that_holds_the_work_and_its_cause(run):
    found = run(4, 5003, STANFORGE_HOST_LIMIT="0")
    assert found.report["evaluations"] and 0.05 < found.report["device_share"] < 0.5
    [notice] = found.notices
    assert f"line {RECURRENCE} of placed.stan" in notice and "gamma_p has no kernel" in notice


def test_one_series_is_compiled_for_the_cpu(run):
    found = run(5, 20_011)
    assert (found.report["evaluations"], found.at(SERIES)["device"]) == (0, 0)
    assert (
        found.report["host_share"] > 0.99 and "compiled for the CPU" in found.at(SERIES)["reason"]
    )


def test_the_data_decide_whether_a_loop_has_chains_enough_for_the_device(run):
    assert 50 < run(6, 20_011, levels=101).at(GROUPS)["rows"][0] <= 101
    assert run(6, 20_011, levels=1).report["host_share"] > 0.99


def test_the_switch_is_named(run):
    [notice] = run(1, 5003, STANFORGE_FUSE="0").notices
    assert "STANFORGE_FUSE is 0" in notice
