"""A copy of stanforge that runs on an exported environment's own Python.

The copy is made from what is installed here, because pip would need an index. An extension that
was built for another Python is ignored there, so each dependency must be pure Python, have a pure
fallback, or use the stable ABI.
"""

import json
import shutil
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from provision import places
from provision.environments import records
from provision.recipe.render import Recipe

# The last four say how a package was installed here, and from where.
_LEFT_OUT = {"..", "/", "__pycache__", "direct_url.json", "INSTALLER", "REQUESTED", "uv_cache.json"}


def _copy_dependencies(name: str, folder: Path, copied: set[str]) -> None:
    for requirement in map(Requirement, metadata.requires(name) or ()):
        needed = requirement.marker is None or requirement.marker.evaluate({"extra": ""})
        if needed and requirement.name not in copied:
            copied.add(requirement.name)
            for file in metadata.files(requirement.name) or ():
                if _LEFT_OUT.isdisjoint(file.parts):
                    (folder / file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file.locate(), folder / file)
            _copy_dependencies(requirement.name, folder, copied)


def write(recipe: Recipe, folder: Path, published: str) -> None:
    """`folder` is to stand beside the environment, which has the name `published` there."""
    _copy_dependencies("stanforge", folder, set())
    skipped = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(places.__file__).parent, folder / "provision", ignore=skipped)
    shutil.copytree(places.PACKAGE_INSIDE, folder / places.PACKAGE_INSIDE.name, ignore=skipped)
    if places.CHECKOUT:
        for data in (places.IMAGES, places.TEMPLATES, places.INSIDE):
            shutil.copytree(data, package / data.name, ignore=skipped)
    installed = metadata.distribution("stanforge")
    (folder / f"stanforge-{installed.version}.dist-info").mkdir()
    for name, text in {
        f"stanforge-{installed.version}.dist-info/METADATA": installed.read_text("METADATA") or "",
        "__main__.py": "from provision.cli import main\n\nmain()\n",
        places.EXPORTED_RECORD.name: json.dumps(records.for_export(recipe, published)),
        "stanforge": recipe.render("export/stanforge.j2", published=published).decode(),
    }.items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "stanforge").chmod(0o755)
