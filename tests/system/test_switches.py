"""STAN_OPENCL means what it says, wherever and however it is set."""

import re
import shutil
from pathlib import Path

import pytest

from tests.system.native import HERE, make

OFF = ["false", "FALSE", "False", "0", "no", "Off", "F", '"false"', "None", ""]
ON = ["true", "TRUE", "True", "1", "yes", "T"]


@pytest.fixture
def local(built):
    path = Path(built().location, "bin/cmdstan/make/local")
    yield path
    path.unlink(missing_ok=True)


@pytest.fixture
def uses_opencl(built, tmp_path):
    """Whether stanc and the C++ compiler are both told to use OpenCL. They must agree."""
    cpp = Path(shutil.copy(HERE / "models/location.stan", tmp_path)).with_suffix(".hpp")

    def ask(*arguments, **variables):
        printed = make(built(), cpp, "print-CPPFLAGS", *arguments, **variables).stdout
        [flags] = re.findall(r'"stancflags = (.*?)"', cpp.read_text())
        on = "-DSTAN_OPENCL" in printed
        assert flags.count("--use-opencl") == on
        assert ("stanforge::Fusion" in cpp.read_text()) == on
        return on

    return ask


@pytest.mark.parametrize("value", OFF + ON)
def test_each_spelling_in_each_place(uses_opencl, local, value):
    on = value in ON
    assert uses_opencl(f"STAN_OPENCL={value}") == on
    assert uses_opencl(f"stan_opencl={value}") == on
    assert uses_opencl(STAN_OPENCL=value) == on
    local.write_text(f"STAN_OPENCL={not on}\r\nSTAN_OPENCL = {value}  # why\r\n", "utf-8-sig")
    assert uses_opencl() == on
    assert uses_opencl(f"STAN_OPENCL={not on}") != on


@pytest.mark.parametrize(
    "flags",
    [
        ["STANCFLAGS+=--filename-in-msg=m.stan", "STANCFLAGS+=--O1"],
        ["STANCFLAGS += --use-opencl --name='m_model'"],
        ["STANCFLAGS=--use-opencl --use-opencl"],
    ],
)
def test_other_stanc_flags_neither_lose_it_nor_repeat_it(uses_opencl, flags):
    assert uses_opencl("STAN_OPENCL=true", *flags)
    assert not uses_opencl("STAN_OPENCL=false", *flags)


def test_it_is_off_until_asked_for(uses_opencl):
    assert not uses_opencl()
    assert uses_opencl("STANCFLAGS=--use-opencl")


def test_a_value_that_is_neither_is_refused(built):
    message = make(built(), "STAN_OPENCL=flase", status=2).stderr
    assert "STAN_OPENCL is 'flase', which is neither on nor off" in message
