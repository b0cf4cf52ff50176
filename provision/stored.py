"""Reads stored TOML and JSON into typed values, and refuses what does not fit the type."""

import json
import reprlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import cattrs
from cattrs import cols
from cattrs.gen import make_dict_structure_fn

from provision.backports import tomllib
from provision.errors import RequestError, suggest
from provision.reading import as_text

T = TypeVar("T")
_Hook = Callable[[Any, Any], Any]

_TOML_NAMES = {str: "a string", int: "an integer", float: "a decimal", bool: "true or false"}
_TOML_NAMES |= {list: "an array", dict: "a table"}
_MOST_BYTES = 4 << 20


class NewerFormatError(RequestError):
    """A later release wrote the file."""


class _MismatchError(Exception):
    """Its arguments are the value found, and the type or the choices wanted."""


def from_json(kind: type[T], text: str | bytes) -> T:
    """Ignores unknown keys. Raises ValueError for bad JSON, and for JSON of another shape."""
    try:
        return _JSON.structure(json.loads(text), kind)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
    except (cattrs.BaseValidationError, _MismatchError) as error:
        key, cause = next(_causes(error))
        raise ValueError(f"'{key}' is missing or has a wrong value: {cause!r}") from error


def load_toml(kind: type[T], path: Path, **given: object) -> T:
    """`given` fills the fields that do not come from the file."""
    return _structure(kind, _read(path), path, given)


def load_versioned_toml(kind: type[T], path: Path, newest: int) -> T:
    """Looks at the format number first: a later format may have keys that we do not know."""
    table = _read(path)
    found = table.get("format", newest)
    if type(found) is int and not 1 <= found <= newest:
        raise NewerFormatError(
            f"{path} has format {found}, and this stanforge reads format {newest}.",
            "Upgrade stanforge.",
        )
    return _structure(kind, table, path, {})


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MOST_BYTES:
        raise RequestError(f"{path} is over {_MOST_BYTES >> 20} MiB.", "Check that it is TOML.")
    try:
        return tomllib.loads(as_text(path.read_bytes(), str(path)))
    except RecursionError as error:
        raise RequestError(f"{path} is nested too deeply.", "Check that it is TOML.") from error
    except ValueError as error:  # also an integer of thousands of digits
        raise RequestError(f"{path} is not valid TOML: {error}.", "Correct that line.") from error


def _structure(kind: type[T], table: dict[str, Any], path: Path, given: dict[str, object]) -> T:
    def unknown(keys: Iterable[str], record: Any) -> RequestError:
        known = [_key(field.name) for field in fields(record) if field.name not in given]
        return RequestError(f"{path} has an unknown key '{min(keys)}'.", suggest(min(keys), known))

    if reserved := table.keys() & given:
        raise unknown(reserved, kind)
    try:
        return _TOML.structure(table | given, kind)
    except cattrs.BaseValidationError as error:
        causes = list(_causes(error))
    for _, cause in causes:  # first, because a mistyped key is also a missing one
        if isinstance(cause, cattrs.ForbiddenExtraKeysError):
            raise unknown(cause.extra_fields, cause.cl)
    key, cause = causes[0]
    if isinstance(cause, KeyError):
        raise RequestError(f"{path} lacks the key '{key}'.", "Add it.")
    value, wanted = cause.args
    shown = repr(value) if isinstance(value, str) else reprlib.repr(value)  # it may be very deep
    if isinstance(wanted, tuple):
        word = value if isinstance(value, str) else shown
        raise RequestError(f"In {path}, '{key}' cannot be {shown}.", suggest(word, wanted))
    raise RequestError(
        f"In {path}, '{key}' needs {_TOML_NAMES[wanted]} where it has {shown}.",
        "Correct that value.",
    )


def _causes(error: Exception, key: str = "") -> Iterator[tuple[str, Exception]]:
    """Each fault in a tree of cattrs's errors, with the innermost key that leads to it."""
    for note in getattr(error, "__notes__", ()):
        name = vars(note).get("name", vars(note).get("index"))
        key = _key(name) if isinstance(name, str) else key
    if not isinstance(error, cattrs.BaseValidationError):
        yield key, error
        return
    for inner in error.exceptions:
        yield from _causes(inner, key)


def _key(field: str) -> str:
    """A field such as `with_` stands for a key that is a keyword in Python."""
    return field.removesuffix("_")


def _only(stored_as: type, hook: _Hook = lambda value, _: value) -> _Hook:
    """cattrs would coerce: it reads "abc" as three strings, and "false" as true."""

    def checked(value: Any, hint: Any) -> Any:
        if type(value) is stored_as or (stored_as, type(value)) == (float, int):
            return hook(value, hint)
        if type(value) is hint:  # given, not stored
            return value
        raise _MismatchError(value, stored_as)

    return checked


def _choice(value: Any, hint: Any) -> Any:
    if value not in get_args(hint):
        raise _MismatchError(value, get_args(hint))
    return value


def _has_origin(origin: object) -> Callable[[object], bool]:
    return lambda hint: get_origin(hint) is origin


def _is_open_tuple(hint: object) -> bool:
    return get_origin(hint) is tuple and ... in get_args(hint)


def _converter(*, forbid_extra_keys: bool) -> cattrs.Converter:
    converter = cattrs.Converter(forbid_extra_keys=forbid_extra_keys)

    def record(kind: Any) -> _Hook:
        keys: dict[str, Any] = {f.name: cattrs.override(rename=_key(f.name)) for f in fields(kind)}
        return _only(dict, make_dict_structure_fn(kind, converter, **keys))

    def collection(stored_as: type, factory: Callable[..., _Hook]) -> Callable[[Any], _Hook]:
        return lambda hint: _only(stored_as, factory(hint, converter))

    for scalar in (str, int, float, bool):
        converter.register_structure_hook(scalar, _only(scalar))
    converter.register_structure_hook_func(_has_origin(Literal), _choice)
    for applies, factory in (
        (is_dataclass, record),
        (_has_origin(dict), collection(dict, cols.mapping_structure_factory)),
        (_has_origin(list), collection(list, cols.list_structure_factory)),
        (_is_open_tuple, collection(list, cols.homogenous_tuple_structure_factory)),
    ):
        converter.register_structure_hook_factory(applies, factory)
    return converter


_TOML = _converter(forbid_extra_keys=True)
_JSON = _converter(forbid_extra_keys=False)
