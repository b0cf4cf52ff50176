"""Building a saved model as it was, whatever has become of the user's files and settings."""

import json
import os
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from . import names, places, records, sources
from .records import Record

# Any other variable could be one that make or clang reads.
_INHERITED = ("PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME", "LANG")


def _write(path: Path, content: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, "latin-1")


def _copy_of(header: str, mirror: Path) -> Path:
    return mirror / os.path.normpath(header).lstrip("/")


def _headers(record: Record) -> dict[str, str]:
    """A path that was relative to CmdStan's folder is now relative to this one."""
    moved = {
        str(places.CMDSTAN / Path(name).relative_to(record.cmdstan)): content
        for name, content in record.headers.items()
        if Path(name).is_relative_to(record.cmdstan)
    }
    return {os.path.normpath(name): text for name, text in (record.headers | moved).items()}


def _is_as_saved(name: str, headers: Mapping[str, str]) -> bool:
    return Path(name).is_file() and Path(name).read_bytes().decode("latin-1") == headers.get(name)


def _write_overlay(mirror: Path, headers: Collection[str]) -> None:
    """To clang, a header that has no copy in the mirror does not exist."""
    roots = [
        {"type": "file", "name": name, "external-contents": str(_copy_of(name, mirror))}
        for name in sorted(headers)
    ]
    text = json.dumps({"version": 0, "roots": roots}, ensure_ascii=False)
    Path(sources.overlay_file(str(mirror))).write_bytes(os.fsencode(text))


def _settings(record: Record, local: Path) -> tuple[list[str], dict[str, str]]:
    """make's arguments and variables, for the settings of that time."""
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    variables["MAKEFLAGS"] = f"-- {record.variables}"
    # In lower case, a switch outranks every other way of setting it.
    arguments = [switch.lower() for switch in record.switches]
    if record.settings is None:
        if (today := places.CMDSTAN / "make/local").exists() and today.read_bytes().strip():
            print("It was saved without make/local, which is read as it is now.", file=sys.stderr)
        return arguments, os.environ | variables
    text = ""
    for origin, name, value in record.settings:
        literal = value.replace("$", "$$")
        if origin == "environment":
            variables[name] = literal
        else:
            text += f"{'override ' * (origin == 'override')}define {name}\n{literal}\nendef\n"
    local.write_bytes(os.fsencode(text))
    return [*arguments, f"MAKE_LOCAL={local}"], variables


def _require_same_inputs(record: Record, again: Record) -> None:
    changed = {name for name, _ in record.edits.items() ^ again.edits.items()}
    changed |= {name for name, now in again.unsaved.items() if record.unsaved.get(name, now) != now}
    if changed:
        listed = "".join(f"\n  {places.CMDSTAN / name}" for name in sorted(changed))
        raise ValueError(
            "The saved model cannot be built again as it was. These files have changed since it "
            f"was compiled, and it holds no copy of them:{listed}\n"
            "Put them back, or make a new model from its Stan file."
        )


def replay(text: str, folder: Path) -> Path:
    """Builds the program in `folder`."""
    record = Record(**json.loads(text))
    program, mirror = folder / "model" / record.name, folder / "headers"
    headers = _headers(record)
    _write(Path(f"{program}.stan"), record.code)
    for name, content in headers.items():
        _write(_copy_of(name, mirror), content)
    arguments, variables = _settings(record, folder / "local")
    variables |= {"STANFORGE_RECORD": str(folder), sources.SAVED: str(mirror)}
    if record.user_header in record.headers:
        copy = _copy_of(record.user_header, mirror)
        arguments.append(f"USER_HEADER={names.for_make(str(copy))}")
    # A precompiled header that reads the mirror is of no use once that is gone.
    precompiling_anew = [
        f"SAVED_HEADERS=-ivfsoverlay {sources.overlay_file(str(mirror))}",
        f"PRECOMPILED_CACHE={folder}/precompiled",
    ]

    # A header that has appeared since, and is found first, is hidden for another try.
    known, precompiled = set(headers), set(map(os.path.normpath, record.precompiled))
    while True:
        as_saved = all(_is_as_saved(name, headers) for name in precompiled)
        _write_overlay(mirror, known - precompiled if as_saved else known)
        more = [] if as_saved else precompiling_anew
        made = records.make(*arguments, *more, str(program), variables=variables)
        if made.returncode:
            raise ValueError(
                f"The saved model could not be compiled again. Console:\n{made.stdout}"
            )
        if record.settings is None:
            return program
        again = Record(**json.loads((folder / "record.json").read_text()))
        if not (appeared := set(map(os.path.normpath, again.headers)) - known):
            _require_same_inputs(record, again)
            return program
        known |= appeared
        precompiled |= set(map(os.path.normpath, again.precompiled))
