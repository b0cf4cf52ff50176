"""Draws docs/performance.svg from the results in h100/."""

import json
from pathlib import Path

from provision.bench.plot import draw

HERE = Path(__file__).parent
COLUMNS = 20
BYTES_A_MICROSECOND = 3.35e6  # NVIDIA's figure for the H100's memory
LABELS = {
    "cpu": "CPU, one core",
    "nvidia": "nvidia",
    "stock-nvidia": "stock, nvidia",
    "wsl-cuda": "wsl-cuda",
    "stock-wsl-cuda": "stock, wsl-cuda",
}


def main() -> None:
    rows = map(json.loads, (HERE / "h100/gradients.jsonl").read_text().splitlines())
    shown = [row for row in rows if (row["model"], row["k"]) == ("bernoulli", COLUMNS)]
    series = {
        label: sorted((row["n"], row["median"]) for row in shown if row["build"] == build)
        for build, label in LABELS.items()
    }
    peer = json.loads((HERE / "h100/numpyro.json").read_text())["us_per_gradient"]
    series["NumPyro"] = [(int(size), time) for size, time in peer.items()]
    series["reading X once"] = [
        (size, 8 * COLUMNS * size / BYTES_A_MICROSECOND) for size, _ in series["NumPyro"][1:]
    ]
    title = f"Time for a gradient: logistic regression, {COLUMNS} predictors, NVIDIA H100"
    (HERE.parent / "docs/performance.svg").write_text(draw(title, series))


if __name__ == "__main__":
    main()
