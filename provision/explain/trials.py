"""Asking stanc about a call that is not in the model, by writing a small model around it."""

import re

from provision.backends.environment import Environment
from provision.explain import mir
from provision.explain.expressions import Expr, spell
from provision.model import stanc


class Trials:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._answers: dict[str, bool] = {}

    def offloads(self, call: Expr) -> bool:
        """Whether stanc would accept this call in a model block, and send it to the device."""
        variables = call.variables().values()
        data = " ".join(_declaration(each) for each in variables if each.data)
        others = " ".join(_declaration(each) for each in variables if not each.data)
        program = f"data {{ {data} }} parameters {{ {others} }} model {{ {_increment(call)} }}"
        if program not in self._answers:
            text = stanc.trial_mir(self._environment, program)
            steps = mir.parse(text).model if text else []
            self._answers[program] = any(
                arg.on_device for step in steps if step.kind == "target" for arg in step.value.args
            )
        return self._answers[program]


def _declaration(variable: Expr) -> str:
    """Sizes play no part in stanc's choice."""
    kind = re.sub(r"\[(,*)\]", lambda found: f"[1{', 1' * len(found[1])}]", variable.type)
    kind = kind.replace("vector", "vector[1]").replace("matrix", "matrix[1, 1]")
    return f"{kind} {spell(variable)};"


def _increment(call: Expr) -> str:
    outcome, *others = map(spell, call.args)
    return f"target += {call.name}({outcome}{' | ' if others else ''}{', '.join(others)});"
