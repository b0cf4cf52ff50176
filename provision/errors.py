"""Expected failures. Each says what happened and what to do, and has an exit status."""

import difflib
from collections.abc import Iterable


class StanforgeError(Exception):
    """A build or a check failed."""

    exit_status = 1

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)
        self.problem = problem
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.problem}\n{self.remedy}"


class RequestError(StanforgeError):
    """The request was wrong."""

    exit_status = 2


class UnavailableError(StanforgeError):
    """This machine lacks something that the request needs."""

    exit_status = 3


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for a mistyped name: the nearest one, and all there are."""
    names = sorted(known)
    nearest = difflib.get_close_matches(word.lower(), names, n=1, cutoff=0.5)
    guess = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return f"{guess}The choices are: {', '.join(names)}."
