"""Builds a locked environment in which Stan runs on the GPU, and proves it."""

import sys

from provision import places

# The host shares types with the package that it installs, and reads them from the same files.
sys.path.append(str(places.INSIDE / "python"))
