"""The model and data to measure, as files in an environment's folder."""

import codecs
import json
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provision import places, reading
from provision.errors import RequestError
from provision.model import sources

REFERENCE_ROWS, REFERENCE_COLUMNS = 250_000, 20

_REFERENCE = places.PROBE_FILES / "logistic.stan"
_SWEEP = [step * 10**power for power in range(2, 9) for step in (1, 3)]


@dataclass(frozen=True)
class Workload:
    sources: Mapping[str, sources.Source]
    data: str | None
    is_reference: bool
    is_dump: bool
    """CmdStan goes by the file's name, and this by how it starts."""

    @classmethod
    def read(cls, model: str | None, data: str | None, include_paths: str) -> "Workload":
        start = ""
        if data is not None:
            if model is None:
                raise RequestError("--data needs a model.", "Add `--model FILE.stan`.")
            if data != "-":
                start = reading.as_text(reading.read_start(data, 4096), data).strip()
            if not start:
                raise RequestError(f"'{data}' is empty, or not a file.", "Give a file of data.")
        program = sources.read(model or str(_REFERENCE), include_paths.split(","))
        return cls(program, data, model is None, "<-" in start and not start.startswith("{"))

    @property
    def title(self) -> str:
        if self.is_reference:
            return f"logistic regression, n = {REFERENCE_ROWS}, k = {REFERENCE_COLUMNS}"
        return self.sources[sources.MAIN].path

    @property
    def data_name(self) -> str:
        return "data.R" if self.is_dump else "data.json"

    def write(self, folder: Path) -> None:
        """The reference model's data is simulated later, by NumPy."""
        sources.write_sources(self.sources, folder)
        if self.data is None:
            (folder / self.data_name).write_text("{}")
            return
        with Path(self.data).expanduser().open("rb") as given:
            if given.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                given.seek(0)
            with (folder / self.data_name).open("wb") as copy:
                shutil.copyfileobj(given, copy)

    def in_users_words(self, complaint: str) -> str:
        """Stan's message, with the user's names for the files."""
        paths = {name: source.path for name, source in self.sources.items()}
        paths[self.data_name] = self.data or "the data"
        named = re.sub(
            r"(?:[^\s'\"]*/)?(source\d+\.stan|data\.(?:json|R))\b",
            lambda found: paths.get(found[1], found[0]),
            complaint,
        )
        return reading.printable(named)


def shorter_data(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The data with ever more of its rows. Their count is the largest integer that is a length."""
    data = json.loads(text)
    lengths = {len(value) for value in data.values() if isinstance(value, list)}
    counts = [value for value in data.values() if type(value) is int and value in lengths]
    if not counts:
        raise RequestError(
            "--sweep cannot tell how many rows the data has.",
            "The data needs an integer, such as N, that is the length of its arrays.",
        )
    rows = max(counts)

    def cut(value: Any, size: int) -> Any:
        if isinstance(value, list):
            return value[:size] if len(value) == rows else value
        return size if type(value) is int and value == rows else value

    for size in [*(size for size in _SWEEP if size < rows), rows]:
        yield size, {name: cut(value, size) for name, value in data.items()}
