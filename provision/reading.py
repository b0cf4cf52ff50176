"""Reading the text that users hand over, and making it safe to show."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from provision.errors import RequestError
from stanforge_inside.inputs.text import decode

LARGEST_BYTES = 5_000_000

# C0 and C1 controls but for tab and newline, the marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spells out each character that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def name_of(source: str) -> str:
    return "Standard input" if source == "-" else printable(source)


@contextmanager
def opened(source: str) -> Iterator[BinaryIO]:
    """A file, or standard input for "-"."""
    try:
        path = Path(source).expanduser()
        with nullcontext(sys.stdin.buffer) if source == "-" else path.open("rb") as file:
            yield file
    except OSError as error:
        raise RequestError(
            f"{name_of(source)} cannot be read: {error.strerror}.", "Check the path."
        ) from error


def read_start(source: str, count: int) -> bytes:
    """At most `count` bytes, or all for -1."""
    with opened(source) as file:
        return file.read(count)


def as_text(data: bytes, source: str) -> str:
    text = decode(data)
    if "\0" in text:
        raise RequestError(f"{name_of(source)} is binary, not text.", "Save it as plain text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_limited(source: str, wanted: str) -> str:
    """`wanted` names what the file should hold, for the message when it does not."""
    data = read_start(source, LARGEST_BYTES + 1)
    if len(data) > LARGEST_BYTES:
        raise RequestError(f"{name_of(source)} is over 5 MB.", f"Give only {wanted}.")
    return as_text(data, source)


def read_text(source: str, wanted: str) -> str:
    text = read_limited(source, wanted)
    if not text.strip():
        raise RequestError(f"{name_of(source)} is empty.", f"Give {wanted}.")
    return text
