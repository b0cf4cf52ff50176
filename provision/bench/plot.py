"""Time a gradient against rows, on log axes, as SVG."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import jinja2

from provision.bench.formats import duration

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#000000", "#0072B2", "#D55E00", "#56B4E9", "#E69F00", "#009E73", "#CC79A7")


def _axis(values: Iterable[float], start: int, end: int) -> tuple[Callable[[float], float], range]:
    """A value's place on the page, and the powers of ten that the axis spans."""
    logs = [math.log10(value) for value in values]
    low = math.floor(min(logs))
    high = max(low + 1, math.ceil(max(logs)))

    def place(value: float) -> float:
        return round(start + (end - start) * (math.log10(value) - low) / (high - low), 1)

    return place, range(low, high + 1)


def draw(title: str, series: Mapping[str, Sequence[tuple[int, float]]]) -> str:
    """Each series is pairs of rows and microseconds."""
    points = [point for line in series.values() for point in line]
    x, across = _axis((rows for rows, _ in points), 70, 560)
    y, up = _axis((time for _, time in points), 370, 50)
    source = Path(__file__).with_name("plot.svg.j2").read_text()
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    return template.render(
        title=title,
        across=[(x(10**power), f"{10**power:,}") for power in across],
        up=[(y(10**power), duration(10**power)) for power in up],
        lines=[
            (label, colour, [(x(rows), y(time)) for rows, time in line])
            for (label, line), colour in zip(series.items(), _COLOURS, strict=False)
        ],
    )
