"""The size up to which our C++ library keeps a call on the CPU."""

import re
from functools import cache

from provision import places


@cache
def host_limit(of_prior: bool = False) -> int:
    constants = (places.INSIDE / "native/stanforge/device/constants.cl").read_text()
    ((limit, factor),) = re.findall(r"\bHOST_LIMIT = (\d+), PRIOR_FACTOR = (\d+)", constants)
    return int(limit) * (int(factor) if of_prior else 1)
