"""Making a name lead to a runtime. A bundle's install.sh runs this module, with that runtime."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from provision import files, stored
from provision.backends.parts import handover, user_packages
from provision.backends.parts.installed import LOCK, MARK, Installed
from provision.recipe import locks


@contextmanager
def publishing(runtime: Installed, name: str) -> Iterator[None]:
    """The runtime gets the user's files before the block, and the name after it, in one rename.

    Call it with the folder's lock held.
    """
    with handover.receiving(runtime):
        yield
        partial = Path(f"{runtime.path}.partial")  # after a kill, `clean` knows this name
        files.remove(partial)
        partial.symlink_to(runtime.path.name)
        partial.replace(runtime.path.with_name(name))


def _publish_bundle(runtime: Installed) -> None:
    root = runtime.path.parent
    lock = stored.load_versioned_toml(locks.Lock, runtime.path / LOCK, locks.FORMAT)
    with files.locked(root / MARK), publishing(runtime, runtime.environment):
        if user_packages.has_r(lock):
            user_packages.follow(root, runtime.environment, lock)


if __name__ == "__main__":
    _publish_bundle(Installed(Path(sys.argv[1])))
