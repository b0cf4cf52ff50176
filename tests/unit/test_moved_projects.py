"""A project keeps its environment wherever its folder goes, and a copy gets its own."""

import os
import shutil

import pytest

from provision import places
from provision.environments import projects, records
from tests.unit.stand_ins import Builds, write


@pytest.fixture
def builds(stanforge, monkeypatch, request):
    return Builds(stanforge, monkeypatch, getattr(request, "param", "prefix"))


def new_project(builds, folder):
    """Its files have a time of their own, as if it were started on another day."""
    folder.mkdir()
    builds.cli("init", cwd=folder)
    for path in folder.iterdir():
        os.utime(path, (day := len(records.all_records()) * 86400, day))
    return folder


@pytest.fixture
def study(builds, tmp_path):
    folder = new_project(builds, tmp_path / "study")
    write(builds(cwd=folder) / "bin/cmdstan/saved")
    return folder


def has_the_work(builds, folder):
    runtime = builds(cwd=folder)
    assert records.select(project=projects.containing(folder)) == builds.record
    return (runtime / "bin/cmdstan/saved").exists()


def to_another_disk(old, new):
    shutil.copytree(old, new)
    shutil.rmtree(old)


@pytest.mark.parametrize("builds", ["prefix", "docker"], indirect=True)
@pytest.mark.parametrize("move", [os.rename, to_another_disk])
@pytest.mark.parametrize("released", [False, True])
def test_a_moved_project_needs_no_build(builds, study, move, released):
    if released:
        shutil.rmtree(places.state() / "projects")
    name, moved = builds.record.name, study.with_name("paper")
    move(study, moved)
    assert f"Using {name} " in builds.cli("kernel", "--remove", cwd=moved).stderr
    assert has_the_work(builds, moved)
    assert "up to date" in builds.said
    assert [record.project for record in records.all_records()] == [str(moved)]
    assert not has_the_work(builds, new_project(builds, study))
    assert has_the_work(builds, moved)


def test_it_may_be_edited_and_cleaned_meanwhile(builds, study):
    moved = study.rename(study.with_name("paper"))
    assert f"no longer in {study}" in builds.cli("clean").stdout
    builds.cli("clean", "--all")
    write(moved / "stanforge.toml", 'target = "pocl-cpu"')
    assert has_the_work(builds, moved)


@pytest.mark.parametrize("link", [shutil.copy2, os.link])
def test_a_copy_gets_its_own(builds, study, link):
    copy = shutil.copytree(study, study.with_name("copy"), copy_function=link)
    for _ in range(2):
        assert (has_the_work(builds, study), has_the_work(builds, copy)) == (True, False)


def test_a_copy_gives_back_what_it_took_for_a_move(builds, study):
    copy = shutil.copytree(study, study.with_name("copy"))
    moved = study.rename(study.with_name("paper"))
    builds(cwd=copy)
    for _ in range(2):
        assert (has_the_work(builds, moved), has_the_work(builds, copy)) == (True, False)


@pytest.mark.parametrize("order", [1, -1])
def test_two_projects_change_places(builds, study, order):
    other = new_project(builds, study.with_name("other"))
    builds(cwd=other)
    spare = study.rename(study.with_name("spare"))
    other.rename(study), spare.rename(other)
    for folder in [study, other][::order] * 2:
        assert has_the_work(builds, folder) == (folder == other)
    assert len(records.all_records()) == 2


def test_a_stranger_takes_nothing_until_it_is_told_to(builds, study):
    name, clone = builds.record.name, new_project(builds, study.with_name("clone"))
    assert "still belongs" in builds.cli("build", "--adopt", name, cwd=clone, status=2).stderr
    shutil.rmtree(study)
    assert not has_the_work(builds, clone)
    assert f"`stanforge build --adopt {name}`" in builds.said
    spare = builds.record.name
    builds(None, "--adopt", name, cwd=clone)
    assert has_the_work(builds, clone)
    assert [record.name for record in projects.stranded()] == [spare]
