"""A workflow that tests the user's own models on pocl-cpu."""

import json
from pathlib import Path

from provision.errors import RequestError
from provision.export import seal
from provision.reading import printable
from provision.recipe.render import Recipe


def _text(value: str) -> str:
    """A YAML string in which GitHub finds no expression."""
    return json.dumps(value.replace("${{", "${{ '${{' }}"), ensure_ascii=False)


def in_repository(name: str | None) -> str:
    if name is None:
        return ""
    path = Path(name).expanduser().resolve()
    if not path.is_file():
        raise RequestError(f"There is no file {name}.", "Check the path.")
    if not path.is_relative_to(Path.cwd()):
        raise RequestError(
            f"{name} is outside this folder.", "Run export at the top of the model's repository."
        )
    relative = f"./{path.relative_to(Path.cwd())}"
    if printable(relative) != relative:
        raise RequestError(
            f"A workflow cannot name {printable(relative)}, which is not printable UTF-8.",
            "Rename the file.",
        )
    return relative


def write(recipe: Recipe, path: Path, model: str | None, data: str | None) -> None:
    workflow = recipe.render(
        "export/github.yml.j2",
        seal=seal.BLANK,
        model=_text(in_repository(model)),
        data=_text(in_repository(data)),
    )
    path.write_bytes(seal.sealed(workflow))
