"""Every layer of a host, judged."""

from collections.abc import Iterator

from provision.devices.choice import Choice
from provision.doctor.findings import Finding
from provision.doctor.host import loading, machine, make_local, shell
from provision.doctor.host.facts import Facts
from provision.host import TOOLKIT_REMEDY


def judge(facts: Facts, choice: Choice) -> Iterator[Finding]:
    yield from machine.judge(facts)
    yield from loading.judge(facts)
    yield from shell.judge(facts)
    if facts.cmdstan:
        yield from make_local.judge(facts.cmdstan, choice)
    # Only notes: a prefix needs no engine, and neither does the user's own Stan.
    if facts.engine.problem:
        yield Finding("no-engine", facts.engine.problem, facts.engine.remedy, problem=False)
    elif facts.host.kind != "no-gpu" and not facts.engine.reaches_gpu:
        detail = "Docker answers, but has no NVIDIA runtime, so its containers see no GPU."
        yield Finding("engine-no-gpu", detail, TOOLKIT_REMEDY, problem=False)
    yield from built(facts.environments)


def built(environments: tuple[str, ...]) -> Iterator[Finding]:
    if environments:
        yield Finding(
            "environment-built",
            "This is about the host's own OpenCL. The environments that stanforge "
            f"built have their own: {', '.join(environments)}.",
            f"Run `stanforge devices --env {environments[0]}`, or `stanforge verify`.",
            problem=False,
        )


def summary(facts: Facts) -> dict[str, str]:
    """What was found at each layer, whether or not it is wrong."""
    host, opencl = facts.host, facts.opencl
    driver = f", version {facts.kernel_driver}" if facts.kernel_driver else ""
    reach = "reaches the GPU" if facts.engine.reaches_gpu else "reaches no GPU"
    return {
        "system": f"{host.description}{driver}" if host.system == "Linux" else host.system,
        "kernel": host.kernel + (", in a container" if facts.in_container else ""),
        "loader": opencl.loader.path if opencl.loader else "none",
        "ICD files": ", ".join(icd.file for icd in opencl.icds) or f"none in {opencl.vendors}",
        "CmdStan": facts.cmdstan.path if facts.cmdstan else "none found",
        "Docker": "does not answer" if facts.engine.problem else f"answers, and {reach}",
    }
