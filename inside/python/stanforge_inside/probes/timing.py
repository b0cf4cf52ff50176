"""Timing the gradient of an ordinary CmdStan program.

Static HMC with a tiny step does the same work in every iteration and in every build.
"""

import os
import select
import signal
import statistics
import subprocess
import time
from itertools import pairwise
from pathlib import Path

from ..answers import RefusedError, Timing

MODEL = "source0"
SEED = 1
THREADED = "threads"
"""The build with STAN_THREADS. A build's name is also its folder's."""

_STEP = 1e-9
_LEAPFROGS = 7
_GRADIENTS = _LEAPFROGS + 1  # an iteration starts with one more
_ENDLESS = 2**31 - 1
_BATCHES = 9
_MARK = b"Iteration:"


def threads_for(build: str, chains: int) -> int:
    return max(1, len(os.sched_getaffinity(0)) // chains) if build == THREADED else 1


def command(program: Path, data: Path, iterations: int, *output: str) -> list[str]:
    """Only the first draw is saved, so that generated quantities and output cost nothing."""
    return [
        *(str(program), "sample", "num_warmup=0", f"num_samples={iterations}"),
        *(f"thin={iterations}", "adapt", "engaged=0", "algorithm=hmc", "engine=static"),
        *(f"int_time={(_LEAPFROGS + 0.5) * _STEP}", f"stepsize={_STEP}"),
        f"num_threads={threads_for(program.parent.name, 1)}",
        *("data", f"file={data}", "random", f"seed={SEED}", "output", "refresh=1", *output),
    ]


def complaint(stdout: str, stderr: str, status: int) -> str:
    return (stderr.strip() or stdout.strip())[-2000:] or f"exit status {status}"


class Chain:
    """A program that has read its data and compiled its kernels, and is paused until timed."""

    def __init__(self, program: Path, data: Path) -> None:
        argv = command(program, data, _ENDLESS, f"file={os.devnull}")
        self._process = subprocess.Popen(
            argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0
        )
        assert self._process.stdout
        self._output = self._process.stdout.fileno()
        self._unfinished = b""
        self._other_lines: list[bytes] = []
        while not self._count_iterations():
            pass
        self._process.send_signal(signal.SIGSTOP)

    def _count_iterations(self) -> int:
        if not (printed := os.read(self._output, 1 << 16)):
            text = b"\n".join(self._other_lines[-8:]).decode(errors="replace")
            raise RefusedError(complaint(text, "", self._process.wait()))
        *lines, self._unfinished = (self._unfinished + printed).split(b"\n")
        self._other_lines = [*self._other_lines[-8:], *(it for it in lines if _MARK not in it)]
        return sum(_MARK in line for line in lines)

    def time(self, seconds: float) -> Timing:
        """Measures in batches that fill that time. This ends the program."""
        try:
            while select.select([self._output], [], [], 0)[0]:
                self._count_iterations()
            self._process.send_signal(signal.SIGCONT)
            started, done = time.perf_counter(), 0
            marks: list[tuple[float, int]] = []
            while len(marks) < 2 or marks[-1][0] - marks[0][0] < seconds:
                if count := self._count_iterations():
                    done += count
                    now = time.perf_counter()
                    if now - (marks[-1][0] if marks else started) >= seconds / _BATCHES:
                        marks.append((now, done))
        finally:
            self._process.kill()
            self._process.communicate()
        batches = [
            1e6 * (end - start) / (after - before) / _GRADIENTS
            for (start, before), (end, after) in pairwise(marks)
        ]
        return Timing(statistics.median(batches), min(batches), max(batches))


def time_gradient(build: str, data: str, seconds: float) -> Timing:
    return Chain(Path(build, MODEL).resolve(), Path(data)).time(seconds)
