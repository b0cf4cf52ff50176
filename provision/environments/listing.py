"""What can be built and what has been, as text or as JSON."""

import time
from dataclasses import asdict

from provision import output
from provision.environments.records import all_records
from provision.recipe.addons import addon_names, load_addon
from provision.recipe.targets import load_target, target_names


def as_json() -> dict[str, object]:
    targets, addons = map(load_target, target_names()), map(load_addon, addon_names())
    return {
        "targets": [
            {"name": t.name, "device": t.device, "summary": t.summary, "uses_icd": t.driver.chosen}
            for t in targets
        ],
        "addons": [{"name": each.name, "summary": each.summary} for each in addons],
        "environments": list(map(asdict, all_records())),
    }


def show() -> None:
    """Reads everything first, so that a damaged file gives an error and no half of a list."""
    targets = [(t.name, t.device, t.summary) for t in map(load_target, target_names())]
    addons = [f"\n--with {a.name} adds {a.summary}." for a in map(load_addon, addon_names())]
    built = [
        (each.name, time.strftime("%F %R", time.localtime(each.built_at)), each.location)
        for each in all_records()
    ]
    output.say_table(("target", "device", "driver"), targets)
    output.say("".join(addons))
    output.say("" if built else "\nNothing is built yet. Run `stanforge build`.")
    if built:
        output.say_table(("environment", "built", "where"), built)
