"""Recognising the exports of stanforge 0.1.0, which have no seal and no manifest."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from provision.export.seal import checksum

# What differed between two exports of one file.
_VARIABLE = re.compile(
    rb"(?<=STANFORGE_CHAINS=)\d+|(?<=STANFORGE_TARGET=)[\w-]+|--gres=gpu:1 "  # submit.sh
    rb'|(?<="device": ")[CG]PU|(?<="data": "data\.)(?:json|R)|(?<="seed": )\d+'  # settings.json
    rb'|toolchain-[0-9a-f]{12}|(?<=  MODEL: )".*"|(?<=  DATA: )".*"'  # the workflow
    rb"|(?<=Stan on OpenCL \()[^()\n]+|devcontainer-[0-9a-f]{8}"  # devcontainer.json
    rb'|"--target",\s+"[\w-]+",(?:\s+"--(?:with|add)",\s+".*",)*'
    rb"|(?<=/opt/stanforge/)[^/\s]+(?=/bin)|--nv "  # stanforge.def
)
# The checksum of each file without those parts.
_CHECKSUMS = {
    "2ee11545bd0ae189": "devcontainer.json",
    "574d08d01506fd4a": "devcontainer.json",
    "5dedfe4b2587e569": "devcontainer.json",
    "d69f85ee8bf18434": "devcontainer.json",
    "d6b1214ac83c1754": "devcontainer.json",
    "da40f07a0bf5b699": "devcontainer.json",
    "46b7eaa50e79b4f8": "job.py",
    "21fa423a1c0c8978": "settings.json",
    "d809a83f55b3bfd1": "stan.yml",
    "0bc8dd989e122b72": "stanforge.def",
    "1c8abc9a989ab331": "submit.sh",
    "799254c1a15f66c2": "task.sh",
}
_TOOLS = {"components": [{"type": "application", "name": "stanforge", "version": "0.1.0"}]}
_SECONDS_TO_FINISH = 60


def wrote(text: bytes) -> bool:
    return _kind(text) is not None or _is_sbom(text)


def _kind(text: bytes) -> str | None:
    return _CHECKSUMS.get(checksum(_VARIABLE.sub(b"", text)))


def _is_sbom(text: bytes) -> bool:
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        bill = json.loads(text)
        return (
            list(bill) == ["bomFormat", "specVersion", "version", "metadata", "components"]
            and list(bill["metadata"]) == ["tools", "component"]
            and bill["metadata"]["tools"] == _TOOLS
            and all(each["purl"].startswith("pkg:conda/") for each in bill["components"])
        )
    return False


def files_in(folder: Path, format: str) -> list[str]:
    """The files of a folder that do not show their origin, but whose age does."""
    finder = {"slurm": _job_files, "apptainer": _apptainer_files}.get(format)
    with suppress(OSError, ValueError, KeyError, TypeError):
        return [path.relative_to(folder).as_posix() for path in finder(folder)] if finder else []
    return []


def _job_files(folder: Path) -> Iterator[Path]:
    """job.py was written last."""
    if _kind((folder / "job.py").read_bytes()) != "job.py":
        return
    finished = (folder / "job.py").stat().st_mtime_ns
    names = ["source0.stan", json.loads((folder / "settings.json").read_bytes())["data"]]
    for name in names:
        path = folder / "model" / name
        if path.is_file() and path.stat().st_mtime_ns <= finished:
            yield path
            if path.suffix == ".stan":
                included = re.findall(r'"(source\d+\.stan)"', path.read_text("utf-8"))
                names += set(included) - set(names)


def _apptainer_files(folder: Path) -> Iterator[Path]:
    """stanforge.def was written last. In a copy of the folder, the times prove nothing."""
    definition = folder / "stanforge.def"
    exported_at = json.loads((folder / "bundle/tool/carried.json").read_bytes())["built_at"]
    if _kind(definition.read_bytes()) != "stanforge.def":
        return
    finished = definition.stat()
    if abs(finished.st_mtime - exported_at) < _SECONDS_TO_FINISH:
        for path in (folder / "bundle").rglob("*"):
            if path.is_file() and path.lstat().st_ctime_ns <= finished.st_mtime_ns:
                yield path
