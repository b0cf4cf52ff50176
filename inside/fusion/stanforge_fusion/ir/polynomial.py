"""Amounts that depend on the data. A name stands for an integer, or for the mean of an array."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

Term = tuple[tuple[str, ...], float]


@dataclass(frozen=True)
class Polynomial:
    terms: tuple[Term, ...] = ()

    @staticmethod
    def of(value: "Polynomial | float | str") -> "Polynomial":
        if isinstance(value, Polynomial):
            return value
        return _collected([((value,), 1) if isinstance(value, str) else ((), value)])

    @property
    def is_constant(self) -> bool:
        return not any(names for names, _ in self.terms)

    def __add__(self, other: "Polynomial | float") -> "Polynomial":
        return _collected(self.terms + Polynomial.of(other).terms)

    def __sub__(self, other: "Polynomial | float") -> "Polynomial":
        return self + Polynomial.of(other) * -1

    def __mul__(self, other: "Polynomial | float") -> "Polynomial":
        theirs = Polynomial.of(other).terms
        return _collected((tuple(sorted(a + b)), x * y) for a, x in self.terms for b, y in theirs)

    def at(self, sizes: Mapping[str, float]) -> float:
        return max(0, sum(x * math.prod(sizes[it] for it in names) for names, x in self.terms))

    def __str__(self) -> str:
        terms = (
            " * ".join([f"{x:g}"] * (x != 1 or not names) + [*names]) for names, x in self.terms
        )
        return " + ".join(terms).replace("+ -", "- ") or "0"


def _collected(terms: Iterable[Term]) -> Polynomial:
    found: dict[tuple[str, ...], float] = {}
    for names, factor in terms:
        found[names] = found.get(names, 0) + factor
    kept = (each for each in found.items() if each[1])
    return Polynomial(tuple(sorted(kept, key=lambda each: (-len(each[0]), each[0]))))


def total(parts: Iterable[Polynomial]) -> Polynomial:
    return _collected(term for each in parts for term in each.terms)


def product(parts: Iterable[Polynomial]) -> Polynomial:
    found = Polynomial.of(1)
    for each in parts:
        found *= each
    return found
