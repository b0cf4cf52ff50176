"""cmdstanpy's compile step, made to give the program that was asked for.

cmdstanpy reuses any program that is newer than its source, however it was built. Here make
always runs; it takes what has been compiled before from its cache.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import cmdstanpy
from cmdstanpy import compilation

_ROOT = Path(sys.base_prefix).resolve()
_CMDSTAN = _ROOT / "bin/cmdstan"
_upstream = compilation.compile_stan_file


def compile_stan_file(
    src: str | Path,
    force: bool = False,
    stanc_options: dict[str, Any] | None = None,
    cpp_options: dict[str, Any] | None = None,
    user_header: str | Path | None = None,
) -> str:
    source = Path(src).resolve()
    log = cmdstanpy.utils.get_logger()
    foreign = Path(cmdstanpy.cmdstan_path()).resolve() != _CMDSTAN
    if foreign:
        log.warning(
            "set_cmdstan_path() has chosen another CmdStan, which does not use this "
            "environment's device. Leave that call out."
        )
    if foreign or not source.exists():
        return str(_upstream(src, force, stanc_options, cpp_options, user_header))
    options = compilation.CompilerOptions(
        stanc_options=stanc_options, cpp_options=cpp_options, user_header=user_header
    )
    options.validate()
    log.info("compiling stan file %s", source)

    # In a copy, because make cannot take every name, and two runs may share the folder.
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, re.sub(r"[^\w.-]", "_", source.stem, flags=re.ASCII))
        name = f"{program.name}.stan"
        shutil.copyfile(source, Path(folder, name))
        arguments = options.compose(filename_in_msg=name)
        default_header = source.with_name("user_header.hpp")
        if "allow-undefined" in options.stanc_options and default_header.exists():
            arguments.insert(0, f"USER_HEADER={default_header}")
        made = subprocess.run(
            [os.environ.get("MAKE", "make"), "-s", *arguments, str(program)],
            cwd=_CMDSTAN,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if made.returncode:
            raise ValueError(f"Failed to compile Stan model '{source}'. Console:\n{made.stdout}")
        if "Warning" in made.stdout:
            log.warning("Stan compiler has produced warnings:\n%s", made.stdout)
        keep = [_ROOT / "lib/stanforge/keep-program", program, source.with_suffix("")]
        kept = os.fsdecode(subprocess.check_output(keep)).removesuffix("\n")
    log.info("compiled model executable: %s", kept)
    return kept


def install_cmdstan(*_: object, **__: object) -> bool:
    """Does nothing. Another CmdStan would take this one's place, and not reach the device."""
    print(f"This environment has its own CmdStan, so none is installed: {_CMDSTAN}")
    return True


def mend() -> None:
    compile_stan_file.__doc__ = _upstream.__doc__
    cmdstanpy.compile_stan_file = compilation.compile_stan_file = compile_stan_file
    cmdstanpy.install_cmdstan = install_cmdstan
