"""devices and doctor, typed as a user would."""

import pytest

from tests.unit.devices.machines import CPU, POCL, WSL, Chip, full, listed


def test_devices_names_the_one_to_use(stanforge):
    shown = stanforge.in_process("devices", "--clinfo", "-", "--verbose", input=full(WSL)).stdout
    assert "0:1  NVIDIA GeForce RTX 3060   <- use this one" in shown
    assert "GPU, fp64 yes, OpenCL 3.0, OpenCL C 1.2, 12.0 GiB, compute units 28" in shown
    assert "opencl_ids = c(0, 1)" in shown
    assert "work-group size: 256." in shown
    assert "(16 x 16 here)" in shown


@pytest.mark.parametrize(
    ("paste", "status", "verdict", "ids"),
    [
        (full(WSL), 0, "gpu", [0, 1]),
        (full([(POCL, [CPU])]), 1, "no-gpu", None),
        (listed(WSL), 3, "unknown", None),
    ],
    ids=["gpu", "no-gpu", "unknown"],
)
def test_doctors_status_follows_its_verdict(stanforge, paste, status, verdict, ids):
    found = stanforge.in_process.json("doctor", "--clinfo", "-", input=paste, status=status)
    assert (found["verdict"], found["opencl_ids"]) == (verdict, ids)
    assert found["devices"][0]["ids"] == [0, 0]


def test_control_characters_and_markup_stay_text(stanforge):
    paste = full([("X", [Chip("[bold]a[/b] \x1b]0;title\x07 <b>:smile:")])])
    shown = stanforge.in_process("devices", "--clinfo", "-", input=paste).stdout
    assert r"[bold]a[/b] \x1b]0;title\x07 <b>:smile:" in shown


def test_a_name_that_the_terminal_cannot_show(stanforge):
    ascii_only = stanforge.with_variables(PYTHONIOENCODING="ascii")
    paste = full([("AMD", [Chip("Radeon\u2122")])])
    assert r"Radeon\u2122" in ascii_only("devices", "--clinfo", "-", input=paste).stdout


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b" \n", "is empty"),
        (b"\x7fELF\0\0", "binary"),
        (b"x" * 5_000_001, "over 5 MB"),
        (b"hello", "not clinfo's output"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_wrong_file_is_refused_with_the_reason(stanforge, tmp_path, content, reason):
    (tmp_path / "paste").write_bytes(content)
    assert reason in stanforge.in_process("doctor", "--clinfo", tmp_path / "paste", status=2).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["devices", "--clinfo", "no-such-file"],
        ["devices", "--clinfo", ""],
        ["devices", "--clinfo", "-", "--target", "pocl-cpu"],
        ["devices", "--target", "pocl-cpu"],
        ["doctor", "--error", ""],
        ["doctor", "--report", "--json"],
        ["explain"],
    ],
    ids=" ".join,
)
def test_a_wrong_request(stanforge, arguments):
    assert stanforge.in_process(*arguments, status=2, input="").stdout == ""


@pytest.mark.parametrize("start", ["--- Linking ---\n", "--x=1 ", "-", "ld: a=b "])
def test_an_error_may_look_like_an_option(stanforge, start):
    found = stanforge.in_process.json("doctor", "--error", f"{start}cannot find -lOpenCL", status=1)
    assert found["findings"][0]["code"] == "no-link-library"


def test_a_report_replaces_only_a_report(stanforge, tmp_path):
    paste, post = tmp_path / "clinfo.txt", tmp_path / "post.md"
    paste.write_text(full(WSL))
    stanforge.in_process("doctor", "--clinfo", paste, "--report", paste, status=2)
    for _ in range(2):
        stanforge.in_process("doctor", "--clinfo", paste, "--report", post)
    assert paste.read_text() == full(WSL)
    assert post.read_text() == stanforge.in_process("doctor", "--report", "--clinfo", paste).stdout
