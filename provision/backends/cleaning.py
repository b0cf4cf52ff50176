"""Reclaiming space. Only what stanforge made is removed, and never the user's make/local."""

import shutil
from pathlib import Path

from provision import files, output, places
from provision.backends import container, engine, image, jupyter, log, prefix, records, staging
from provision.backends.records import Record
from provision.errors import UnavailableError
from provision.recipe import packages


def clean(environment: Record | None, everything: bool, folder: Path | None) -> list[str]:
    """Removes superseded and half-made builds, and more if asked. Returns what went."""
    known = records.all_records()
    doomed = known if everything else [environment] if environment else []
    unpublish = [record.location for record in doomed]

    removed = []
    roots = prefix.folders([record.location for record in known if record.backend == "prefix"])
    for root in sorted(roots | ({folder} if folder else set())):
        removed += prefix.clean(root, unpublish, everything)
    try:
        removed += image.clean(engine.connect(), unpublish, everything)
    except UnavailableError as error:
        if any(record.backend == "docker" for record in known):
            output.note(f"Images were left as they are. {error.problem}")
        doomed = [record for record in doomed if record.backend != "docker"]
    for record in doomed:
        removed += map(str, jupyter.unregister(record))
        records.forget(record)

    caches = [staging.scratch_root(), log.log_folder()]
    if everything:
        caches += [packages.cache_folder(), container.cache_folder()]
        caches += [
            places.cache() / name for name in ("repodata", "kernels", "models", "r-libraries")
        ]
    with files.locked(staging.cache_lock()):
        for cache in filter(Path.exists, caches):
            shutil.rmtree(cache)
            removed.append(str(cache))
    return removed
