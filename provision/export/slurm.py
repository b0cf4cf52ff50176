"""A folder that runs one chain in each task of a Slurm job array."""

import filecmp
import json
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from provision import places
from provision.model.workload import Workload
from provision.recipe.render import Recipe

MOST_CHAINS = 1000  # Slurm's usual limit on an array

_SETTINGS = "settings.json"


def write(recipe: Recipe, folder: Path, workload: Workload, chains: int, replaced: Path) -> str:
    """Keeps the settings of any job in `replaced`. Returns what becomes of its chains."""
    (folder / "model").mkdir()
    workload.write(folder / "model")
    earlier = _settings_in(replaced)
    exported = {"format": 1, "device": recipe.target.device, "data": workload.data_name}
    defaults = {
        "seed": secrets.randbelow(2**31),
        "arguments": ["num_warmup=1000", "num_samples=1000"],
    }
    settings = exported | defaults | earlier | exported
    if settings == earlier:  # with the same bytes, a file that the user edited is not in the way
        shutil.copyfile(replaced / _SETTINGS, folder / _SETTINGS)
    else:
        (folder / _SETTINGS).write_text(json.dumps(settings, indent=2) + "\n")
    for name, template in (("submit.sh", "submit.sh.j2"), ("task.sh",) * 2):
        (folder / name).write_bytes(recipe.render(f"export/slurm/{template}", chains=chains))
    shutil.copyfile(places.INSIDE / "python/slurm_job.py", folder / "job.py")
    (folder / "submit.sh").chmod(0o755)

    if not earlier:
        return f"Its seed is {settings['seed']}."
    kept = f"It keeps the seed {settings['seed']} and CmdStan's arguments."
    if changed := _changed(folder, replaced, settings["device"] != earlier.get("device")):
        return (
            f"{kept} What has changed is the {' and the '.join(changed)}, so all {chains} chains "
            "run anew, in another folder of results/."
        )
    return f"{kept} Of its {chains} chains, those that have finished do not run again."


def _settings_in(folder: Path) -> dict[str, Any]:
    """Another file of that name stays in the way, and the export is refused."""
    with suppress(OSError, ValueError, RecursionError):
        found = json.loads((folder / _SETTINGS).read_bytes())
        if isinstance(found, dict) and {"format", "seed", "arguments"} <= found.keys():
            return found
    return {}


def _changed(folder: Path, replaced: Path, device_differs: bool) -> list[str]:
    """Those of the things that job.py names a folder of results for."""
    names = [path.name for path in (folder / "model").iterdir()]
    _, other, missing = filecmp.cmpfiles(folder / "model", replaced / "model", names, shallow=False)
    kinds = {"model" if name.endswith(".stan") else "data" for name in (*other, *missing)}
    return sorted(kinds | {"device"} if device_differs else kinds)
