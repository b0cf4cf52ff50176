"""Projects, locks and records that 0.1.0 (e646313) and 0.3.0 (ae365c6) wrote mean the same today.

Each commit's code wrote them, with only the installation skipped:

    cd /tmp/ada/study
    stanforge init --target pocl-cpu --add 'tabulate>=0.9'    # ae365c6: and --add-pypi humanize
    stanforge build --backend prefix
    cd ..
    stanforge build --target pocl-cpu --backend prefix --add tabulate

shipped.lock.toml is the images/pocl-cpu/lock.toml of both.
"""

import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from provision import places
from provision.environments import records
from provision.recipe.project import create_project, find_project
from provision.recipe.targets import load_target

SHIPPED_LOCK = Path(__file__).with_name("written-by-e646313") / "shipped.lock.toml"
# What each project added, and the state that its record has.
WRITTEN = {
    "written-by-e646313": (("tabulate>=0.9",), "2bea1bffe401"),
    "written-by-ae365c6": (("pypi::humanize", "tabulate>=0.9"), "d6a873ac6e05"),
}
FIRST_FOLDER = "/tmp/ada/study"
NAME = "pocl-cpu-study-c4e7f6-prefix"


@pytest.fixture(params=WRITTEN)
def earlier(request):
    return Path(__file__).with_name(request.param)


@pytest.fixture
def study(earlier, tmp_path, images):
    """The project, moved into the test's folder, and both records."""
    shutil.copyfile(SHIPPED_LOCK, images / "pocl-cpu/lock.toml")
    folder = shutil.copytree(earlier / "study", tmp_path / "study")
    record = shutil.copytree(earlier / "state", places.state()) / f"environments/{NAME}.json"
    record.write_text(record.read_text().replace(FIRST_FOLDER, str(folder)))
    return folder


@pytest.fixture
def offline(stanforge, tmp_path):
    return stanforge.with_variables(STANFORGE_MIRROR=(tmp_path / "nowhere").as_uri()).in_process


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_projects_record_is_not_stale(earlier, study):
    added, state = WRITTEN[earlier.name]
    project = find_project(study)
    record = records.select(project=project)
    assert (record.name, record.added) == (NAME, added)
    assert project.extras.added == record.added
    assert project.state("pocl-cpu") == record.project_state == state


def test_the_project_keeps_its_name(study):
    assert (
        f"pocl-cpu-{replace(find_project(study), folder=Path(FIRST_FOLDER)).label}-prefix" == NAME
    )


def test_the_project_gives_its_locked_packages(earlier, offline, study, tmp_path):
    notes = offline("render", "--out", tmp_path / "out", cwd=study).stderr
    assert "Solving" not in notes
    rendered = tomllib.loads((tmp_path / "out/runtime/lock.toml").read_text())
    assert rendered == tomllib.loads((study / "stanforge.lock").read_text())["targets"]["pocl-cpu"]
    assert any("/tabulate-" in package["file"] for package in rendered["packages"])
    assert contents(study) == contents(earlier / "study")


def test_a_package_added_outside_a_project_keeps_its_pins(earlier, offline, study, tmp_path):
    assert records.select(name="pocl-cpu-prefix").added == ("tabulate",)
    options = ["--target", "pocl-cpu", "--add", "tabulate", "--out", "out"]
    offline("render", *options, cwd=tmp_path)
    (remembered,) = (earlier / "state/locks").iterdir()
    assert (tmp_path / "out/runtime/lock.toml").read_bytes() == remembered.read_bytes()


@pytest.mark.parametrize("earlier", ["written-by-ae365c6"], indirect=True)
def test_the_same_project_is_written_with_the_same_bytes(earlier, study, monkeypatch):
    project = find_project(study)
    locks = project._locked().targets
    monkeypatch.setattr("provision.recipe.project.version", lambda _: "0.3.0")
    monkeypatch.setattr("provision.recipe.project.target_names", lambda: locks)
    monkeypatch.setattr(type(project.extras), "solve", lambda _, target, __: locks[target.name])
    shutil.rmtree(study)
    study.mkdir()
    create_project(project, load_target("pocl-cpu"))
    assert contents(study) == contents(earlier / "study")
