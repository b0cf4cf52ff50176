"""The programs in plans/ and its folders, and the output that is saved beside each."""

import os
from pathlib import Path

FUSED, DECLINED, PASSES = (
    sorted(Path(__file__).with_name("plans").glob(f"{folder}/*.stan"))
    for folder in ("fused", "declined", "passes")
)


def name(source):
    return source.stem


def stanc_flag(source):
    return "--O1" if source.stem.endswith("_O1") else "--O0"


def check(path, text):
    if os.environ.get("STANFORGE_SAVE"):
        path.write_text(text)
    assert text == path.read_text(), (
        "If the change is meant, run `STANFORGE_SAVE=1 .venv/bin/pytest tests/fusion -k saved`."
    )
