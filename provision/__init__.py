"""Builds a locked environment in which Stan runs on the GPU, and proves it."""

import sys

from provision import places

# The host shares types with the packages that it installs, and reads them from the same files.
sys.path += [str(places.INSIDE / folder) for folder in ("python", "fusion")]
