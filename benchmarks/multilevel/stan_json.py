"""Writes a model's data and starting point as the JSON that CmdStan reads."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cases import CASES, Variables
from .simulation import Design, simulate


@dataclass(frozen=True)
class Inputs:
    data: Path
    start: Path


def _rows(array: NDArray[Any]) -> bytes:
    """A vector or matrix, to three decimals.

    Formatting takes longest, so each value in the range is formatted once and then looked up.
    """
    unit = 1 if array.dtype.kind == "i" else 1000
    ticks = np.rint(array * unit).astype(np.int32)
    least, most = int(ticks.min()), int(ticks.max())
    ticks -= least
    words = np.array([f"{tick / unit:.10g}" for tick in range(least, most + 1)], dtype="S")
    row_ends = np.char.add(words, b"],[")
    cells = np.char.add(words, b",").astype(row_ends.dtype)[ticks]
    if array.ndim == 2:
        cells[:, -1] = row_ends[ticks[:, -1]]
    text: bytes = cells.tobytes().translate(None, b"\0").rstrip(b"],[")
    return b"[" * array.ndim + text + b"]" * array.ndim


def write_data(data: Variables, path: Path) -> None:
    with path.open("wb") as file:
        for index, (name, value) in enumerate(data.items()):
            file.write(f'{"," if index else "{"}"{name}":'.encode())
            file.write(_rows(value) if isinstance(value, np.ndarray) else str(value).encode())
        file.write(b"}\n")


def write_point(point: Variables, path: Path) -> None:
    path.write_text(json.dumps({name: np.asarray(it).tolist() for name, it in point.items()}))


def write_inputs(model: str, design: Design, folder: Path) -> Inputs:
    case = CASES[model](simulate(design))
    inputs = Inputs(folder / f"{model}.json", folder / f"{model}.init.json")
    write_data(case.data, inputs.data)
    write_point(case.start, inputs.start)
    return inputs
