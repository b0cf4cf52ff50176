"""Where this runtime is, and its environment.json. Python loads this file at every start."""

import os
import sys

# The real path, so that a session keeps its runtime when a later build takes the name.
ROOT = os.path.realpath(sys.base_prefix)
COMPLETE = f"{ROOT}/share/stanforge/complete"
"""`stanforge clean` leaves a runtime whole while a lock on this file is held."""


class Description:
    name: str
    driver: str
    cuda: bool
    stock: bool
    redirecting: list[str]
    """Variables that would send OpenCL to another driver."""

    def __init__(self) -> None:
        import json  # not before site_hook has put PYTHONPATH last

        with open(f"{ROOT}/share/stanforge/recipe/environment.json", "rb") as file:
            vars(self).update(json.load(file))
