"""Prints the table of docs/brms.md, once `python -m tests.corpus FOLDER` has compared the models.

The first run compiles the models that it shows. Time them on a machine with nothing else to do.
"""

import argparse
import csv
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from stanforge_inside.probes.timing import Chain
from tests.corpus.comparing import folder_of
from tests.generated.builds import build

# Two hardware threads may share a core.
_SIDE_BY_SIDE = max(1, len(os.sched_getaffinity(0)) // 2)

FEATURES = {
    "flat_bernoulli": "no group effects",
    "crossed": "crossed and correlated effects",
    "crossed_threads": "the same, with `threads`",
    "multi_membership": "multi-membership",
    "student_weights": "distributional, with weights",
    "spline": "splines",
    "nonlinear": "non-linear",
    "zero_inflated_negbinomial": "zero-inflated",
    "hurdle_gamma": "hurdle",
    "cumulative": "ordinal, logit",
    "cumulative_probit": "ordinal, probit",
    "stopping_ratio": "sequential, category-specific",
    "categorical": "categorical",
    "multinomial": "multinomial",
    "dirichlet": "Dirichlet",
    "censored_right": "censored",
    "censored_weights": "censored gamma",
    "truncated": "truncated",
    "mixture": "mixture",
    "monotonic": "monotonic",
    "approximate_gp": "approximate GP",
    "multivariate": "multivariate",
    "missing_predictor": "missing values",
    "skew_normal": "skew normal",
}


def _program(model: Path) -> Path:
    source = folder_of(model) / "timed/opencl/corpus.stan"
    source.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(model, source)
    if problem := build(source, "--O0", optimised=True, main=None):
        raise SystemExit(problem)
    return source.with_suffix("")


def _microseconds(programs: list[Path], data: list[Path], is_fused: bool) -> list[float]:
    """Programs start side by side. Stan's own code takes one core, and is timed so too."""
    os.environ["STANFORGE_FUSE"] = str(int(is_fused))
    with ThreadPoolExecutor(_SIDE_BY_SIDE) as pool:
        chains = list(pool.map(Chain, programs, data))
        return list((map if is_fused else pool.map)(lambda it: it.time(0.5).median, chains))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.corpus.table", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    rows = csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t")
    index = {folder / f"{row['model']}.stan": row for row in rows}
    models = [folder / f"{name}.stan" for name in FEATURES]
    programs, data = list(map(_program, models)), [it.with_suffix(".json") for it in models]
    times = [_microseconds(programs, data, is_fused) for is_fused in (False, True)]

    print("| feature | model | Stan, ms | fused, µs | gain |\n|---|---|---|---|---|")
    for model, stans, fused in zip(models, *times, strict=True):
        formula = index[model]["formula"].replace("|", r"\|")
        figures = f"{stans / 1000:.1f} | {fused:.0f} | {stans / fused:.0f}"
        print(f"| {FEATURES[model.stem]} | `{formula}` | {figures} |")

    files = {model: folder_of(model) / "verdict" for model in index}
    verdicts = {model: file.read_text() for model, file in files.items() if file.exists()}
    row_wise = [verdict for model, verdict in verdicts.items() if index[model]["tier"] != "never"]
    print(f"\n{row_wise.count('fused')} of the {len(row_wise)} row-wise models compared are fused.")
    for model, verdict in verdicts.items():
        if verdict != "fused":
            print(f"{model.stem}: {verdict}")


if __name__ == "__main__":
    main()
