"""Expands the rules of expressions.toml and statements.toml at random.

`$name` stands for one of that rule's choices. `$kind:name` also sets the kind of value that `$same`
stands for inside it. A rule `name_leaf` takes over from `name` as an expression grows deep.
`$number` is unique, and `$kind:increment`, `:value` and `:unnormalised` are uses of a density.
`:tail` is one of its log cdfs, and `:area` its cdf.
"""

import itertools
import re
import tomllib
from functools import partial
from pathlib import Path
from random import Random

from tests.generated.programs import Call
from tests.generated.rows.densities import density

RULES = {
    name: choices
    for file in ("expressions.toml", "statements.toml")
    for name, choices in tomllib.loads(Path(__file__).with_name(file).read_text()).items()
}
_REFERENCE = re.compile(r"\$(?:(row|datum|column|data_column|scalar|glm|same):(?=\w))?(\w+)")


def _cdf(kind: str, call: Call) -> str:
    return call.value().replace(call.name, f"{call.name[:-4]}{kind}", 1)


_USES = {
    "value": [Call.value],
    "unnormalised": [lambda call: call.value("u")],
    "tail": [partial(_cdf, "lcdf"), partial(_cdf, "lccdf")],
    "area": [partial(_cdf, "cdf")],
    "increment": [
        lambda call: f"{call.tilde()};",
        lambda call: f"{call.tilde()};",
        lambda call: f"target += {call.value()};",
        lambda call: f"target += {call.value('u')};",
    ],
}


class Grammar:
    def __init__(self, random: Random) -> None:
        self._random, self._numbers = random, itertools.count(1)

    def expand(self, text: str, kind: str = "row", depth: int = 0) -> str:
        def replace(reference: re.Match) -> str:
            wanted = kind if reference[1] in (None, "same") else reference[1]
            return self._choose(kind if reference[2] == "same" else reference[2], wanted, depth)

        return _REFERENCE.sub(replace, text)

    def _choose(self, name: str, kind: str, depth: int) -> str:
        if name == "number":
            return str(next(self._numbers))
        if name in _USES:
            use = self._random.choice(_USES[name])
            call = density(self._random, kind, has_cdf=name in ("tail", "area"))
            return self.expand(use(call), kind, depth + 1)
        if f"{name}_leaf" in RULES:
            if self._random.random() < 0.3 + 0.3 * depth:
                name += "_leaf"
            depth += 1
        return self.expand(self._random.choice(RULES[name]), kind, depth)
