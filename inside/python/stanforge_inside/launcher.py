"""The first process of `stanforge run`: checks the device, then becomes the command.

Usage: python -I -S launch.py DEVICE REMEDY COMMAND...
DEVICE is empty, a number or part of a name. REMEDY is what to do if no GPU can be reached.
"""

import fcntl
import json
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from .activation import activate
from .runtime import COMPLETE, ROOT, Description

_FIRST_UNUSED_DESCRIPTOR = 100  # shell scripts take the low ones for themselves


class LaunchError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def choose(wanted: str, names: Sequence[str]) -> int:
    """A number is an index if there is such a device, so that "3060" can be a name."""
    if wanted in map(str, range(len(names))):
        return int(wanted)
    sought = " ".join(wanted.casefold().split())
    exact = [i for i, name in enumerate(names) if sought == name.casefold()]
    partial = [i for i, name in enumerate(names) if sought in name.casefold()]
    found = [] if sought.isdigit() and len(sought) < 3 else exact or partial
    if len(found) == 1:
        return found[0]
    problem = f"'{wanted}' fits more than one device" if found else f"There is no device '{wanted}'"
    listed = "".join(f"\n  {index}: {name}" for index, name in enumerate(names))
    raise LaunchError(
        2, f"{problem}. This environment has:{listed}\nRun `stanforge run --device NUMBER -- ...`."
    )


def exposing(index: int, variables: Mapping[str, str]) -> str:
    """CUDA_VISIBLE_DEVICES for one of the visible GPUs. A scheduler's limit stays in force."""
    visible = variables.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[index].strip() if visible else str(index)


def _ask_cuda(library: str) -> list[str] | str:
    """The GPUs' names, or what is wrong."""
    from . import cuda

    try:
        return cuda.Driver(library).gpu_names()
    except OSError as error:
        return str(error)
    except cuda.NoGpuError as error:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        hint = "" if visible is None else f", with CUDA_VISIBLE_DEVICES='{visible}'"
        return f"the driver shows none ({error}{hint})"


def _gpus(library: str) -> list[str] | str:
    """Asks in a child, so that the command inherits nothing of the driver."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writing, json.dumps(_ask_cuda(library)).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        answer: list[str] | str = json.loads(pipe.read() or '"the driver crashed"')
    os.waitpid(child, 0)
    return answer


def _prepare_gpu(wanted: str, library: str, remedy: str) -> None:
    if wanted and "CUDA_VISIBLE_DEVICES" not in os.environ:
        os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"  # as nvidia-smi counts
    found = _gpus(library)
    if isinstance(found, str):
        problem = f"This environment cannot reach a GPU: {found}."
        if wanted:
            raise LaunchError(3, f"{problem}\n{remedy}")
        # There is no CPU device to fall back on, so going on cannot give a slow run unnoticed.
        print(f"warning: {problem}\nOpenCL models will not start. {remedy}", file=sys.stderr)
    elif wanted:
        index = choose(wanted, found)
        os.environ["CUDA_VISIBLE_DEVICES"] = exposing(index, os.environ)
        print(f"Device 0:0 is GPU {index}, {found[index]}.", file=sys.stderr)


def _check_only_device(wanted: str) -> None:
    import subprocess

    listed = subprocess.run([f"{ROOT}/bin/clinfo", "-l", "--raw"], capture_output=True, text=True)
    rows = (line.partition(":") for line in listed.stdout.splitlines())
    choose(wanted, [name.strip() for ids, _, name in rows if ids == "0.0"])


def _hold_runtime() -> None:
    """The command inherits a lock, which tells `stanforge clean` that the runtime is in use."""
    with suppress(OSError), Path(COMPLETE).open() as mark:
        fcntl.flock(mark, fcntl.LOCK_SH)
        fcntl.fcntl(mark, fcntl.F_DUPFD, _FIRST_UNUSED_DESCRIPTOR)


def _become(command: list[str]) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and so would it
        signal.signal(number, signal.SIG_DFL)
    name = command[0]
    try:
        os.execvp(name, command)
    except (FileNotFoundError, ValueError) as error:
        if name in ("R", "Rscript"):
            remedy = "Run `stanforge build --with r`."
        elif Path(name).exists():
            remedy = "Name what runs it, as in `stanforge run -- python FILE`."
        else:
            remedy = "Check the spelling, or add its package with `stanforge build --add PKG`."
        raise LaunchError(127, f"This environment has no command '{name}'.\n{remedy}") from error
    except OSError as error:
        raise LaunchError(
            126,
            f"'{name}' cannot be run: {error.strerror}.\n"
            "Name what runs it, as in `stanforge run -- Rscript FILE`.",
        ) from error


def main(wanted: str, remedy: str, *command: str) -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    _hold_runtime()
    about = Description()
    activate(about)
    try:
        if about.cuda:
            _prepare_gpu(wanted, about.driver, remedy)
        elif wanted:
            _check_only_device(wanted)
        _become(list(command))
    except LaunchError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.status)
