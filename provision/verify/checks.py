"""Checks, the report they make up, and the rule by which one waits for another."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal

from provision import output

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


class ProbeError(Exception):
    """A command inside the environment failed, so the probe that ran it fails."""


@dataclass(frozen=True)
class Probe:
    name: str
    title: str
    run: Callable[[], Outcome]
    remedy: str
    """What to do if a command of the probe's crashes or hangs."""
    needs: tuple[str, ...] = ()


def run_probes(probes: Iterable[Probe], outcomes: dict[str, Outcome]) -> None:
    """A probe whose precondition did not pass is not run, so the first failure is the cause."""
    for probe in probes:
        unmet = next((name for name in probe.needs if outcomes[name].status != "pass"), None)
        if unmet:
            outcomes[probe.name] = waiting_for(unmet, outcomes[unmet])
            continue
        try:
            with output.step(probe.title) if probe.title else nullcontext():
                outcomes[probe.name] = probe.run()
        except ProbeError as error:
            outcomes[probe.name] = failed(str(error), probe.remedy)


@dataclass(frozen=True)
class Report:
    target: str
    environment: str
    device: Mapping[str, str] | None
    checks: Mapping[str, Outcome]

    @property
    def cause(self) -> str | None:
        """The first check that failed or, with none, the first that was not checked."""
        for status in ("fail", "not-checked"):
            for name, outcome in self.checks.items():
                if outcome.status == status:
                    return name
        return None

    @property
    def status(self) -> Status:
        return self.checks[self.cause].status if self.cause else "pass"

    @property
    def exit_status(self) -> int:
        return {"pass": 0, "fail": 1, "not-checked": 3}[self.status]
