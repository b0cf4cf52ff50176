"""Installed as lib/stanforge/launch.py, which every release of the host starts under `-S`."""

import sys

sys.path.append(f"{sys.base_prefix}/lib/python3.{sys.version_info.minor}/site-packages")

from stanforge_inside.launcher import main

main(*sys.argv[1:])
