"""What users stored with earlier releases, where its form was not today's."""

import filecmp
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from provision import files, places
from provision.backends.cleanup import CleanReport, CleanRequest
from provision.backends.parts import user_packages
from provision.backends.parts.user_packages import COPIED, packages_in
from provision.errors import RequestError
from provision.recipe.project import Project

# What the install scripts add to the packages' files.
_INSTALLED_BY_SCRIPT = re.compile(
    r"(conda-meta|precompiled|(lib|share|bin/cmdstan/stan/lib/stan_math)/stanforge)/.*"
    r"|pyvenv\.cfg|bin/g\+\+|(.*/)stanforge(\.icd|\.pth|(_\w+)?\.py|_(inside|fusion)/.*)"
    r"|lib/R/library/stanforge/.*|bin/pip[\d.]*|.*/site-packages/pip(-[^/]*)?/.*"
    r"|bin/cmdstan/(toolchain|lib|src|stan|make|make/local|makefile|library/stanforge/.*)"
)


def installed_files(
    part: Path, present: Iterable[tuple[str, os.stat_result]], mark: Path
) -> Iterator[tuple[str, os.stat_result | None]]:
    """Those that the install left in a part of 0.1.0, which made no list of them.

    `mark` was written last, so a newer file is the user's, or has been edited and gets None.
    """
    finished = mark.stat().st_mtime_ns
    packaged = {
        name
        for package in part.glob("conda-meta/*.json")
        for name in json.loads(package.read_bytes())["files"]
    }
    for name, status in present:
        listed = name in packaged or _INSTALLED_BY_SCRIPT.fullmatch(name)
        if status.st_mtime_ns > finished:
            if listed:
                yield name, None
        elif listed or stat.S_ISDIR(status.st_mode) or _is_copy_of_toolchains(part, name):
            yield name, status


def _is_copy_of_toolchains(part: Path, name: str) -> bool:
    original = part / "bin/cmdstan/toolchain" / name
    copied = name.startswith("bin/cmdstan/") and original.exists()
    return copied and (original.is_symlink() or filecmp.cmp(original, part / name))


def rescue_r_packages(root: Path, environment: str, owners: Mapping[str, str]) -> None:
    """Copies R packages out of the cache, where 0.1.0 had a library for each runtime.

    `owners` names each runtime's environment. A library with none goes to the first that asks.
    """
    for library in _cached_libraries(in_docker=root == places.docker_files()):
        unclaimed = not owners.get(library.name) and not (library / COPIED).exists()
        if unclaimed or owners.get(library.name) == environment:
            for package in packages_in(library):
                name = user_packages.library_name(
                    user_packages.described(package, r"Built: R ([\d.]+)")
                )
                user_packages.copy_once(package, user_packages.folder(root, environment) / name)


def clean_r_packages(request: CleanRequest, report: CleanReport) -> None:
    """A library in the cache goes once all that it holds has been copied."""
    for library in (*_cached_libraries(in_docker=False), *_cached_libraries(in_docker=True)):
        safe = filter(user_packages.is_copied, packages_in(library))
        if set(library.iterdir()) <= {*safe, library / COPIED}:
            files.remove(library)
        else:
            report.spare_or_remove(library, request)


def _cached_libraries(in_docker: bool) -> list[Path]:
    cache = places.container_cache() / "stanforge" if in_docker else places.cache()
    return sorted(cache.glob("r-libraries/runtime-*"))


def was_built_from(project: Project, target: str, state: str, built_at: float) -> bool:
    """Up to 0.3.0 there was no list of projects, so an environment's record is all to go by."""
    with suppress(OSError, RequestError):
        return project.lock_path.stat().st_mtime <= built_at and state == project.state(target)
    return False
