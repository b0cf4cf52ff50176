"""An environment's row compiler. A stock environment has none, nor has an earlier release's."""

from provision import stored
from provision.backends.environment import Environment, Result
from provision.model import stanc
from stanforge_fusion.report import Verdict

_SECONDS = 300


def _python(environment: Environment, *arguments: str) -> Result:
    return environment.run([f"{environment.root}/bin/python", "-I", *arguments], _SECONDS)


def is_in(environment: Environment) -> bool:
    return _python(environment, "-c", "import stanforge_fusion").status == 0


def plan(environment: Environment) -> list[Verdict] | None:
    """For the program in the environment's folder. None if the compiler fails on it."""
    result = _python(environment, "-m", "stanforge_fusion", "plan", *stanc.for_cpu(environment))
    if result.status or not result.stdout:
        return None
    return stored.from_json(list[Verdict], result.stdout)
