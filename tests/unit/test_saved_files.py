"""Files as people save them, and what an export does with the wrong ones."""

import os
import signal
import subprocess
import sys

import pytest

from provision.errors import RequestError
from provision.export import staging
from provision.model.workload import Workload
from provision.recipe.project import find_project
from stanforge_inside.inputs import r_dump
from stanforge_inside.inputs.data import plain_data
from tests.unit.devices.machines import WSL, full
from tests.waiting import wait_for

ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_reader_takes_each_encoding(stanforge, tmp_path, encoding):
    def saved(name, text):
        (tmp_path / name).write_text(text, encoding, newline="\r\n")
        return str(tmp_path / name)

    paste = saved("clinfo.txt", f"Voilà:\n{full(WSL)}")
    assert stanforge.in_process.json("devices", "--clinfo", paste)["opencl_ids"] == [0, 1]
    saved("stanforge.toml", '# Müller\nformat = 1\ntarget = "nvidia"\n')
    assert find_project(tmp_path).target == "nvidia"
    saved("part.stan", "model {} // é\n")
    workload = Workload.read(saved("m.stan", "#include part.stan"), saved("d", "# é\nn <- 1L"), "")
    assert workload.sources["source1.stan"].text.startswith("model {} // ")
    assert (workload.data_name, workload.data_text) == ("data.R", "n <- 1")
    assert (tmp_path / plain_data(saved("d.json", '{"n": 1}'), str(tmp_path))).read_bytes() == (
        b'{"n": 1}'
    )


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("structure(c(1.5, 2), dim = 2:1)", "structure(c(1.5, 2.0), .Dim = c(2, 1))"),
        (
            'structure(1:2, dim = c(1L, 2L), dimnames = list("a#)", \n  NULL), "`b:c`" = 2)',
            "structure(c(1, 2), .Dim = c(1, 2))",
        ),
        ("structure(numeric(0), .Dim = c(0, 3))", "structure(c(), .Dim = c(0, 3))"),
        ('structure(2:1, levels = c("a", "b"), class = "factor")', "c(2, 1)"),
        ("c(a = TRUE, `b c` = FALSE) # flags", "c(1, 0)"),
        ("1e+05", "100000"),
        ("c(5L)", "c(5)"),
        ("c(1, -Inf, NaN, 3000000000)", "c(1.0, -Inf, NaN, 3000000000.0)"),
    ],
)
def test_a_dump_is_written_as_cmdstan_reads_it(written, read):
    assert r_dump.for_cmdstan(f'# mine\n"x" <-\n{written}\ny = 2;') == f"x <- {read}\ny <- 2"


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        ("model {}", '{"n": [1, 2', "not whole, valid JSON"),
        ("model {}", "n,y\n1,2\n", "neither a JSON object nor an R dump"),
        ('{"n": 1}', "model {}", "holds data"),
        ("n <- 1", "model {}", "holds data"),
        ("model {}", "n <- 1\ny <- c(1, NA)", "line 2 has `NA)`"),
        ("model {}", "y <- c(1, 2", "line 1 ends"),
        ("model {}", '{"n": ' + "[" * 5000, "not whole, valid JSON"),
    ],
    ids=lambda text: text[:20],
)
@pytest.mark.parametrize("kind", ["slurm", "github"])
def test_wrong_inputs_are_refused_with_no_environment(
    stanforge, tmp_path, kind, model, data, message
):
    (tmp_path / "m").write_text(model)
    (tmp_path / "d").write_text(data)
    words = ("export", "--format", kind, "--model", "m", "--data", "d")
    assert message in stanforge.in_process(*words, cwd=tmp_path, status=2).stderr
    assert {path.name for path in tmp_path.iterdir()} <= {"m", "d", "home"}


def test_an_export_says_when_stan_has_not_checked_it(stanforge, tmp_path):
    (tmp_path / "m").write_text("model {}")
    (tmp_path / "d").write_text('{"a": [Inf, -Inf, NaN, Infinity, "Inf"]}')
    words = ("export", "--format", "slurm", "--model", "m", "--data", "d")
    assert "Stan has not checked" in stanforge.in_process(*words, cwd=tmp_path).stderr


def test_a_workflow_cannot_name_a_latin1_file(stanforge, tmp_path):
    (model := tmp_path / os.fsdecode(b"caf\xe9.stan")).write_text("model {}")
    words = ("export", "--format", "github", "--model", model)
    assert "Rename the file" in stanforge.in_process(*words, cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(
    "line",
    [
        "add = " + "[" * 5000 + "]" * 5000,
        "target = " + "{a=" * 5000,
        "target" + ".a" * 1500 + " = 1",
        "target = " + "9" * 5000,
    ],
    ids=lambda line: line[:12],
)
def test_outlandish_toml_is_refused(tmp_path, line):
    (tmp_path / "stanforge.toml").write_text(f"format = 1\n{line}")
    with pytest.raises(RequestError, match=r"stanforge\.toml"):
        find_project(tmp_path)


def test_a_killed_export_leaves_nothing(tmp_path):
    script = (
        "import os, pathlib; from provision.export.destination import Destination\n"
        "with Destination(pathlib.Path('out'), True, False).staged() as made:\n"
        "    (made / 'half').touch(); os.killpg(0, 9)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, start_new_session=True)
    assert done.returncode == -signal.SIGKILL
    wait_for(lambda: not any(tmp_path.iterdir()), 20)


def test_only_abandoned_staging_is_swept(tmp_path):
    with staging.folder_in(tmp_path) as live:
        for name, file in ((".stanforge-old", "staging.lock"), (".stanforge-mine", "notes")):
            (tmp_path / name).mkdir()
            (tmp_path / name / file).touch()
        staging.sweep(tmp_path)
        assert set(tmp_path.iterdir()) == {live, tmp_path / ".stanforge-mine"}


def test_a_folder_is_filled_only_on_success(tmp_path):
    with pytest.raises(OSError), staging.filling(tmp_path / "a/b") as made:
        (made / "half").touch()
        raise OSError
    assert not any(tmp_path.iterdir())
    with staging.filling(tmp_path) as made:
        (made / "whole").touch()
    assert [path.name for path in tmp_path.iterdir()] == ["whole"]
