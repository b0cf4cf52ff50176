"""A record holds a program's sources and options, and is saved with the model object.

It is JSON, which later releases must still read. A file's bytes are held as Latin-1.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from ..inputs.text import decode
from . import names, places


@dataclass(frozen=True)
class Record:
    name: str
    code: str
    headers: dict[str, str]
    user_header: str
    variables: str  # those of make's command line, in the form of MAKEFLAGS
    switches: list[str]


def write(
    source: Path,
    headers: Mapping[str, str],
    user_header: str,
    switches: Sequence[str],
    stanc_flags: Sequence[str],
) -> str:
    """Runs under make, as a part of the build that it records."""
    code = decode(source.read_bytes()).encode()
    if b"#include" in code:
        inline = ["--auto-format", "--canonicalize=includes"]
        argv = [str(places.STANC), *stanc_flags, *inline, str(source)]
        code = subprocess.run(argv, capture_output=True, check=True).stdout
    record = Record(
        name=source.stem,
        code=code.decode("latin-1"),
        headers=dict(headers),
        user_header=user_header and str(Path(names.includable(user_header)).absolute()),
        variables=f" {os.environ.get('MAKEFLAGS', '')}".partition(" -- ")[2],
        switches=list(switches),
    )
    return json.dumps(asdict(record))


def uses_opencl(text: str) -> bool:
    return "STAN_OPENCL=false" not in Record(**json.loads(text)).switches


@contextmanager
def workshop() -> Iterator[Path]:
    """A temporary folder whose path make can take."""
    usual = tempfile.gettempdir()
    with tempfile.TemporaryDirectory(dir=usual if names.plain(usual) == usual else "/tmp") as path:
        yield Path(path)


def make(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [os.environ.get("MAKE", "make"), "-s", *arguments],
        cwd=places.CMDSTAN,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def replay(text: str, folder: Path) -> Path:
    """Builds the program in `folder`, whatever has become of the user's files."""
    record = Record(**json.loads(text))
    program = folder / "model" / record.name

    def copy_of(path: str) -> Path:
        return folder / "headers" / os.path.normpath(path).lstrip("/")

    files = {copy_of(path): content for path, content in record.headers.items()}
    for path, content in {Path(f"{program}.stan"): record.code, **files}.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, "latin-1")
    # In lower case, a switch outranks every other way of setting it.
    arguments = [switch.lower() for switch in record.switches]
    if record.user_header in record.headers:
        arguments.append(f"USER_HEADER={names.for_make(str(copy_of(record.user_header)))}")
    made = make(*arguments, str(program), MAKEFLAGS=f"-- {record.variables}")
    if made.returncode:
        raise ValueError(f"The saved model could not be compiled again. Console:\n{made.stdout}")
    return program
