"""The command-line options that choose the models and the design."""

import argparse
from pathlib import Path

from .cases import CASES
from .simulation import Design


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)


def labelled_path(text: str) -> tuple[str, Path]:
    label, _, path = text.partition("=")
    if not label or not path:
        raise argparse.ArgumentTypeError(f"{text} is not of the form LABEL=PATH")
    return label, Path(path).resolve()


def _models(text: str) -> list[str]:
    names = list(dict.fromkeys(text.split(",")))
    if unknown := [name for name in names if name not in CASES]:
        raise argparse.ArgumentTypeError(f"no model {unknown[0]}; choose from {','.join(CASES)}")
    return names


def make_parser(
    description: str | None, rows: int = 250_003, models: str = ",".join(CASES)
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=positive, default=rows, help="default: %(default)s")
    parser.add_argument("--levels", type=positive, default=1000, help="of g; default: %(default)s")
    parser.add_argument("--skewed", action="store_true", help="one level holds half of the rows")
    parser.add_argument("--models", type=_models, default=models, help="default: %(default)s")
    return parser


def design_of(given: argparse.Namespace) -> Design:
    return Design(given.rows, given.levels, given.skewed)


def arguments_for(design: Design, models: list[str]) -> list[str]:
    size = [f"--rows={design.rows}", f"--levels={design.levels}", f"--models={','.join(models)}"]
    return [*size, "--skewed"] if design.skewed else size
