"""Invoke's entry point. The tasks are in provision/commands/."""

import os
import sys
from pathlib import Path

try:
    from provision.commands import namespace
except ModuleNotFoundError:
    # This Invoke is not the one in .venv, so hand the line to the script that makes .venv.
    bootstrap = str(Path(__file__).with_name("stanforge"))
    os.execv(sys.executable, [sys.executable, bootstrap, *sys.argv[1:]])

__all__ = ["namespace"]
