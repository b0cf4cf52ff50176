"""Runs stanforge as a user would, with its own XDG folders."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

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

    def __call__(self, *arguments, status=0, **options):
        done = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.environ,
            capture_output=True,
            text=True,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)
