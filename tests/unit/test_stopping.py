"""A build that is stopped at any moment leaves the old environment or the whole new one."""

import os
import shutil
import signal
import subprocess
from itertools import count

import pytest

from provision import places
from provision.backends.parts.installed import Installed
from tests.unit.stand_ins import (
    Builds,
    pip_install,
    python_files,
    python_package,
    r_install,
    write,
)
from tests.unit.stopping import Snapshot, stopped_at_each_change

SAVED = ["bin/cmdstan/fits/1.csv", "bin/cmdstan/make/local"]


def save_work(builds, version):
    for name in SAVED:
        write(builds.runtime / name, version)
    if builds.backend == "prefix":
        pip_install(builds.runtime, "mine", version)
    r_install(builds.library(builds.r[:3]), "pure", version)


def assert_whole(builds, work):
    """Returns the version of the build that is published."""
    runtime = builds.runtime
    version = (runtime / "bin/cmdstan/version").read_text()
    assert [(runtime / name).read_text() for name in SAVED] == [work, work]
    if builds.backend == "prefix":
        assert python_package(runtime, "mine") == python_files("mine", work)
        assert builds.record.added == (version,)
    pure = builds.library({"a": "4.4", "b": "4.5"}[version]) / "pure"
    assert [path.name for path in pure.glob("R/*")] == [f"in_{work}"]
    return version


def users_files(runtime):
    """Without the earlier versions of those that were saved twice."""
    return {name for name in Installed(runtime).survey()[1] if not name.endswith("~")}


def prepared(stanforge, monkeypatch, backend, going_back):
    """The next build is of another runtime, with another R."""
    builds = Builds(stanforge, monkeypatch, backend)
    steps = [("a", "4.4.1"), ("b", "4.5.3"), ("a", "4.4.1")][: 2 + going_back]
    for number, (builds.version, builds.r) in enumerate(steps, 1):
        if number < len(steps):
            builds()
            save_work(builds, str(number))
    return builds, str(len(steps) - 1)


@pytest.mark.parametrize(
    ("backend", "going_back", "number"),
    [
        ("prefix", False, signal.SIGKILL),
        ("prefix", True, signal.SIGTERM),
        ("prefix", True, signal.SIGKILL),
        ("docker", False, signal.SIGINT),
        ("docker", True, signal.SIGKILL),
    ],
)
def test_at_each_change(stanforge, monkeypatch, tmp_path, backend, going_back, number):
    builds, work = prepared(stanforge, monkeypatch, backend, going_back)
    published = set()
    snapshot, every = Snapshot(tmp_path / "home"), 1 if number == signal.SIGKILL else 2
    for _ in stopped_at_each_change(stanforge, builds.line, number, snapshot, every):
        published.add(before := assert_whole(builds, work))
        theirs = users_files(builds())
        assert assert_whole(builds, work) == builds.version == builds.record.added[0]
        assert ("up to date" in builds.said) == (before == builds.version)
        assert "do not fit" not in builds.said
        assert theirs <= {*SAVED, *python_files("mine", work)}
    assert published == {"a", "b"}


def test_what_a_kill_leaves_does_not_spread(stanforge, monkeypatch, tmp_path):
    """After the kill the user stays with the old build, upgrades, cleans, and then moves on."""
    builds, _ = prepared(stanforge, monkeypatch, "prefix", going_back=True)
    snapshot = Snapshot(tmp_path / "home")
    for _ in stopped_at_each_change(stanforge, builds.line, signal.SIGKILL, snapshot, every=3):
        pip_install(builds.runtime, "mine", "3")
        builds.cli("clean")
        assert python_package(builds.runtime, "mine") == python_files("mine", "3")
        assert users_files(builds("c")) == {*SAVED, *python_files("mine", "3")}
        assert python_package(builds.runtime, "mine") == python_files("mine", "3")
        builds.version = "a"


@pytest.mark.parametrize("cleaned", [False, True])
def test_at_each_command_of_the_install_script(stanforge, monkeypatch, tmp_path, cleaned):
    builds, work = prepared(stanforge, monkeypatch, "prefix", going_back=cleaned)
    if cleaned:
        builds.cli("clean")
    left = tmp_path / "left"
    for name in ("cp", "find", "ln", "mkdir", "mv", "rm", "rmdir", "touch"):
        counting = f"read n <{left}; echo $((n - 1)) >{left}; [ $n != 0 ] || kill -KILL 0"
        write(tmp_path / "bin" / name, f'#!/bin/sh\n{counting}\nexec {shutil.which(name)} "$@"')
        (tmp_path / "bin" / name).chmod(0o755)
    counted = builds.cli.with_variables(PATH=f"{tmp_path}/bin:{os.environ['PATH']}")
    snapshot = Snapshot(tmp_path / "home")
    for step in count():
        snapshot.restore()
        left.write_text(f"{step}\n")
        if counted._run(builds.line).returncode == 0:
            break
        assert assert_whole(builds, work) != builds.version
        if step % 2:
            builds.cli("clean")
        theirs = users_files(builds())
        assert assert_whole(builds, work) == builds.version
        assert theirs == {*SAVED, *python_files("mine", work)}
    assert step > 8


def test_a_build_that_was_published_alone_is_finished(stanforge, monkeypatch):
    """As a rendered install.sh leaves it."""
    builds = Builds(stanforge, monkeypatch, "prefix")
    link = places.default_prefix() / "pocl-cpu-r"
    new, old = builds("b"), builds("a")
    pip_install(old, "mine", "1")
    subprocess.run(["ln", "-sfn", new.name, link], check=True)
    assert python_package(builds("b"), "mine") == python_files("mine", "1")


@pytest.mark.parametrize("options", [[], ["--all"]])
def test_clean_loses_nothing(stanforge, monkeypatch, tmp_path, options):
    builds, work = prepared(stanforge, monkeypatch, "prefix", going_back=False)
    old = builds.runtime
    builds()
    pip_install(old, "late", "1")
    snapshot = Snapshot(tmp_path / "home")
    line, every = ["clean", *options], 5 if options else 2
    for _ in stopped_at_each_change(stanforge, line, signal.SIGKILL, snapshot, every):
        if not options:
            assert_whole(builds, work)
            assert (old / "bin/python").exists()
        builds.cli(*line)
        assert python_package(builds(), "late") == python_files("late", "1")
        assert_whole(builds, work)
