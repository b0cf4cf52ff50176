"""pointwise.py for cmdstanpy's models and fits, with ArviZ's object as the result."""

import warnings
from collections.abc import Sequence
from typing import Any

import cmdstanpy
import numpy as np
from numpy.typing import NDArray

from . import pointwise, records

Observed = str | Sequence[str] | None


def _numbers(
    what: str, model: Any, fit: Any, data: object, observed: Observed, r_eff: bool
) -> NDArray[np.float64]:
    if not isinstance(model, cmdstanpy.CmdStanModel) or not isinstance(fit, cmdstanpy.CmdStanMCMC):
        raise TypeError("Give a CmdStanModel, the fit that its sample() made, and the data.")
    if not (record := vars(model).get("_record")):
        raise ValueError("This model was not compiled here. Make it from its Stan file.")
    names = [observed] if isinstance(observed, str) else list(observed or ())
    draws, known = fit.chains * fit.num_draws_sampling, fit.metadata.stan_vars
    if not draws:
        raise ValueError("This fit has no draws.")
    with records.workshop() as folder, cmdstanpy.model.temp_single_json(data) as file:
        for name in pointwise.prepare(record, folder, names):
            own = fit.stan_variable(name) if name in known else ()  # one of no size is not there
            (folder / f"{name}.draws").write_bytes(np.asarray(own, float).tobytes("F"))
        seed = int(fit.metadata.cmdstan_config["seed"])
        job = pointwise.Job(what, draws, fit.chains * r_eff, file or "", seed)
        first, *more = map(np.fromfile, pointwise.run(folder, job))
    return np.concatenate([first, *more]) if more else first


def log_lik(model: Any, fit: Any, data: object, observed: Observed) -> NDArray[np.float64]:
    found = _numbers("log_lik", model, fit, data, observed, r_eff=False)
    return found.reshape(-1, fit.chains, fit.num_draws_sampling).transpose(1, 2, 0)


def loo(model: Any, fit: Any, data: object, observed: Observed, r_eff: bool) -> Any:
    try:
        from arviz_stats.utils import ELPDDataLOO
        from xarray import DataArray
    except ImportError as error:
        raise ImportError(
            "psis_loo() returns an object of ArviZ 1.3 or later. Add that with "
            "`stanforge build --add-pypi arviz`."
        ) from error

    found = _numbers("loo", model, fit, data, observed, r_eff)
    *columns, numbers = found.reshape(-1, len(pointwise.CRITERIA) + 1).T
    places = {"observation": numbers.astype(int) - 1}
    own = {
        name: DataArray(column, places, name=name)
        for name, column in zip(pointwise.CRITERIA, columns, strict=True)
    }
    draws, count = fit.chains * fit.num_draws_sampling, len(numbers)
    good_k = min(1 - 1 / float(np.log10(draws)), 0.7)
    if high := int((own["pareto_k"] > good_k).sum()):
        text = f"Pareto k is over {good_k:.2f} for {high} of {count} observations."
        warnings.warn(f"{text} Their estimates are unreliable.", stacklevel=3)
    return ELPDDataLOO(
        elpd=float(own["elpd"].sum()),
        se=float(np.sqrt(count * own["elpd"].var(ddof=1))),
        p=float(own["p_loo"].sum()),
        n_samples=draws,
        n_data_points=count,
        scale="log",
        warning=bool(high),
        good_k=good_k,
        elpd_i=own["elpd"],
        pareto_k=own["pareto_k"],
        p_loo_i=own["p_loo"],
        n_eff_i=own["n_eff"],
    )
