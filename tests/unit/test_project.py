import json
import os
from dataclasses import replace

import pytest

from provision import places
from provision.environments import records
from provision.errors import RequestError
from provision.recipe.project import find_project
from provision.recipe.targets import load_target

NVIDIA = load_target("nvidia")


@pytest.fixture
def folder(stanforge, tmp_path):
    """With no added package, the shipped locks serve and nothing is solved."""
    path = tmp_path / "My Study"
    path.mkdir()
    stanforge.in_process("init", "--with", "r", cwd=path)
    return path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_build_follows_the_project_from_any_folder_in_it(stanforge, folder, tmp_path):
    (folder / "deep").mkdir()
    before = (folder / "stanforge.lock").stat().st_mtime_ns
    stanforge.in_process(
        "render", "--target", "wsl-cuda", "--out", tmp_path / "out", cwd=folder / "deep"
    )
    assert "r-brms" in (tmp_path / "out/runtime/lock.toml").read_text()
    assert "name=wsl-cuda-my-study-" in (tmp_path / "out/Dockerfile").read_text()
    assert (folder / "stanforge.lock").stat().st_mtime_ns == before


def test_the_projects_lock_wins_over_the_shipped_one(folder):
    pinned = find_project(folder).ensure_lock(NVIDIA).package("r-brms").sha256
    edit(folder / "stanforge.lock", pinned, "0" * 64)
    assert find_project(folder).ensure_lock(NVIDIA).package("r-brms").sha256 == "0" * 64


def test_files_saved_on_windows_mean_the_same(folder):
    before = find_project(folder).state("nvidia")
    for path in folder.iterdir():
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert find_project(folder).state("nvidia") == before


@pytest.mark.parametrize(
    ("suffix", "old", "new", "message"),
    [
        ("toml", "add =", "ad =", "Did you mean 'add'"),
        ("toml", '["r"]', '"r"', "'with' needs an array"),
        ("toml", "add = []", 'add = ["a b"]', "stanforge.toml: 'a b' is not"),
        (
            "toml",
            "add = []",
            'add = ["arviz>="]',
            "(?s)cannot be had.*Check their names and versions",
        ),
        ("toml", "format = 1", 'format = "1"', "'format' needs an integer"),
        ("lock", "size = ", "bytes = ", "unknown key 'bytes'.*\n.*stanforge lock"),
        ("lock", "size = ", "size = 0.", "'size' needs an integer"),
        ("toml", "format = 1", 'target = "wsl"', "Did you mean 'wsl-cuda'"),
        ("toml", "format = 1", "format = 2\nnew = 1", "Upgrade stanforge"),
        ("lock", "format = 1", "format = 2\nnew = 1", "Upgrade stanforge"),
        ("lock", "packages = [", "<<<<<<< HEAD", "not valid TOML.*\n.*stanforge lock"),
        ("lock", '"noarch/', '"noarch/../', "malformed entry"),
        ("lock", '"conda-forge"', '"elsewhere"', "names the channel 'elsewhere'"),
    ],
)
def test_a_mistake_is_named(folder, suffix, old, new, message):
    edit(folder / f"stanforge.{suffix}", old, new)
    with pytest.raises(RequestError, match=message):
        find_project(folder).ensure_lock(NVIDIA)


def test_lock_mends_a_damaged_lock(stanforge, folder):
    sound = (folder / "stanforge.lock").read_text()
    (folder / "stanforge.lock").write_text("<<<<<<<")
    stanforge.in_process("lock", cwd=folder)
    assert (folder / "stanforge.lock").read_text() == sound


@pytest.mark.parametrize(
    ("line", "message"),
    [("init", "already exists"), ("render --out x --add arviz", 'Write `add = ["arviz"]` there')],
)
def test_options_never_edit_the_project(stanforge, folder, line, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in stanforge.in_process(*line.split(), cwd=folder, status=2).stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.skipif(os.getuid() == 0, reason="root can write anywhere")
def test_a_read_only_project_needs_its_lock(stanforge, folder, tmp_path):
    (folder / "stanforge.lock").unlink()
    folder.chmod(0o555)
    assert (
        "read-only"
        in stanforge.in_process("render", "--out", tmp_path / "o", cwd=folder, status=2).stderr
    )


def test_in_a_project_only_its_own_current_environment_is_used(folder):
    project = find_project(folder)
    other = records.Record("other", "nvidia", False, "prefix", "/other", 2)
    records.save(other)
    with pytest.raises(RequestError, match=r"has been built for .*stanforge\.toml"):
        records.select(project=project)
    own = replace(
        other, name="own", built_at=1, project=str(folder), project_state=project.state("nvidia")
    )
    records.save(own)
    assert records.select(project=project) == own
    edit(folder / "stanforge.toml", "[]", '["arviz"]')
    with pytest.raises(RequestError, match="has changed since own was built"):
        records.select(project=find_project(folder))


def test_a_record_with_only_the_first_fields_opens():
    stored = {"format": 1, "name": "a", "target": "nvidia", "stock": False, "backend": "prefix"}
    path = places.state() / "environments/a.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(stored | {"location": "/a", "built_at": 0}))
    assert records.select() == records.Record("a", "nvidia", False, "prefix", "/a", 0)
