import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from provision.environments import records
from tests.system.namespaces import UNSHARE
from tests.system.native import program
from tests.system.tiny import UNOPTIMISED
from tests.system.varying import Runner


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_folders(stanforge):
    """Asking for `stanforge` is what points this process at the tests' own."""


@pytest.fixture(scope="module", autouse=True)
def _unlisted(stanforge):
    """A command takes the environment built last, which must not depend on an earlier file."""
    for record in records.all_records():
        if not record.stock:
            records.forget(record)


@pytest.fixture(scope="session")
def namespaces():
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse("this user may not make a mount namespace")


@pytest.fixture(scope="session")
def varying(built, tmp_path_factory):
    """models/varying.stan, built for OpenCL and for the CPU."""
    return [
        program(built(), "varying", tmp_path_factory.mktemp("varying"), on, UNOPTIMISED)
        for on in ("STAN_OPENCL=true", "STAN_OPENCL=false")
    ]


@pytest.fixture
def runner(built, tmp_path):
    return Runner(built().location, tmp_path)


@pytest.fixture
def open_folder():
    """A large export's folder, which any user may enter and which is gone after the test."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        Path(name).chmod(0o777)
        yield Path(name)
