"""Checks that NumPyro's models are the Stan programs. Prints a line of JSON for each model.

    python -m benchmarks.multilevel.agreement FOLDER

FOLDER holds the compiled programs. The gradients are compared at several points, and so are the
differences of the log density between those points, because NumPyro's models drop constants.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import numpy as np

from .cases import CASES, Variables
from .numpyro_density import Density
from .numpyro_models import LAYOUTS
from .options import design_of, make_parser
from .report import report
from .simulation import Design, Reals, simulate
from .stan_json import write_inputs

TOLERANCE = 1e-9
DISTANCES = (0, 0.1, 0.1, 0.3, 0.3)  # the sd of each point's offset from the one that is timed
DECLARED = {
    "crossed": ("b", "Intercept", "sd_1", "z_1", "L_1", "sd_2", "z_2"),
    "zinb": ("b", "Intercept", "shape", "b_zi", "Intercept_zi", "sd_1", "z_1"),
    "ordinal": ("b", "Intercept", "sd_1", "z_1"),
    "student": ("b", "Intercept", "b_sigma", "Intercept_sigma", "nu", "sd_1", "z_1"),
    "weibull": ("b", "Intercept", "shape", "sd_1", "z_1"),
}


def flatten(model: str, point: Variables) -> Reals:
    """In Stan's order: as declared, and a matrix by columns."""
    return np.concatenate([np.ravel(np.asarray(point[it]), order="F") for it in DECLARED[model]])


def from_stan(program: Path, design: Design, points: list[Reals]) -> Reals:
    """A row for each point: the log density, and then its gradient."""
    with tempfile.TemporaryDirectory() as scratch:
        data = write_inputs(program.name, design, Path(scratch)).data
        asked, answer = Path(scratch, "points.json"), Path(scratch, "answer.csv")
        asked.write_text(json.dumps({"params_r": np.array(points).tolist()}))
        argv = [str(program), "log_prob", f"unconstrained_params={asked}", "data", f"file={data}"]
        output = ["output", f"file={answer}", "sig_figs=18"]
        subprocess.run([*argv, *output], check=True, stdout=subprocess.DEVNULL)
        lines = [it for it in answer.read_text().splitlines() if not it.startswith("#")]
    return np.loadtxt(lines[1:], delimiter=",")


def worst_error(found: Reals, expected: Reals) -> float:
    """Relative, or absolute where the expected value is less than 1."""
    return float(np.max(np.abs(found - expected) / np.maximum(1, np.abs(expected))))


def compare(program: Path, design: Design, layout: str) -> dict[str, float]:
    model, random = program.name, np.random.default_rng(1)
    density = Density(model, CASES[model](simulate(design)), layout)
    points = [
        {name: it + random.normal(0, sd, it.shape) for name, it in density.start.items()}
        for sd in DISTANCES
    ]
    evaluate = jax.jit(jax.value_and_grad(density.energy))
    energies = (evaluate(point, density.arrays) for point in points)
    peer = -np.array([np.append(value, flatten(model, slope)) for value, slope in energies])
    stan = from_stan(program, design, [flatten(model, point) for point in points])
    return {
        "density_error": worst_error(peer[1:, 0] - peer[0, 0], stan[1:, 0] - stan[0, 0]),
        "gradient_error": worst_error(peer[:, 1:], stan[:, 1:]),
    }


def main() -> None:
    parser = make_parser(__doc__, rows=5003, models=",".join(CASES))
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    design, agree = design_of(given), True
    for model in given.models:
        for layout in LAYOUTS:
            errors = compare(given.folder.resolve() / model, design, layout)
            report(model, "numpyro", design, {"layout": layout, **errors})
            agree &= all(error < TOLERANCE for error in errors.values())
    sys.exit(not agree)


if __name__ == "__main__":
    main()
