"""uv, which chooses versions and knows where each wheel is. It is itself a locked package."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import tomlkit
from rattler.package_streaming import extract

from provision import places, stored
from provision.errors import RequestError, StanforgeError
from provision.host import OLDEST_GLIBC
from provision.processes import process_group
from provision.recipe import packages
from provision.recipe.locks import Request, read_lock
from provision.recipe.pypi.provided import Distribution
from provision.scratch import scratch_folder

MIRROR = "STANFORGE_PYPI_MIRROR"
NETWORK_REMEDY = (
    f"Check the network, HTTPS_PROXY and {MIRROR} (the address that you would give pip as "
    "--index-url), then run the command again."
)


class NoSolutionError(Exception):
    """Its argument is uv's account of why."""


@dataclass(frozen=True)
class Link:
    """A wheel, as the index lists it."""

    url: str
    sha256: str

    @property
    def file_name(self) -> str:
        return unquote(urlsplit(self.url).path.rpartition("/")[2])


@dataclass(frozen=True)
class _File:
    packages: tuple[str, ...]


def request() -> Request:
    folder = places.IMAGES / "resolver"
    return Request(folder / "lock.toml", stored.load_toml(_File, folder / "resolver.toml").packages)


def resolve(
    requirements: Iterable[str],
    python: str,
    provided: Iterable[Distribution],
    preferred: Mapping[str, str],
) -> dict[str, list[Link]]:
    """The wheels of each release that is needed, by name. `preferred` versions stay if they can."""
    with _workplace() as folder:
        pins = [f"{each.name} @ {each.write_stand_in(folder).as_uri()}" for each in provided]
        (folder / "provided.txt").write_text("\n".join(pins))
        if preferred:  # uv keeps the versions that it finds in the file that it is to write
            earlier = [{"name": name, "version": version} for name, version in preferred.items()]
            table = {"lock-version": "1.0", "created-by": "stanforge", "packages": earlier}
            (folder / "pylock.toml").write_text(tomlkit.dumps(table))
        return _compile(folder, requirements, python, "--constraints=provided.txt")


def locate(releases: Iterable[str], python: str) -> list[Link]:
    """The wheels of these releases, each given as NAME==VERSION."""
    with _workplace() as folder:
        found = _compile(folder, releases, python, "--no-deps")
    return [link for links in found.values() for link in links]


@contextmanager
def _workplace() -> Iterator[Path]:
    """A folder with uv in tool/bin."""
    lock = read_lock(request())
    with scratch_folder() as folder:
        packages.stage(lock, folder / "packages")
        for package in lock.packages:
            extract(folder / "packages" / package.file_name, folder / "tool")
        yield folder


def _compile(
    folder: Path, requirements: Iterable[str], python: str, option: str
) -> dict[str, list[Link]]:
    (folder / "wanted.txt").write_text("\n".join(requirements))
    argv = [str(folder / "tool/bin/uv"), "pip", "compile", "wanted.txt", option]
    argv += ["--output-file=pylock.toml", "--quiet", "--color=never", "--no-config"]
    argv += ["--system-certs", f"--cache-dir={places.cache() / 'repodata/pypi'}"]
    argv += [f"--python={sys.executable}", "--no-python-downloads", f"--python-version={python}"]
    argv += [f"--python-platform=x86_64-manylinux_{OLDEST_GLIBC.replace('.', '_')}"]
    argv += ["--only-binary=:all:"]  # building a source archive runs its code, and may download

    # A lock must not depend on the settings of whoever solved it.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    variables |= {"UV_NO_WRAP": "1"} | ({"UV_DEFAULT_INDEX": _mirror()} if _mirror() else {})
    with process_group(argv, stderr=subprocess.STDOUT, cwd=folder, env=variables) as uv:
        printed = _without_addresses(uv.communicate()[0])
    if uv.returncode and "No solution found" in printed:
        raise NoSolutionError(printed)
    if uv.returncode:
        raise StanforgeError(f"PyPI could not be read. {printed}", NETWORK_REMEDY)
    chosen = tomlkit.loads((folder / "pylock.toml").read_text("utf-8")).unwrap().get("packages", ())
    return {each["name"]: list(map(_link, each["wheels"])) for each in chosen if "wheels" in each}


def _mirror() -> str:
    mirror = os.environ.get(MIRROR, "")
    if mirror and not mirror.startswith(("https://", "http://")):
        raise RequestError(f"{MIRROR} is not a URL.", "Begin it with https://.")
    return mirror


def _link(wheel: dict[str, Any]) -> Link:
    """uv leaves a mirror's password out of what it writes."""
    url, mirror = urlsplit(wheel["url"]), urlsplit(_mirror())
    if (url.scheme, url.netloc) == (mirror.scheme, mirror.netloc.rpartition("@")[2]):
        url = url._replace(netloc=mirror.netloc)
    return Link(url.geturl(), wheel.get("hashes", {}).get("sha256", ""))


def _without_addresses(text: str) -> str:
    """A mirror's may hold a password or a token."""
    return " ".join(re.sub(r"\w+://\S+", "its address", text).removeprefix("error:").split())
