"""Reclaiming space. What the user made is removed only when they say so."""

from dataclasses import replace
from pathlib import Path

from provision import files, output, places
from provision.backends import libraries, log, staging
from provision.backends.docker import engine, image, lasting
from provision.backends.prefix import store as prefix
from provision.backends.prefix.retiring import Report, Request
from provision.environments import jupyter, records
from provision.environments.records import Record
from provision.errors import UnavailableError
from provision.recipe import packages


def clean(
    environment: Record | None, everything: bool, folder: Path | None, users_files: bool = False
) -> Report:
    """Removes superseded and half-made builds, and more if asked."""
    known = records.all_records()
    doomed = known if everything else [environment] if environment else []
    report, request = Report(), Request((), everything, users_files)

    def request_for(root: Path) -> Request:
        return replace(request, environments=[e.published_name for e in doomed if e.root == root])

    try:
        client = engine.connect()
        lasting.remember_images(client)
    except UnavailableError as error:
        client = None
        if any(record.backend == "docker" for record in known):
            output.note(f"Images were left as they are. {error.problem}")
        doomed = [record for record in doomed if record.backend != "docker"]

    roots = {places.default_prefix().resolve(), *(record.root for record in known)}
    for record in known:  # now, while each runtime can still say whose library is whose
        if "r" in record.addons and prefix.is_writable(record.root):
            libraries.rescue(record.root, record.published_name, roots)
    for root in sorted((roots | ({folder} if folder else set())) - {places.docker_files()}):
        prefix.clean(root, request_for(root), report)
    if client:
        report.removed += image.clean(client, [record.location for record in doomed], everything)
        lasting.clean(client, request_for(places.docker_files()), report)
    for record in doomed:
        report.removed += map(str, jupyter.unregister(record))
        records.forget(record)

    with files.locked(staging.cache_lock()):
        _clean_caches(request, report)
    return report


def _clean_caches(request: Request, report: Report) -> None:
    caches = [staging.scratch_root(), log.log_folder()]
    if request.everything:
        caches += [packages.cache_folder(), places.cache() / "repodata"]
    if request.everything and not report.in_use:  # a session runs its programs from the cache
        for cache in (places.cache(), places.container_cache() / "stanforge"):
            caches += [cache / "kernels", cache / "models"]
        libraries.clean_cache(request, report)
        # Under Docker this is the cache of every tool, and renv keeps installed packages in it.
        for path in sorted(places.container_cache().glob("*")):
            if path.name != "stanforge":
                report.spare_or_remove(path, request)
    for cache in filter(Path.exists, caches):
        files.remove(cache)
        report.removed.append(str(cache))
