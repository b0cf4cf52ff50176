"""The inputs on which a conformance case is tried: each size, each extreme, and then each edge."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .plans import Argument, Case, Plan

Array = NDArray[np.float64 | np.int64]

_PREDICTORS = 3
_CLASSES = 4
_EDGE_SIZE = 65
_EXTREME_SIZE = 999


@dataclass(frozen=True)
class Input:
    label: str
    values: Mapping[str, Array]
    valid: bool = False
    empty: bool = False


def _draw(argument: Argument, sizes: Mapping[str, int], random: np.random.Generator) -> Array:
    shape = [int(each) if each.isdigit() else sizes[each] for each in argument.dimensions]
    low, high = argument.domain.range
    form = argument.domain.form
    if form == "integer":
        return np.asarray(random.integers(int(low), int(high), shape, endpoint=True))
    values = np.asarray(random.uniform(low, high, shape).round(6))
    if form == "sorted":
        return np.sort(values)
    if form == "dominant":  # well conditioned as a covariance, and as a triangle
        return (values / max(1, shape[0])).round(9) + 2 * np.eye(shape[0])
    return values


def inputs(case: Case, sizes: Iterable[tuple[int, int]]) -> Iterator[Input]:
    random = np.random.default_rng(1)
    arguments = case.arguments
    used = {dimension for argument in arguments for dimension in argument.dimensions}

    def draw(n: int, order: int, k: int = _PREDICTORS, c: int = _CLASSES) -> dict[str, Array]:
        given = {"n": n, "o": order, "k": k, "c": c, "g": c - 1}
        return {argument.variable: _draw(argument, given, random) for argument in arguments}

    for n, order in sizes:
        yield Input(f"size {n if 'n' in used else order}", draw(n, order), True, n == 0)
    if "k" in used:
        for k in (0, 1, 70):
            yield Input(f"{k} predictors", draw(_EDGE_SIZE, _EDGE_SIZE, k), True, k == 0)
    if used & {"c", "g"}:
        yield Input("70 classes", draw(_EXTREME_SIZE, 0, c=70), True)

    for extreme in case.extremes:
        values = draw(_EXTREME_SIZE, 0)
        for argument, value in zip(arguments, extreme, strict=True):
            if not np.isnan(value):
                values[argument.variable][...] = value
        yield Input(f"extreme ({', '.join(f'{value:g}' for value in extreme)})", values, True)

    for position, argument in enumerate(arguments, 1):
        name = argument.variable
        for edge in argument.domain.edges:
            values = draw(_EDGE_SIZE, _EDGE_SIZE)
            values[name].flat[-1] = edge
            yield Input(f"argument {position} = {edge:g}", values)
        if argument.dimensions == ("n",):
            for length in (0, 1, _EDGE_SIZE - 1):
                values = draw(_EDGE_SIZE, _EDGE_SIZE)
                values[name] = values[name][:length]
                yield Input(f"argument {position} of length {length}", values)


def stan_data(plan: Plan, which: int, values: Mapping[str, Array]) -> dict[str, ArrayLike]:
    """What group.stan declares, with the parameters as one `point` in Stan's order."""
    turned = {each.variable for each in plan.cases[which].arguments if each.transposed}
    point: list[ArrayLike] = [np.empty(0)]
    data: dict[str, ArrayLike] = {"which": which}
    for variable in plan.variables:
        name = variable.variable
        value = values.get(name, np.zeros([0] * len(variable.dimensions), int))
        if name in turned:
            value = value.T
        if value.ndim:
            data[f"{name}_size"] = value.shape
        if variable.is_parameter:
            point.append(value.ravel(order="F"))
        else:
            data[name] = value
    return data | {"point": np.concatenate(point)}
