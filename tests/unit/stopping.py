"""Stopping a command at each change that it makes to the file system."""

import os
import subprocess
import sys
import traceback
from itertools import count

CHANGES = {"os.rename", "os.link", "os.symlink", "os.remove", "os.rmdir", "os.mkdir", "open"}


class Snapshot:
    """A folder as it is now, with its links and times."""

    def __init__(self, folder):
        self.folder = folder
        self._archive = subprocess.check_output(["tar", "-c", "--format=posix", "."], cwd=folder)

    def restore(self):
        script = 'rm -rf "$0" && mkdir "$0" && tar --warning=no-timestamp -xC "$0"'
        subprocess.run(["sh", "-c", script, self.folder], input=self._archive, check=True)


def _changes(event, arguments, watched):
    if event not in CHANGES or (event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        return False
    path = str(arguments[event in ("os.rename", "os.link", "os.symlink")])
    if event == "os.mkdir" and os.path.isdir(path):  # noqa: PTH112
        return False
    return "/cache/" not in path and os.path.abspath(path).startswith(str(watched))  # noqa: PTH100


def stopped_at_each_change(cli, line, number, snapshot, every=1):
    """Restores the snapshot, signals the command just before its next change there, and yields."""
    for step in count(1, every):
        snapshot.restore()
        if not (child := os.fork()):
            _run_until(cli, line, number, step, snapshot.folder)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == 0:
            assert step > 3
            return
        assert status in (-number, 128 + number), f"at change {step}"
        yield step


def _run_until(cli, line, number, step, watched):
    seen = count(1)

    def watch(event, arguments):
        if _changes(event, arguments, watched) and next(seen) == step:
            os.kill(os.getpid(), number)

    try:
        sys.addaudithook(watch)
        os._exit(cli.in_process._run(list(map(str, line))).returncode)
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    os._exit(1)
