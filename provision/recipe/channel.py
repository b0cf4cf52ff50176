"""conda-forge: where it is, and solving a request against it."""

import asyncio
import multiprocessing
import os
import re
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Literal

import rattler
from rattler.exceptions import GatewayError, InvalidMatchSpecError, SolverError

from provision import places
from provision.errors import RequestError, StanforgeError
from provision.host import OLDEST_GLIBC
from provision.recipe.locks import CHANNEL, FORMAT, Lock, Package, Request

NETWORK_REMEDY = (
    "Check the network, HTTPS_PROXY and STANFORGE_MIRROR (the address of a server with a "
    f"{CHANNEL} folder), then run the command again."
)

_PLATFORMS: list[Literal["linux-64", "noarch"]] = ["linux-64", "noarch"]

# A lock must not depend on the machine that solved it.
_OLDEST_HOST = {"__unix": "0", "__linux": "4.18", "__glibc": OLDEST_GLIBC, "__cuda": "13"}


def locate(name: str) -> rattler.Channel:
    mirror = os.environ.get("STANFORGE_MIRROR")
    if not mirror:
        return rattler.Channel(name)
    if "://" not in mirror:
        raise RequestError("STANFORGE_MIRROR is not a URL.", "Begin it with https://.")
    return rattler.Channel(f"{mirror.rstrip('/')}/{name}")


async def _solve(specs: Sequence[str], keep: Collection[Package]) -> list[rattler.RepoDataRecord]:
    sources = [locate(CHANNEL)]
    gateway = rattler.Gateway(cache_dir=places.cache() / "repodata")
    files = {package.file_name for package in keep}
    names = [package.name for package in keep]
    found = await gateway.query(sources, _PLATFORMS, names, recursive=False) if keep else []
    virtual = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _OLDEST_HOST.items()
    ]
    return await rattler.solve(
        sources,
        specs,
        gateway=gateway,
        platforms=_PLATFORMS,
        virtual_packages=virtual,
        locked_packages=[each for subdir in found for each in subdir if each.file_name in files],
    )


def solve(request: Request, keep: Collection[Package] = ()) -> Lock:
    """The newest packages that fit, except that those in `keep` stay if they can."""
    # rattler's threads crash Python if it exits soon after a solve. A forked child exits
    # without shutting Python down.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(_lock, request, tuple(keep)).result()


def _lock(request: Request, keep: Collection[Package]) -> Lock:
    try:
        records = asyncio.run(_solve(request.specs, keep))
    except (SolverError, InvalidMatchSpecError) as error:
        raise _cannot_be_had(error) from error
    except GatewayError as error:
        cause = re.sub(r"\w+://\S+", "its address", str(error).splitlines()[-1])
        raise StanforgeError(f"{CHANNEL} did not answer. {cause}", NETWORK_REMEDY) from error
    by_name = {record.name.normalized: record for record in records}
    needed: dict[str, Package] = {}
    seen = set(request.provided)

    # Depth first, so that each package follows what it depends on.
    def add(specs: Iterable[str]) -> None:
        for name in sorted(spec_name(spec) for spec in specs):
            if name in by_name and name not in seen:
                seen.add(name)
                add(by_name[name].depends)
                needed[name] = _pin(by_name[name])

    add(request.specs)
    return Lock(FORMAT, CHANNEL, request.specs, request.provided, tuple(needed.values()))


def spec_name(spec: str) -> str:
    try:
        return str(rattler.MatchSpec(spec).name.normalized)
    except InvalidMatchSpecError as error:
        raise _cannot_be_had(error) from error


def _cannot_be_had(cause: Exception) -> RequestError:
    return RequestError(
        f"These packages cannot be had from {CHANNEL}: {str(cause).strip()}",
        "Check their names and versions (R's are named like r-tidybayes), "
        "then run the command again.",
    )


def _pin(record: rattler.RepoDataRecord) -> Package:
    if record.sha256 is None:
        raise StanforgeError(
            f"{CHANNEL} gives no SHA-256 for {record.file_name}.", "Ask for a newer version."
        )
    return Package(
        file=f"{record.subdir}/{record.file_name}",
        sha256=record.sha256.hex(),
        size=record.size or 0,
        license=record.license or "",
    )
