"""Asks stanc which of Stan's functions it sends to the device, by calling every one."""

import re

from provision.backends.environment import Environment
from provision.environments.probing import ProbeError
from provision.model import stanc

_VARIABLES = {
    "int": "one_int",
    "real": "one_real",
    "array[] int": "ints",
    "array[] real": "reals",
    "vector": "column",
    "row_vector": "line",
    "matrix": "grid",
}
_DATA = (
    "int one_int; real one_real; array[2] int ints; array[2] real reals; "
    "vector[2] column; row_vector[2] line; matrix[2, 2] grid;"
)
_CONDITIONAL = re.compile(r"_(lpdf|lpmf|cdf|lcdf|lccdf)$")


def calling_model(signatures: str) -> str:
    """Prints each function's name and value, for its signatures with the most containers."""
    calls: dict[str, dict[int, list[list[str]]]] = {}
    for name, listed in re.findall(r"^(\w+)\((.+)\) => (?!void)", signatures, re.MULTILINE):
        types = listed.split(", ")
        if set(types) <= _VARIABLES.keys() and not name.endswith(("_rng", "_jacobian")):
            containers = sum(each not in ("int", "real") for each in types)
            calls.setdefault(name, {}).setdefault(containers, []).append(types)
    lines = []
    for name, by_count in calls.items():
        fullest = by_count[max(by_count)]
        # stanc keeps some shapes on the CPU, such as a GLM of one row, so try the two ends.
        for types in (fullest[0], fullest[-1]):
            first, *rest = (_VARIABLES[each] for each in types)
            separator = " | " if _CONDITIONAL.search(name) else ", "
            arguments = separator.join([first, ", ".join(rest)]) if rest else first
            lines.append(f'print("@{name}@", {name}({arguments}));')
    return "\n".join([f"data {{ {_DATA} }}", "model {", *lines, "}"])


def sent_to_device(cpp: str) -> set[str]:
    calls = re.findall(r'"@(\w+)@"\);([^;]*);', cpp)
    return {name for name, call in calls if "_opencl__" in call or "to_matrix_cl(" in call}


def offloaded_functions(environment: Environment) -> set[str]:
    def ask(*arguments: str) -> str:
        result = stanc.run(environment, *arguments, seconds=300)
        if result.status:
            raise ProbeError(f"stanc failed: {result.stderr[-400:]}")
        return result.stdout

    model = environment.folder / "every_function.stan"
    model.write_text(calling_model(ask("--dump-stan-math-signatures")))
    ask("--use-opencl", model.name)
    return sent_to_device(model.with_suffix(".hpp").read_text())
