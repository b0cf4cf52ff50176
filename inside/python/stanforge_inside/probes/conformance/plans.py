"""The cases that the host sends to be run. Both import this file, so it needs no library."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Literal


@dataclass(frozen=True)
class Domain:
    range: tuple[float, ...]
    edges: tuple[float, ...]
    form: Literal["plain", "integer", "sorted", "dominant"] = "plain"


@dataclass(frozen=True)
class Argument:
    variable: str
    type: str
    is_parameter: bool
    dimensions: tuple[str, ...]
    domain: Domain
    text: str
    """The variable, or an expression of it."""
    transposed: bool


@dataclass(frozen=True)
class Case:
    name: str
    statement: str
    arguments: tuple[Argument, ...]
    extremes: tuple[tuple[float, ...], ...] = ()


@dataclass(frozen=True)
class Plan:
    """One Stan program, which holds several cases."""

    model: str
    uses_header: bool
    cases: tuple[Case, ...]
    sizes: tuple[int, ...]
    orders: tuple[int, ...]

    @property
    def variables(self) -> list[Argument]:
        """Those that its cases share, in the order of their declarations."""
        shared = {each.variable: each for case in self.cases for each in case.arguments}
        return [shared[name] for name in sorted(shared)]


def to_json(plans: list[Plan]) -> str:
    return json.dumps(plans, default=vars)


def from_json(text: str) -> list[Plan]:
    """An environment has no cattrs. Each class is known by the names of its fields."""
    kinds: dict[tuple[str, ...], type] = {
        tuple(field.name for field in fields(kind)): kind for kind in (Domain, Argument, Case, Plan)
    }

    def frozen(value: object) -> object:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    def record(table: Mapping[str, object]) -> object:
        return kinds[tuple(table)](*map(frozen, table.values()))

    return list(json.loads(text, object_hook=record))
