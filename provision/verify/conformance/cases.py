"""From suite.toml to cases: a Stan statement each, over variables that they share."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from provision import stored
from stanforge_inside.probes.conformance.plans import Argument, Case, Domain, Plan

SUITE = Path(__file__).with_name("suite.toml")

_PROGRAMS = 4  # fewer would need more memory to compile; more would repeat the fixed costs


@dataclass(frozen=True)
class Function:
    arguments: tuple[str, ...]
    shapes: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    text: str = ""
    extremes: tuple[tuple[float, ...], ...] = ()


@dataclass(frozen=True)
class Suite:
    sizes: tuple[int, ...]
    orders: tuple[int, ...]
    domains: dict[str, Domain]
    forms: dict[str, dict[str, str]]
    distributions: dict[str, Function]
    expressions: dict[str, Function]


def load_suite() -> Suite:
    return stored.load_toml(Suite, SUITE)


def make_plans(suite: Suite) -> list[Plan]:
    distributions = _distribution_cases(suite)
    share = -(-len(distributions) // _PROGRAMS)
    groups = {"expressions": _expression_cases(suite)} | {
        f"distributions_{at}": distributions[at * share :][:share] for at in range(_PROGRAMS)
    }
    return [
        Plan(name, name == "expressions", tuple(cases), suite.sizes, suite.orders)
        for name, cases in groups.items()
        if cases
    ]


def _distribution_cases(suite: Suite) -> list[Case]:
    cases = []
    for name, function in suite.distributions.items():
        shapes = (function.shapes or _usual_shapes(suite, function)) + function.also
        for index, shape in enumerate(shapes):
            arguments = _reading_data(_arguments(suite, function, shape))
            first, *rest = (argument.text for argument in arguments)
            # `~` is compiled both with and without its constants, at twice the cost.
            if index == 0:
                statement = f"target += {name}({first}{' | ' * bool(rest)}{', '.join(rest)});"
            else:
                statement = f"{first} ~ {name.rpartition('_')[0]}({', '.join(rest)});"
            cases.append(Case(f"{name}({shape})", statement, arguments, function.extremes))
    return cases


def _reading_data(arguments: tuple[Argument, ...]) -> tuple[Argument, ...]:
    """A call that reads no container of data is a prior, and is not fused. So its first vector is
    read through an array of all its indices."""
    containers = [each for each in arguments if each.dimensions]
    if not all(each.is_parameter for each in containers):
        return arguments
    first = containers[0]
    gathered = replace(first, text=f"({first.text})[{first.variable}_indices]")
    return tuple(gathered if each is first else each for each in arguments)


def _expression_cases(suite: Suite) -> list[Case]:
    cases = []
    for name, function in suite.expressions.items():
        for shape in function.shapes or ["V" * len(function.arguments)]:
            arguments = _arguments(suite, function, shape)
            text = function.text
            for position, argument in enumerate(arguments, 1):
                text = text.replace(f"${position}", argument.variable)
            cases.append(Case(name, f"target += weighted_sum({text});", arguments))
    return cases


def _usual_shapes(suite: Suite, function: Function) -> tuple[str, ...]:
    vectors, scalars = "", ""
    for position, text in enumerate(function.arguments):
        domain, dimensions = _parse(suite, text)
        integer = domain.form == "integer"
        vectors += "v" if integer else "V"
        is_data = integer or position == 0 or "n" in dimensions
        scalars += "v" if is_data else "V" if dimensions else "S"
    return vectors, scalars


def _parse(suite: Suite, text: str) -> tuple[Domain, tuple[str, ...]]:
    domain, *dimensions = re.findall(r"\w+", text)
    return suite.domains[domain], tuple(dimensions)


def _arguments(suite: Suite, function: Function, shape: str) -> tuple[Argument, ...]:
    arguments = []
    for position, (given, letter) in enumerate(zip(function.arguments, shape, strict=True), 1):
        domain, declared = _parse(suite, given)
        dimensions = declared or ("n",)
        element = "int" if domain.form == "integer" else "real"
        match letter.upper():
            case "S":
                kind, dimensions = element, ()
            case "R":
                kind, dimensions = "row_vector", dimensions[-1:]
            case other if other == "A" or element == "int":
                kind = f"{element}s"
            case _:
                kind = "matrix" if len(dimensions) == 2 else "vector"
        form = suite.forms[letter.upper()][kind] if letter.upper() in suite.forms else "$"
        transposed = letter.upper() == "T"
        if transposed and kind == "vector":
            kind = "row_vector"
        variable = f"{'parameter' if letter.isupper() else 'data'}_{kind}_{position}"
        text = form.replace("$", variable)
        arguments.append(
            Argument(variable, kind, letter.isupper(), dimensions, domain, text, transposed)
        )
    return tuple(arguments)
