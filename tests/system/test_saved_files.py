"""Files as people save them, against the real stanc and CmdStan."""

import subprocess

import pytest

from tests.system.native import HERE, make, program

MODEL = HERE / "models/location.stan"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_make_gives_the_same_cpp_for_any_encoding(built, tmp_path, encoding):
    def translated(encoding):
        (tmp_path / "part.stan").write_text(MODEL.read_text(), encoding, newline="\r\n")
        (tmp_path / "m.stan").write_text("// Müller\n#include part.stan\n", encoding)
        make(built(), tmp_path / "m.hpp", "STAN_OPENCL=1", f"STANCFLAGS=--include-paths={tmp_path}")
        return (tmp_path / "m.hpp").read_text()

    assert translated(encoding) == translated("utf-8")


def test_a_complaint_names_the_users_file(built, tmp_path):
    (tmp_path / "m.stan").write_text("#include part.stan\n", "utf-16")
    (tmp_path / "part.stan").write_text("model { a = 1; }", "utf-16")
    done = make(built(), tmp_path / "m.hpp", f"STANCFLAGS=--include-paths {tmp_path}", status=2)
    assert f"'{tmp_path}/part.stan', line 1" in done.stderr


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (MODEL.read_text(), '{"n": -1}', "n is -1"),
        (MODEL.read_text(), "m <- 1", "variable name=n"),
        ("model { a = 1; }", "{}", "mine.stan"),
    ],
    ids=["bound", "missing", "model"],
)
def test_export_refuses_what_stan_refuses(stanforge, built, tmp_path, model, data, message):
    (tmp_path / "mine.stan").write_text(model)
    (tmp_path / "d").write_text(data)
    words = ("--format", "slurm", "--env", built().name, "--model", "mine.stan", "--data", "d")
    assert message in stanforge("export", *words, cwd=tmp_path, status=2).stderr
    assert len(list(tmp_path.iterdir())) == 2


def test_stan_reads_the_values_of_a_dump_from_r(stanforge, built, tmp_path):
    (tmp_path / "m.stan").write_text(
        "data { int n; matrix[3, 2] x; vector[0] e; vector[3] v; } transformed data {"
        " if (n != 100000 || x[1, 2] != 4 || !is_inf(v[2])) reject(n, x, v); }",
        "utf-16",
    )
    dump = "# é\nx <-\nstructure(1:6, dim = 3:2)\ne <-\nnumeric(0)\nv <-\nc(1, Inf, 2)\nn <-\n1e+05"
    (tmp_path / "d.R").write_text(dump, "utf-16")
    words = ("--format", "slurm", "--env", built().name, "--model", "m.stan", "--data", "d.R")
    assert "Checking the model" in stanforge("export", *words, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("arguments", "code"),
    [("opencl platform=0 device=0", "not-built-for-opencl"), ("data file=d.json", "data-refused")],
)
def test_doctor_knows_what_cmdstan_really_prints(stanforge, built, tmp_path, arguments, code):
    (tmp_path / "d.json").write_text('{"n":')
    argv = [program(built(), "location", tmp_path), "sample", *arguments.split()]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    found = stanforge.json("doctor", "--error", "-", input=done.stdout + done.stderr, status=1)
    assert [finding["code"] for finding in found["findings"]] == [code]
