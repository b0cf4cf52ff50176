"""conda-forge: where it is, and solving a request against it."""

import asyncio
import multiprocessing
import os
import re
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor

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

# A lock must not depend on the machine that solved it.
_OLDEST_HOST = {"__unix": "0", "__linux": "4.18", "__glibc": OLDEST_GLIBC, "__cuda": "13"}


def locate(name: str) -> rattler.Channel:
    mirror = os.environ.get("STANFORGE_MIRROR")
    if not mirror:
        return rattler.Channel(name)
    if "://" not in mirror:
        raise RequestError("STANFORGE_MIRROR is not a URL.", "Begin it with https://.")
    return rattler.Channel(f"{mirror.rstrip('/')}/{name}")


def solve(request: Request) -> Lock:
    # rattler's threads crash Python if it exits soon after a solve. A forked child exits
    # without shutting Python down.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(_solve, request).result()


def _solve(request: Request) -> Lock:
    virtual = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _OLDEST_HOST.items()
    ]
    try:
        records = asyncio.run(
            rattler.solve(
                [locate(CHANNEL)],
                request.specs,
                gateway=rattler.Gateway(cache_dir=places.cache() / "repodata"),
                platforms=["linux-64", "noarch"],
                virtual_packages=virtual,
            )
        )
    except (SolverError, InvalidMatchSpecError) as error:
        raise RequestError(
            f"These packages cannot be had from {CHANNEL}: {error}",
            "Check their names and versions.",
        ) from error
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
    return re.split(r"[^\w.-]", spec.strip(), maxsplit=1)[0].lower()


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
