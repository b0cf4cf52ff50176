"""run and shell behave as the command itself would, on both back ends."""

import fcntl
import json
import os
import pty
import select
import signal
import subprocess
import termios

import pytest
import testinfra

from tests.system.working import Workspace
from tests.waiting import wait_for


@pytest.fixture
def workspace(stanforge, built, backend, tmp_path):
    return Workspace(stanforge, built("pocl-cpu", backend), tmp_path, "José's work, 1:2")


def containers(client, workspace):
    mounted = client.api.containers(all=True, filters={"label": "org.stanforge.container"})
    return [c for c in mounted if str(workspace.folder) in (m["Destination"] for m in c["Mounts"])]


def test_arguments_keep_their_quoting(workspace):
    words = ["a b", "", "$HOME", "*", "it's", '"', "--help", "--", "é\n", "clean"]
    done = workspace.run(
        "python", "-c", "import sys, json; print(json.dumps(sys.argv[1:]))", *words
    )
    assert json.loads(done.stdout) == words


def test_streams_status_folder_and_owner(workspace):
    text = "0123456789\n" * 200_000
    done = workspace.run("sh", "-c", "tee copy; pwd >&2; exit 7", input=text, status=7)
    assert done.stdout == text == (workspace.folder / "copy").read_text()
    assert done.stderr.splitlines()[-1] == str(workspace.folder)
    assert testinfra.get_host("local://").file(str(workspace.folder / "copy")).uid == os.getuid()


def test_a_closed_pipe_ends_the_command(workspace):
    with workspace.stanforge.start(*workspace.arguments("yes"), cwd=workspace.folder) as process:
        assert process.stdout.readline() == "y\n"
        process.stdout.close()
        assert process.wait(60) in (-signal.SIGPIPE, 128 + signal.SIGPIPE)


@pytest.mark.parametrize(
    ("command", "status", "remedy"),
    [
        ("no-such-thing", 127, "stanforge build --add"),
        ("./logistic.stan", 126, "stanforge run -- "),
    ],
)
def test_a_command_that_cannot_start(workspace, command, status, remedy):
    assert remedy in workspace.run(command, status=status).stderr


def test_ctrl_c_reaches_the_command_and_its_children(workspace):
    arguments = workspace.arguments("python", "wait.py")
    with workspace.stanforge.start(*arguments, cwd=workspace.folder, process_group=0) as process:
        assert process.stdout.readline() == "ready\n"
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "child ended with -2\n"
    assert process.returncode == 42


def test_a_shell_on_a_terminal(workspace, tmp_path):
    (tmp_path / ".bashrc").write_text("PATH=/nowhere\n")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (31, 997))  # on a dumb terminal, bash cuts a prompt to fit
    before = termios.tcgetattr(ours)

    def until(text):
        seen = b""
        while text not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096)

    with subprocess.Popen(
        [*workspace.stanforge.program, "shell", "--env", workspace.record.name],
        env=workspace.stanforge.environ | {"HOME": str(tmp_path), "TERM": "dumb"},
        cwd=workspace.folder,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    ) as process:
        try:
            until(b"(pocl-cpu) ")
            # Or else Ctrl-C makes the terminal drop output, which can include the next prompt.
            os.write(ours, b"stty noflsh; python wait.py\n")
            until(b"ready")
            os.write(ours, b"\x03")
            until(b"(pocl-cpu) ")
            os.write(ours, b"echo $? $(stty -noflsh size); exit 5\n")
            until(b"42 31 997")
            assert process.wait(60) == 5
        finally:
            process.kill()
    assert termios.tcgetattr(ours) == before


def test_the_only_device_by_number_or_name(workspace):
    name = workspace.run("clinfo", "-l", "--raw", options=["--device", "0"]).stdout.split("0.0: ")[
        1
    ]
    workspace.run("true", options=["--device", name.strip().upper()])
    refused = workspace.run("touch", "ran", options=["--device", "1"], status=2)
    assert f"0: {name.strip()}" in refused.stderr
    assert not (workspace.folder / "ran").exists()


def test_the_kernel_cache_lasts(workspace):
    where = "$($CMDSTAN/../../lib/stanforge/print-cache kernels)"
    workspace.run("sh", "-c", f'echo "$0" > "{where}/mark"', workspace.folder)
    assert (
        workspace.run("sh", "-c", f'cat "{where}/mark"; rm "{where}/mark"').stdout
        == f"{workspace.folder}\n"
    )


def test_a_mounted_folder_is_visible(workspace, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a").write_text("outside")
    assert workspace.run("cat", "../data/a", options=["--mount", "../data"]).stdout == "outside"


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_container_is_left(stanforge, built, client, tmp_path, number):
    workspace = Workspace(stanforge, built("pocl-cpu", "docker"), tmp_path)
    with stanforge.start(
        *workspace.arguments("python", "wait.py"), cwd=workspace.folder
    ) as process:
        assert process.stdout.readline() == "ready\n"
        assert len(containers(client, workspace)) == 1
        process.send_signal(number)
    assert process.returncode in (128 + number, -number)
    wait_for(lambda: not containers(client, workspace), 60, pause=0.1)


@pytest.mark.slow
def test_a_folder_that_would_hide_the_image_is_refused(stanforge, built, client):
    name = built("pocl-cpu", "docker").name
    assert "`cd` to" in stanforge("run", "--env", name, "--", "true", cwd="/", status=2).stderr


@pytest.mark.slow
def test_a_home_under_docker_outlasts_the_cache(stanforge, built, client, tmp_path):
    workspace = Workspace(stanforge, built("pocl-cpu", "docker"), tmp_path)
    workspace.run("sh", "-c", "echo kept >~/fit.rds")
    workspace.stanforge = stanforge.with_variables(XDG_CACHE_HOME=tmp_path / "empty")
    assert workspace.run("sh", "-c", "cat ~/fit.rds").stdout == "kept\n"
