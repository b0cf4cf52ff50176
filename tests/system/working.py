"""A user's folder, with the examples and the scripts in work/, and commands run from it."""

import csv
import shutil
from contextlib import contextmanager
from pathlib import Path

from provision import places
from tests.cli import CHECKOUT

SCRIPTS = Path(__file__).with_name("work")


class Workspace:
    def __init__(self, stanforge, record, parent, name="my work"):
        self.stanforge, self.record, self.folder = stanforge, record, parent / name
        for source in (CHECKOUT / "examples", SCRIPTS):
            shutil.copytree(source, self.folder, dirs_exist_ok=True)

    def arguments(self, *command, options=()):
        return ["run", "--env", self.record.name, *options, "--", *command]

    def run(self, *command, options=(), **more):
        return self.stanforge(*self.arguments(*command, options=options), cwd=self.folder, **more)

    def launches(self, *command):
        """How many kernels the command and its children launch."""
        log = self.folder / "launches.log"
        log.write_text("")
        self.run("sh", "counted.sh", log, *command)
        return len(log.read_text().split())

    def check_example(self, *command):
        """Each example fits one model twice, and writes a summary of each fit."""
        iterations, chains = 200, 4
        assert self.launches(*command, 2500, iterations) > 2 * iterations * chains
        device, cpu = (self._summary(name) for name in ("device", "cpu"))
        assert device.keys() == cpu.keys()
        for name, (mean, sd) in cpu.items():
            assert abs(device[name][0] - mean) < 0.5 * sd, name
            assert 0.7 < device[name][1] / sd < 1.4, name
        for (mean, sd), truth in zip(list(device.values())[:3], (1, 3, -2), strict=True):
            assert abs(mean - truth) < 4 * sd < 2

    def _summary(self, name):
        rows = csv.DictReader((self.folder / f"summary-{name}.csv").read_text().splitlines())
        return {row["variable"]: (float(row["mean"]), float(row["sd"])) for row in rows}

    @contextmanager
    def make_local(self):
        """The path of make/local on the host. It is empty before and after."""
        name = self.record.name.removesuffix(f"-{self.record.backend}")
        in_prefix = self.record.backend == "prefix"
        root = Path(self.record.location).parent if in_prefix else places.config()
        path = root / "settings" / name / "local"
        path.unlink(missing_ok=True)
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)
