"""Renders a target to the files of a build folder. Equal inputs give equal bytes."""

import hashlib
import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import jinja2

from provision import output, places
from provision.recipe import packages
from provision.recipe.cran import repository
from provision.recipe.extras import Extras
from provision.recipe.locks import Lock, digest, read_lock
from provision.recipe.patches import Patch, load_patch
from provision.recipe.project import Project
from provision.recipe.pypi import wheels
from provision.recipe.targets import Target, Toolchain

DEFAULT_BASE = "debian:trixie-slim"

# Variables with which a shell profile sends OpenCL to another driver.
REDIRECTING_VARIABLES = ("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH")

# The patches include none of this, so an edit to it leaves the toolchain as it is.
_LIBRARY = ("device", "sharing", "dense", "fused", "pointwise")
_FOR_FUSING = ("fusion", "native/bridge", *(f"native/stanforge/{name}" for name in _LIBRARY))


@dataclass(frozen=True)
class Part:
    """The toolchain or the runtime: a folder with an install script and all that it reads."""

    kind: str
    lock: Lock
    files: Mapping[str, bytes]
    patches: tuple[Patch, ...] = ()

    @cached_property
    def name(self) -> str:
        """The name of the installed folder, which holds the hash of the inputs."""
        sums = {path: hashlib.sha256(data).hexdigest() for path, data in self.files.items()}
        return f"{self.kind}-{digest(json.dumps(sums, sort_keys=True))}"


@dataclass(frozen=True)
class Recipe:
    name: str
    target: Target
    stock: bool
    toolchain: Part
    runtime: Part
    extras: Extras = field(default_factory=Extras)
    project: Project | None = None

    def render(self, template: str, **more: object) -> bytes:
        """A file that stands beside the two parts, such as the Dockerfile."""
        return _render(template, {"recipe": self, **more})

    def write(self, folder: Path, with_packages: Iterable[Part] = ()) -> None:
        contents = {name: self.render(f"{name}.j2") for name in ("Dockerfile", "install.sh")}
        for part in (self.toolchain, self.runtime):
            contents |= {f"{part.kind}/{path}": data for path, data in part.files.items()}
        for name, data in contents.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(0o755 if data.startswith(b"#!") else 0o644)
        for part in with_packages:
            with output.working(f"Gathering the {part.kind}'s packages"):
                for source in (packages, wheels, repository):
                    source.stage(part.lock, folder / part.kind / "packages")


def make_recipe(
    target: Target,
    toolchain: Toolchain,
    extras: Extras | None = None,
    lock: Lock | None = None,
    project: Project | None = None,
) -> Recipe:
    """Only reads files. `lock` is the runtime's, and is needed where images/ has none that fits."""
    extras = extras or Extras()
    lock = lock or read_lock(extras.request(target))
    stock = toolchain.name == "stock"
    labels = [project.label] if project else extras.addon_names
    name = "-".join([target.name, *labels, *(["stock"] if stock else [])])
    variant = "stock" if stock else "repaired"
    lower = _part(
        "toolchain",
        variant,
        [] if stock else ["native/stanforge/densities"],
        read_lock(toolchain.request),
        toolchain.changes,
        {"toolchain": toolchain, "stock": stock},
    )
    context = {
        "name": name,
        "target": target,
        "stock": stock,
        "toolchain": toolchain,
        "toolchain_part": lower,
        "addons": extras.addons,
    }
    upper = _part(
        "runtime",
        variant,
        ["native/shims", "python", *([] if stock else _FOR_FUSING), *extras.addon_names],
        lock,
        target.changes,
        context,
    )
    return Recipe(name, target, stock, lower, upper, extras, project)


def _part(
    kind: str,
    variant: str,
    inside: Sequence[str],
    lock: Lock,
    patch_names: Sequence[str],
    context: dict[str, object],
) -> Part:
    patches = tuple(map(load_patch, patch_names))
    context = {**context, "lock": lock, "patches": patches}
    contents = {"lock.toml": lock.to_toml().encode()}
    folders = [places.TEMPLATES / name for name in ("common", kind, f"{kind}-{variant}")]
    for folder in folders:
        contents |= _files(folder, "", context)
    for name in [*inside, *(f"patches/{patch.name}" for patch in patches)]:
        contents |= _files(places.INSIDE / name, f"{name}/", context)
    return Part(kind, lock, contents, patches)


def _files(folder: Path, under: str, context: Mapping[str, object]) -> dict[str, bytes]:
    contents = {}
    for path in folder.rglob("*"):
        if path.is_file() and "__pycache__" not in path.parts:
            name = under + path.relative_to(folder).as_posix()
            if path.suffix == ".j2":
                contents[name.removesuffix(".j2")] = _render_text(path.read_text(), context)
            else:
                contents[name] = path.read_bytes()
    return contents


def _render(template: str, context: Mapping[str, object]) -> bytes:
    return _render_text((places.TEMPLATES / template).read_text(), context)


def _render_text(template: str, context: Mapping[str, object]) -> bytes:
    return _compile(template, places.TEMPLATES).render(context).encode()


@cache
def _compile(template: str, included_from: Path) -> jinja2.Template:
    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader(included_from),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters.update(quote=shlex.quote, glob=_quote_glob, c_string=_c_string)
    jinja.globals.update(default_base=DEFAULT_BASE, redirecting=REDIRECTING_VARIABLES)
    return jinja.from_string(template)


def _c_string(text: str) -> str:
    plain = (chr(byte) if bytes([byte]).isalnum() else f"\\{byte:03o}" for byte in text.encode())
    return f'"{"".join(plain)}"'


def _quote_glob(pattern: str) -> str:
    """Quotes a path for the shell, but leaves each * its meaning."""
    return "*".join(piece and shlex.quote(piece) for piece in pattern.split("*"))
