"""The tools that know each format, on the files as they are rendered."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from provision.recipe.targets import target_names
from tests import linters
from tests.cli import CHECKOUT


@pytest.fixture(scope="session")
def lint(tmp_path_factory):
    folders = [linters.install(tmp_path_factory.mktemp("linters")), Path(sys.executable).parent]
    path = ":".join(map(str, [*folders, os.defpath]))

    def run(*argv):
        done = subprocess.run(argv, env={"PATH": path}, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def scripts(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [p for p in files if p.read_bytes().startswith((b"#!/bin/", b"# shellcheck shell"))]


@pytest.mark.parametrize("options", [*(["--target", name] for name in target_names()), ["--stock"]])
def test_rendered_files(stanforge, lint, tmp_path, options):
    stanforge("render", "--out", tmp_path, *options)
    lint("shellcheck", "--external-sources", *scripts(tmp_path))
    lint("hadolint", tmp_path / "Dockerfile")


def test_the_workflows_and_their_scripts(lint):
    lint("actionlint", *CHECKOUT.glob(".github/workflows/*.yml"))
    lint("shellcheck", *scripts(CHECKOUT / ".ci"))
