from contextlib import closing

import pytest

from tests.fusion.kernels.sweeps import Device


@pytest.fixture(scope="package")
def device(built):
    with closing(Device(built())) as running:
        yield running
