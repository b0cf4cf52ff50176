"""cmdstanpy, made to run the program that was asked for.

cmdstanpy reuses any program that is newer than its source, however it was built. Here make
always runs; it takes what has been compiled before from its cache.
"""

import copy
import functools
import io
import os
import shlex
import shutil
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cmdstanpy
from cmdstanpy import compilation

from ..inputs.data import plain_data
from ..inputs.text import decode
from . import names, programs, records
from .cmdstanpy_runs import tell
from .places import CMDSTAN, STANC

_Options = compilation.CompilerOptions
_upstream_compile = compilation.compile_stan_file
_upstream_init = cmdstanpy.CmdStanModel.__init__
_upstream_stanc_path = compilation.stanc_path
_upstream_json = cmdstanpy.model.temp_single_json
_upstream_src_info = compilation.src_info
_upstream_compose_stanc = _Options.compose_stanc
_upstream_validate_header = _Options.validate_user_header

_records: dict[str, str] = {}  # of the programs that this session has built, by path
_latest: dict[Path, str] = {}  # the program that it built last for each place beside a source
_made_here: weakref.WeakSet[Any] = weakref.WeakSet()  # models that were not unpickled or copied


def _make_arguments(options: Any, source: Path, name: str) -> list[str]:
    """Upstream escapes only spaces, and make hands STANCFLAGS to a shell."""
    flags = shlex.join(options.compose_stanc(name)).replace("$", "$$")
    variables = dict(options.cpp_options)
    default_header = source.with_name("user_header.hpp")
    if "allow-undefined" in options.stanc_options and default_header.exists():
        variables.setdefault("USER_HEADER", default_header)
    for key in variables.keys() & {"USER_HEADER", "CMDSTAN_MAIN"}:
        variables[key] = names.for_make(str(variables[key]))
    return [f"STANCFLAGS+={flags}", *(f"{key}={value}" for key, value in variables.items())]


def compile_stan_file(
    src: str | Path,
    force: bool = False,
    stanc_options: dict[str, Any] | None = None,
    cpp_options: dict[str, Any] | None = None,
    user_header: str | Path | None = None,
) -> str:
    source = Path(src).resolve()
    log = cmdstanpy.utils.get_logger()
    foreign = Path(cmdstanpy.cmdstan_path()).resolve() != CMDSTAN
    if foreign:
        log.warning(
            "set_cmdstan_path() has chosen another CmdStan, which does not use this "
            "environment's device. Leave that call out."
        )
    if foreign or not source.exists():
        return str(_upstream_compile(src, force, stanc_options, cpp_options, user_header))
    options = _Options(
        stanc_options=stanc_options, cpp_options=cpp_options, user_header=user_header
    )
    options.validate()
    usual = source.with_suffix("")
    log.info("compiling stan file %s", source)

    # In a copy, because make cannot take every name, and the folder may be read-only.
    with records.workshop() as folder:
        program = folder / "model" / names.plain(source.stem)
        program.parent.mkdir()
        shutil.copyfile(source, f"{program}.stan")
        arguments = _make_arguments(options, source, f"{program.name}.stan")
        forcing = ["-B"] if force else []
        variables = os.environ | {"STANFORGE_RECORD": str(folder)}
        made = records.make(*forcing, *arguments, str(program), variables=variables)
        if made.returncode:
            if usual.exists():  # upstream asks stanc first then, and raises that call's error
                src_info(str(source), options)
            raise ValueError(f"Failed to compile Stan model '{source}'. Console:\n{made.stdout}")
        tell(made.stdout.splitlines(), set())
        if "Warning" in made.stdout:
            log.warning("Stan compiler has produced warnings:\n%s", made.stdout)
        newer = programs.is_copy(usual, program) and usual.stat().st_mtime >= source.stat().st_mtime
        if newer and not force:
            log.debug("found newer exe file, which is this very program: %s", usual)
        else:
            programs.put_beside_source(program, usual, force=True)
        kept = _latest[usual] = str(programs.keep(program, source.stem))
        _records[kept] = (folder / "record.json").read_text()
    log.info("compiled model executable: %s", kept)
    return kept


def compose_stanc(self: Any, filename_in_msg: str | None) -> list[str]:
    plain = copy.deepcopy(self)
    if paths := self.stanc_options.get("include-paths"):
        listed = paths.split(",") if isinstance(paths, str) else paths
        plain.stanc_options["include-paths"] = [names.plain_folder(path) for path in listed]
    return list(_upstream_compose_stanc(plain, filename_in_msg))


def src_info(stan_file: str, compiler_options: Any) -> dict[str, Any]:
    """Names each included file by its own folder, and not by our link to that."""
    info: dict[str, Any] = _upstream_src_info(stan_file, compiler_options)
    for folder in compiler_options.stanc_options.get("include-paths", ()):
        link = f"{names.plain_folder(folder)}/"
        info["included_files"] = [
            f"{folder}/{file.removeprefix(link)}" if file.startswith(link) else file
            for file in info["included_files"]
        ]
    return info


def validate_user_header(self: Any) -> None:
    """Upstream refuses a space in the path, which our makefile can take."""
    try:
        _upstream_validate_header(self)
    except ValueError as error:
        if not str(error).startswith("User header must be in a location with no spaces"):
            raise
        self.cpp_options["USER_HEADER"] = self.user_header


@functools.wraps(_upstream_init)
def _init(model: Any, *arguments: object, **options: object) -> None:
    """Output files are named after the model, and CmdStan reads a comma there as a list."""
    _upstream_init(model, *arguments, **options)
    model._name = model._name.replace(",", "_")


def _stanc_path() -> str:
    ours = Path(cmdstanpy.cmdstan_path()).resolve() == CMDSTAN
    return str(STANC if ours else _upstream_stanc_path())


def _open(file: Any, mode: str = "r", **options: Any) -> Any:
    """Upstream reads a program in the locale's encoding."""
    if mode == "r" and str(file).endswith(".stan"):
        return io.StringIO(decode(Path(file).read_bytes()), newline=None)
    return Path(file).open(mode, **options)


def _temp_single_json(data: object) -> Any:
    if isinstance(data, str | os.PathLike):
        data = plain_data(str(data), cmdstanpy._TMPDIR)
    return _upstream_json(data)


def _get_program(model: Any) -> str | None:
    """Every method that runs the program comes here for its path."""
    state = vars(model)
    program: str | None = state["_exe_file"]
    if program and state.get("_record"):
        state["_exe_file"] = str(programs.restore(Path(program), state["_record"]))
    return str(state["_exe_file"]) if program else None


def _set_program(model: Any, path: str | None) -> None:
    if path and (kept := _latest.get(Path(path))) and programs.is_copy(Path(path), Path(kept)):
        path = kept  # it may be another model's exe_file, which the next build replaces
    vars(model).update(_exe_file=path, _record=path and _records.get(path))
    _made_here.add(model)


def _exe_file(model: Any) -> str | None:
    """The place beside the source, as upstream has it, while this very program is there.

    A path that was taken from an OpenCL model must never come to lead to a CPU program.
    """
    program = _get_program(model)
    if program in _records and model in _made_here and not records.uses_opencl(_records[program]):
        for usual, kept in _latest.items():
            beside = not model.stan_file or usual == Path(model.stan_file).with_suffix("")
            if kept == program and beside and programs.is_copy(usual, Path(kept)):
                return str(usual)
    return program


def _on_own_program(method: Callable[..., object]) -> Callable[..., object]:
    """For the methods that run `exe_file`, which another process may replace at any moment."""

    @functools.wraps(method)
    def run(model: Any, *arguments: object, **options: object) -> object:
        _get_program(model)  # so that a program that is built again is remembered
        return method(copy.copy(model), *arguments, **options)

    return run


def install_cmdstan(*_: object, **__: object) -> bool:
    """Does nothing. Another CmdStan would take this one's place, and not reach the device."""
    print(f"This environment has its own CmdStan, so none is installed: {CMDSTAN}")
    return True


def mend() -> None:
    compile_stan_file.__doc__ = _upstream_compile.__doc__
    cmdstanpy.compile_stan_file = compilation.compile_stan_file = compile_stan_file
    cmdstanpy.install_cmdstan = cmdstanpy.utils.install_cmdstan = install_cmdstan
    cmdstanpy.CmdStanModel.__init__ = _init
    cmdstanpy.CmdStanModel._exe_file = property(_get_program, _set_program)
    compilation.src_info = src_info
    compilation.stanc_path = _stanc_path
    cmdstanpy.model.open = _open
    cmdstanpy.model.temp_single_json = _temp_single_json
    _Options.compose_stanc = compose_stanc
    _Options.validate_user_header = validate_user_header
    model = cmdstanpy.CmdStanModel
    model.exe_file = property(_exe_file, doc=model.exe_file.__doc__)
    for name in ("diagnose", "exe_info", "log_prob"):
        setattr(model, name, _on_own_program(getattr(model, name)))
