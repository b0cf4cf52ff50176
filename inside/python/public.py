"""For scripts that run in a stanforge environment, which has this file as `stanforge`."""

from collections.abc import Sequence
from typing import Any

from stanforge_inside import reports

__all__ = ["pointwise_log_lik", "psis_loo", "used_device"]


def used_device(fit: Any) -> bool | None:
    """Prints one line on whether a cmdstanpy fit used the device. Returns None if not known."""
    runset = getattr(fit, "runset", None) or getattr(fit, "_runset", None)
    if runset is None:
        raise TypeError(
            "used_device() takes a fit from cmdstanpy. For a file that CmdStan wrote, run "
            "`stanforge explain --fit output.csv`."
        )
    kept = getattr(runset, "stanforge_reports", None)
    device = fit.metadata.cmdstan_config.get("opencl_device_name")
    used, line = reports.used_device(device, kept or list(map(reports.in_file, runset.csv_files)))
    print(line)
    return used


def psis_loo(
    model: Any,
    fit: Any,
    data: object = None,
    observed: str | Sequence[str] | None = None,
    r_eff: bool = True,
) -> Any:
    """Pareto-smoothed leave-one-out for a cmdstanpy fit, as `arviz.loo` returns it.

    The program needs no generated quantities. `observed` names its outcomes, or a variable that
    holds the log likelihoods. Without `r_eff`, the draws count as independent.
    """
    from stanforge_inside.models import cmdstanpy_loo

    return cmdstanpy_loo.loo(model, fit, data, observed, r_eff)


def pointwise_log_lik(
    model: Any, fit: Any, data: object = None, observed: str | Sequence[str] | None = None
) -> Any:
    """The log likelihoods that `psis_loo` starts from: an array by chain, draw and observation."""
    from stanforge_inside.models import cmdstanpy_loo

    return cmdstanpy_loo.log_lik(model, fit, data, observed)
