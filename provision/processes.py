"""Child processes that end, with all of their own children, when we stop waiting for them."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from provision.build_log import BuildLog


@contextmanager
def process_group(argv: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(
        argv,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
        **options,
    ) as process:
        try:
            yield process
        finally:
            if process.returncode is None:
                _end(process)


def _end(process: "subprocess.Popen[str]") -> None:
    """Asks first, so that scripts can remove their partial files."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        os.killpg(process.pid, signal.SIGKILL)


def run_logged(argv: Sequence[str], log: BuildLog, **options: Any) -> None:
    with process_group(argv, stderr=subprocess.STDOUT, **options) as process:
        for line in process.stdout or ():
            log.write(line)
        if process.wait():
            raise log.failure()
