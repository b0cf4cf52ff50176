"""Draws the README's plot from the saved fits of the crossed model.

python -m benchmarks.fits.plot >docs/fits.svg
"""

import json
from pathlib import Path

import jinja2

_RESULTS = Path(__file__).parents[1] / "results/fits-h100.jsonl"
_SHOWN = {"model": "crossed", "iterations": 1000}
_LABELS = {
    "cpu": "Stan, a core for each chain",
    "numpyro-vectorized": "NumPyro, float64",
    "nutpie-diag": "nutpie, with JAX",
    "nvidia": "stanforge, Stan's warm-up",
    "nvidia-fast": "stanforge, fast warm-up",
}
_LONGEST_BAR = 380


def draw() -> str:
    rows = map(json.loads, _RESULTS.read_text().splitlines())
    fits = {row["build"]: row for row in rows if _SHOWN.items() <= row.items()}
    longest = max(fits[build]["seconds"] for build in _LABELS)
    bars = []
    for build, label in _LABELS.items():
        seconds = fits[build]["seconds"]
        bars.append(
            {
                "label": label,
                "width": round(_LONGEST_BAR * seconds / longest, 1),
                "time": f"{seconds / 60:.0f} min" if seconds > 300 else f"{seconds:.0f} s",
                "compiling": fits[build].get("compiling"),
                "is_projected": "projected_from" in fits[build],
                "is_ours": label.startswith("stanforge"),
            }
        )
    source = Path(__file__).with_name("plot.svg.j2").read_text()
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    return template.render(bars=bars)


if __name__ == "__main__":
    print(draw())
