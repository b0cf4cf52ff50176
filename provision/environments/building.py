"""Building an environment, and recording it."""

import time
from dataclasses import replace

from provision import output
from provision.backends.backend import BackendName, BuildOptions, Built
from provision.backends.choice import backend_for
from provision.backends.parts import drift, migrations, user_packages
from provision.backends.parts.installed import environments_in
from provision.environments import projects, records
from provision.environments.records import Record
from provision.host import Host
from provision.recipe.extras import spec_name
from provision.recipe.render import Recipe


def build(recipe: Recipe, host: Host, options: BuildOptions) -> tuple[Record, bool]:
    """Returns the environment, and whether there was anything to do."""
    backend = backend_for(recipe, host, options)
    with backend.building(recipe, host, options) as built:
        record = _record(recipe, backend.name, built)
        if "r" in record.addons:
            roots = {record.root, *(each.root for each in records.all_records())}
            migrations.rescue_r_packages(record.root, recipe.name, environments_in(roots))
            user_packages.follow(record.root, recipe.name, recipe.runtime.lock)
            if options.restore:
                drift.set_aside(record.root, recipe.name, recipe.runtime.lock)
        if recipe.project:
            projects.remember(recipe.project)
        else:
            _note_dropped(record)
        records.announce(record, built.runtime)
    records.save(record)
    return record, built.changed


def _record(recipe: Recipe, backend: BackendName, built: Built) -> Record:
    project = recipe.project
    return Record(
        name=built.name,
        target=recipe.target.name,
        stock=recipe.stock,
        backend=backend,
        location=built.location,
        built_at=time.time(),
        addons=recipe.extras.addon_names,
        added=recipe.extras.added,
        project=str(project.folder) if project else "",
        project_state=project.state(recipe.target.name) if project else "",
        chosen_device=recipe.target.driver.device,
        on_cpu=recipe.target.device == "CPU",
    )


def _note_dropped(record: Record) -> None:
    before = [
        spec for each in records.all_records() if each.name == record.name for spec in each.added
    ]
    kept = set(map(spec_name, record.added))
    if dropped := tuple(spec for spec in before if spec_name(spec) not in kept):
        both = replace(record, added=(*record.added, *dropped))
        output.note(
            f"This build leaves out {', '.join(dropped)}, which the last one had. "
            f"To have it all, run `{both.build_command}`."
        )
