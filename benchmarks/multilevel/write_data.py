"""Writes each model's data as NAME.json, and the point that is timed as NAME.init.json.

python -m benchmarks.multilevel.write_data FOLDER
"""

from pathlib import Path

from .options import design_of, make_parser
from .stan_json import write_inputs


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    for model in given.models:
        write_inputs(model, design_of(given), given.folder)


if __name__ == "__main__":
    main()
