"""Every algorithm of every interface gives the right result, or the program's own error."""

import json
import shutil
import subprocess

import pytest

from provision import places
from provision.environments.opening import open_in_scratch
from provision.environments.probing import Prober
from provision.verify.algorithms import algorithm_checks
from tests.system.native import shared_library
from tests.system.working import SCRIPTS

VERDICT = "stanforge: the results of this run cannot be trusted: a cause.\nA remedy."


@pytest.fixture
def with_r(built):
    return built("pocl-cpu", "prefix", "--with", "r")


@pytest.mark.slow
def test_the_checks_of_r_pass(with_r):
    """Those of cmdstanpy are in the one run of `verify --full`."""
    with open_in_scratch(with_r) as environment:
        checks = algorithm_checks(Prober(environment), with_r, "")
        outcomes = {each.name: each.run() for each in checks if each.needs != ("cmdstanpy",)}
    assert {"brms-pathfinder", "cmdstanr-log_prob"} < outcomes.keys()
    assert {name: it.detail for name, it in outcomes.items() if it.status != "pass"} == {}


@pytest.fixture
def script(stanforge, built, tmp_path):
    """Runs one of work/ beside verify's model, with disown.c, and gives the JSON that it prints."""
    shutil.copy(places.PROBE_FILES / "logistic.stan", tmp_path / "logistic.stan")
    preload = shared_library(built(), "disown.c", tmp_path / "disown.so")
    lingered = tmp_path / "lingered"
    variables = stanforge.with_variables(LD_PRELOAD=preload, LINGERED=lingered).environ

    def run(record, program, name):
        argv = [f"{record.location}/bin/{program}", SCRIPTS / name]
        printed = subprocess.check_output(argv, cwd=tmp_path, env=variables, text=True)
        assert not lingered.exists(), "the other chains are ended"
        return json.loads(printed.splitlines()[-1])

    return run


def test_cmdstanpy_returns_no_disowned_result(script, built):
    found = script(built(), "python", "disowned.py")
    assert found.pop("silent laplace").startswith("Error during laplace")
    assert found.pop("silent quantities").startswith("Error during generate_quantities")
    assert found == dict.fromkeys(["one chain", "log_prob", *found], VERDICT)


def test_cmdstanpy_reads_a_run_with_one_phase(script, built):
    found = script(built(), "python", "one_phase.py")
    assert found == {"no warm-up": 3, "divergent": 3, "only warm-up": 20}


@pytest.mark.slow
def test_r_returns_no_disowned_result(script, with_r):
    found = script(with_r, "Rscript", "disowned.R")
    assert found == dict.fromkeys(["one chain", "brms laplace", *found], VERDICT)
