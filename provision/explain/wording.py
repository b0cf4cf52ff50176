"""A plan or a report in the user's terms. Nothing here judges a model."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from provision.model.row_compiler import Statement, Term
from provision.model.sources import Source
from stanforge_inside.reports import percent

_NOTABLE = 0.01
_MOST_NAMED = 3

Place = tuple[str, int]
"""A file, and where a statement ends in it."""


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


def _file(sources: Mapping[str, Source], file: str) -> str:
    source = sources.get(PurePath(file).name)
    return source.path if source else file


def as_written(it: Statement | Term, sources: Mapping[str, Source]) -> tuple[Place, str]:
    """The user's statement that holds it, and the text from there on. A fit has no sources."""
    source = sources.get(PurePath(it.file).name)
    end, text = source.statement(it.line, it.column) if source else (it.line, "")
    return (_file(sources, it.file), end), text


def whole(statements: Sequence[Statement], sources: Mapping[str, Source]) -> dict[Place, Statement]:
    """stanc makes several statements of one that has a size or a truncation."""
    pieces: dict[Place, list[Statement]] = defaultdict(list)
    for each in statements:
        pieces[as_written(each, sources)[0]].append(each)
    found = {}
    for place, parts in pieces.items():
        line, column = min((it.line, it.column) for it in parts)
        found[place] = replace(
            max(parts, key=lambda it: max(it.share - it.device, _NOTABLE * it.share)),  # its reason
            line=line,
            column=column,
            share=sum(it.share for it in parts),
            device=sum(it.device for it in parts),
            fused=max(parts, key=lambda it: it.share).fused,
            rows=tuple(rows for it in parts for rows in it.rows),
            terms=tuple(term for it in parts for term in it.terms),
        )
    return found


def reason(it: Statement, sources: Mapping[str, Source]) -> str:
    because = f", because {it.reason}" * bool(it.reason)
    if because and it.cause_line and (it.cause_file, it.cause_line) != (it.file, it.line):
        because += f" ({_file(sources, it.cause_file)}:{it.cause_line})"
    if not it.device:
        return f"It stays on the CPU{because}."
    sizes = [f"{each:,}" if isinstance(each, int) else str(each) for each in it.rows]
    over = f", over {' and '.join(dict.fromkeys(sizes))} rows" * bool(sizes)
    rest = f" A part of it stays on the CPU{because}." * bool(because)
    return f"It runs on the device{over}.{rest}"


def work(statements: Iterable[Statement], sources: Mapping[str, Source]) -> list[Work]:
    """The largest comes first."""
    found = []
    for it in sorted(statements, key=lambda it: -it.share):
        (file, _), text = as_written(it, sources)
        found.append(Work(file, it.line, text, it.share, it.device, it.rows, reason(it, sources)))
    return found


def _the_rest(found: Sequence[Work]) -> str:
    largest = sorted(found, key=lambda it: -it.on_cpu)[:_MOST_NAMED]
    places = dict.fromkeys(f"{it.file}:{it.line}" for it in largest if it.on_cpu >= _NOTABLE)
    return f" The CPU's work is mainly at {', '.join(places)}." * bool(places)


def _compiled(host_share: float) -> str:
    return f" {percent(host_share).capitalize()} is compiled for the CPU." * (
        host_share >= _NOTABLE
    )


def counted(share: float, host_share: float, found: Sequence[Work]) -> str:
    if not share:
        verdict = "all of this model's work stays on the CPU, so the device gains nothing."
    else:
        verdict = f"{percent(share)} of a gradient's work runs on the device."
    if 0 < share < 0.9 and host_share < _NOTABLE:
        verdict += f" The device can make it at most about {1 / (1 - share):.1f} times as fast."
    return f"With these data, {verdict}{_compiled(host_share)}{_the_rest(found)}"


def guessed(share: float, host_share: float, found: Sequence[Work]) -> str:
    amount = "nearly all" if share >= 0.9 else "most" if share >= 0.5 else "little"
    verdict = f"{amount if share else 'none'} of this model's work runs on the device"
    compiled = " Most of it is compiled for the CPU." * (host_share >= 0.5)
    return f"Going by guessed sizes, {verdict}.{compiled}{_the_rest(found)}"
