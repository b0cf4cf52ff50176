from contextlib import closing

import pytest

from tests.fusion.kernels.sweeps import Device
from tests.system.native import stanc


@pytest.fixture(scope="package")
def device(built):
    with closing(Device(built())) as running:
        yield running


@pytest.fixture(scope="package")
def translated(built, tmp_path_factory):
    """translated(program) is its MIR."""
    source = tmp_path_factory.mktemp("kernels") / "model.stan"

    def translate(program):
        source.write_text(program)
        return stanc(built(), "--allow-undefined", "--debug-optimized-mir", source)

    return translate
