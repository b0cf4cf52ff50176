"""A build's log file, and the progress that is shown from it."""

import os
import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from provision import output, places
from provision.errors import StanforgeError

_STEP_MARK = "==> "
_NOISE = re.compile(r"\s*$|\s*--->|Step \d+/|Removing intermediate|Linking ")
_SHOWN_LINES = 12


def log_folder() -> Path:
    return places.state() / "logs"


class BuildLog:
    def __init__(self, file: TextIO, spinner: ExitStack) -> None:
        self._file = file
        self._spinner = spinner
        self._step = "Starting"
        self._recent: deque[str] = deque(maxlen=_SHOWN_LINES)
        self._unfinished = ""

    def step(self, title: str) -> None:
        self.end_line()
        self.write(f"{_STEP_MARK}{title}\n")

    def end_line(self) -> None:
        if self._unfinished:
            self.write("\n")

    def write(self, text: str) -> None:
        """Takes output in pieces of any size: Docker passes on each write as it comes."""
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in lines:
            print(line, file=self._file, flush=True)
            if line.startswith(_STEP_MARK):
                self._step = line.removeprefix(_STEP_MARK)
                self._recent.clear()
                self._spinner.close()
                self._spinner.enter_context(output.step(self._step))
            elif not _NOISE.match(line):
                self._recent.append(line[:300])

    def failure(self) -> StanforgeError:
        self.end_line()
        lines = "".join(f"\n    {line}" for line in self._recent)
        return StanforgeError(
            f"The build failed at '{self._step}':{lines}",
            f"The full log is {self._file.name}\n"
            "Any earlier build is untouched. Mend the cause and run the command again.",
        )


@contextmanager
def open_log(name: str) -> Iterator[BuildLog]:
    log_folder().mkdir(parents=True, exist_ok=True)
    path = log_folder() / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    output.note(f"Logging to {path}")
    with path.open("w", encoding="utf-8") as file, ExitStack() as spinner:
        log = BuildLog(file, spinner)
        try:
            yield log
        finally:
            log.end_line()
