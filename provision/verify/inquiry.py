"""Running the scripts in inside/ with the environment's own Python."""

import json
import shutil
from pathlib import Path
from typing import Any

from provision.backends.environment import TIMED_OUT, Environment
from provision.verify.checks import ProbeError

_SHOWN_LINES = 4


def _gist(printed: str) -> str:
    """A compiler's first errors say most; of anything else, the last lines up to make's do."""
    lines = [line.strip()[:240] for line in printed.splitlines() if line.strip()]
    last = next((at for at, line in enumerate(lines) if ": *** " in line), len(lines))
    errors = [line for line in lines if "error:" in line]
    return "\n".join(errors[:_SHOWN_LINES] or lines[: last + 1][-_SHOWN_LINES:])


class Inquiry:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        shutil.copytree(Path(__file__).with_name("inside"), environment.folder, dirs_exist_ok=True)

    def ask(self, script: str, *arguments: str, seconds: float = 120) -> Any:
        """The script's answer comes in a file, because drivers and Stan write to stdout."""
        answer = self.environment.folder / "answer.json"
        answer.unlink(missing_ok=True)
        python = [f"{self.environment.root}/bin/python", "-E", "-s", "-B"]
        result = self.environment.run([*python, script, *arguments], seconds)
        if result.status == TIMED_OUT:
            raise ProbeError(f"no answer in {seconds:.0f} s")
        if result.status or not answer.exists():
            raise ProbeError(_gist(result.stdout + result.stderr) or f"exit status {result.status}")
        return json.loads(answer.read_text())
