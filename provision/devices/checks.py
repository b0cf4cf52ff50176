"""Checks, their outcomes, and the rule by which one waits for another."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal

from provision import output
from provision.environments.probing import ProbeError

Status = Literal["pass", "fail", "not-checked"]

TOLERANCE = 1e-10
"""The most that |device - cpu| / max(1, |cpu|) may be."""


@dataclass(frozen=True)
class Outcome:
    status: Status
    detail: str
    remedy: str = ""


def passed(detail: str) -> Outcome:
    return Outcome("pass", detail)


def failed(detail: str, remedy: str) -> Outcome:
    return Outcome("fail", detail, remedy)


def not_checked(detail: str, remedy: str) -> Outcome:
    return Outcome("not-checked", detail, remedy)


def waiting_for(name: str, outcome: Outcome) -> Outcome:
    return not_checked(f"needs {name}", outcome.remedy)


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    run: Callable[[], Outcome]
    remedy: str
    """What to do if one of its commands crashes or hangs."""
    needs: tuple[str, ...] = ()


def run_checks(checks: Iterable[Check], earlier: Mapping[str, Outcome]) -> dict[str, Outcome]:
    """The earlier outcomes, and then these.

    A check whose precondition did not pass is not run, so the first failure is the cause.
    """
    outcomes = dict(earlier)
    for check in checks:
        unmet = next((name for name in check.needs if outcomes[name].status != "pass"), None)
        if unmet:
            outcomes[check.name] = waiting_for(unmet, outcomes[unmet])
            continue
        try:
            with output.step(check.title) if check.title else nullcontext():
                outcomes[check.name] = check.run()
        except ProbeError as error:
            outcomes[check.name] = failed(str(error), check.remedy)
    return outcomes


def first_cause(outcomes: Mapping[str, Outcome]) -> str | None:
    """The first check that failed or, with none, the first that was not checked."""
    for status in ("fail", "not-checked"):
        for name, outcome in outcomes.items():
            if outcome.status == status:
                return name
    return None
