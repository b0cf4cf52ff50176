"""Real builds. They are kept between runs, so each toolchain is built once for each hash."""

import functools
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from provision import files
from provision.backends.docker import engine
from provision.environments import records
from provision.errors import UnavailableError
from tests import lanes, tools
from tests.cli import Stanforge
from tests.system.jobs import FULL_JOB, run_job
from tests.system.native import make, shared_library

pytest.register_assert_rewrite("tests.system.exporting")

# A shell starts a background job with Ctrl-C ignored, and every child would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """xdist needs the marks before its own hook, and pytest's hook would undo the order."""
    for item in items:
        if lane := lanes.lane_of(item):
            item.add_marker(pytest.mark.xdist_group(lane))
    yield
    items.sort(key=lanes.place)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """No test changes the prefix's make/local, or cleans it, while another lane compiles there."""
    lane = lanes.lane_of(item)
    if lane in (None, "docker"):
        return (yield)
    with files.locked(_home() / "settings.lock", shared=lane != lanes.DISTURBING):
        return (yield)


def _home():
    default = f"/var/tmp/stanforge-tests-{os.getuid()}"
    path = Path(os.environ.get("STANFORGE_TEST_HOME", default))
    path.mkdir(exist_ok=True)
    assert path.lstat().st_uid == os.getuid(), f"{path} is someone else's"
    return path


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_chains():
    """Chains meet in this folder. A socket's path must be short, so it is not one of pytest's."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("STANFORGE_SHARED_FOLDER", folder)
        yield


@pytest.fixture(scope="session")
def home():
    return _home()


@pytest.fixture(scope="session")
def stanforge(home, tmp_path_factory):
    """Calls within this process see the same folders as the command does."""
    cli = Stanforge.at(home, STANFORGE_IMAGE_PREFIX=home.name).with_variables(
        XDG_STATE_HOME=tmp_path_factory.mktemp("state")
    )
    with pytest.MonkeyPatch.context() as patch:
        for name, value in cli.variables.items():
            patch.setenv(name, value)
        yield cli


@pytest.fixture(scope="session")
def lint(home):
    folders = [tools.install("linters", home) / "bin", Path(sys.executable).parent]
    path = ":".join(map(str, [*folders, os.defpath]))

    def run(*argv):
        done = subprocess.run(argv, env={"PATH": path}, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def client():
    try:
        return engine.connect()
    except UnavailableError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(error.problem)


@pytest.fixture(scope="session", params=["prefix", pytest.param("docker", marks=pytest.mark.slow)])
def backend(request):
    if request.param == "docker":
        request.getfixturevalue("client")
    return request.param


@pytest.fixture(scope="session")
def built(stanforge):
    """built(target, backend, *options) is the record of that environment."""

    @functools.cache
    def build(target, backend, *options):
        stanforge("build", "--target", target, "--backend", backend, *options)
        return records.all_records()[0]

    def listed(target="pocl-cpu", backend="prefix", *options):
        record = build(target, backend, *options)
        if record.name not in (each.name for each in records.all_records()):
            records.save(record)
        return record

    return listed


@pytest.fixture(scope="session")
def stock(built):
    """Its main object is not optimised, which saves minutes."""
    record = built("pocl-cpu", "prefix", "--stock")
    make(record, "build", "STAN_OPENCL=true", "O=0")
    return record


@pytest.fixture(scope="session")
def refusing_unsized(built, tmp_path_factory):
    out = tmp_path_factory.mktemp("native") / "strict.so"
    return str(shared_library(built(), "cuda/refuse_unsized.c", out, "-ldl"))


@pytest.fixture(scope="session")
def full_run(stanforge, refusing_unsized, tmp_path_factory):
    """The one run of `verify --full`, as the workflow makes it. Every launch needs its size."""
    folder = tmp_path_factory.mktemp("full")
    return run_job(stanforge.with_variables(LD_PRELOAD=refusing_unsized), FULL_JOB, folder)


@pytest.fixture(scope="session")
def stub(built, tmp_path_factory):
    """Variables that put a stub in the place of NVIDIA's driver."""
    folder = tmp_path_factory.mktemp("stub")
    shared_library(built(), "cuda/stub_libcuda.c", folder / "libcuda.so.1")
    return {"LD_LIBRARY_PATH": str(folder)}
