"""Registering an environment's Python and R as Jupyter kernels, for this user."""

import json
import os
import shutil
import sys
from pathlib import Path

import platformdirs

from provision import files
from provision.backends.choice import backend_named
from provision.environments.records import Record

_CONNECTION = "{connection_file}"
# `-m provision` would import from the notebook's folder, and Python 3.10 has no -P.
_STANFORGE = "import sys; sys.path[:] = filter(None, sys.path); import provision.__main__"
_STARTS = {
    "Python": ["python", "-m", "ipykernel_launcher", "-f", _CONNECTION],
    "R": ["R", "--no-echo", "-e", "IRkernel::main()", "--args", _CONNECTION],
}


def _folder(record: Record, language: str) -> Path:
    data = os.environ.get("JUPYTER_DATA_DIR") or platformdirs.user_data_dir("jupyter")
    return Path(data, "kernels", f"stanforge-{record.name}-{language.lower()}")


def kernel_spec(record: Record, language: str, device: str | None) -> dict[str, object]:
    program, *arguments = _STARTS[language]
    on_host = backend_named(record.backend).program_on_host(record.location, program)
    if on_host and device is None:
        start = [on_host]
    else:
        start = [sys.executable, "-c", _STANFORGE, "run", "--env", record.name]
        start += [] if device is None else [f"--device={device}"]
        start += ["--mount", _CONNECTION, "--", program]
    return {
        "argv": [*start, *arguments],
        "display_name": f"{language} (stanforge {record.name})",
        "language": "python" if language == "Python" else language,
    }


def register(record: Record, device: str | None) -> list[Path]:
    languages = ["Python", *(["R"] if "r" in record.addons else [])]
    for language in languages:
        with files.replacing(_folder(record, language) / "kernel.json") as partial:
            partial.write_text(json.dumps(kernel_spec(record, language, device), indent=2))
    return [_folder(record, language) for language in languages]


def unregister(record: Record) -> list[Path]:
    folders = [folder for name in _STARTS if (folder := _folder(record, name)).exists()]
    for folder in folders:
        shutil.rmtree(folder)
    return folders
