"""Reads TOML into frozen dataclasses, and refuses what does not fit them."""

import dataclasses
import functools
import tomllib
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from provision.errors import RequestError, suggest

T = TypeVar("T")

_TOML_NAMES = {str: "a string", int: "an integer", float: "a decimal", bool: "true or false"}
_TOML_NAMES |= {list: "an array", dict: "a table"}

_MOST_BYTES = 4 << 20


class NewerFormatError(RequestError):
    """A later release wrote the file."""


def load(kind: type[T], path: Path, **given: object) -> T:
    """`given` fills the fields that do not come from the file."""
    return _record(kind, _read(path), path, given)


def load_format(kind: type[T], path: Path, newest: int) -> T:
    """Looks at the format number first: a later format may have keys that we do not know."""
    table = _read(path)
    found = _value(int, table.get("format", newest), path, "format")
    if not 1 <= found <= newest:
        raise NewerFormatError(
            f"{path} has format {found}, and this stanforge reads format {newest}.",
            "Upgrade stanforge.",
        )
    return _record(kind, table, path, {})


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MOST_BYTES:
        raise RequestError(f"{path} is over {_MOST_BYTES >> 20} MiB.", "Check that it is TOML.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise RequestError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise RequestError(f"{path} is not valid TOML: {error}.", "Correct that line.") from error


@functools.cache
def _hints(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind)


def _record(kind: type[T], table: dict[str, Any], path: Path, given: dict[str, object]) -> T:
    # A field such as `with_` stands for a key that is a keyword in Python.
    hints = _hints(kind)  # type: ignore[arg-type]
    names = {name.removesuffix("_"): name for name in hints if name not in given}
    for key in table:
        if key not in names:
            raise RequestError(f"{path} has an unknown key '{key}'.", suggest(key, names))
    for field in dataclasses.fields(kind):  # type: ignore[arg-type]
        required = field.default is field.default_factory is dataclasses.MISSING
        if required and field.name in names and field.name not in table:
            raise RequestError(f"{path} lacks the key '{field.name}'.", "Add it.")
    values = {names[key]: _value(hints[names[key]], table[key], path, key) for key in table}
    return kind(**given, **values)


def _value(hint: Any, value: Any, path: Path, key: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        if value not in arguments:
            raise RequestError(
                f"In {path}, '{key}' cannot be {value!r}.", suggest(str(value), arguments)
            )
        return value
    is_record = dataclasses.is_dataclass(hint)
    expected: Any = dict if is_record else list if origin is tuple else origin or hint
    if type(value) is not expected:
        raise RequestError(
            f"In {path}, '{key}' needs {_TOML_NAMES[expected]} where it has {value!r}.",
            "Correct that value.",
        )
    if is_record:
        return _record(hint, value, path, {})
    if origin is tuple:
        return tuple(_value(arguments[0], item, path, key) for item in value)
    if origin is dict:
        return {name: _value(arguments[1], item, path, name) for name, item in value.items()}
    return value
