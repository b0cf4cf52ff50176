"""Prints the table of docs/brms.md, once `python -m tests.corpus FOLDER` has compared the models.

The first run compiles the models that it shows. Time them on a machine with nothing else to do.
"""

import argparse
import csv
import os
import shutil
from pathlib import Path

from stanforge_inside.probes.timing import Chain
from tests.corpus.comparing import folder_of
from tests.generated.builds import build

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


def _milliseconds(program: Path, data: Path, fuse: str) -> float:
    os.environ["STANFORGE_FUSE"] = fuse
    return Chain(program, data).time(1).median / 1000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.corpus.table", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    rows = csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t")
    index = {folder / f"{row['model']}.stan": row for row in rows}
    programs = {name: _program(folder / f"{name}.stan") for name in FEATURES}

    print("| feature | model | Stan, ms | fused, ms | gain |\n|---|---|---|---|---|")
    for name, program in programs.items():
        stans, fused = (_milliseconds(program, folder / f"{name}.json", each) for each in "01")
        formula = index[folder / f"{name}.stan"]["formula"].replace("|", r"\|")
        print(
            f"| {FEATURES[name]} | `{formula}` | {stans:.1f} | {fused:.2f} | {stans / fused:.1f} |"
        )

    files = {model: folder_of(model) / "verdict" for model in index}
    verdicts = {model: file.read_text() for model, file in files.items() if file.exists()}
    row_wise = [verdict for model, verdict in verdicts.items() if index[model]["tier"] != "never"]
    print(f"\n{row_wise.count('fused')} of the {len(row_wise)} row-wise models compared are fused.")
    for model, verdict in verdicts.items():
        if verdict != "fused":
            print(f"{model.stem}: {verdict}")


if __name__ == "__main__":
    main()
