"""Whether a built environment still has the packages of its lock."""

from provision import output
from provision.backends.parts import drift
from provision.environments.records import Record
from provision.errors import StanforgeError
from provision.recipe.locks import Lock


def differences(record: Record, lock: Lock) -> list[str]:
    return drift.differences(record.root, record.published_name, lock)


def remedy(record: Record) -> str:
    if record.is_carried:
        return "To have the locked packages again, install the export afresh, in a new folder."
    return f"To have the locked packages again, run `{record.restore_command}`."


def report(record: Record, lock: Lock, changed: bool, strict: bool) -> None:
    """How `build` ends. If `strict`, a difference is a failure."""
    if unused := drift.unused(record.root, record.published_name, lock):
        output.note(f"Python loads the locked packages, and not your {', '.join(unused)}.")
    if not (found := differences(record, lock)):
        output.note(f"{record.name} is {'built' if changed else 'up to date'}: {record.location}")
        return
    listed = "".join(f"\n  {each}" for each in found)
    problem = f"{record.name} is built, but differs from its lock:{listed}"
    if strict:
        raise StanforgeError(problem, remedy(record))
    output.note(f"{problem}\n{remedy(record)}")
