"""How a script in this folder is called, and how it answers."""

import json
import sys
from collections.abc import Callable
from pathlib import Path


def answer(*questions: Callable[..., object]) -> None:
    """Calls the function that the first argument names, with the other arguments."""
    name, *arguments = sys.argv[1:]
    question = next(each for each in questions if each.__name__.rstrip("_") == name)
    try:
        found = question(*arguments)
    except Exception as error:  # any failure is the probe's evidence, and a traceback is not
        sys.exit(f"{type(error).__name__}: {error}")
    Path("answer.json").write_text(json.dumps(found))
