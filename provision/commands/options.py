"""What several tasks have in common."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import invoke

from provision import output
from provision.environments import records
from provision.environments.records import Record
from provision.errors import RequestError
from provision.recipe.project import find_project

JSON_HELP = {"json": "Print only JSON on stdout."}
ENVIRONMENT_HELP = {
    "target": "Use the environment built last for this target.",
    "env": "Use the environment with this name; `targets` lists them.",
    "stock": "Use the stock environment.",
}


def task(**options: Any) -> Callable[[Callable[..., Any]], invoke.Task[Any]]:
    """Invoke's decorator, without the short flags that it would invent."""
    return lambda body: invoke.Task(body, auto_shortflags=False, **options)


def require_values(**options: object) -> None:
    """An unset shell variable must not stand for the default."""
    for name, value in options.items():
        if isinstance(value, str) and not value.strip():
            raise RequestError(f"--{name} is empty.", "Give it a value, or leave it out.")


def whole_number(name: str, text: str, most: int) -> int:
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most):
        raise RequestError(f"--{name} is '{text}'.", f"Give a whole number from 1 to {most}.")
    return int(text)


def chosen_environment(target: str | None, env: str | None, stock: bool) -> Record:
    record = records.select(target, env, stock, None if env else find_project(Path.cwd()))
    output.note(f"Using {record.name} ({record.location}).")
    return record
