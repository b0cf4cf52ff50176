"""shellcheck and actionlint, from conda-forge. `python -m tests.linters` pins them again."""

import shutil
from pathlib import Path

from rattler.package_streaming import extract

from provision.recipe import packages
from provision.recipe.locks import Request, read_lock

REQUEST = Request(
    Path(__file__).with_name("lock.toml"), ("actionlint", "shellcheck"), ("pyflakes",)
)


def install(folder):
    lock = read_lock(REQUEST)
    packages.stage(lock, folder / "packages")
    for package in lock.packages:
        extract(folder / "packages" / package.file_name, folder / "one")
        shutil.copytree(folder / "one", folder, symlinks=True, dirs_exist_ok=True)
        shutil.rmtree(folder / "one")
    return folder / "bin"
