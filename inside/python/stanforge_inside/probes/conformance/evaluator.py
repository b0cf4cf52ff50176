"""Programs whose main is evaluate.cpp."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAIN = Path(__file__).parents[1] / "files/evaluate.cpp"

# Optimising the distributions' host code would take four times as long, and the arithmetic
# under test is in kernels, which the driver compiles. The header is made for -O2, which
# clang would otherwise hold against it.
UNOPTIMISED = {"clang": "-O0 -Xclang -fno-validate-pch", "gcc": "-O0"}


@dataclass(frozen=True)
class Evaluation:
    problem: str
    """Why there are no numbers: it begins "refused", "stopped" or, for a crash, "failed"."""
    numbers: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    declined: int = 0


def write_input(path: Path, variables: Mapping[str, ArrayLike]) -> None:
    """In the form that evaluate.cpp reads. JSON would take longer than the evaluation."""
    with path.open("wb") as file:
        for name, given in variables.items():
            value = np.asarray(given)
            words = (name, int(value.dtype.kind == "i"), value.ndim, *value.shape)
            file.write(f"{' '.join(map(str, words))}\n".encode())
            file.write(value.astype(np.float64).tobytes(order="F"))


class Evaluator:
    """A running program, which is started again if it crashes."""

    def __init__(self, program: Path, build: str) -> None:
        self._program, self._build = program, build
        self._start()

    def _start(self) -> None:
        read, write = os.pipe()
        self._replies = os.fdopen(read, errors="replace")
        argv = [str(self._program), f"/dev/fd/{write}", self._build]
        self._process = subprocess.Popen(argv, stdin=subprocess.PIPE, pass_fds=[write], bufsize=0)
        os.close(write)

    def submit(self, path: Path) -> None:
        assert self._process.stdin
        self._process.stdin.write(f"{path}\n".encode())

    def collect(self, path: Path) -> Evaluation:
        reply = self._replies.readline()
        if not reply:
            self.close()
            reply = f"failed with exit status {self._process.returncode}"
            self._start()
        if not reply.strip().isdigit():
            return Evaluation(reply.strip()[:300])
        return Evaluation("", np.fromfile(f"{path}.{self._build}"), int(reply))

    def evaluate(self, path: Path, variables: Mapping[str, ArrayLike]) -> Evaluation:
        write_input(path, variables)
        self.submit(path)
        return self.collect(path)

    def close(self) -> None:
        self._process.communicate()
        self._replies.close()
