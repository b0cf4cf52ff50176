"""devices, doctor and explain."""

import sys
from pathlib import Path

from invoke import Context

from provision import output, reading
from provision.commands.options import (
    ENVIRONMENT_HELP,
    JSON_HELP,
    chosen_environment,
    require_values,
    task,
)
from provision.devices.clinfo import paste
from provision.doctor import diagnosis, formats
from provision.doctor import report as forum
from provision.doctor.host import gather
from provision.errors import RequestError
from provision.explain import fit as fits
from provision.explain import formats as explanations
from provision.explain import model as models
from provision.model import sources

_CLINFO_HELP = {"clinfo": "Read clinfo's output from this file (- for stdin), not this machine."}


def _width() -> int:
    return min(output.stdout.width, 100)


def _show(found: diagnosis.Diagnosis, json: bool, verbose: bool = False) -> None:
    if json:
        output.say_json(formats.as_json(found, verbose))
    else:
        output.say("\n\n".join(formats.paragraphs(found, _width(), verbose).values()))


@task(
    help={
        **_CLINFO_HELP,
        **ENVIRONMENT_HELP,
        **JSON_HELP,
        "verbose": "Say what each device's numbers mean.",
    }
)
def devices(
    _: Context,
    clinfo: str | None = None,
    target: str | None = None,
    env: str | None = None,
    stock: bool = False,
    verbose: bool = False,
    json: bool = False,
) -> None:
    """List the OpenCL devices with their opencl_ids, and say which to use."""
    require_values(clinfo=clinfo, target=target, env=env)
    if clinfo and (target or env or stock):
        raise RequestError("--clinfo and an environment are two sources.", "Give one of them.")
    if clinfo:
        found = diagnosis.of_inventory(paste.read(clinfo))
    elif target or env or stock:
        found = diagnosis.of_environment(chosen_environment(target, env, stock))
    else:
        found = diagnosis.of_host_devices()
    _show(found, json, verbose)


@task(
    optional=["report"],
    help={
        **_CLINFO_HELP,
        **JSON_HELP,
        "error": "Explain this error message (- for stdin), not this machine.",
        "report": "Write Markdown for a forum post, to stdout or to this file.",
    },
)
def doctor(
    _: Context,
    clinfo: str | None = None,
    error: str | None = None,
    report: str | bool | None = None,
    json: bool = False,
) -> None:
    """Say why Stan does not use the GPU, and how to mend it. Changes nothing."""
    require_values(clinfo=clinfo, error=error, report=report)
    report_to_stdout = report in (True, "-")
    if clinfo == error == "-":
        raise RequestError("Only one option can read stdin.", "Give --clinfo a file.")
    if json and report_to_stdout:
        raise RequestError("--json and --report both want stdout.", "Use `--report FILE`.")
    pasted = diagnosis.of_inventory(paste.read(clinfo)) if clinfo else None
    if error:
        text = reading.read_text("-", "the error message") if error == "-" else error
        found = diagnosis.with_error(pasted, text)
    else:
        found = pasted or diagnosis.of_facts(gather.facts())
    if report_to_stdout:
        output.say(forum.markdown(found, forum.own_names()).rstrip())
    else:
        if isinstance(report, str):
            forum.save(forum.markdown(found, forum.own_names()), Path(report).expanduser())
            output.note(f"Wrote {report}. Read it before you post it.")
        _show(found, json)
    if found.exit_status:
        sys.exit(found.exit_status)


@task(
    help={
        "model": "A Stan program. Uses a built environment's stanc, and compiles no C++.",
        "include_paths": "More folders to search for #include, separated by commas.",
        "fit": "A CSV file that CmdStan wrote. Needs no environment.",
        **ENVIRONMENT_HELP,
        **JSON_HELP,
    }
)
def explain(
    _: Context,
    model: str | None = None,
    include_paths: str | None = None,
    fit: str | None = None,
    target: str | None = None,
    env: str | None = None,
    stock: bool = False,
    json: bool = False,
) -> None:
    """Say which statements of a model go to the device, or whether a fit used it."""
    require_values(model=model, fit=fit)
    if bool(model) == bool(fit):
        raise RequestError(
            "explain needs a model or a fit, and takes one at a time.",
            "Run `stanforge explain --model model.stan` or `stanforge explain --fit output.csv`.",
        )
    if fit:
        found = fits.read(fit)
        shown = explanations.fit_as_json(found), explanations.fit_as_text(found, _width())
    else:
        program = sources.read(str(model), (include_paths or "").split(","))
        explained = models.explain(program, chosen_environment(target, env, stock))
        shown = explanations.as_json(explained), explanations.as_text(explained, _width())
    if json:
        output.say_json(shown[0])
    else:
        output.say(shown[1])
