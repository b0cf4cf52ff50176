"""Runs the jobs of the GitHub workflow's matrix."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from provision.recipe.targets import load_target, target_names
from tests.cli import CHECKOUT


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
    variables = {key.upper(): value for key, value in job.items()}
    variables["STANFORGE"] = Path(sys.executable).with_name("stanforge")
    variables["GITHUB_STEP_SUMMARY"] = tmp_path / "summary.md"
    done = subprocess.run(
        ["sh", CHECKOUT / ".ci/verify-target"],
        env=stanforge.with_variables(**variables).environ,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    suite = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert suite.get("failures") == "0"
    assert (suite.find("*[@name='normal_lpdf(VVV)']") is not None) == (job["depth"] == "full")
    assert "| compile | pass |" in (tmp_path / "summary.md").read_text()
