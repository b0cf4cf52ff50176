"""The tools that know each format, on the files as they are rendered."""

import pytest

from provision.recipe.targets import load_target, target_names
from tests.cli import CHECKOUT

OWN_DRIVER = [name for name in target_names() if not load_target(name).driver.chosen]


def scripts(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [p for p in files if p.read_bytes().startswith((b"#!/bin/", b"# shellcheck shell"))]


@pytest.mark.parametrize("options", [*(["--target", name] for name in OWN_DRIVER), ["--stock"]])
def test_rendered_files(stanforge, lint, tmp_path, options):
    stanforge("render", "--out", tmp_path, *options)
    lint("shellcheck", "--external-sources", *scripts(tmp_path))
    lint("hadolint", tmp_path / "Dockerfile")


def test_the_workflows_and_their_scripts(lint):
    lint("actionlint", *CHECKOUT.glob(".github/workflows/*.yml"))
    lint("shellcheck", *scripts(CHECKOUT / ".ci"))


@pytest.mark.parametrize("kind", ["slurm", "github"])
def test_exported_scripts(stanforge, lint, tmp_path, kind):
    model = "it's ${{ secrets.KEY }} $(true): #1.stan"
    (tmp_path / model).write_text("model {}")
    stanforge("export", "--format", kind, "--model", model, cwd=tmp_path)
    if kind == "github":
        lint("actionlint", tmp_path / ".github/workflows/stan.yml")
    else:
        lint("shellcheck", *scripts(tmp_path))
