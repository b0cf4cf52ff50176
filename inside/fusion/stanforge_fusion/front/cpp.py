"""Finds the statements of the tree in stanc's C++, which has them in the same order."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from .tree import Model, Stmt, statements

TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|//.*|(?:\w|::)+|\S')
# One with no statements has no `try`.
_LOG_DENSITY = re.compile(r"(?ms)^  log_prob_impl\(.*?^    (?:try (\{$.*?^    \}) catch |return )")
_DRAW = re.compile(r"(?ms)^  write_array_impl\(.*?^    try (\{$.*?^    \}) catch ")
_FUNCTION_BODY = re.compile(r"(?ms)^  try (\{$.*?^  \}) catch ")
_DECLARATION = re.compile(r"(?s)(.*?(\w+))\s*(?:=\s*(.*))?;")
_LOCATION = re.compile(r"\" \(in '(?:\./)?(.*?)', line (\d+), column (\d+)")
_BEGINNINGS = {"target": "lp_accum__", "for": "for", "while": "while", "if": "if"}
_BEGINNINGS |= {"block": "{", "profile": "{", "break": "break", "continue": "continue"}


class MismatchError(Exception):
    """The C++ is not laid out as this release of the compiler expects."""


class Location(NamedTuple):
    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    first: str
    location: int
    """The value of current_statement__."""
    blocks: tuple[list["Span"], ...]


class _Parser:
    def __init__(self, cpp: str, start: int, end: int) -> None:
        self._tokens = [it for it in TOKEN.finditer(cpp, start, end) if not it[0].startswith("//")]
        self._at = self._location = 0

    def _peek(self) -> str:
        return self._tokens[self._at][0]

    def _skip_to(self, end: str) -> None:
        depth = 0
        while depth or self._peek() != end:
            depth += (self._peek() in "({") - (self._peek() in ")}")
            self._at += 1

    def block(self) -> list[Span]:
        self._at += 1
        found = []
        while self._peek() != "}":
            span = self._statement()
            if span.first == "current_statement__":
                self._location = int(self._tokens[self._at - 2][0])
            elif span.first != "stan::math::profile":
                found.append(span)
        self._at += 1
        return found

    def _statement(self) -> Span:
        first, location, blocks = self._tokens[self._at], self._location, []
        if first[0] in ("if", "for", "while", "{"):
            self._skip_to("{")
            blocks.append(self.block())
            if first[0] == "if" and self._peek() == "else":
                self._at += 1
                blocks.append(self.block() if self._peek() == "{" else [self._statement()])
        else:
            self._skip_to(";")
            self._at += 1
        return Span(
            first.start(), self._tokens[self._at - 1].end(), first[0], location, tuple(blocks)
        )


def _is_empty(span: Span) -> bool:
    return span.first == "{" and all(map(_is_empty, span.blocks[0]))


def _paired(block: Sequence[Stmt], spans: Sequence[Span]) -> Iterator[tuple[Stmt, Span]]:
    # Where --O1 has emptied a block, stanc may write nothing.
    block = [it for it in block if {each.kind for each in statements([it])} - {"block", "profile"}]
    spans = [each for each in spans if not _is_empty(each)]
    while len(spans) == 1 and spans[0].first == "{" and not _is_one_cpp_block(block):
        spans = spans[0].blocks[0]
    if _is_one_cpp_block(block) and [each.first for each in spans] != ["{"]:
        if block[0].kind != "call":
            yield from _paired(block[0].body, spans)
        return
    if len(block) != len(spans):
        raise MismatchError(f"{len(block)} statements became {len(spans)}")
    for statement, span in zip(block, spans, strict=True):
        if span.first != _BEGINNINGS.get(statement.kind, span.first):
            raise MismatchError(f"a {statement.kind} statement begins with {span.first}")
        yield statement, span
        if statement.kind in _BEGINNINGS:
            for inner, found in zip(
                (statement.body, statement.otherwise), span.blocks, strict=False
            ):
                yield from _paired(inner, found)


def _is_one_cpp_block(block: Sequence[Stmt]) -> bool:
    """stanc merges such a block with the one around it."""
    return len(block) == 1 and (
        block[0].kind in ("block", "profile")
        or (block[0].kind == "call" and block[0].given.calls("FnReject", "FnFatalError"))
    )


def find(body: Sequence[Stmt], cpp: str) -> list[dict[Stmt, Span]]:
    """stanc writes the log density twice: without gradients, and with them, as `body` is.

    --O1 may find less dead code in the first copy, which is then left as it is."""
    copies = [
        _Parser(cpp, *found.span(1)).block() if found[1] else []
        for found in _LOG_DENSITY.finditer(cpp)
    ]
    if len(copies) != 2:
        raise MismatchError(f"the log density stands {len(copies)} times")
    found = [dict(_paired(body, copies[1]))]
    with suppress(MismatchError):
        found.insert(0, dict(_paired(body, copies[0])))
    return found


def find_in_draw(body: Sequence[Stmt], cpp: str) -> dict[Stmt, Span]:
    if not (found := _DRAW.search(cpp)):
        raise MismatchError("nothing writes a draw")
    return dict(_paired(body, _Parser(cpp, *found.span(1)).block()))


def log_densities(cpp: str) -> list[str]:
    """The statements of each copy."""
    return _LOG_DENSITY.findall(cpp)


def declared(text: str) -> tuple[str, ...]:
    """A declaration up to its name, that name, and its value."""
    found = _DECLARATION.fullmatch(text)
    assert found
    return found.groups("")


def _unescaped(literal: str) -> str:
    """The C++ was read as Latin-1, so that each of its bytes is kept."""
    return (
        literal.encode("latin-1")
        .decode("unicode_escape")
        .encode("latin-1")
        .decode(errors="replace")
    )


def in_functions(model: Model, cpp: str) -> dict[Stmt, Span]:
    """As far as they can be paired."""
    spans: dict[Stmt, Span] = {}
    bodies = [each.body for each in model.functions if each.body is not None]
    written = list(_FUNCTION_BODY.finditer(cpp.partition("\nclass ")[0]))
    for body, found in zip(bodies, written, strict=True) if len(bodies) == len(written) else ():
        with suppress(MismatchError):
            spans = spans | dict(_paired(body, _Parser(cpp, *found.span(1)).block()))
    return spans


def locations(model: Model, cpp: str, spans: dict[Stmt, Span]) -> dict[Stmt, Location]:
    """Of the statements in `spans`, and of those in functions."""
    spans = spans | in_functions(model, cpp)
    listed = cpp.partition("locations_array__ =")[2].partition("};\n")[0]
    table = {
        at: Location(_unescaped(file), int(line), int(column))
        for at, (file, line, column) in enumerate(_LOCATION.findall(listed), 1)
    }
    return {each: table[span.location] for each, span in spans.items() if span.location in table}
