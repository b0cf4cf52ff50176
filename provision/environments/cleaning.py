"""Reclaiming space. What the user made is removed only when they say so."""

import os
from pathlib import Path

from provision import build_log, files, output, places, scratch
from provision.backends.backend import Backend
from provision.backends.choice import BACKENDS, backend_named
from provision.backends.cleanup import CleanReport, CleanRequest
from provision.backends.parts import migrations
from provision.backends.parts.installed import MARK, environments_in
from provision.environments import jupyter, projects, records
from provision.environments.records import Record
from provision.errors import UnavailableError
from provision.recipe import packages


def clean(
    environment: Record | None, everything: bool, folder: Path | None, users_files: bool = False
) -> CleanReport:
    """Removes superseded and half-made builds, and more if asked."""
    known = records.all_records()
    doomed = known if everything else [environment] if environment else []
    report, request = CleanReport(), CleanRequest((), everything, users_files)
    if folder and not (folder / MARK).exists():
        output.note(f"stanforge has built nothing in {folder}, so that is left as it is.")
    backends = [each for each in map(backend_named, BACKENDS) if _ready(each, known)]

    roots = {places.default_prefix().resolve(), *(record.root for record in known)}
    for record in known:  # now, while each runtime can still say whose library is whose
        if "r" in record.addons and os.access(record.root / MARK, os.W_OK):
            migrations.rescue_r_packages(record.root, record.published_name, environments_in(roots))
    for backend in backends:
        locations = [record.location for record in doomed if record.backend == backend.name]
        backend.clean(roots | ({folder} if folder else set()), locations, request, report)
    for record in doomed:
        if record.backend in (backend.name for backend in backends):
            report.removed += map(str, jupyter.unregister(record))
            records.forget(record)
    report.stranded = {record.name: record.project for record in projects.stranded()}

    with files.locked(scratch.cache_lock()):
        _clean_caches(request, report)
    return report


def describe(report: CleanReport) -> str:
    lines = [f"Removed {each}" for each in report.removed]
    lines += [
        f"Removed {each}, except for your files and what your programs load"
        for each in report.retired
    ]
    lines = lines or ["Nothing to remove."]
    lines += [f"Kept {each}: a running session uses it." for each in report.in_use]
    lines += [
        f"Kept {name}, whose project is no longer in {folder}. If that has moved, run "
        f"`stanforge build` there. If not, run `stanforge clean --env {name}`."
        for name, folder in report.stranded.items()
    ]
    if report.users_files:
        lines += ["Kept, because they are yours:", *(f"  {each}" for each in report.users_files)]
        lines += ["Delete them yourself, or give `stanforge clean` the option --delete-my-files."]
    return "\n".join(lines)


def _ready(backend: Backend, known: list[Record]) -> bool:
    try:
        backend.prepare_to_clean()
    except UnavailableError as error:
        if any(record.backend == backend.name for record in known):
            output.note(error.problem)
        return False
    return True


def _clean_caches(request: CleanRequest, report: CleanReport) -> None:
    caches = [scratch.scratch_root(), build_log.log_folder()]
    if request.everything:
        caches += [packages.cache_folder(), places.cache() / "repodata"]
    if request.everything and not report.in_use:  # a session runs its programs from the cache
        for cache in (places.cache(), places.container_cache() / "stanforge"):
            caches += [cache / "kernels", cache / "models"]
        migrations.clean_r_packages(request, report)
        # Under Docker this is the cache of every tool, and renv keeps installed packages in it.
        for path in sorted(places.container_cache().glob("*")):
            if path.name != "stanforge":
                report.spare_or_remove(path, request)
    for cache in filter(Path.exists, caches):
        files.remove(cache)
        report.removed.append(str(cache))
