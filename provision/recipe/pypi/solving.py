"""From requirements to the wheels of a lock."""

import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from email import message_from_bytes
from fnmatch import fnmatch

from packaging import tags
from packaging.utils import parse_wheel_filename

from provision.errors import RequestError, StanforgeError
from provision.host import OLDEST_GLIBC
from provision.recipe import packages
from provision.recipe.locks import CHANNEL, Lock, Wheel
from provision.recipe.pypi import provided, resolver, wheels
from provision.recipe.pypi.resolver import Link

_LONGEST_LICENSE = 100  # some packages give the whole text


def solve(requirements: Sequence[str], conda: Lock, keep: Iterable[Wheel]) -> tuple[Wheel, ...]:
    """What conda's packages lack. They never move; the wheels in `keep` stay if they can."""
    python = conda.package("python").version
    given = provided.distributions(conda)
    kept = {wheel.name: wheel for wheel in keep}
    try:
        chosen = resolver.resolve(
            requirements, python, given.values(), {name: kept[name].version for name in kept}
        )
    except resolver.NoSolutionError as error:
        raise _cannot_be_had(str(error), given) from error
    pinned, new = [], {}
    for name, links in chosen.items():
        if name in kept and any(link.file_name == kept[name].file for link in links):
            pinned.append(kept[name])
        else:
            link = _most_specific(links, python)
            new[_pin(link)] = link
    wheels.download(new)
    return tuple(sorted([*pinned, *map(_described, new)], key=lambda wheel: wheel.name))


def _cannot_be_had(cause: str, given: Mapping[str, provided.Distribution]) -> RequestError:
    remedy = "Check their names and versions. Each needs a wheel: source archives are not built."
    if named := sorted(given.keys() & set(re.findall(r"([\w-]+)(?:\[\S*\])?[<>=!~]", cause))):
        fixed = ", ".join(f"{name} {given[name].version}" for name in named)
        remedy += f" {CHANNEL} provides {fixed}. For another version, use `--add 'NAME<VERSION'`."
    return RequestError(f"These packages cannot be had from PyPI. {cause}", remedy)


def _most_specific(links: Sequence[Link], python: str) -> Link:
    """The wheel that pip would take on the oldest host."""
    major, minor = map(int, python.split(".")[:2])
    old_names = {17: ["manylinux2014"], 12: ["manylinux2010"], 5: ["manylinux1"]}
    platforms = [
        f"{name}_x86_64"
        for glibc in range(int(OLDEST_GLIBC.split(".")[1]), 4, -1)
        for name in (f"manylinux_2_{glibc}", *old_names.get(glibc, ()))
    ] + ["linux_x86_64"]
    cpython = f"cp{major}{minor}"
    offered = {tag: link for link in links for tag in parse_wheel_filename(link.file_name)[3]}
    for tag in (
        *tags.cpython_tags((major, minor), [cpython], platforms),
        *tags.compatible_tags((major, minor), cpython, platforms),
    ):
        if tag in offered:
            return offered[tag]
    raise RequestError(
        f"{links[0].file_name} does not suit this Python.", "Ask for another version."
    )


def _pin(link: Link) -> Wheel:
    wheel = Wheel(link.file_name, link.sha256, size=0, license="")
    if not wheel.is_well_formed:
        raise StanforgeError(
            f"The index gives no SHA-256 for {link.file_name!r}, or that is no name for a wheel.",
            resolver.NETWORK_REMEDY,
        )
    return wheel


def _described(wheel: Wheel) -> Wheel:
    """With the size and the licence, which an index need not list."""
    path = packages.cached(wheel)
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        found = next(n for n in names if n.count("/") == 1 and n.endswith(".dist-info/METADATA"))
        about = message_from_bytes(archive.read(found))
    if any(fnmatch(name, "*.data/data/lib/libOpenCL.so*") for name in names):
        raise RequestError(
            f"{wheel.name} cannot be added: it would replace the environment's OpenCL loader.",
            "Leave out the package that brings it, and run `stanforge build` again.",
        )
    classifiers = map(str, about.get_all("Classifier", ()))
    declared = [str(about.get(key, "")).strip() for key in ("License-Expression", "License")]
    declared += [each.rpartition(":: ")[2] for each in classifiers if each.startswith("License ::")]
    brief = (text for text in declared if 0 < len(text) <= _LONGEST_LICENSE and text.isprintable())
    return replace(wheel, size=path.stat().st_size, license=next(brief, ""))
