"""A copy of stanforge that runs on an exported environment's own Python."""

import json
import shutil
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from provision import places
from provision.environments import records
from provision.recipe.render import Recipe

# These say how a package was installed here, and from where.
_LOCAL_FILES = {"direct_url.json", "INSTALLER", "REQUESTED", "uv_cache.json"}


def _dependencies(name: str, found: dict[str, metadata.Distribution]) -> None:
    for requirement in map(Requirement, metadata.requires(name) or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            distribution = metadata.distribution(requirement.name)
            if distribution.name not in found:
                found[distribution.name] = distribution
                _dependencies(distribution.name, found)


def _copy(distribution: metadata.Distribution, folder: Path) -> None:
    """An extension that was built for another Python is ignored there, for its pure fallback."""
    for file in distribution.files or ():
        outside = ".." in file.parts or file.is_absolute()
        if not (outside or "__pycache__" in file.parts or file.name in _LOCAL_FILES):
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(str(file.locate()), folder / file)


def write(recipe: Recipe, folder: Path, published: str) -> None:
    """`folder` is to stand beside the environment, which has the name `published` there."""
    found: dict[str, metadata.Distribution] = {}
    _dependencies("stanforge", found)
    for distribution in found.values():
        _copy(distribution, folder)
    own = folder / "provision"
    for source, copy in (
        (Path(places.__file__).parent, own),
        (places.IMAGES, own / "images"),
        (places.TEMPLATES, own / "templates"),
        (places.INSIDE, own / "inside"),
    ):
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(source, copy, ignore=skipped, dirs_exist_ok=True)
    version = metadata.version("stanforge")
    about = folder / f"stanforge-{version}.dist-info"
    about.mkdir()
    (about / "METADATA").write_text(metadata.distribution("stanforge").read_text("METADATA") or "")
    (folder / "__main__.py").write_text("from provision.cli import main\n\nmain()\n")
    (folder / places.CARRIED.name).write_text(json.dumps(records.to_carry(recipe, published)))
    (folder / "stanforge").write_bytes(recipe.render("export/stanforge.j2", published=published))
    (folder / "stanforge").chmod(0o755)
