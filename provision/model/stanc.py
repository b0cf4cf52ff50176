"""An environment's stanc. All that the host asks of it goes through here."""

import re
from collections.abc import Mapping

from provision.backends.environment import TIMED_OUT, Environment, Result
from provision.errors import RequestError, StanforgeError
from provision.model.sources import MAIN, Source, write_sources
from provision.reading import printable

PROGRAM = "bin/cmdstan/bin/stanc"

_SECONDS = 60
_LONGEST_COMPLAINT = 3000
_LONGEST_REFUSAL = 2000
_TO_MIR = ("--allow-undefined", "--include-paths=.", "--debug-optimized-mir")


def run(environment: Environment, *arguments: str, seconds: float = _SECONDS) -> Result:
    argv = [f"{environment.root}/{PROGRAM}", *arguments]
    return environment.run(argv, seconds, {"STANC_COLORS": "never"})


def refusal(environment: Environment, seconds: float) -> str | None:
    """Why the program that is in the environment's folder cannot be compiled, if it cannot."""
    result = run(environment, "--include-paths=.", MAIN, seconds=seconds)
    printed = (result.stderr.strip() or result.stdout.strip())[-_LONGEST_REFUSAL:]
    return (printed or f"exit status {result.status}") if result.status else None


def translate(environment: Environment, sources: Mapping[str, Source]) -> tuple[str, str]:
    """Writes the MIR and the C++ that a build starts from, and gives the names of the files."""
    write_sources(sources, environment.folder)
    result = run(environment, *_TO_MIR, "--o=model.hpp", MAIN)
    if result.status == 0:
        (environment.folder / "model.mir").write_text(result.stdout, encoding="utf-8")
        return "model.mir", "model.hpp"
    complaint = re.sub(
        r"(?:\./)?(source\d+\.stan)",
        lambda found: sources[found[1]].path if found[1] in sources else found[0],
        printable(result.stderr.strip()[-_LONGEST_COMPLAINT:]),
    )
    if result.status == 1:
        raise RequestError(
            f"stanc does not accept {sources[MAIN].path}:\n{complaint}",
            "Mend the model. For a brms model, save stancode(fit) to a file and give that.",
        )
    reason = f"no answer in {_SECONDS} s" if result.status == TIMED_OUT else complaint
    raise StanforgeError(f"stanc failed: {reason}", "Run `stanforge verify`.")
