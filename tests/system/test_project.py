"""--add and project files, against the real channel."""

import shutil
import tomllib
from pathlib import Path

import pytest

from provision.environments import records
from provision.recipe.locks import read_lock
from provision.recipe.targets import load_target, target_names
from tests.system.breaking import discard

NO_NETWORK = "file:///nowhere"


def pins(folder, target="pocl-cpu"):
    locked = tomllib.loads((folder / "stanforge.lock").read_text())["targets"]
    return {package["file"] for package in locked[target]["packages"]}


@pytest.mark.parametrize(
    ("package", "message"),
    [("no-such-package-at-all", "no-such-package-at-all"), ("pocl-cpu", "cannot be added")],
)
def test_a_package_that_cannot_be_had_leaves_nothing(stanforge, tmp_path, package, message):
    refused = stanforge("init", "--target", "wsl-cuda", "--add", package, cwd=tmp_path, status=2)
    assert message in refused.stderr
    assert list(tmp_path.iterdir()) == []


def test_an_added_package_is_solved_once_and_moves_no_other(stanforge, tmp_path):
    options = ["render", "--target", "pocl-cpu", "--add", "Tabulate", "--out"]
    stanforge(*options, tmp_path / "first")
    stanforge.with_variables(STANFORGE_MIRROR=NO_NETWORK)(*options, tmp_path / "again")
    lock = tomllib.loads((tmp_path / "again/runtime/lock.toml").read_text())
    shipped = {package.file for package in read_lock(load_target("pocl-cpu").request).packages}
    (new,) = {package["file"] for package in lock["packages"]} - shipped
    assert "/tabulate-" in new


@pytest.mark.slow
def test_a_colleague_gets_the_same_environment(stanforge, built, tmp_path):
    toolchain = Path(built().location, "bin/cmdstan/toolchain").resolve()
    mine, theirs = tmp_path / "mine", tmp_path / "Their Study"
    mine.mkdir()
    stanforge("init", "--target", "pocl-cpu", "--add", "tabulate=0.8.10", cwd=mine)
    older = pins(mine)
    assert all(pins(mine, target) for target in target_names())

    # A looser request and one more package leave what was pinned as it was.
    project = mine / "stanforge.toml"
    project.write_text(project.read_text().replace('"tabulate=0.8.10"', '"tabulate", "toolz"'))
    stanforge("render", "--out", tmp_path / "rendered", cwd=mine)
    assert older < pins(mine)

    shutil.copytree(mine, theirs)
    (theirs / "scripts").mkdir()
    done = stanforge("build", "--backend", "prefix", cwd=theirs)
    record = records.all_records()[0]
    try:
        assert "Solving" not in done.stderr
        assert "Precompiling" not in done.stderr
        assert Path(record.location, "bin/cmdstan/toolchain").resolve() == toolchain
        code = "import tabulate, toolz; print(tabulate.__version__)"
        ran = stanforge("run", "--", "python", "-c", code, cwd=theirs / "scripts")
        assert ran.stdout == "0.8.10\n"

        stanforge("lock", cwd=theirs)
        assert not older <= pins(theirs)
        assert "has changed" in stanforge("run", "--", "true", cwd=theirs, status=2).stderr
    finally:
        discard(record)
