"""A run that failed gives an error, and never a fit.

A program that finds its own results wrong says so and fails. cmdstanpy shows only Stan's
messages, and three of its methods return what was written whatever the exit status.
"""

import functools
import re
import subprocess
import weakref
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cmdstanpy
from cmdstanpy.cmdstan_args import Method
from cmdstanpy.stanfit import RunSet

from .cmdstanpy_methods import with_its_name

# inside/r/cmdstanr_runs.R looks for the same words.
_DISOWNED = re.compile(r"stanforge: the results of this run cannot be trusted:.*", re.DOTALL)
_STATUS_UNREAD = (Method.GENERATE_QUANTITIES, Method.LAPLACE)

_verdicts: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()  # by RunSet
_processes: dict[tuple[str, ...], "subprocess.Popen[str]"] = {}  # by command, while they run


class UntrustedRunError(RuntimeError):
    """The text is the program's own."""


def _verdict(printed: str) -> str:
    found = _DISOWNED.search(printed)
    return found[0].strip() if found else ""


def _start(command: list[str], **options: Any) -> "subprocess.Popen[str]":
    process = _processes[tuple(command)] = subprocess.Popen(command, **options)
    return process


def _run(command: list[str], **options: Any) -> "subprocess.CompletedProcess[str]":
    """log_prob and diagnose run their programs with this."""
    done = subprocess.run(list(map(with_its_name, command)), **options)
    if done.returncode and (verdict := _verdict(done.stderr)):
        raise UntrustedRunError(verdict)
    return done


def _ending_all_chains(run_chain: Callable[..., None]) -> Callable[..., None]:
    """The other chains may have hours to go, and their draws would not be returned."""

    @functools.wraps(run_chain)
    def run(model: Any, runset: Any, idx: int, *arguments: object, **options: object) -> None:
        if runset in _verdicts:
            return
        try:
            run_chain(model, runset, idx, *arguments, **options)
        finally:
            _processes.pop(tuple(runset.cmd(idx)), None)
        output = Path(runset.stdout_files[idx])
        if runset._retcode(idx) and (verdict := _verdict(output.read_text(errors="replace"))):
            _verdicts[runset] = verdict
            for other in range(runset.num_procs):
                if process := _processes.get(tuple(runset.cmd(other))):
                    process.terminate()

    return run


def _raising_failures(raise_for_timeouts: Callable[[Any], None]) -> Callable[[Any], None]:
    """Every method makes this call once its chains have ended, and in the user's own thread."""

    def check(runset: Any) -> None:
        if runset in _verdicts:
            raise UntrustedRunError(_verdicts[runset])
        raise_for_timeouts(runset)
        if runset.method in _STATUS_UNREAD and not runset._check_retcodes():
            raise RuntimeError(
                f"Error during {runset.method.name.lower()}:\n{runset.get_err_msgs()}\n"
                f"Command and output files:\n{runset!r}"
            )

    return check


def _showing_the_cause(laplace_sample: Callable[..., object]) -> Callable[..., object]:
    """Upstream blames the optimizer's arguments for any error in finding the mode."""

    @functools.wraps(laplace_sample)
    def run(*arguments: object, **options: object) -> object:
        try:
            return laplace_sample(*arguments, **options)
        except RuntimeError as error:
            if isinstance(error.__cause__, UntrustedRunError):
                raise error.__cause__ from None
            raise

    return run


def mend() -> None:
    model = cmdstanpy.CmdStanModel
    ours = {"run": _run, "Popen": _start}
    cmdstanpy.model.subprocess = SimpleNamespace(**vars(cmdstanpy.model.subprocess) | ours)
    model._run_cmdstan = _ending_all_chains(model._run_cmdstan)
    model.laplace_sample = _showing_the_cause(model.laplace_sample)
    RunSet.raise_for_timeouts = _raising_failures(RunSet.raise_for_timeouts)
