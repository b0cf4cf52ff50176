"""A fit shows each of its programs' notices once. A run that failed gives an error, and no fit.

cmdstanpy shows only Stan's own messages, and three of its methods return what was written
whatever the exit status.
"""

import functools
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cmdstanpy
from cmdstanpy.cmdstan_args import Method
from cmdstanpy.stanfit import RunSet
from tqdm.auto import tqdm

from .. import cards, reports
from . import notices
from .cmdstanpy_methods import with_its_name

_STATUS_UNREAD = (Method.GENERATE_QUANTITIES, Method.LAPLACE)

_verdicts: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()  # by RunSet
_heard: weakref.WeakKeyDictionary[Any, set[str]] = weakref.WeakKeyDictionary()  # gists, likewise
_heard_by_laplace: ContextVar[set[str]] = ContextVar("heard")  # which makes two runs
_count: ContextVar[int] = ContextVar("count", default=1)  # of the processes of this thread's fit
_telling = threading.Lock()
_processes: dict[tuple[str, ...], "subprocess.Popen[str]"] = {}  # by command, while they run


class UntrustedRunError(RuntimeError):
    """The text is the program's own."""


def tell(lines: Iterable[str], heard: set[str], has_bars: bool = False) -> None:
    """Shows the notices that are new. A progress bar leaves its line open."""
    for line in lines:
        with _telling:
            if (gist := notices.gist(line)) and gist not in heard:
                heard.add(gist)
                tqdm.write("\n" * has_bars + line.strip(), file=sys.stderr)


def _start(command: list[str], **options: Any) -> "subprocess.Popen[str]":
    options["env"] = {**options.get("env", os.environ), "STANFORGE_PROCESSES": str(_count.get())}
    process = _processes[tuple(command)] = subprocess.Popen(command, **options)
    return process


def _run(command: list[str], **options: Any) -> "subprocess.CompletedProcess[str]":
    """log_prob and diagnose run their programs with this."""
    done = subprocess.run(list(map(with_its_name, command)), **options)
    tell((done.stderr or "").splitlines(), set())
    if done.returncode and (verdict := notices.verdict(done.stderr or "")):
        raise UntrustedRunError(verdict)
    return done


def _showing_notices(run_chain: Callable[..., None]) -> Callable[..., None]:
    """The progress hook gets each line as it comes, but for the last few."""

    @functools.wraps(run_chain)
    def run(model: Any, runset: Any, idx: int, **options: Any) -> None:
        if options.get("show_console"):  # which shows all that each chain prints
            return run_chain(model, runset, idx, **options)
        heard = _heard.setdefault(runset, _heard_by_laplace.get(set()))
        show_progress = options.pop("progress_hook", None)

        def hear(line: str, chain: int) -> None:
            tell([line], heard, has_bars=bool(show_progress))
            if show_progress:
                show_progress(line, chain)

        run_chain(model, runset, idx, progress_hook=hear, **options)
        with Path(runset.stdout_files[idx]).open(errors="replace") as printed:
            return tell(printed, heard, has_bars=bool(show_progress))

    return run


def _ending_all_chains(run_chain: Callable[..., None]) -> Callable[..., None]:
    """The other chains may have hours to go, and their draws would not be returned."""

    @functools.wraps(run_chain)
    def run(model: Any, runset: Any, idx: int, *arguments: object, **options: object) -> None:
        if runset in _verdicts:
            return
        _count.set(runset.num_procs)
        try:
            run_chain(model, runset, idx, *arguments, **options)
        finally:
            _processes.pop(tuple(runset.cmd(idx)), None)
        output = Path(runset.stdout_files[idx])
        if verdict := runset._retcode(idx) and notices.verdict(output.read_text(errors="replace")):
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
        # A pickled fit outlasts its files.
        runset.stanforge_reports = list(map(reports.in_file, runset.csv_files))

    return check


def _as_one_fit(laplace_sample: Callable[..., object]) -> Callable[..., object]:
    """Upstream blames the optimizer's arguments for any error in finding the mode."""

    @functools.wraps(laplace_sample)
    def run(*arguments: object, **options: object) -> object:
        earlier = _heard_by_laplace.set(set())
        try:
            return laplace_sample(*arguments, **options)
        except RuntimeError as error:
            if isinstance(error.__cause__, UntrustedRunError):
                raise error.__cause__ from None
            raise
        finally:
            _heard_by_laplace.reset(earlier)

    return run


def _on_every_card(sample: Callable[..., object]) -> Callable[..., object]:
    """With STAN_THREADS all chains would share one process, and so one card."""

    @functools.wraps(sample)
    def run(model: Any, *arguments: object, **options: object) -> object:
        is_open = options.get("force_one_process_per_chain") is None
        is_spread = is_open and os.environ.get(cards.SPREAD)
        if is_spread and model.exe_info().get("STAN_OPENCL") == "true":
            options["force_one_process_per_chain"] = True
        return sample(model, *arguments, **options)

    return run


def mend() -> None:
    model = cmdstanpy.CmdStanModel
    ours = {"run": _run, "Popen": _start}
    cmdstanpy.model.subprocess = SimpleNamespace(**vars(cmdstanpy.model.subprocess) | ours)
    model._run_cmdstan = _ending_all_chains(_showing_notices(model._run_cmdstan))
    model.laplace_sample = _as_one_fit(model.laplace_sample)
    model.sample = _on_every_card(model.sample)
    RunSet.raise_for_timeouts = _raising_failures(RunSet.raise_for_timeouts)
