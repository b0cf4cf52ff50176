"""Runs stanforge as a user would, with its own XDG folders."""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, chdir
from dataclasses import dataclass, field, replace
from pathlib import Path
from unittest.mock import patch

from provision import cli, output

CHECKOUT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Stanforge:
    variables: dict = field(default_factory=dict)
    program: tuple = (sys.executable, "-P", "-m", "provision")

    @classmethod
    def at(cls, home, **variables):
        kinds = ("cache", "config", "data", "state")
        folders = {f"XDG_{kind.upper()}_HOME": str(home / kind) for kind in kinds}
        return cls(folders | {"COLUMNS": "200"} | variables)

    def with_variables(self, **variables):
        return replace(self, variables=self.variables | {k: str(v) for k, v in variables.items()})

    @property
    def environ(self):
        return os.environ | self.variables

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [*self.program, *map(str, arguments)],
            env=self.environ,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    @property
    def in_process(self):
        return InProcess(self.variables)

    def _run(self, arguments, **options):
        argv = [*self.program, *arguments]
        return subprocess.run(argv, env=self.environ, capture_output=True, text=True, **options)

    def __call__(self, *arguments, status=0, **options):
        done = self._run([*map(str, arguments)], **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


class InProcess(Stanforge):
    """Saves starting Python. It is not for a `run` that starts, which replaces its process."""

    def _run(self, arguments, cwd=".", input=""):
        streams = {
            name: io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", write_through=True)
            for name, text in {"stdin": input, "stdout": "", "stderr": ""}.items()
        }
        streams["stderr"].reconfigure(errors="backslashreplace")
        with ExitStack() as stack:
            stack.enter_context(chdir(cwd))
            stack.enter_context(patch.dict(os.environ, self.variables))
            stack.enter_context(patch.multiple(sys, argv=["stanforge", *arguments], **streams))
            consoles = {"stdout": output.console(), "stderr": output.console(stderr=True)}
            stack.enter_context(patch.multiple(output, **consoles))
            for number in (signal.SIGTERM, signal.SIGHUP):
                stack.callback(signal.signal, number, signal.getsignal(number))
            try:
                cli.main()
                status = 0
            except SystemExit as end:
                status = end.code or 0
        printed = (streams[name].buffer.getvalue().decode() for name in ("stdout", "stderr"))
        return subprocess.CompletedProcess(arguments, status, *printed)
