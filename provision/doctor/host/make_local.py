"""Judging the user's own CmdStan, and what its make/local does."""

from collections.abc import Iterator

from provision.devices.choice import Choice
from provision.devices.host_cmdstan import CmdStan
from provision.doctor.findings import Finding

_OFF = {"false", "0", "no", "off", "f"}


def judge(cmdstan: CmdStan, choice: Choice) -> Iterator[Finding]:
    if cmdstan.ours:
        return  # its makefile closes these traps
    settings, file = cmdstan.settings, f"{cmdstan.path}/make/local"
    per_model = "ask for each model: cpp_options = list(stan_opencl = TRUE) in R."
    opencl = settings.get("STAN_OPENCL", "")
    if opencl.strip("\"'").lower() in _OFF:
        yield Finding(
            "make-local-false",
            f"{file} has STAN_OPENCL={opencl}. Any value at all turns OpenCL on.",
            "Delete that line, and compile your models again.",
        )
    elif opencl:
        yield Finding(
            "make-local-opencl",
            f'{file} has STAN_OPENCL={opencl}, so every model is built for OpenCL: a "CPU" run '
            "is no baseline, and cmdstanr may refuse opencl_ids.",
            f"Delete that line, and {per_model}",
            problem=False,
        )
    if settings.get("STAN_THREADS"):
        yield Finding(
            "make-local-threads",
            f"{file} sets STAN_THREADS. With OpenCL, chains that run as threads of one process "
            "crash, or finish with wrong values.",
            "Delete that line, or run one process for each chain "
            "(force_one_process_per_chain=True in cmdstanpy).",
            problem=bool(opencl),
        )
    names = ("OPENCL_PLATFORM_ID", "OPENCL_DEVICE_ID")
    ids = ":".join(settings.get(name) or "0" for name in names)
    if choice.ids and settings.keys() & set(names) and ids != "{}:{}".format(*choice.ids):
        yield Finding(
            "make-local-ids",
            f"{file} builds models for the device at {ids}, and the GPU to use is at "
            f"{choice.ids[0]}:{choice.ids[1]}.",
            f"Set {names[0]}={choice.ids[0]} and {names[1]}={choice.ids[1]} there, "
            "then run `make clean-all build` in that CmdStan.",
        )
    if "--use-opencl" in settings.get("STANCFLAGS", ""):
        yield Finding(
            "make-local-stancflags",
            f"{file} puts --use-opencl in STANCFLAGS. STAN_OPENCL adds it again, and some "
            "versions of stanc refuse that; without STAN_OPENCL, the model does not compile.",
            f"Remove the flag, and {per_model}",
        )
    if cmdstan.math_settings.get("STAN_OPENCL") and not opencl:
        yield Finding(
            "make-local-misplaced",
            f"STAN_OPENCL is set in {cmdstan.path}/stan/lib/stan_math/make/local, which CmdStan "
            "does not read.",
            f"Delete that line, and {per_model}",
        )
    if not cmdstan.can_build_opencl:
        yield Finding(
            "cmdstan-read-only",
            f"You cannot write to {cmdstan.path}, where the first OpenCL model has to put "
            "main_opencl.o.",
            "Run `stanforge build`, or install a CmdStan of your own.",
        )
