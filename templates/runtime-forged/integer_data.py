"""Keeps integers as integers on the device, in the C++ file that stanc has written.

stanc declares the device's copy of an integer array from transformed data as matrix_cl<double>.
Assigning integers to that recurses without end, in arena_matrix_cl's constructor.
"""

import re
import sys
from pathlib import Path


def mend(members: re.Match[bytes]) -> bytes:
    text = members[0]
    for name in re.findall(rb"^  std::vector<int>\s+(\w+);", text, re.MULTILINE):
        text = re.sub(rb"matrix_cl<double>(?=\s+%b_opencl__;)" % name, b"matrix_cl<int>", text)
    return text


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_bytes(re.sub(rb"(?ms)^ private:$.*?^ public:$", mend, path.read_bytes()))
