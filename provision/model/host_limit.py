"""The size up to which our C++ library keeps a call on the CPU."""

import re
from functools import cache

from provision import places


@cache
def host_limit() -> int:
    constants = (places.INSIDE / "native/stanforge/kernels/constants.cl").read_text()
    (limit,) = re.findall(r"\bHOST_LIMIT = (\d+)", constants)
    return int(limit)
