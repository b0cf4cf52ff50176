"""The package cache: each file is fetched once, and named by its SHA-256."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from rattler.package_streaming import extract

from provision import files, output, places
from provision.backports import sha256_of
from provision.errors import StanforgeError
from provision.recipe import channel, retrying
from provision.recipe.locks import Lock, Package


def cache_folder() -> Path:
    return places.cache() / "packages"


def cached(package: Package) -> Path:
    return cache_folder() / package.sha256


def fetch(lock: Lock) -> None:
    """Afterwards every package is in the cache, and whole."""
    if missing := [package for package in lock.packages if not is_cached(package)]:
        size = sum(package.size for package in missing)
        address = channel.locate(lock.channel).base_url.rstrip("/")
        output.note(f"Fetching {len(missing)} packages ({size / 1e6:.0f} MB) ...")
        download(dict.fromkeys(missing, address))


def is_cached(package: Package) -> bool:
    return _is_whole(cached(package), package)


def download(addresses: Mapping[Package, str]) -> None:
    """Each package's `file` is under its address."""
    stopped = threading.Event()
    with output.download_bar() as bar, ThreadPoolExecutor(6) as pool:
        task = bar.add_task("", total=sum(package.size for package in addresses) or None)

        def advance(count: int) -> None:
            if stopped.is_set():
                raise KeyboardInterrupt  # only the main thread sees Ctrl-C or another's failure
            bar.advance(task, count)

        one = retrying.patiently(_download, stopped)
        try:
            list(pool.map(lambda package: one(addresses[package], package, advance), addresses))
        finally:
            stopped.set()


def stage(lock: Lock, folder: Path) -> None:
    """Fills a part's packages/ folder, with the installer unpacked if the lock has it."""
    fetch(lock)
    folder.mkdir()
    for package in lock.packages:
        shutil.copyfile(cached(package), folder / package.file_name)
        if package.name == "micromamba":
            with tempfile.TemporaryDirectory(dir=folder) as unpacked:
                extract(folder / package.file_name, Path(unpacked))
                Path(unpacked, "bin/micromamba").rename(folder / "micromamba")


def _is_whole(path: Path, package: Package) -> bool:
    return path.exists() and sha256_of(path) == package.sha256


def _download(address: str, package: Package, advance: Callable[[int], None]) -> None:
    # The URL stays out of the messages: a mirror's may hold a password or a token.
    def failure(cause: str, remedy: str = channel.NETWORK_REMEDY) -> StanforgeError:
        return StanforgeError(f"Could not fetch {package.file_name}: {cause}.", remedy)

    advance(0)
    try:
        with (
            files.replacing(cached(package)) as partial,
            requests.get(f"{address}/{package.file}", stream=True, timeout=(10, 60)) as reply,
        ):
            retrying.raise_if_busy(reply, package.file_name)
            if not reply.ok:
                raise failure(
                    f"the server answered {reply.status_code} {reply.reason}",
                    f"{channel.NETWORK_REMEDY} If the file was withdrawn, run `stanforge lock`.",
                )
            with partial.open("wb") as file:
                for chunk in reply.iter_content(1 << 18):
                    advance(file.write(chunk))
            if not _is_whole(partial, package):
                raise failure(
                    "it arrived corrupt: its SHA-256 differs from the lock's",
                    f"A proxy or mirror may be altering it. {channel.NETWORK_REMEDY}",
                )
    except requests.exceptions.ChunkedEncodingError as error:
        raise failure("the download was cut short") from error
    except requests.exceptions.SSLError as error:
        raise failure(
            "the server's certificate is not trusted",
            "Behind a proxy that inspects TLS, set REQUESTS_CA_BUNDLE to its certificate file.",
        ) from error
    except requests.RequestException as error:
        raise failure("the server did not answer") from error
