"""The wheel, and the copy of stanforge that an installed wheel puts in an export."""

import subprocess
import sys
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from provision.recipe.render import make_recipe
from provision.recipe.targets import load_target, load_toolchain
from tests.cli import CHECKOUT, Stanforge

WRITE_COPY = """
import sys
from pathlib import Path
from provision import places
from provision.export import stanforge_copy
from provision.recipe.render import make_recipe
from provision.recipe.targets import load_target, load_toolchain

assert places.CHECKOUT is None
recipe = make_recipe(load_target("pocl-cpu"), load_toolchain("toolchain"))
stanforge_copy.write(recipe, Path(sys.argv[1]), "env")
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def contents(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.is_file()}


@pytest.mark.parametrize("name", ["images", "templates", "inside"])
def test_the_wheel_has_all_of_each_folder(installed, name):
    assert contents(installed / "provision" / name) == contents(CHECKOUT / name) != {}


def test_a_checkouts_install_finds_what_the_host_shares_with_environments(tmp_path):
    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["editable"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    code = "import site; site.addsitedir('site'); import stanforge_inside as it; print(it.__file__)"
    found = subprocess.check_output([sys.executable, "-I", "-S", "-c", code], cwd=tmp_path)
    assert found.startswith(bytes(CHECKOUT / "inside/python"))


def test_an_exports_copy_needs_nothing_of_the_python_that_made_it(stanforge, installed, tmp_path):
    copy = tmp_path / "tool"
    from_wheel = stanforge.with_variables(PYTHONPATH=installed).environ
    subprocess.run([sys.executable, "-P", "-c", WRITE_COPY, copy], env=from_wheel, check=True)
    for extension in copy.rglob("*.so"):
        if not extension.name.endswith(".abi3.so"):  # another Python would not load it
            extension.unlink()
    assert not list(copy.rglob("direct_url.json"))

    without_site_packages = Stanforge(stanforge.variables, (sys.executable, "-I", "-S", "-B", copy))
    line = ["render", "--target", "pocl-cpu", "--out", "out", "targets"]
    (environment,) = without_site_packages.json(*line, cwd=tmp_path)["environments"]
    assert environment["name"] == "pocl-cpu-carried"
    assert environment["location"] == str(tmp_path / "env")
    recipe = make_recipe(load_target("pocl-cpu"), load_toolchain("toolchain"))
    assert recipe.runtime.name in (tmp_path / "out/Dockerfile").read_text()
