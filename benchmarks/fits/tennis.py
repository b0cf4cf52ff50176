"""Writes tennis.json, tennis.init.json and tennis.stan, from a copy of Jeff Sackmann's tennis_atp.

That data is under CC BY-NC-SA 4.0, so keep it out of the repository. The matches are chosen as in
Martin Ingram's benchmark: finished ones in the main rounds of the tour, without the Davis Cup.
"""

import argparse
import csv
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..multilevel.stan_json import write_data, write_point

_ROUNDS = ("RR", "R128", "R64", "R32", "R16", "QF", "SF", "F")
_UNFINISHED = re.compile("RET|W/O|DEF|Def|nbsp")
_OTHER_LEVELS = ("C", "D", "S")


def _matches(folder: Path, last_year: int) -> Iterator[tuple[str, str]]:
    for year in range(1968, last_year + 1):
        text = (folder / f"atp_matches_{year}.csv").read_text("latin-1")
        for row in csv.DictReader(text.splitlines()):
            is_finished = len(row["score"]) > 4 and not _UNFINISHED.search(row["score"])
            is_on_tour = row["round"] in _ROUNDS and row["tourney_level"] not in _OTHER_LEVELS
            if is_finished and is_on_tour:
                yield row["winner_name"], row["loser_name"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tennis_atp", type=Path)
    parser.add_argument("out", type=Path, help="a folder")
    parser.add_argument("--last-year", type=int, default=2021, help="default: %(default)s")
    given = parser.parse_args()
    pairs = list(_matches(given.tennis_atp, given.last_year))
    names, numbers = np.unique(pairs, return_inverse=True)
    winner, loser = 1 + numbers.reshape(-1, 2).T
    given.out.mkdir(parents=True, exist_ok=True)
    data = {"matches": len(pairs), "players": len(names), "winner": winner, "loser": loser}
    write_data(data, given.out / "tennis.json")
    write_point({"z": np.zeros(len(names)), "spread": 1}, given.out / "tennis.init.json")
    shutil.copy(Path(__file__).with_suffix(".stan"), given.out)
    print(f"{len(pairs)} matches of {len(names)} players")


if __name__ == "__main__":
    main()
