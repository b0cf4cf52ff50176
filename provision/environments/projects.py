"""Which environments are a project's, wherever its folder has gone.

An environment's make/local, packages and files are kept under the project's label, which is made
from its first path. Nothing is written in the project: its files are recognised as they are.
"""

import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path

from provision import files, output, places
from provision.backends.parts import migrations
from provision.environments import records
from provision.environments.records import Record
from provision.errors import RequestError
from provision.recipe.locks import digest
from provision.recipe.project import FILE_NAME, LOCK_NAME, Project, find_project, label_for
from provision.stored import from_json

_MOST_IDENTITIES = 16
# What follows the target in the name of a project's environment.
_LABEL = re.compile(r"-(.*?[0-9a-f]{6})(-stock)?-(docker|prefix(-[0-9a-f]{6})?)")


@dataclass(frozen=True)
class _Known:
    """It outlasts `clean`, as the user's files do."""

    label: str
    folder: str
    identities: tuple[str, ...] = ()
    """Of the project's files. A move on one disk keeps them, and no copy has them."""
    likenesses: tuple[str, ...] = ()
    """Their contents and times, which a move to another disk keeps, and so may a copy."""

    def owns(self, record: Record) -> bool:
        return bool(record.project) and _label_of(record) == self.label


def _label_of(record: Record) -> str:
    named = _LABEL.fullmatch(record.name.removeprefix(record.target))
    return named[1] if named else label_for(Path(record.project))


def containing(start: Path) -> Project | None:
    """The project that this folder is in, with the label that its environments have."""
    if not (project := find_project(start)):
        return None
    known, here = _all_known(), _seen(project.folder)
    if found := _recognise(project, here, known):
        with suppress(OSError):  # the home is read-only, and it is recognised again next time
            _settle(found, here, known)
        return replace(project, known_as=found.label)
    taken = {each.label for each in known}
    labels = (label_for(project.folder, attempt) for attempt in count())
    return replace(project, known_as=next(label for label in labels if label not in taken))


def remember(project: Project) -> None:
    known = _all_known()
    found = next((each for each in known if each.label == project.label), None)
    for record in () if found else stranded():
        output.note(
            f"{record.name} is from {record.project}, which is gone. If that was this project, "
            f"`stanforge build --adopt {record.name}` brings back its packages and files."
        )
    here = _seen(project.folder)
    _settle(found or replace(here, label=project.label), here, known)


def adopt(start: Path, record: Record) -> None:
    """For a project that has come in a way that cannot be recognised, such as a new clone."""
    if not (project := find_project(start)):
        raise RequestError("--adopt is for a project.", "Run it in the project's folder.")
    if record not in stranded() and record.project != str(project.folder):
        whose = f"still belongs to {record.project}" if record.project else "is not a project's"
        raise RequestError(f"{record.name} {whose}.", "Leave out --adopt.")
    here = _seen(project.folder)
    known = [_Known(it.label, it.folder) if it.folder == here.folder else it for it in _all_known()]
    _settle(next(each for each in known if each.owns(record)), here, known)


def stranded() -> list[Record]:
    """The environments whose projects are not where they were last seen."""
    return [each for each in records.all_records() if each.project and _is_gone(each.project)]


def _is_gone(folder: str) -> bool:
    return not os.path.lexists(Path(folder, FILE_NAME))


def _seen(folder: Path) -> _Known:
    identities, likenesses = [], []
    for path in (folder / FILE_NAME, folder / LOCK_NAME):
        with suppress(OSError):
            status = path.lstat()
            identities.append(f"{status.st_ino} {status.st_ctime_ns}")
            likenesses.append(digest(f"{int(status.st_mtime)} {path.read_bytes()!r}"))
    return _Known("", str(folder), tuple(identities), tuple(likenesses))


def _recognise(project: Project, here: _Known, known: list[_Known]) -> _Known | None:
    """A copy takes nothing from an original that is still there, and gives back what it took."""

    def is_the_same(other: _Known) -> bool:
        return not {*here.identities}.isdisjoint(other.identities)

    def is_alike(other: _Known) -> bool:
        if other.likenesses:
            return not {*here.likenesses}.isdisjoint(other.likenesses)
        return any(
            migrations.was_built_from(project, it.target, it.project_state, it.built_at)
            for it in filter(other.owns, records.all_records())
        )

    own = [each for each in known if each.folder == here.folder]
    moved = [it for it in known if is_the_same(it) and not is_the_same(_seen(Path(it.folder)))]
    alike = [each for each in known if _is_gone(each.folder) and is_alike(each)]
    alike.sort(key=lambda each: Path(each.folder).name != project.folder.name)
    return next(iter([*filter(is_the_same, own), *moved, *own, *alike]), None)


def _settle(found: _Known, here: _Known, known: list[_Known]) -> None:
    has_moved = found.folder != here.folder
    for other in known:
        if other.folder == here.folder and other.label != found.label:
            _save(replace(other, folder=f"{other.folder} (replaced)"))
    is_original = has_moved and not {*here.identities}.isdisjoint(found.identities)
    earlier = () if is_original else found.identities
    identities = tuple(dict.fromkeys((*here.identities, *earlier)))[:_MOST_IDENTITIES]
    _save(replace(here, label=found.label, identities=identities))
    if has_moved:
        output.note(f"This project was in {found.folder}. It keeps its environments.")


def _folder() -> Path:
    return places.state() / "projects"


def _save(project: _Known) -> None:
    path, text = _folder() / f"{project.label}.json", json.dumps(asdict(project), indent=2)
    if not path.exists() or path.read_text("utf-8", "replace") != text:
        files.write_text(path, text)
    for record in records.all_records():
        if project.owns(record) and record.project != project.folder:
            records.save(replace(record, project=project.folder))


def _all_known() -> list[_Known]:
    known = []
    for path in sorted(_folder().glob("*.json")):
        try:
            known.append(from_json(_Known, path.read_bytes()))
        except ValueError as error:
            raise RequestError(f"{path} is damaged.", "Delete it, and try again.") from error
    for record in records.all_records():
        if record.project and not any(each.owns(record) for each in known):
            known.append(_Known(_label_of(record), record.project))
    return known
