"""Runs one job of the GitHub workflow's matrix."""

import subprocess
import sys
from pathlib import Path

from tests.cli import CHECKOUT

FULL_JOB = {"target": "pocl-cpu", "runner": "ubuntu-24.04", "backend": "prefix", "depth": "full"}


def run_job(stanforge, job, folder):
    variables = {key.upper(): value for key, value in job.items()}
    variables["STANFORGE"] = Path(sys.executable).with_name("stanforge")
    variables["GITHUB_STEP_SUMMARY"] = folder / "summary.md"
    done = subprocess.run(
        ["sh", CHECKOUT / ".ci/verify-target"],
        env=stanforge.with_variables(**variables).environ,
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return folder
