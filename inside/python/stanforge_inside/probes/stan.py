"""Facts about Stan's runs."""

import cmdstanpy
import numpy as np

from ..answers import Agreement, Compiled, Estimate, FirstRun, Work
from ..launches import logged_launches
from .agreement import worst_error
from .programs import BUILDS, Program, compile_all, program_path
from .simulation import COEFFICIENTS, SEED, write_verify_data

# Rows of data. Above 256, Stan's Cholesky works in blocks and uses its other kernels too.
_ROWS = {"linear_algebra": 300, "logistic": 4000}


def _sample(**options: object) -> cmdstanpy.CmdStanMCMC:
    program = cmdstanpy.CmdStanModel(exe_file=program_path("logistic", "opencl"))
    data = write_verify_data(_ROWS["logistic"])
    return program.sample(data, seed=SEED, chains=1, show_progress=False, **options)


def compile_models() -> Compiled:
    return compile_all(
        [Program(model, build, model == "linear_algebra") for build in BUILDS for model in _ROWS]
    )


def start() -> FirstRun:
    with logged_launches() as launched:
        fit = _sample(iter_warmup=0, iter_sampling=10, adapt_engaged=False, step_size=0.01, inits=0)
        work = Work(len(launched()), int(fit.method_variables()["n_leapfrog__"].sum()))
    return FirstRun(str(fit.metadata.cmdstan_config.get("opencl_device_name", "")).strip(), work)


def compare(model: str) -> Agreement:
    point, data = {"alpha": -0.3, "beta": [0.7, 0.2, -1.1, 0.4]}, write_verify_data(_ROWS[model])

    def evaluate(build: str) -> list[float]:
        program = cmdstanpy.CmdStanModel(exe_file=program_path(model, build))
        return [float(value) for value in program.log_prob(point, data, sig_figs=18).iloc[0]]

    with logged_launches() as launched:
        opencl = evaluate("opencl")
        kernels = tuple(sorted(set(launched())))
    return Agreement(worst_error(opencl, evaluate("cpu")), kernels)


def recover() -> list[Estimate]:
    fit = _sample(iter_warmup=150, iter_sampling=150)
    draws = np.column_stack([fit.stan_variable("alpha"), fit.stan_variable("beta")])
    return list(map(Estimate, COEFFICIENTS, draws.mean(axis=0), draws.std(axis=0)))
