"""The model and data to measure, as files in an environment's folder."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from provision import places, reading
from provision.errors import RequestError
from provision.model import sources
from stanforge_inside.inputs import r_dump

REFERENCE_ROWS, REFERENCE_COLUMNS = 250_000, 20

_REFERENCE = places.PROBE_FILES / "logistic.stan"
_DATA_REMEDY = "Give JSON, as write_stan_json() writes it in R or Python, or an R dump."
_PARALLEL = re.compile(r"\b(reduce_sum(_static)?|map_rect)\s*\(")
_SWEEP = [step * 10**power for power in range(2, 9) for step in (1, 3)]


@dataclass(frozen=True)
class Workload:
    sources: Mapping[str, sources.Source]
    data: str | None
    is_reference: bool
    is_dump: bool
    """CmdStan goes by the file's name, and this by how it starts."""
    data_text: str = field(default="{}", repr=False)
    """As CmdStan reads it. The reference model's data is simulated later, by NumPy."""

    @classmethod
    def read(cls, model: str | None, data: str | None, include_paths: str) -> "Workload":
        text = "{}"
        if data is not None:
            if model is None:
                raise RequestError("--data needs a model.", "Add `--model FILE.stan`.")
            text = "" if data == "-" else reading.as_text(reading.read_start(data, -1), data)
            if not text.strip():
                raise RequestError(f"'{data}' is empty, or not a file.", "Give a file of data.")
        program = sources.read(model or str(_REFERENCE), include_paths.split(","))
        main = program[sources.MAIN]
        if main.text.lstrip().startswith("{") or r_dump.is_dump(main.text):
            raise RequestError(
                f"{main.path} holds data, not a Stan program.",
                "Give the program to --model, and the data to --data.",
            )
        if is_dump := r_dump.is_dump(text):
            try:
                text = r_dump.for_cmdstan(text)
            except (ValueError, RecursionError) as error:
                problem = reading.printable(f"In {data}, {error}.")
                raise RequestError(problem, f"Mend that. {_DATA_REMEDY}") from error
        return cls(program, data, model is None, is_dump, text)

    def require_well_formed(self) -> None:
        """What can be told of the data without Stan. A dump has been parsed already."""
        if self.is_dump:
            return
        name = reading.name_of(self.data or "The data")
        if not self.data_text.lstrip().startswith("{"):
            raise RequestError(f"{name} is neither a JSON object nor an R dump.", _DATA_REMEDY)
        try:
            # Stan's JSON also has a bare Inf and -NaN.
            json.loads(re.sub(r"\bInf\b|-NaN\b", "0", self.data_text))
        except (ValueError, RecursionError) as error:
            raise RequestError(
                f"{name} is not whole, valid JSON: {error}.", _DATA_REMEDY
            ) from error

    @property
    def title(self) -> str:
        if self.is_reference:
            return f"logistic regression, n = {REFERENCE_ROWS}, k = {REFERENCE_COLUMNS}"
        return self.sources[sources.MAIN].path

    @property
    def uses_threads(self) -> bool:
        return any(_PARALLEL.search(each.text) for each in self.sources.values())

    @property
    def data_name(self) -> str:
        return "data.R" if self.is_dump else "data.json"

    def write(self, folder: Path) -> None:
        sources.write_sources(self.sources, folder)
        (folder / self.data_name).write_text(self.data_text, encoding="utf-8")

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
