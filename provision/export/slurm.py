"""A folder that runs one chain in each task of a Slurm job array."""

import json
import secrets
import shutil
from pathlib import Path

from provision import places
from provision.model.workload import Workload
from provision.recipe.render import Recipe

MOST_CHAINS = 1000  # Slurm's usual limit on an array


def write(recipe: Recipe, folder: Path, workload: Workload, chains: int) -> None:
    (folder / "model").mkdir()
    workload.write(folder / "model")
    settings = {
        "format": 1,
        "device": recipe.target.device,
        "data": workload.data_name,
        "seed": secrets.randbelow(2**31),
        "arguments": ["num_warmup=1000", "num_samples=1000"],
    }
    (folder / "settings.json").write_text(json.dumps(settings, indent=2) + "\n")
    for name, template in (("submit.sh", "submit.sh.j2"), ("task.sh",) * 2):
        (folder / name).write_bytes(recipe.render(f"export/slurm/{template}", chains=chains))
    shutil.copyfile(places.INSIDE / "python/slurm_job.py", folder / "job.py")
    (folder / "submit.sh").chmod(0o755)
