"""stanc, for a program in any encoding. It takes stanc's own arguments.

stanc refuses a byte-order mark and UTF-16. For such a program it is given plain copies, in a tree
that mirrors the real one, and the tree's name is taken out of all that it writes.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .. import runtime
from .includes import INCLUDE, named_by
from .text import decode, with_plain_spaces

_STANC = f"{runtime.ROOT}/bin/cmdstan/bin/stanc"
_PATHS = "--include-paths="


def _gather(path: Path, folders: Sequence[Path], plain: dict[Path, bytes]) -> None:
    """Adds that file and those that it includes. stanc reports any that cannot be read."""
    path = Path(os.path.normpath(path))
    if path in plain or not (path.is_file() and os.access(path, os.R_OK)):
        return
    code = with_plain_spaces(decode(path.read_bytes()))
    plain[path] = code.encode()
    for name in filter(None, map(named_by, INCLUDE.finditer(code))):
        for folder in folders:
            _gather(folder / name, folders, plain)


def _folders(argument: str) -> list[Path]:
    listed = argument.removeprefix(_PATHS).split(",") if argument.startswith(_PATHS) else []
    return [Path(folder).resolve() for folder in listed if folder]


def _is_program(argument: str) -> bool:
    return argument.endswith((".stan", ".stanfunctions")) and not argument.startswith("-")


def _absolute(program: str) -> Path:
    """A link keeps its own name, which stanc makes the model's."""
    return Path(program).parent.resolve() / Path(program).name


def _run_on_copies(arguments: Sequence[str], plain: dict[Path, bytes], tree: str) -> int:
    for path, code in plain.items():
        Path(f"{tree}{path.parent}").mkdir(parents=True, exist_ok=True)
        Path(f"{tree}{path}").write_bytes(code)
    argv, written = [_STANC], {}
    for argument in arguments:
        if folders := [f"{tree}{folder}" for folder in _folders(argument)]:
            for folder in folders:
                Path(folder).mkdir(parents=True, exist_ok=True)
            argument = _PATHS + ",".join(folders)
        elif _is_program(argument):
            beside = _absolute(argument).with_suffix(".hpp")
            written[Path(f"{tree}{beside}")] = beside
            argument = f"{tree}{_absolute(argument)}"
        elif argument.startswith("--o="):
            written[Path(tree, "out")] = Path(argument.removeprefix("--o="))
            argument = f"--o={tree}/out"
        argv.append(argument)
    done = subprocess.run(argv, capture_output=True, check=False)
    for made, wanted in written.items():
        if made.exists():
            wanted.write_bytes(made.read_bytes().replace(tree.encode(), b""))
    sys.stdout.buffer.write(done.stdout.replace(tree.encode(), b""))
    sys.stderr.buffer.write(done.stderr.replace(tree.encode(), b""))
    return done.returncode


def _joined(arguments: Sequence[str]) -> list[str]:
    """stanc takes an option's value after a space too, and cmdstanr gives it so."""
    words = iter(arguments)
    return [f"{it}={next(words, '')}" if it in ("--include-paths", "--o") else it for it in words]


def main(arguments: Sequence[str]) -> int:
    folders = [folder for argument in arguments for folder in _folders(argument)]
    plain: dict[Path, bytes] = {}
    for program in filter(_is_program, arguments):
        _gather(_absolute(program), folders, plain)
    if all(path.read_bytes() == code for path, code in plain.items()):
        os.execv(_STANC, [_STANC, *arguments])
    with tempfile.TemporaryDirectory(dir="/tmp") as tree:  # TMPDIR may have a comma in it
        return _run_on_copies(arguments, plain, tree)


if __name__ == "__main__":
    sys.exit(main(_joined(sys.argv[1:])))
