"""Follows docs/recipes.md to add a target and an add-on, against a channel that the test makes."""

import json
import re
import subprocess

import pytest

from provision.recipe.addons import load_addon
from provision.recipe.locks import Package, read_lock
from provision.recipe.targets import load_target, target_names
from tests.cli import CHECKOUT

MANUAL = (CHECKOUT / "docs/recipes.md").read_text()
ARVIZ = Package("noarch/arviz-0.22.0-py_0.conda", "a" * 64, 1, "Apache-2.0")


@pytest.fixture
def cli(stanforge, images, tmp_path):
    """Its channel has the shipped packages and arviz, none of them with dependencies."""
    locks = [read_lock(load_addon("r").request(load_target(name))) for name in target_names()]
    packages = {ARVIZ, *(package for lock in locks for package in lock.packages)}
    for subdir in ("linux-64", "noarch"):
        listed = {
            it.file_name: {"name": it.name, "version": it.version, "sha256": it.sha256}
            | {"build": "0", "build_number": 0, "subdir": subdir}
            for it in packages
            if it.file.startswith(subdir)
        }
        (folder := tmp_path / "mirror/conda-forge" / subdir).mkdir(parents=True)
        (folder / "repodata.json").write_text(json.dumps({"packages.conda": listed}))
    return stanforge.with_variables(STANFORGE_MIRROR=(tmp_path / "mirror").as_uri()).in_process


def copy_example(images, name):
    (images / name).parent.mkdir(exist_ok=True)
    (images / name).write_text(re.search(rf"(?s)\n(# images/{name}\n.*?)```", MANUAL)[1])


def follow(cli, command):
    assert f"    stanforge {command}\n" in MANUAL
    cli(*command.split())


def render(cli, folder, *options):
    """Returns the runtime's install script and lock."""
    cli("render", "--out", folder, *options)
    subprocess.run(["sh", "-n", folder / "runtime/install.sh"], check=True)
    return [(folder / "runtime" / name).read_text() for name in ("install.sh", "lock.toml")]


def test_a_new_target(cli, images, tmp_path):
    shipped = {path: path.read_bytes() for path in images.rglob("*lock.toml")}
    copy_example(images, "campus/target.toml")
    follow(cli, "lock --target campus")
    assert "campus" in [target["name"] for target in cli.json("targets")["targets"]]
    script, lock = render(cli, tmp_path / "out", "--target", "campus", "--with", "r")
    assert "libnvidia-opencl.so.1" in script
    assert "/r-brms-" in lock
    assert {path: path.read_bytes() for path in shipped} == shipped


def test_a_new_addon(cli, images, tmp_path):
    copy_example(images, "plots/addon.toml")
    options = ["--target", "pocl-cpu", "--with", "plots"]
    unlocked = cli("render", "--out", tmp_path / "out", *options, status=2)
    assert "Run `stanforge lock --target plots`" in unlocked.stderr
    follow(cli, "lock --target plots")
    assert "plots" in [addon["name"] for addon in cli.json("targets")["addons"]]
    assert ARVIZ.file in render(cli, tmp_path / "out", *options)[1]

    copy_example(images, "plots/setup.sh")
    script, lock = render(cli, tmp_path / "both", *options, "--with", "r")
    assert (images / "plots/setup.sh").read_text() in script
    assert 'step "Setting up R"' in script
    assert ARVIZ.file in lock and "/r-brms-" in lock


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_setup_script_as_windows_saves_it(images, encoding):
    copy_example(images, "plots/addon.toml")
    (images / "plots/setup.sh").write_bytes('# by Zoë\r\nstep "Plots"\r\n'.encode(encoding))
    comment, command = load_addon("plots").setup.split("\n")
    assert (comment[:7], command) == ("# by Zo", 'step "Plots"')
