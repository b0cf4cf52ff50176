"""Sessions, programs, files and packages last through a rebuild and `clean`."""

import io
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from provision.backends.backend import BuildOptions
from provision.backends.docker import base_image
from provision.backends.docker.base_image import repository
from provision.backends.parts.installed import MANIFEST
from provision.environments import building, records
from provision.host import Host
from provision.recipe.extras import Extras
from provision.recipe.render import make_recipe
from provision.recipe.targets import load_target, load_toolchain
from tests.system.working import Workspace

pytestmark = pytest.mark.slow

DIAGNOSE = ["./logistic", "diagnose", "random", "seed=1", "data", "file=data.json"]


@pytest.fixture
def alone(stanforge, tmp_path, monkeypatch):
    """`clean` sees no other test's environments or images. The compile cache is shared."""
    cache = Path(stanforge.variables["XDG_CACHE_HOME"], "stanforge")
    (tmp_path / "cache/stanforge").mkdir(parents=True)
    for name in ("packages", "models"):
        (cache / name).mkdir(parents=True, exist_ok=True)
        (tmp_path / "cache/stanforge" / name).symlink_to(cache / name)
    cli = stanforge.at(tmp_path, STANFORGE_IMAGE_PREFIX=repository("").replace("/", "-keeping"))
    for name, value in cli.variables.items():
        monkeypatch.setenv(name, value)
    return cli


@pytest.fixture
def rebuild(built, request, tmp_path):
    """Each call builds another runtime of one environment, on a borrowed toolchain."""
    toolchain = Path(built().location, "bin/cmdstan/toolchain").readlink()
    request.getfixturevalue("alone")
    root = tmp_path / "prefix"
    root.mkdir()
    (root / ".stanforge").touch()
    (root / toolchain.name).symlink_to(toolchain)

    def build(version, *addons):
        wanted = Extras.named(addons, ())
        recipe = make_recipe(load_target("pocl-cpu"), load_toolchain("toolchain"), wanted)
        runtime = replace(recipe.runtime, files={**recipe.runtime.files, version: b""})
        changed = replace(recipe, runtime=runtime)
        record, _ = building.build(changed, Host.here(), BuildOptions("prefix", str(root)))
        return record, root / runtime.name

    yield build
    shutil.rmtree(root)


def megabytes(*paths):
    """Of the last, less what it shares with the others."""
    return int(subprocess.check_output(["du", "-sm", *paths]).splitlines()[-1].split()[0])


def test_a_prefix(rebuild, alone, tmp_path):
    record, old = rebuild("old", "r")
    (old / MANIFEST).unlink()  # as from 0.1.0
    published, workspace = Path(record.location), Workspace(alone, record, tmp_path, "work")
    workspace.run("Rscript", "keep.R", "save")
    workspace.run("python", "-m", "venv", "--without-pip", "--system-site-packages", "venv")
    pipes = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "text": True,
        "cwd": workspace.folder,
    }
    with subprocess.Popen([published / "bin/python", "outlast.py"], **pipes) as session:
        assert session.stdout.readline() == "started\n"
        _, new = rebuild("new", "r")
        assert f"Kept {old}" in alone("clean").stdout
        module, draws = session.communicate("\n")[0].split()[-2:]
    assert (Path(module).is_relative_to(old), draws) == (True, "20")

    def diagnose(kernels):
        """With no PATH and no kernels yet, all that the driver needs comes from the runtime."""
        variables = {"XDG_CACHE_HOME": tmp_path / kernels}
        return subprocess.check_output(DIAGNOSE, cwd=workspace.folder, env=variables, text=True)

    expected, size = diagnose("before"), megabytes(old)
    assert "opencl_device_name" in expected
    alone("clean")
    assert megabytes(new, old) < size / 20
    assert diagnose("after") == expected
    assert workspace.run("Rscript", "keep.R", "load").stdout == "saved 42"
    assert str(new) in workspace.run("venv/bin/python", "-c", "import numpy; print(numpy)").stdout
    listed = alone("clean", "--env", record.name).stdout.partition("they are yours:")[2]
    names = sorted(Path(line).name for line in listed.splitlines()[1:-1])
    assert [name.partition("-")[0] for name in names] == ["R", "saved.txt", "saved.txt"]


def image_with(client, tag, base, *lines):
    dockerfile = io.BytesIO("\n".join([f"FROM {base}", *lines]).encode())
    return client.images.build(fileobj=dockerfile, tag=tag, rm=True)[0]


def test_docker_keeps_cmdstans_folder_and_the_old_paths(client, request, tmp_path):
    """The images are stand-ins, with a script in the place of Python."""
    base, alone = base_image.obtain(client, None).id, request.getfixturevalue("alone")
    latest, old = f"{repository('e')}:latest", "/opt/stanforge/runtime-000000000001"

    def publish(number):
        runtime, toolchain = f"runtime-{number:012}", f"toolchain-{number:012}"
        image = image_with(
            client,
            f"{repository('e')}:{number}",
            base,
            f"RUN mkdir -p /opt/stanforge/{toolchain}/lib && cd /opt/stanforge"
            f" && mkdir -p {runtime}/lib {runtime}/bin/cmdstan/examples && ln -s {runtime} env"
            f" && ln -s $PWD/{toolchain} env/bin/cmdstan/toolchain && cd env/bin/cmdstan"
            f" && echo {number} | tee ../../lib/a toolchain/lib/b makefile examples/b.stan"
            " && cd ../.."
            " && printf '#!/bin/sh\\nshift 5; exec \"$@\"' >bin/python && chmod +x bin/python",
            f"LABEL org.stanforge.name=e org.stanforge.device=CPU org.stanforge.runtime={runtime}"
            f" org.stanforge.toolchain={toolchain}",
        )
        image.tag(latest)
        records.save(records.Record("e", "pocl-cpu", False, "docker", latest, 0))

    def command(script):
        return ["run", "--", "sh", "-ec", f"cd /opt/stanforge/env/bin/cmdstan; {script}"]

    def run(script):
        return alone(*command(script), cwd=tmp_path).stdout.split()

    try:
        publish(1)
        run("echo saved >mine; echo edited >examples/b.stan; echo >/tmp/x; ! touch ../../lost")
        run("echo installed >/opt/stanforge/libraries/e/package")
        waiting = command("echo; read line; cat makefile; echo late >late")
        with alone.start(*waiting, stdin=subprocess.PIPE, cwd=tmp_path) as session:
            session.stdout.readline()
            publish(2)
            assert run("cat mine") == ["saved"]
            assert "a running session uses it" in alone("clean").stdout
            assert session.communicate("\n")[0] == "1\n"
        assert f"Removed {repository('e')}:1" in alone("clean").stdout
        found = run("cat mine late examples/b.stan makefile /opt/stanforge/libraries/e/package")
        assert found == ["saved", "late", "edited", "2", "installed"]
        old_toolchain = old.replace("runtime", "toolchain")
        found = run(f"cat {old}/lib/a {old_toolchain}/lib/b {old}/bin/cmdstan/mine")
        assert found == ["2", "2", "saved"]
        assert "bin/cmdstan/mine" in alone("clean", "--env", "e").stdout
    finally:
        for image in client.images.list(name=repository("e")):
            client.images.remove(image.id, force=True)


def test_under_docker_a_program_outlasts_its_image(stanforge, built, client, tmp_path):
    """An earlier build is this one under another name, which saves building a second image."""
    record, earlier = built("pocl-cpu", "docker"), "runtime-000000000000"
    workspace, tag = (
        Workspace(stanforge, record, tmp_path, "work"),
        f"{repository('pocl-cpu')}:earlier",
    )
    workspace.run("sh", "-c", 'make -C "$CMDSTAN" "$PWD/logistic" STAN_OPENCL=true')
    expected = workspace.run(*DIAGNOSE).stdout
    runtime = client.images.get(record.location).labels["org.stanforge.runtime"]
    program = workspace.folder / "logistic"
    program.write_bytes(program.read_bytes().replace(runtime.encode(), earlier.encode()))
    image_with(client, tag, record.location, f"LABEL org.stanforge.runtime={earlier}")
    try:
        stanforge("build", "--target", "pocl-cpu", "--backend", "docker")
    finally:
        client.images.remove(tag)
    assert workspace.run(*DIAGNOSE).stdout == expected
    code = "import site; assert site.ENABLE_USER_SITE; print(site.getusersitepackages())"
    assert workspace.run("python", "-c", code).stdout.startswith(
        "/opt/stanforge/libraries/pocl-cpu/"
    )
