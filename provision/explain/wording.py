"""A plan or a report in the user's terms. Nothing here judges a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from provision.model.row_compiler import Statement
from provision.model.sources import Source
from stanforge_inside.reports import percent

_NOTABLE = 0.01
_MOST_NAMED = 3


@dataclass(frozen=True)
class Work:
    """Where one outermost statement runs."""

    file: str
    line: int
    text: str
    share: float
    device: float
    rows: tuple[int | str, ...]
    reason: str

    @property
    def on_cpu(self) -> float:
        return self.share - self.device

    @property
    def is_notable(self) -> bool:
        return self.device > 0 or self.share >= _NOTABLE


def as_written(
    sources: Mapping[str, Source], file: str, line: int, column: int | None
) -> tuple[str, str]:
    """The user's name for the file, and the statement's text. A fit comes with no sources."""
    if not (source := sources.get(PurePath(file).name)):
        return file, ""
    return source.path, source.statement(line, column or 0) if line else ""


def reason(it: Statement, sources: Mapping[str, Source]) -> str:
    because = f", because {it.reason}" * bool(it.reason)
    if because and it.cause_line and (it.cause_file, it.cause_line) != (it.file, it.line):
        because += f" ({as_written(sources, it.cause_file, 0, 0)[0]}:{it.cause_line})"
    if not it.device:
        return f"It stays on the CPU{because}."
    sizes = [f"{each:,}" if isinstance(each, int) else str(each) for each in it.rows]
    over = f", over {' and '.join(dict.fromkeys(sizes))} rows" * bool(sizes)
    rest = f" A part of it stays on the CPU{because}." * bool(because)
    return f"It runs on the device{over}.{rest}"


def work(statements: Sequence[Statement], sources: Mapping[str, Source]) -> list[Work]:
    """The largest comes first."""
    found = []
    for it in sorted(statements, key=lambda it: -it.share):
        file, text = as_written(sources, it.file, it.line, it.column)
        found.append(Work(file, it.line, text, it.share, it.device, it.rows, reason(it, sources)))
    return found


def _the_rest(found: Sequence[Work]) -> str:
    largest = sorted(found, key=lambda it: -it.on_cpu)[:_MOST_NAMED]
    places = dict.fromkeys(f"{it.file}:{it.line}" for it in largest if it.on_cpu >= _NOTABLE)
    return f" The CPU's work is mainly at {', '.join(places)}." * bool(places)


def counted(share: float, found: Sequence[Work]) -> str:
    if not share:
        verdict = "all of this model's work stays on the CPU, so a GPU will not make it faster."
    else:
        verdict = f"{percent(share)} of a gradient's work runs on the device."
    if 0 < share < 0.9:
        verdict += f" A GPU can make it at most about {1 / (1 - share):.1f} times as fast."
    return f"With these data, {verdict}{_the_rest(found)}"


def guessed(share: float, found: Sequence[Work]) -> str:
    amount = "nearly all" if share >= 0.9 else "most" if share >= 0.5 else "little"
    verdict = f"{amount if share else 'none'} of this model's work runs on the device"
    return f"Going by guessed sizes, {verdict}.{_the_rest(found)}"
