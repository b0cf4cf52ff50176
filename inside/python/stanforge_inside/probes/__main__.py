"""Calls the probe MODULE.FUNCTION with the arguments in question.json.

The answer goes in a file, because drivers and Stan write to stdout.
"""

import json
import sys
from importlib import import_module
from pathlib import Path

from ..answers import RefusedError

if __name__ == "__main__":
    module, _, function = sys.argv[1].rpartition(".")
    probe = getattr(import_module(f".{module}", __package__), function)
    try:
        found = probe(*json.loads(Path("question.json").read_text()))
    except RefusedError as error:
        Path("refusal.json").write_text(json.dumps(str(error)))
    except Exception as error:  # any failure is the probe's evidence, and a traceback is not
        sys.exit(f"{type(error).__name__}: {error}")
    else:
        Path("answer.json").write_text(json.dumps(found, default=vars))
