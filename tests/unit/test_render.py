import shutil
from itertools import chain

import pytest

from provision import places
from provision.errors import RequestError
from provision.recipe import targets
from provision.recipe.extras import Extras
from provision.recipe.locks import read_lock
from provision.recipe.project import Project
from provision.recipe.render import make_recipe
from tests.cli import Stanforge


def recipe(name="pocl-cpu", toolchain="toolchain"):
    return make_recipe(targets.load_target(name), targets.load_toolchain(toolchain))


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def inside(tmp_path, monkeypatch):
    copy = shutil.copytree(places.INSIDE, tmp_path / "inside")
    monkeypatch.setattr(places, "INSIDE", copy)
    return copy


def test_equal_inputs_give_equal_bytes(stanforge, tmp_path):
    names = [name for name in targets.target_names() if not targets.load_target(name).driver.chosen]
    for seed in ("1", "2"):
        cli = Stanforge(stanforge.variables)  # a new process, for its own hash seed
        cli = cli.with_variables(PYTHONHASHSEED=seed, XDG_DATA_HOME=tmp_path / f"data{seed}")
        renders = [("render", "--target", name, "--out", tmp_path / seed / name) for name in names]
        cli(*chain(*renders))
    for name in names:
        rendered = contents(tmp_path / "1" / name)
        assert rendered == contents(tmp_path / "2" / name)
        assert {"Dockerfile", "install.sh", "runtime/lock.toml"} <= set(map(str, rendered))


def test_making_a_recipe_never_solves_or_writes(tmp_path, monkeypatch):
    monkeypatch.setenv("STANFORGE_MIRROR", (tmp_path / "nowhere").as_uri())
    target, toolchain = targets.load_target("nvidia"), targets.load_toolchain("toolchain")
    project = Project(tmp_path, None, Extras.named([], ["arviz"]))
    with pytest.raises(RequestError, match="differs in arviz"):
        make_recipe(target, toolchain, project.extras, project=project)
    given = read_lock(target.request)
    assert make_recipe(target, toolchain, project.extras, given, project).runtime.lock is given
    assert list(tmp_path.iterdir()) == []


def test_a_patch_needs_its_edit_script(inside):
    (inside / "patches/kernel-strings/edit.sed").unlink()
    with pytest.raises(RequestError, match="kernel-strings has 0 edit scripts"):
        recipe()


def test_all_targets_share_one_toolchain():
    recipes = [recipe(name) for name in targets.target_names()]
    assert len({each.toolchain.name for each in recipes}) == 1
    assert len({each.runtime.name for each in recipes}) == len(recipes)


@pytest.mark.parametrize(
    ("path", "toolchain_changes"),
    [
        ("native/shims/cache.c", False),
        ("native/stanforge/device/device.hpp", False),
        ("native/stanforge/fused/fusion.cpp", False),
        ("native/stanforge/densities/tails.cl", True),
        ("patches/kernel-strings/edit.sed", True),
    ],
)
def test_an_edit_renames_just_the_parts_that_it_reaches(inside, path, toolchain_changes):
    before = recipe()
    with (inside / path).open("a") as file:
        file.write("\n")
    assert recipe().runtime.name != before.runtime.name
    assert (recipe().toolchain.name != before.toolchain.name) == toolchain_changes


def test_stock_has_none_of_our_changes_to_stan():
    stock = recipe(toolchain="stock")
    assert not [path for path in stock.toolchain.files if path.startswith(("patches/", "native/"))]
    assert "makefile" not in stock.runtime.files
    assert stock.name != recipe().name


def test_render_leaves_a_used_folder_alone(stanforge, tmp_path):
    (tmp_path / "Dockerfile").write_text("mine")
    assert (
        "not an empty folder" in stanforge.in_process("render", "--out", tmp_path, status=2).stderr
    )
    assert (tmp_path / "Dockerfile").read_text() == "mine"
