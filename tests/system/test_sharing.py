"""Chains that share one context. The setting makes them do so on any device."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from tests.system.native import program
from tests.system.tiny import UNOPTIMISED
from tests.waiting import wait_for

N, G, DRAWS = 301, 5, 300
# How often the self-check launches a kernel depends on the time.
ALONE = pytest.approx(1, abs=0.02)


def meeting_folder():
    return Path(os.environ["STANFORGE_SHARED_FOLDER"], f"stanforge-{os.geteuid()}")


def sockets():
    return set(meeting_folder().glob("*"))


class Chain:
    def __init__(self, argv, folder, variables):
        folder.mkdir()
        self._folder = folder
        variables = variables | {"STANFORGE_LAUNCH_LOG": str(folder / "launches")}
        with (folder / "stderr").open("w") as stderr:
            self.process = subprocess.Popen(
                argv, cwd=folder, env=variables, stdout=subprocess.DEVNULL, stderr=stderr
            )

    def shares(self):
        assert self.process.poll() is None, "it ended before it shared"
        return "memfd:stanforge" in Path(f"/proc/{self.process.pid}/maps").read_text()

    def launches(self):
        log = self._folder / "launches"
        return log.read_text().count("fused_rows") if log.exists() else 0

    def draws(self):
        assert self.process.wait(300) == 0
        assert not (self._folder / "stderr").read_text()
        lines = (self._folder / "output.csv").read_text().splitlines()
        return [line for line in lines if not line.startswith("#")]


@pytest.fixture(scope="module")
def executable(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharing")
    return program(built(), "two_outcomes", folder, "STAN_OPENCL=true", UNOPTIMISED)


@pytest.fixture
def start(executable, built, tmp_path):
    started = []

    def start_chain(number, draws=DRAWS, share="1", last_y=0.0):
        random = np.random.default_rng(1)
        x, y = random.normal(size=(2, N)).tolist()
        levels, won = random.integers(1, G + 1, N).tolist(), random.integers(0, 2, N).tolist()
        data = {"N": N, "G": G, "g": levels, "won": won, "x": x, "y": [*y[:-1], last_y]}
        file = tmp_path / f"{len(started)}.json"
        file.write_text(json.dumps(data))
        words = f"sample num_warmup=100 num_samples={draws} random seed=1 id={number}".split()
        variables = os.environ | {
            "LD_PRELOAD": f"{built().location}/lib/stanforge/log-launches.so",
            "STANFORGE_HOST_LIMIT": "1",
            "STANFORGE_SHARE_DEVICE": share,
        }
        argv = [executable, *words, "data", f"file={file}", "output", "sig_figs=18"]
        started.append(Chain(argv, tmp_path / str(len(started)), variables))
        return started[-1]

    yield start_chain
    for chain in started:
        chain.process.kill()
        chain.process.wait()
    for socket in sockets():
        socket.unlink()


@pytest.fixture
def serve(start):
    def start_server(**options):
        before = sockets()
        chain = start(9, draws=10**9, **options)
        wait_for(lambda: sockets() - before)
        return chain

    return start_server


def check_against_lone(start, chain, number, **options):
    """Gives the share of its kernels that the chain launched itself."""
    draws, lone = chain.draws(), start(number, share="0", **options)
    assert len(draws) == 1 + DRAWS
    assert draws == lone.draws()
    return chain.launches() / lone.launches()


def test_guests_are_served_and_draw_what_they_would_alone(start, serve):
    server = serve()
    guests = {number: start(number) for number in (1, 2)}
    for guest in guests.values():
        guest.draws()
    server.process.kill()
    assert all(check_against_lone(start, it, number) < 0.5 for number, it in guests.items())


def test_chains_that_start_together_draw_the_same_and_leave_nothing(start):
    chains = {number: start(number) for number in (1, 2, 3)}
    wait_for(lambda: sum(each.shares() for each in chains.values()) >= 2)
    for number, chain in chains.items():
        check_against_lone(start, chain, number)
    assert not sockets()


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=lambda it: it.name)
def test_guests_outlast_their_server(start, serve, fate):
    server = serve()
    guests = {number: start(number) for number in (1, 2)}
    for guest in guests.values():  # so that neither ends first
        guest.process.send_signal(signal.SIGSTOP)
    for guest in guests.values():
        guest.process.send_signal(signal.SIGCONT)
        wait_for(guest.shares)
        guest.process.send_signal(signal.SIGSTOP)
    server.process.send_signal(fate)
    os.waitid(os.P_PID, server.process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    for guest in guests.values():
        guest.process.send_signal(signal.SIGCONT)
    for number, guest in guests.items():
        check_against_lone(start, guest, number)
    assert len(sockets()) == (fate == signal.SIGSTOP), "a dead server's socket is cleared up"


def test_a_server_that_wakes_up_spoils_nothing(start, serve):
    server, guest = serve(), start(1)
    wait_for(guest.shares)
    server.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: not guest.shares())
    server.process.send_signal(signal.SIGCONT)
    wait_for(guest.shares)
    check_against_lone(start, guest, 1)


def test_a_guest_that_is_killed_or_stopped_holds_up_nobody(start, serve):
    server = serve()
    killed, stopped = start(1), start(2)
    wait_for(lambda: killed.shares() and stopped.shares())
    killed.process.kill()
    stopped.process.send_signal(signal.SIGSTOP)
    third = start(3)
    third.draws()
    stopped.process.send_signal(signal.SIGCONT)
    stopped.draws()
    wait_for(lambda: not server.shares())
    server.process.kill()
    assert check_against_lone(start, third, 3) < 0.5
    check_against_lone(start, stopped, 2)


@pytest.mark.parametrize(
    "of_chain", [{"last_y": 1e-13}, {"share": ""}], ids=["other data", "a CPU by default"]
)
def test_a_chain_that_cannot_share_launches_all_its_kernels(start, serve, of_chain):
    serve()
    chain = start(1, **of_chain)
    seen = set()
    while chain.process.poll() is None:
        seen |= sockets()
        time.sleep(0.005)
    assert len(seen) == 1 + ("last_y" in of_chain), "only one with other data is a server too"
    options = {name: value for name, value in of_chain.items() if name != "share"}
    assert check_against_lone(start, chain, 1, **options) == ALONE


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_no_other_user_can_connect(serve):
    serve()
    [socket] = sockets()
    socket.parents[1].chmod(0o755)  # as /dev/shm is
    connect = "import os, socket, sys; s = socket.socket(socket.AF_UNIX)\n"
    connect += "os.setuid(int(sys.argv[2])); sys.exit(s.connect_ex(sys.argv[1]))"
    errors = [subprocess.call([sys.executable, "-c", connect, socket, it]) for it in ("0", "65534")]
    assert [os.strerror(each) for each in errors] == ["Success", "Permission denied"]


def test_a_folder_that_others_can_enter_is_not_used(start, serve):
    serve()
    meeting_folder().chmod(0o755)
    try:
        assert check_against_lone(start, start(1), 1) == ALONE
    finally:
        meeting_folder().chmod(0o700)
