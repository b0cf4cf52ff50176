"""Runs the jobs of the GitHub workflow's matrix."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from provision.recipe.targets import load_target, target_names
from tests.cli import CHECKOUT
from tests.system.jobs import FULL_JOB, run_job


def matrix(**variables):
    listed = [{"name": name, "device": load_target(name).device} for name in target_names()]
    printed = subprocess.check_output(
        [sys.executable, CHECKOUT / ".ci/matrix.py"],
        input=json.dumps({"targets": listed}),
        env=variables,
        text=True,
    )
    return json.loads(printed.removeprefix("matrix="))


def test_every_target_has_jobs_and_gpu_targets_get_the_gpu_runner(stanforge):
    listed = stanforge.json("targets")["targets"]
    assert {job["target"] for job in matrix()} == {target["name"] for target in listed}
    added = [job for job in matrix(GPU_RUNNER="gpu") if job not in matrix()]
    assert [(job["target"], job["runner"], job["depth"]) for job in added] == [
        (target["name"], "gpu", "full") for target in listed if target["device"] == "GPU"
    ]


@pytest.mark.slow
@pytest.mark.parametrize("job", matrix(), ids=lambda job: f"{job['target']}-{job['backend']}")
def test_job(stanforge, request, tmp_path, job):
    if job["backend"] == "docker":
        request.getfixturevalue("client")
    if job == FULL_JOB:
        folder = request.getfixturevalue("full_run").folder
    else:
        folder = run_job(stanforge, job, tmp_path)
    suite = ElementTree.parse(folder / "junit.xml").getroot()
    assert suite.get("failures") == "0"
    assert (suite.find("*[@name='normal_lpdf(VVV)']") is not None) == (job["depth"] == "full")
    assert "| compile | pass |" in (folder / "summary.md").read_text()
