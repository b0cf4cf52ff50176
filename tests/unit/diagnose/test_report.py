import re
from dataclasses import replace

import pytest

from provision.diagnose import diagnosis, report
from provision.diagnose.host.facts import CmdStan
from tests.unit.diagnose.test_host import HEALTHY


def test_this_users_names_are_removed_and_the_evidence_kept():
    stan = CmdStan("/scratch/u123/on_node7/cmdstan", {"STAN_OPENCL": "false"})
    found = diagnosis.of_facts(replace(HEALTHY, cmdstan=stan))
    text = report.markdown(found, {"u123": "<user>", "node7": "<host>"})
    assert not re.search("u123|node7", text)
    assert "/scratch/<user>/on_<host>/cmdstan/make/local" in text


@pytest.mark.parametrize(
    "error",
    [
        "/home/secret/model.stan, owned by secret",
        "/mnt/c/Users/Secret Name/model.stan",
        r"C:\Users\secret\model.stan",
        "secret@secret-pc:~$ ./model",
        "from secret@secret.example",
    ],
)
def test_names_in_someone_elses_error_are_removed(error):
    text = report.markdown(diagnosis.with_error(None, f"{error}\nCL_INVALID_DEVICE"), {})
    assert "secret" not in text.lower()
    assert "CL_INVALID_DEVICE" in text


def test_markup_cannot_leave_its_fence():
    text = report.markdown(diagnosis.with_error(None, "```\n<img src=x>\x1b[2J"), {})
    assert "````text\n```\n<img src=x>\\x1b[2J\n````" in text
