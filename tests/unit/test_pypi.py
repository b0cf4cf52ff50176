"""Requirements for PyPI, wheels in a lock, and `build --locked`. Nothing here solves."""

import json
from dataclasses import replace

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from provision.environments.records import Record
from provision.errors import RequestError
from provision.export import sbom
from provision.recipe.extras import Extras
from provision.recipe.locks import Wheel, read_lock
from provision.recipe.project import find_project
from provision.recipe.render import make_recipe
from provision.recipe.targets import load_target, load_toolchain

TARGET = load_target("pocl-cpu")
WHEEL = Wheel("My_Tool-1.0+cpu-py3-none-any.whl", "a" * 64, 10, "MIT")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def folder(tmp_path):
    """A project with one wheel."""
    shipped = read_lock(TARGET.request)
    lock = replace(shipped, specs=(*shipped.specs, "pypi::my-tool"), wheels=(WHEEL,))
    (tmp_path / "stanforge.toml").write_text('target = "pocl-cpu"\npypi = ["My.Tool"]\n')
    head = 'format = 1\nstanforge = "0.2.0"\n[targets.pocl-cpu]\n'
    (tmp_path / "stanforge.lock").write_text(head + lock.toml_table())
    return tmp_path


def recipe_of(folder):
    project = find_project(folder)
    lock = project.ensure_lock(TARGET)
    return make_recipe(TARGET, load_toolchain("toolchain"), project.extras, lock, project)


def test_spelling_and_order_make_no_difference():
    typed = Extras.named([], [], [" Jax[CUDA12] >= 0.5, <1", "My_Tool", "my.tool"])
    assert typed == Extras.named([], [], ["my-tool", "jax[cuda12]<1,>=0.5"])
    assert Extras.named([], [], ["r-something"]).addon_names == ()


@pytest.mark.parametrize(
    "typed",
    [
        *("", "a b", "a=1", "-e .", "./tool", "tool-1-py3-none-any.whl", "a\n--index-url x"),
        *("a @ file:///tool", "a; os_name == 'nt'", "a===$(id)", "a" * 500),
    ],
)
def test_only_a_name_and_versions_are_taken(typed):
    with pytest.raises(RequestError, match="is not the name of one PyPI package"):
        Extras.named([], [], [typed])


def test_a_record_says_how_to_build_it_again():
    extras = Extras.named([], ["arviz"], ["jax[cuda12]>=0.5"])
    record = Record("a", "nvidia", False, "prefix", "/a", 0, added=extras.added)
    assert record.build_command.endswith("--add arviz --add-pypi 'jax[cuda12]>=0.5'")
    assert Extras.named(record.addons, record.added) == extras


def test_another_wheel_is_another_environment(folder):
    def names():
        return find_project(folder).state("pocl-cpu"), recipe_of(folder).runtime.name

    before = names()
    edit(folder / "stanforge.lock", WHEEL.sha256, "b" * 64)
    assert not {*names()} & {*before}


@pytest.mark.parametrize("name", ["../a-1-py3-none-any.whl", "a-1-py3-none-$(id).whl", "a.whl"])
def test_a_malformed_wheel_is_refused(folder, name):
    edit(folder / "stanforge.lock", WHEEL.file, name)
    with pytest.raises(RequestError, match="malformed entry"):
        recipe_of(folder)


def test_the_sbom_has_the_wheels(folder):
    sbom.write(recipe_of(folder), folder / "bill.json")
    text = (folder / "bill.json").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    (found,) = (each for each in json.loads(text)["components"] if each["name"] == "my-tool")
    assert found["purl"].startswith("pkg:pypi/my-tool@1.0%2Bcpu?file_name=My_Tool-")
    assert found["hashes"][0]["content"] == WHEEL.sha256
    assert found["licenses"] == [{"expression": "MIT"}]


def test_an_option_cannot_add_to_a_project(stanforge, folder):
    refused = stanforge.in_process("build", "--add-pypi", "other", cwd=folder, status=2)
    assert 'Write `pypi = ["my-tool", "other"]` there' in refused.stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("My.Tool", "my-tool>=2", "out of date: it differs in pypi::my-tool, pypi::my-tool>=2"),
        ("pypi =", 'add = ["arviz"]\npypi =', "out of date: it differs in arviz"),
        ("pypi =", 'with = ["r"]\npypi =', "r-brms"),
        ("pypi =", "# pypi =", "out of date"),
        ("pocl-cpu", "nvidia", "has no packages for nvidia"),
    ],
)
def test_locked_refuses_a_lock_that_is_out_of_date(stanforge, folder, old, new, message):
    edit(folder / "stanforge.toml", old, new)
    before = (folder / "stanforge.lock").read_bytes()
    assert message in stanforge.in_process("build", "--locked", cwd=folder, status=2).stderr
    assert (folder / "stanforge.lock").read_bytes() == before


def test_locked_needs_a_lock(stanforge, folder):
    def refusal(*options):
        return stanforge.in_process("build", "--locked", *options, cwd=folder, status=2).stderr

    (folder / "stanforge.lock").unlink()
    assert "There is no lock" in refusal()
    assert not (folder / "stanforge.lock").exists()
    (folder / "stanforge.toml").unlink()
    assert "stanforge init" in refusal("--target", "pocl-cpu", "--add-pypi", "my-tool")
