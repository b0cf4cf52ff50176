"""A model and the files that it includes, gathered on the host.

An environment in Docker sees only one folder, so each file gets a plain name there.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from provision import reading
from provision.errors import RequestError
from stanforge_inside.inputs.includes import COMMENT_OR_STRING, INCLUDE, named_by
from stanforge_inside.inputs.text import with_plain_spaces

MAIN = "source0.stan"

_STATEMENT_END = re.compile(rf"{COMMENT_OR_STRING}|(;)", re.DOTALL)
_COMMENT = re.compile(COMMENT_OR_STRING, re.DOTALL)


@dataclass(frozen=True)
class Source:
    path: str
    """As the user knows it."""
    text: str

    def statement(self, line: int, column: int) -> tuple[int, str]:
        """Where the next semicolon is, and the text up to it. stanc counts bytes."""
        lines = self.text.split("\n")
        before = lines[line - 1].encode()[:column].decode(errors="ignore")
        start = sum(len(each) + 1 for each in lines[: line - 1]) + len(before)
        ends = (found.end() for found in _STATEMENT_END.finditer(self.text, start) if found[1])
        end = next(ends, len(self.text))
        code = _COMMENT.sub(lambda it: it[0] if it[0][0] == '"' else " ", self.text[start:end])
        return end, reading.printable(" ".join(code.split()))


def read(model: str, include_paths: Sequence[str]) -> dict[str, Source]:
    """By the name that each file has for stanc."""
    folders = [Path(folder.strip()).expanduser() for folder in include_paths if folder.strip()]
    folders.append(Path(model).expanduser().parent)
    sources: dict[str, Source] = {}
    names: dict[Path, str] = {}

    def add(path: str) -> str:
        resolved = Path(path).expanduser().resolve()
        if resolved not in names:
            names[resolved] = name = f"source{len(names)}.stan"
            if name == MAIN:
                text = reading.read_text(path, "a Stan program")
            else:
                text = reading.read_limited(path, "Stan code")
            renamed = INCLUDE.sub(lambda found: rename(found, path), with_plain_spaces(text))
            sources[name] = Source(reading.printable(path), renamed)
        return names[resolved]

    def rename(found: re.Match[str], includer: str) -> str:
        if not found[1]:
            return found[0]
        wanted = named_by(found)
        for folder in [*folders, Path(includer).parent]:
            if (folder / wanted).is_file():
                return f'#include{found[1]}"{add(str(folder / wanted))}"'
        raise RequestError(
            reading.printable(f"{includer} includes {wanted}, which is not beside the model."),
            "Give its folder with `--include-paths DIR`.",
        )

    add(model)
    return sources


def write_sources(sources: Mapping[str, Source], folder: Path) -> None:
    for name, source in sources.items():
        (folder / name).write_text(source.text, encoding="utf-8")
