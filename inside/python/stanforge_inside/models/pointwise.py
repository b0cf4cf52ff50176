"""A model's log likelihood for each observation, and its leave-one-out. R and Python ask here.

The row compiler derives a program that finds only that, and the native library's pointwise/job.cpp
runs it over the draws. All of it happens in one folder, in two steps, because only the first tells
which of the fit's parameters are needed.
"""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from . import places, replaying
from .records import Record

CRITERIA = ("elpd", "error", "p_loo", "pareto_k", "n_eff", "r_eff")
_HOW_TO_NAME = (
    'Name the data that are observed, as in observed = "y". If that does not settle it, compute '
    "log_lik in generated quantities, with an element for each observation. That is then used, "
    "and the fit need not be made again."
)


@dataclass(frozen=True)
class Job:
    what: str
    """`loo` or `log_lik`."""
    draws: int
    chains: int
    """With none, the draws count as independent."""
    data: str
    seed: int
    """The fit's, because transformed data may be random."""


def _derived(record: Record, folder: Path, observed: str) -> dict[str, Any]:
    source, mir = folder / "given.stan", folder / "given.mir"
    source.write_text(record.code, "latin-1")
    stanc: list[str | Path] = [places.STANC, "--allow-undefined", "--debug-optimized-mir", source]
    mir.write_bytes(subprocess.run(stanc, capture_output=True, check=True).stdout)
    compiler = [sys.executable, "-I", "-m", "stanforge_fusion", "observe"]
    done = subprocess.run([*compiler, mir, source, observed], capture_output=True, check=True)
    found: dict[str, Any] = json.loads(done.stdout)
    if refusal := found.get("refusal"):
        raise ValueError(
            f"stanforge cannot tell what one observation is, because {refusal}. {_HOW_TO_NAME}"
        )
    return found


def prepare(record_text: str, folder: Path, observed: Sequence[str]) -> list[str]:
    """Gives the parameters whose draws `run` needs, each in the file NAME.draws."""
    record, programs = Record(**json.loads(record_text)), []
    switches = [each.replace("OPENCL=false", "OPENCL=true") for each in record.switches]
    derived = [_derived(record, folder, each) for each in dict.fromkeys(observed or [""])]
    for term in (it for it in derived[0]["left_out"] if all(it in d["left_out"] for d in derived)):
        print(f"stanforge: the term {term} is left out of the log likelihood.", file=sys.stderr)
    for number, each in enumerate(derived):
        own = replace(record, code=each["code"], switches=switches)
        program = replaying.replay(json.dumps(asdict(own)), folder / str(number))
        programs.append(each | {"program": str(program)})
    (folder / "programs.json").write_text(json.dumps(programs))
    return list(dict.fromkeys(name for each in derived for name in each["parameters"]))


def _result(derived: dict[str, Any], folder: Path, job: Job) -> Path:
    own = Path(derived["program"]).parent
    given = b"".join((folder / f"{name}.draws").read_bytes() for name in derived["parameters"])
    (own / "draws").write_bytes(given)
    (own / "job").write_text(f"{job.what} {job.draws} {job.chains} {len(given) // 8 // job.draws}")
    argv = [derived["program"], "sample", "random", f"seed={job.seed}"]
    done = subprocess.run(
        [*argv, *["data", f"file={job.data}"] * bool(job.data)],
        env=os.environ | {"STANFORGE_POINTWISE": str(own)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    if done.returncode:
        problem = done.stderr.partition(" (in '")[0]  # the place is in the derived program
        raise ValueError(f"The log likelihood could not be computed: {problem.strip()}")
    sys.stderr.write(done.stderr)
    return own / "result"


def run(folder: Path, job: Job) -> list[Path]:
    """Gives a file of doubles for each observed variable, which has each observation's in turn.

    For `log_lik` those are its draws. For `loo` they are CRITERIA, and its number from 1 on."""
    programs, counted = json.loads((folder / "programs.json").read_text()), 0
    files = [_result(each, folder, job) for each in programs]
    for derived, file in zip(programs, files, strict=True) if job.what == "loo" else ():
        found = np.fromfile(file).reshape(-1, len(CRITERIA))
        if (bad := np.flatnonzero(~np.isfinite(found[:, 0]))).size:
            raise ValueError(
                f"In some draws, element {bad[0] + 1} of {derived['observed']} has a log "
                "likelihood that is not finite. Give the data that the fit was made with."
            )
        found[:, -1] = np.nan_to_num(found[:, -1], nan=1)
        numbered = np.column_stack([found, counted + 1 + np.arange(len(found))])
        is_unreached = derived["is_from_terms"] & (np.abs(found[:, [0, 2]]) < 1e-15).all(axis=1)
        numbered[~(is_unreached & np.isinf(found[:, 3]))].tofile(file)
        counted += len(found)
    return files
