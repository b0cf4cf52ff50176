"""The list of built environments: one JSON file each, in the user's state folder."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Literal

from provision import files, places
from provision.errors import RequestError, suggest
from provision.recipe.targets import load_target

FORMAT = 1

BackendName = Literal["docker", "prefix"]


@dataclass(frozen=True)
class Record:
    name: str
    target: str
    stock: bool
    backend: BackendName
    location: str
    """The image's tag, or the path of the published link."""
    built_at: float


def _folder() -> Path:
    return places.state() / "environments"


def save(record: Record) -> None:
    with files.replacing(_folder() / f"{record.name}.json") as partial:
        partial.write_text(json.dumps({"format": FORMAT, **asdict(record)}, indent=2))


def forget(record: Record) -> None:
    (_folder() / f"{record.name}.json").unlink(missing_ok=True)


def _read(path: Path) -> Record:
    try:
        stored = json.loads(path.read_text())
        if stored["format"] != FORMAT:
            raise RequestError(f"{path} was written by a newer stanforge.", "Upgrade stanforge.")
        return Record(**{field.name: stored[field.name] for field in fields(Record)})
    except (ValueError, KeyError, TypeError) as error:
        raise RequestError(
            f"{path} is damaged.", "Delete it, then run `stanforge build` again."
        ) from error


def all_records() -> list[Record]:
    """The one built last comes first."""
    return sorted(map(_read, _folder().glob("*.json")), key=lambda record: -record.built_at)


def select(target: str | None = None, name: str | None = None, stock: bool = False) -> Record:
    if target:
        load_target(target)
    records = all_records()
    if name:
        by_name = {record.name: record for record in records}
        if name not in by_name:
            remedy = suggest(name, by_name) if by_name else "Run `stanforge build`."
            raise RequestError(f"There is no environment '{name}'.", remedy)
        named = by_name[name]
        if (target and target != named.target) or (stock and not named.stock):
            raise RequestError(
                f"The environment {name} is not what --target or --stock asks for.",
                "Give --env alone.",
            )
        return named
    for record in records:
        if record.stock == stock and target in (None, record.target):
            return record
    wanted = " ".join(filter(None, ["stock" if stock else "", target, "environment"]))
    options = (f" --target {target}" if target else "") + (" --stock" if stock else "")
    raise RequestError(f"No {wanted} has been built.", f"Run `stanforge build{options}`.")
