"""Each interface shows each notice of a program, once for a fit and as it is given."""

import re
import shutil
import subprocess

import pytest

from provision import places
from tests.system.native import shared_library
from tests.system.working import SCRIPTS


@pytest.mark.parametrize(
    ("program", "script", "options", "calls"),
    [
        ("python", "notices.py", (), 9),
        pytest.param("Rscript", "notices.R", ("--with", "r"), 11, marks=pytest.mark.slow),
    ],
)
def test_a_fit_shows_each_notice_once(stanforge, built, tmp_path, program, script, options, calls):
    record = built("pocl-cpu", "prefix", *options)
    for file in (places.PROBE_FILES / "logistic.stan", SCRIPTS / "data.json"):
        shutil.copy(file, tmp_path)
    preload = shared_library(record, "notify.c", tmp_path / "notify.so")
    variables = stanforge.with_variables(LD_PRELOAD=preload, SEEN=tmp_path / "seen").environ
    argv = [f"{record.location}/bin/{program}", SCRIPTS / script]
    printed = b""
    with subprocess.Popen(
        argv, cwd=tmp_path, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as session:
        for line in session.stdout:
            printed += line
            if line.startswith(b"stanforge: early"):
                (tmp_path / "seen").touch()
    assert session.returncode == 0, printed.decode()
    _, *each_call = printed.decode().split("call: ")
    assert len(each_call) == calls
    for text in each_call:
        assert re.findall(r"(?m)^stanforge: (\w+)", text) == ["early", "late"], text
        assert text.count("stanforge: ") == 2, text
