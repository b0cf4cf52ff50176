"""Builds saved programs for device 0:0, and prints each one's name if it compiles."""

import sys
from pathlib import Path

import pyopencl as cl

[device] = cl.get_platforms()[0].get_devices()
assert device.name == "Stub GPU"
context = cl.Context([device])
for name in sys.argv[1:]:
    options, source = Path(name).read_text().split("\n", 1)
    cl.Program(context, source).build(options, cache_dir=False)
    print(name)
