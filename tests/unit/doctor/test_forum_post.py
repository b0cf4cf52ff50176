import re
from dataclasses import replace

import pytest

from provision.devices.host_cmdstan import CmdStan
from provision.doctor import diagnosis, forum_post
from provision.doctor.findings import Finding
from tests.unit.doctor.test_host import HEALTHY


def test_this_users_names_are_removed_and_the_evidence_kept():
    stan = CmdStan("/scratch/u123/on_node7/cmdstan", {"STAN_OPENCL": "false"})
    found = diagnosis.of_facts(replace(HEALTHY, cmdstan=stan))
    text = forum_post.markdown(found, {"u123": "<user>", "node7": "<host>"})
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
    text = forum_post.markdown(diagnosis.with_error(None, f"{error}\nCL_INVALID_DEVICE"), {})
    assert "secret" not in text.lower()
    assert "CL_INVALID_DEVICE" in text


def test_markup_cannot_leave_its_fence():
    text = forum_post.markdown(diagnosis.with_error(None, "```\n<img src=x>\x1b[2J"), {})
    assert "````text\n```\n<img src=x>\\x1b[2J\n````" in text


def test_a_secret_is_removed_before_the_error_is_cut():
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "zq zq\n" * 900 + "-----END RSA PRIVATE KEY-----"
    error = f"/home/zqname/x\n{'filler ' * 900}{key}\nowned by zqname"
    text = forum_post.markdown(diagnosis.with_error(None, error), {})
    assert "zq" not in text
    assert "[...]" in text and "owned by <user>" in text


@pytest.mark.parametrize("padding", range(0, 50, 7))
def test_a_finding_quotes_no_half_of_a_secret(padding):
    error = f"--use-opencl {'x' * padding} http://name:zq!{'zq' * 20}@proxy --use-opencl"
    text = forum_post.markdown(diagnosis.with_error(None, error), {})
    assert "zq" not in text
    assert text.count("Cause: make-local-stancflags") == 1


def test_details_remedies_and_devices_are_redacted_too():
    said = f"{'word ' * 14}/mnt/c/Users/Zqa Zqb/x and API_TOKEN=zqc"
    found = diagnosis.of_facts(HEALTHY)
    devices = [replace(each, driver="built by zqd@zqe") for each in found.inventory.devices]
    found = replace(
        found,
        inventory=replace(found.inventory, devices=tuple(devices)),
        findings=[Finding("crash", said, said)],
        layers={"loader": said},
    )
    assert "zq" not in forum_post.markdown(found, {}).lower()


def test_the_home_folder_becomes_a_tilde():
    found = diagnosis.with_error(None, "/data/zq/m.stan /data/zq2/m.stan")
    assert "~/m.stan /data/zq2/m.stan" in forum_post.markdown(found, {"/data/zq": "~"})
