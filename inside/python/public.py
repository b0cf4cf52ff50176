"""For scripts that run in a stanforge environment, which has this file as `stanforge`."""

from typing import Any

from stanforge_inside import reports

__all__ = ["used_device"]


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
