"""cmdstanpy's algorithms with their common options, for algorithms.py."""

import logging
from collections.abc import Callable
from typing import Any

import cmdstanpy
import numpy as np

_DATA = "data.json"
_ADVI = {"iter": 2000, "grad_samples": 4, "elbo_samples": 10, "tol_rel_obj": 1e-5}
_SHARED: dict[str, dict[str, Any]] = {
    "sample": {"chains": 2, "iter_warmup": 150, "iter_sampling": 100, "show_progress": False},
    "variational": {**_ADVI, "draws": 100, "require_converged": False},
    "laplace": {"draws": 100},
    "pathfinder": {"num_single_draws": 100, "num_elbo_draws": 10},
}
_CALLS: list[tuple[str, dict[str, Any]]] = [
    ("sample", {}),
    ("sample", {"metric": "dense_e", "save_warmup": True, "thin": 2}),
    ("sample", {"adapt_engaged": False, "step_size": 0.02, "force_one_process_per_chain": False}),
    ("fixed_param", {}),
    ("fixed_param", {"save_warmup": True}),
    ("optimize", {}),
    ("optimize", {"algorithm": "bfgs", "jacobian": True, "save_iterations": True}),
    ("optimize", {"algorithm": "newton"}),
    ("laplace", {}),
    ("laplace", {"jacobian": False, "opt_args": {"save_iterations": True}}),
    ("variational", {}),
    ("variational", {"algorithm": "fullrank"}),
    ("variational", {"adapt_engaged": False, "eta": 0.2}),
    ("pathfinder", {}),
    ("pathfinder", {"num_paths": 1}),
    ("pathfinder", {"psis_resample": False, "calculate_lp": False}),
    ("generate_quantities", {}),
    ("diagnose", {}),
    ("diagnose", {"epsilon": 1e-4, "error": 0.5}),
    ("log_prob", {}),
    ("log_prob", {"jacobian": False}),
]


def _coefficients(fit: Any) -> Any:
    """They are read from the fit's files, as a later session would."""
    runset = getattr(fit, "runset", None) or fit._runset
    again = cmdstanpy.from_csv(runset.csv_files)
    draws = again.stan_variables(**{"mean": False} if isinstance(fit, cmdstanpy.CmdStanVB) else {})
    return np.column_stack([np.atleast_1d(draws["alpha"]), np.atleast_2d(draws["beta"])])


def _call(model: Any, algorithm: str, options: dict[str, Any], start: float) -> Any:
    point = {"alpha": start, "beta": [start] * 4}
    if algorithm == "diagnose":
        return model.diagnose(point, _DATA, **{"error": 1e-3} | options)["model"]
    if algorithm == "log_prob":
        return model.log_prob(point, _DATA, sig_figs=18, **options)
    if algorithm == "generate_quantities":
        earlier = model.sample(_DATA, seed=1, **_SHARED["sample"] | {"iter_warmup": 20})
        odds = model.generate_quantities(_DATA, earlier).stan_variable("odds")
        return np.column_stack([earlier.stan_variable("alpha"), odds])
    if algorithm == "fixed_param":
        algorithm, options = "sample", options | {"fixed_param": True, "inits": point}
    method = getattr(model, "laplace_sample" if algorithm == "laplace" else algorithm)
    return _coefficients(method(_DATA, seed=1, **_SHARED.get(algorithm, {}) | options))


def call_all(start: float, launched: Callable[[], list[str]]) -> list[dict[str, Any]]:
    cmdstanpy.utils.get_logger().setLevel(logging.ERROR)
    calls = []
    for opencl in (False, True):
        switch = {"STAN_OPENCL": opencl}
        model = cmdstanpy.CmdStanModel(stan_file="logistic.stan", cpp_options=switch)
        for algorithm, options in _CALLS:
            try:
                result, problem = _call(model, algorithm, options, start), ""
            except Exception as error:  # whatever it is, it is this call's outcome
                result, problem = [], f"{type(error).__name__}: {error}"
            calls.append(
                {
                    "algorithm": algorithm,
                    "options": ", ".join(f"{name}={value!r}" for name, value in options.items()),
                    "opencl": opencl,
                    "launches": len(launched()),
                    "problem": problem,
                    "result": result,
                }
            )
    return calls
