"""Listing the devices that a loader really shows, in processes that we can afford to lose."""

import json
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from provision import places
from provision.backends.environment import TIMED_OUT
from provision.devices.inventory import Failure, Inventory, shown
from provision.devices.journal import Journal
from provision.environments.opening import open_in_scratch
from provision.environments.records import Record
from provision.processes import process_group
from provision.recipe.render import REDIRECTING_VARIABLES

# A GPU that is asleep takes a second or two to answer.
SECONDS = 5.0

_SCRIPT = places.PACKAGE_INSIDE / "list_devices.py"
_MOST_ATTEMPTS = 8

Runner = Callable[[Sequence[str]], tuple[int, str]]
"""Runs Python with these arguments, and returns its status and what it printed."""


def _how_it_ended(status: int, printed: str) -> str:
    if status == TIMED_OUT:
        return f"gave no answer in {SECONDS:.0f} s"
    number = -status if status < 0 else status - 128
    cause = signal.strsignal(number) if 0 < number < signal.NSIG else f"exit status {status}"
    last_words = shown(printed.strip().rpartition("\n")[2])
    return f"crashed ({cause}{f': {last_words}' if last_words else ''})"


def _list(run: Runner, loader: str, folder: Path) -> Inventory:
    """After a crash, starts again without the query, and then without the platform."""
    script, path = shutil.copy(_SCRIPT, folder), folder / "journal"
    journal = Journal()
    skipped: list[str] = []
    for _ in range(_MOST_ATTEMPTS):
        path.write_text("")
        status, printed = run([str(script), loader, str(path), *skipped])
        entries = [json.loads(line) for line in path.read_text().splitlines()]
        journal.add(entries)
        if "end" in journal.answers:
            break
        step = entries[-1]["step"] if entries else "loader"
        platform, within, _query = step.partition("/")
        again = any(each.startswith(f"{platform}/") for each in skipped)
        if not again:
            journal.deaths[step] = _how_it_ended(status, printed)
        if not within:
            break
        skipped.append(platform if again or status == TIMED_OUT else step)
    return journal.inventory()


def _with_variables(loader: str, variables: Mapping[str, str]) -> Inventory:
    def run(arguments: Sequence[str]) -> tuple[int, str]:
        argv = [sys.executable, "-I", "-S", *arguments]
        with process_group(argv, stderr=subprocess.STDOUT, env=variables) as process:
            try:
                printed = process.communicate(timeout=SECONDS)[0]
            except subprocess.TimeoutExpired:
                return TIMED_OUT, ""
        return process.returncode, printed

    with tempfile.TemporaryDirectory() as folder:
        return _list(run, loader, Path(folder))


def alone(loader: str, variables: Mapping[str, str], icd_file: str) -> Inventory:
    with tempfile.TemporaryDirectory() as vendors:
        Path(vendors, "only.icd").symlink_to(Path(icd_file).absolute())
        kept = {key: value for key, value in variables.items() if key not in REDIRECTING_VARIABLES}
        return _with_variables(loader, kept | {"OCL_ICD_VENDORS": f"{vendors}/"})


def on_host(loader: str, variables: Mapping[str, str], icd_files: Sequence[str]) -> Inventory:
    whole = _with_variables(loader, variables)
    if whole.complete or whole.platforms or not icd_files:
        return whole
    # The loader starts every driver at once, so one bad driver hides them all. Tried alone,
    # the others show their devices, but not the ids that they would have together.
    with ThreadPoolExecutor(len(icd_files)) as pool:
        parts = [whole]
        if len(icd_files) > 1:
            parts = list(pool.map(lambda file: alone(loader, variables, file), icd_files))
    failures = tuple(
        Failure(f"The driver in {file}", failure.what, failure.fatal, file)
        for file, part in zip(icd_files, parts, strict=True)
        for failure in part.failures
    )
    devices = tuple(replace(device, ids=None) for part in parts for device in part.devices)
    blamed = any(failure.fatal for failure in failures)
    return replace(whole, devices=devices, failures=failures if blamed else whole.failures)


def in_environment(record: Record) -> Inventory:
    with open_in_scratch(record) as environment:

        def run(arguments: Sequence[str]) -> tuple[int, str]:
            python = f"{environment.root}/bin/python"
            result = environment.run([python, "-I", *arguments], SECONDS)
            return result.status, result.stdout + result.stderr

        return _list(run, f"{environment.root}/lib/libOpenCL.so.1", environment.folder)
