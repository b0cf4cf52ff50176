"""From a task's options to a recipe."""

from pathlib import Path

from provision import output
from provision.devices.host_driver import with_driver
from provision.host import Host
from provision.recipe.extras import Extras
from provision.recipe.project import find_project
from provision.recipe.render import Recipe, make_recipe
from provision.recipe.targets import Target, default_target, load_target, load_toolchain

REPEATABLE = ["with_", "add"]
EXTRAS_HELP = {
    "with_": "An add-on: `--with r` is R, cmdstanr, brms and posterior.",
    "add": "A further package from conda-forge, such as arviz or 'r-loo>=2.8'. May be repeated.",
}


def chosen_target(name: str | None, host: Host) -> Target:
    if name is not None:
        return load_target(name)
    target = default_target(host)
    output.note(f"Choosing {target.name}, because this machine is {host.description}.")
    return target


def chosen_recipe(
    name: str | None,
    stock: bool,
    host: Host,
    extras: Extras,
    icd: str | None = None,
    find_driver: bool = True,
) -> Recipe:
    project = find_project(Path.cwd())
    if project:
        project.require(extras)
        output.note(f"Following {project.path}.")
        name = project.target if name is None else name
    target = chosen_target(name, host)
    toolchain = load_toolchain("stock" if stock else "toolchain")
    return make_recipe(
        with_driver(target, icd) if find_driver else target, toolchain, project or extras
    )
