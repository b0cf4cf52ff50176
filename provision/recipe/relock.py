"""Refreshing the locks in images/."""

from provision.errors import RequestError, suggest
from provision.recipe import channel, tables
from provision.recipe.locks import Lock, Request, write_lock
from provision.recipe.targets import load_target, load_toolchain, target_names, toolchain_names


def requests(only: str | None) -> dict[str, Request]:
    found = {name: load_toolchain(name).request for name in toolchain_names()}
    found |= {name: load_target(name).request for name in target_names()}
    if only is None:
        return found
    if only not in found:
        raise RequestError(f"There is no target or toolchain '{only}'.", suggest(only, found))
    return {only: found[only]}


def update(request: Request) -> list[str]:
    """Writes the lock, and returns the files that left it (-) and joined it (+)."""
    try:
        before = {package.file_name for package in tables.load(Lock, request.lock_path).packages}
    except (FileNotFoundError, RequestError):  # solving again is the cure for either
        before = set()
    lock = channel.solve(request)
    write_lock(lock, request.lock_path)
    after = {package.file_name for package in lock.packages}
    return [f"{'+' if name in after else '-'} {name}" for name in sorted(before ^ after)]
