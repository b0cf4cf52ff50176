"""Which kernels a program launches, as log_launches.c sees them."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .runtime import ROOT


@contextmanager
def logged_launches() -> Iterator[Callable[[], list[str]]]:
    """Watches programs started in the block. Each call names the launches since the last."""
    before = dict(os.environ)
    with tempfile.NamedTemporaryFile("r") as log:
        os.environ["STANFORGE_LAUNCH_LOG"] = log.name
        logger = f"{ROOT}/lib/stanforge/log-launches.so"
        os.environ["LD_PRELOAD"] = f"{logger} {before.get('LD_PRELOAD', '')}"
        try:
            yield lambda: log.read().split()
        finally:
            os.environ.clear()
            os.environ.update(before)
