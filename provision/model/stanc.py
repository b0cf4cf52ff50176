"""Asking an environment's stanc."""

import re
from collections.abc import Mapping

from provision.backends.environment import TIMED_OUT, Environment, Result
from provision.errors import RequestError, StanforgeError
from provision.explain import mir
from provision.explain.expressions import Expr, spell
from provision.model.sources import MAIN, Source
from provision.reading import printable

_SECONDS = 60
_LONGEST_COMPLAINT = 3000


def _declaration(variable: Expr) -> str:
    """Sizes play no part in stanc's choice."""
    kind = re.sub(r"\[(,*)\]", lambda found: f"[1{', 1' * len(found[1])}]", variable.type)
    kind = kind.replace("vector", "vector[1]").replace("matrix", "matrix[1, 1]")
    return f"{kind} {spell(variable)};"


class Stanc:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._answers: dict[str, bool] = {}

    def _run(self, name: str) -> Result:
        options = ["--use-opencl", "--allow-undefined", "--include-paths=.", "--o=model.hpp"]
        stanc = f"{self._environment.root}/bin/cmdstan/bin/stanc"
        argv = [stanc, *options, "--debug-transformed-mir", name]
        return self._environment.run(argv, _SECONDS, {"STANC_COLORS": "never"})

    def translate(self, sources: Mapping[str, Source]) -> tuple[mir.Program, str]:
        """The program as stanc would offload it, and its C++."""
        folder = self._environment.folder
        for name, source in sources.items():
            (folder / name).write_text(source.text, encoding="utf-8")
        result = self._run(MAIN)
        if result.status == 0:
            return mir.parse(result.stdout), (folder / "model.hpp").read_text(errors="replace")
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

    def offloads(self, call: Expr) -> bool:
        """Whether stanc would accept this call in a model block, and send it to the device."""
        variables = call.variables().values()
        data = " ".join(_declaration(each) for each in variables if each.data)
        others = " ".join(_declaration(each) for each in variables if not each.data)
        program = f"data {{ {data} }} parameters {{ {others} }} model {{ {_increment(call)} }}"
        if program not in self._answers:
            (self._environment.folder / "trial.stan").write_text(program, encoding="utf-8")
            result = self._run("trial.stan")
            steps = mir.parse(result.stdout).model if result.status == 0 else []
            self._answers[program] = any(
                arg.on_device for step in steps if step.kind == "target" for arg in step.value.args
            )
        return self._answers[program]


def _increment(call: Expr) -> str:
    outcome, *others = map(spell, call.args)
    return f"target += {call.name}({outcome}{' | ' if others else ''}{', '.join(others)});"
