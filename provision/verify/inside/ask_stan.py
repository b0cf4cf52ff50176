"""Facts about Stan's runs. Runs inside the environment."""

from typing import Any

import cmdstanpy
import numpy as np
from agreement import worst_error
from answering import answer
from programs import BUILDS, Program, compile_all, logged_launches, program_path

# Rows of data. Above 256, Stan's Cholesky works in blocks and uses its other kernels too.
_ROWS = {"linear_algebra": 300, "logistic": 4000}
_ALPHA, _BETA = 0.5, [1.5, -1.0, 0.0, 0.25]
_SEED = 1


def simulated(model: str) -> dict[str, object]:
    random = np.random.default_rng(_SEED)
    x = random.standard_normal((_ROWS[model], len(_BETA)))
    y = random.logistic(size=len(x)) < _ALPHA + x @ _BETA
    return {"n": len(x), "k": len(_BETA), "X": x, "y": y.astype(int)}


def _program(model: str, build: str) -> Any:
    return cmdstanpy.CmdStanModel(exe_file=program_path(model, build))


def _sample(**options: object) -> Any:
    program = _program("logistic", "opencl")
    return program.sample(
        simulated("logistic"), seed=_SEED, chains=1, show_progress=False, **options
    )


def compile_() -> dict[str, float]:
    return compile_all(
        [Program(model, build, model == "linear_algebra") for build in BUILDS for model in _ROWS]
    )


def start() -> dict[str, object]:
    with logged_launches() as launched:
        fit = _sample(iter_warmup=0, iter_sampling=10, adapt_engaged=False, step_size=0.01, inits=0)
        launches = len(launched())
    return {
        "device": str(fit.metadata.cmdstan_config.get("opencl_device_name", "")).strip(),
        "launches": launches,
        "gradients": int(fit.method_variables()["n_leapfrog__"].sum()),
    }


def compare(model: str) -> dict[str, object]:
    def evaluate(build: str) -> list[float]:
        point = {"alpha": -0.3, "beta": [0.7, 0.2, -1.1, 0.4]}
        table = _program(model, build).log_prob(point, simulated(model), sig_figs=18)
        return [float(value) for value in table.iloc[0]]

    with logged_launches() as launched:
        opencl = evaluate("opencl")
        kernels = sorted(set(launched()))
    return {"error": worst_error(opencl, evaluate("cpu")), "kernels": kernels}


def recover() -> dict[str, object]:
    fit = _sample(iter_warmup=150, iter_sampling=150)
    draws = np.column_stack([fit.stan_variable("alpha"), fit.stan_variable("beta")])
    return {
        "truth": [_ALPHA, *_BETA],
        "mean": draws.mean(axis=0).tolist(),
        "sd": draws.std(axis=0).tolist(),
    }


if __name__ == "__main__":
    answer(compile_, start, compare, recover)
