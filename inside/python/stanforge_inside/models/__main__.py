"""The steps that the makefile and cmdstanr ask for. The first argument names one of STEPS."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from .. import reports
from ..inputs.data import plain_data
from ..inputs.text import decode
from . import compiling, names, notices, objects, programs, records


def compile_object(
    force: bool,
    cache: str,
    precompiled: str,
    source: str,
    shown_as: str,
    out: str,
    library: str,
    later_flags: str,
    *compiler: str,
) -> None:
    """If `library` names an object, that is made meanwhile, so that a first model waits less."""
    code = Path(source).read_bytes()
    folders = Path(cache), objects.Precompiled(Path(precompiled), later_flags.split())
    with compiling.shown("Compiling the model"), ThreadPoolExecutor() as pool:
        beside = pool.submit(objects.build_library, *folders, Path(library)) if library else None
        read = objects.build(*folders, code, shown_as, Path(out), compiler, force)
    if beside:
        beside.result()
    headers = {str(header.path): header.content.decode("latin-1") for header in read}
    Path(out).with_suffix(".json").write_text(json.dumps(headers))


def precompile(*command: str) -> None:
    """subprocess.run would kill the command on Ctrl-C, before it has removed its partial files."""
    with compiling.shown("Preparing Stan's headers"):
        if status := subprocess.Popen(command).wait():
            raise subprocess.CalledProcessError(status, command)


def record(
    work: str, precompiled: str, source: str, user_header: str, switches: str, *stanc_flags: str
) -> None:
    folder = Path(os.environ["STANFORGE_RECORD"])
    text = records.write(
        Path(work), Path(precompiled), Path(source), user_header, switches.split(), stanc_flags
    )
    (folder / "record.json").write_text(f"{text}\n")
    (folder / "record.hpp").write_bytes(Path(work, "model.hpp").read_bytes())


def keep(program: str, usual: str, cache: str = "") -> Path:
    programs.put_beside_source(Path(program), Path(usual))
    return programs.keep(Path(program), Path(usual).name, Path(cache) if cache else None)


def restore(kept: str, record_file: str) -> Path:
    return programs.restore(Path(kept), Path(record_file).read_text())


def used_device(reports_file: str, device: str = "") -> str:
    """The file has a line for each chain."""
    return "{}\n{}".format(
        *reports.used_device(device, Path(reports_file).read_text().splitlines())
    )


def prepare_pointwise(folder: str, *observed: str) -> str:
    from . import pointwise  # NumPy would slow every other step

    record_text = Path(folder, "record.json").read_text()
    return "\n".join(pointwise.prepare(record_text, Path(folder), observed))


def run_pointwise(folder: str, what: str, data: str, *numbers: str) -> str:
    from . import pointwise

    draws, chains, seed = map(int, numbers)
    return "\n".join(
        map(str, pointwise.run(Path(folder), pointwise.Job(what, draws, chains, data, seed)))
    )


STEPS: dict[str, Callable[..., Path | str | None]] = {
    "compile": partial(compile_object, False),
    "recompile": partial(compile_object, True),
    "precompile": precompile,
    "record": record,
    "keep": keep,
    "restore": restore,
    "reports": lambda *files: "".join(f"{reports.in_file(file)}\n" for file in files),
    "used-device": used_device,
    "prepare-pointwise": prepare_pointwise,
    "run-pointwise": run_pointwise,
    "gist": notices.gist,
    "plain-name": names.plain,
    "plain-folder": names.plain_folder,
    "plain-data": plain_data,
    "text": lambda file: decode(Path(file).read_bytes()),
    "for-make": names.for_make,
}

if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(os.fsencode(STEPS[sys.argv[1]](*sys.argv[2:]) or ""))
    except subprocess.CalledProcessError as error:
        sys.exit(os.fsdecode(error.stderr) if error.stderr else 1)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
