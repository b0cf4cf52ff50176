"""Fills a folder with NAME.stan and NAME.json for each model of a posteriordb git repository."""

import argparse
import io
import json
import subprocess
import zipfile
from collections import defaultdict
from pathlib import Path


def _git(repository: Path, *words: str) -> bytes:
    return subprocess.run(["git", "-C", repository, *words], capture_output=True, check=True).stdout


def _read(repository: Path, path: str) -> bytes:
    return _git(repository, "show", f"HEAD:posterior_database/{path}")


def _data_names(repository: Path) -> dict[str, list[str]]:
    """The data sets of each model."""
    listed = _git(repository, "ls-tree", "--name-only", "HEAD:posterior_database/posteriors")
    names = defaultdict(list)
    for file in listed.decode().splitlines():
        posterior = json.loads(_read(repository, f"posteriors/{file}"))
        names[posterior["model_name"]].append(posterior["data_name"])
    return names


def _smallest_data(repository: Path, names: list[str]) -> bytes:
    """Empty if there is none: a partial copy of the repository lacks the largest files."""
    found = []
    for name in names:
        try:
            packed = _read(repository, f"data/data/{name}.json.zip")
        except subprocess.CalledProcessError:
            continue
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            found.append(archive.read(next(n for n in archive.namelist() if n.endswith(".json"))))
    return min(found, key=len, default=b"")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.corpus.posteriordb", description=__doc__)
    parser.add_argument("repository", type=Path, help="a clone, which may be bare")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    written = 0
    for model, names in sorted(_data_names(options.repository).items()):
        if data := _smallest_data(options.repository, names):
            program = _read(options.repository, f"models/stan/{model}.stan")
            (options.folder / f"{model}.stan").write_bytes(program)
            (options.folder / f"{model}.json").write_bytes(data)
            written += 1
        else:
            print(f"{model} is left out: the repository lacks its data ({', '.join(names)}).")
    print(f"{written} models are in {options.folder}")


if __name__ == "__main__":
    main()
