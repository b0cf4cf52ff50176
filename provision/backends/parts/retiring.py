"""Taking our files out of a folder of parts, and leaving what is the user's or still needed."""

import filecmp
import os
import re
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from provision import files
from provision.backends.cleanup import CleanReport, CleanRequest
from provision.backends.parts import handover
from provision.backends.parts.installed import (
    CMDSTAN,
    COMPLETE,
    PART_NAME,
    RETIRED,
    Installed,
    links_in,
    parts_in,
    stamp,
)

# What a compiled model or R package loads: shared libraries, and the OpenCL driver with its data.
# PoCL runs the linker on every new kernel, and without one gives wrong numbers.
_RUNTIME_LIBRARIES = re.compile(
    r"lib/((R/lib|pocl|stanforge|stanforge/tbb)/)?[^/]*\.so(\.[^/]*)?"
    r"|(etc/OpenCL|share/pocl|share/hwloc|nvvm)/.*|bin/cmdstan/toolchain"
    r"|bin/llvm-spirv[^/]*|(bin/[^/]*-|[^/]*/bin/)ld"
)
_TOOLCHAIN_LIBRARIES = re.compile(r"lib/(?!libLLVM|libclang)[^/]*\.so(\.[^/]*)?")
# Virtual environments, scripts and editors hold the paths of these.
_INTERPRETERS = re.compile(r"bin/(python[\d.]*|R|Rscript)")
_WORTH_SHARING = 1 << 16  # bytes


def sweep(root: Path, request: CleanRequest, in_use: Collection[str], report: CleanReport) -> None:
    """Call it with the folder's lock held."""
    _undo_interrupted_rebuilds(root)
    for link, runtime in links_in(root).items():
        if PART_NAME.fullmatch(link.name) or request.covers(link.name):
            link.unlink()
            report.removed.append(str(link))
        else:
            handover.receive(runtime)

    parts = parts_in(root)
    published = {runtime.path.name for runtime in links_in(root).values()}
    needed = published | set(in_use)
    needed |= {_toolchain_of(part) for part in parts if part.path.name in needed}
    held = [part for part in parts if part.is_runtime and part.path.name in needed - published]
    report.in_use += [part.path for part in held]
    twins = [part for part in parts if part.path.name in needed]

    covered = [part for part in parts if request.covers(part.environment)]
    asked = {name for part in covered for name in (part.path.name, part.toolchain)}
    linked_to = set()  # the toolchains that retired runtimes lead into
    for part in sorted(parts, key=lambda part: not part.is_runtime):
        name = part.path.name
        if name in needed:
            continue
        serves_programs = name not in asked if part.is_runtime else name in linked_to
        if not (part.whole or part.retired):
            files.remove(part.path)
            report.removed.append(str(part.path))
        elif serves_programs and name == part.built_as:
            linked_to.add(_toolchain_of(part))
            _retire(part, twins, report)
            twins.append(part)
        else:
            _remove(part, request if name in asked else None, report)


def _toolchain_of(runtime: Installed) -> str:
    link = runtime.path / CMDSTAN / "toolchain"
    return link.readlink().name if link.is_symlink() else ""


def _undo_interrupted_rebuilds(root: Path) -> None:
    """install.sh moves a retired part aside to build it again. A kill leaves it there."""
    for part in parts_in(root):
        place = Installed(root / part.built_as)
        if part.retired and not (place.whole or place.retired):
            files.remove(place.path)
            part.path.rename(place.path)


def _retire(part: Installed, twins: Sequence[Installed], report: CleanReport) -> None:
    """Leaves the libraries that programs were linked to, so that they run as they always did."""
    libraries = _RUNTIME_LIBRARIES if part.is_runtime else _TOOLCHAIN_LIBRARIES
    ours, _ = part.survey()
    if part.whole:
        report.retired.append(part.path)
    _unlink(part, [n for n in ours if not (libraries.fullmatch(n) or _INTERPRETERS.fullmatch(n))])
    for name in ours:
        if libraries.fullmatch(name):
            _share(part.path / name, [twin.path / name for twin in twins])
        elif _INTERPRETERS.fullmatch(name):
            _forward(part, name)


def _forward(part: Installed, name: str) -> None:
    if part.is_runtime:
        with files.replacing(part.path / name) as partial:
            partial.symlink_to(part.forwarding_target(name))
    else:
        (part.path / name).unlink()


def _remove(part: Installed, asked: CleanRequest | None, report: CleanReport) -> None:
    """Unless the user has asked for this part to go, their files stay without a word."""
    ours, theirs = part.survey()
    _unlink(part, ours)
    if asked:
        for path in part.summarise(theirs):
            report.spare_or_remove(path, asked)
    if not theirs or (asked and asked.users_files):
        (part.path / RETIRED).unlink()  # what a kill leaves of it is then half-made
        shutil.rmtree(part.path)
        report.removed.append(str(part.path))
    elif ours:
        report.removed.append(f"{part.path}, except for your files")


def _unlink(part: Installed, names: Collection[str]) -> None:
    if part.whole:  # first, in case we are interrupted
        (part.path / COMPLETE).rename(part.path / RETIRED)
    for name in names:
        path = part.path / name
        with suppress(OSError):  # a folder may have had a file saved in it
            path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
    for folder in sorted({name.rpartition("/")[0] for name in names}, reverse=True):
        with suppress(OSError):  # it stops at the first that is not empty: the part has its mark
            os.removedirs(part.path / folder)


def _share(path: Path, candidates: Sequence[Path]) -> None:
    """Most libraries are the same from build to build, and need their space only once."""
    own = path.lstat()
    if own.st_size < _WORTH_SHARING:
        return
    for other in candidates:
        if other.is_symlink() or not other.is_file() or stamp(other.stat()) != stamp(own):
            continue
        if other.samefile(path):
            return
        if filecmp.cmp(path, other, shallow=False):
            with suppress(OSError), files.replacing(path) as partial:  # not every disk has links
                partial.hardlink_to(other)
            return
