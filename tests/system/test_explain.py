"""explain and used_device, on the plans and the reports of a real compiler."""

import json
import re

import pytest

from provision.explain.model import explain as explain_in_process
from provision.model import row_compiler
from provision.model.workload import Workload
from tests.system.working import Workspace

DECLARATIONS = """\
data { int<lower=0> N, M; vector[N] x; array[N] int y; real least; }
parameters { real a; real b; vector<lower=0>[3] s; }
"""
# The data decides which likelihood is the larger, and what starting points Stan takes.
MODEL = f"""{DECLARATIONS}model {{
  if (abs(a) < least) reject("a is only ", a);
  a ~ normal(0, 1); y ~ bernoulli_logit(a + b * x);
  s ~ exponential(1);
  for (m in 1:M) {{
    if (b > 1e9) print(m);
    target += -1e-6 * log1p_exp(b * m);
  }}
}}
"""
ROWS = 20_000


def data(rows=ROWS, **changes):
    x = [row % 7 - 3 for row in range(rows)]
    return {"N": rows, "M": 1, "x": x, "y": [row % 2 for row in range(rows)], "least": 0} | changes


@pytest.fixture
def explain(stanforge, built, tmp_path):
    def run(given=None, *options, model=MODEL, status=0):
        (tmp_path / "model.stan").write_text(model)
        (tmp_path / "data.json").write_text(json.dumps(given))
        words = ("model.stan", *["--data", "data.json"] * bool(given), "--env", built().name)
        return stanforge("explain", *words, *options, cwd=tmp_path, status=status)

    run.json = lambda *given, **more: json.loads(run(*given or [None], "--json", **more).stdout)
    return run


def test_without_data_the_verdict_is_a_guess_and_says_so(explain):
    found = explain.json()
    assert found["summary"].startswith("Going by guessed sizes")
    assert found["device_share"] is None
    prior, likelihood, _, in_loop = found["statements"]
    assert "kernel" not in likelihood["reason"] and "N rows" in likelihood.pop("reason")
    assert likelihood == {
        "file": "model.stan",
        "line": 5,
        "text": "y ~ bernoulli_logit(a + b * x);",
        "function": None,
        "prior": False,
        "fused": True,
        "offloaded": True,
        "share": None,
        "rewrite": None,
        "copies_data": False,
    }
    assert (prior["text"], prior["prior"], prior["fused"]) == ("a ~ normal(0, 1);", True, False)
    assert (in_loop["line"], in_loop["fused"], in_loop["offloaded"]) == (9, False, False)
    assert "print" in in_loop["reason"]


def test_data_gives_the_real_sizes(explain):
    found = explain.json(data())
    prior, likelihood, *_ = found["statements"]
    assert 0.99 < found["device_share"] <= 1
    assert (prior["offloaded"], likelihood["offloaded"]) == (False, True)
    assert prior["share"] < 0.001 and likelihood["share"] > 0.99
    assert found["work"][0]["rows"] == [ROWS]


def test_the_line_that_holds_the_rest_is_named_with_its_cause(explain):
    verdict, largest, *_ = explain(data(M=10 * ROWS)).stdout.split("\n\n")
    assert verdict.startswith("With these data") and "model.stan:7" in verdict
    assert re.match(r"model.stan:7: for \(m in 1:M\).*\n  9\d% .* CPU, because .*print", largest)


def test_a_few_rows_stay_on_the_cpu(explain):
    found = explain.json(data(4))
    assert found["device_share"] == 0
    assert [each["offloaded"] for each in found["statements"]] == [False] * 4
    assert found["statements"][1]["fused"]


def test_starting_points_that_stan_rejects(explain):
    assert explain.json(data(least=3))["device_share"] > 0.99
    found = explain.json(data(least=1000))
    assert found["device_share"] is None
    assert re.search("guessed sizes.* rejected every starting point.* a is only", found["summary"])


@pytest.mark.parametrize(
    ("given", "message"),
    [(data(3, N=4), "variable name=x"), (data(3, y=[0, 2, 1]), r"is 2, but must be.*'model.stan'")],
)
def test_bad_data_gives_stans_message(explain, given, message):
    assert re.search(message, explain(given, status=2).stderr)


@pytest.mark.parametrize(("more", "is_fused"), [("", True), ("while (a > 9) N ~ row(a);", False)])
def test_a_function_is_fused_if_only_fused_statements_call_it(explain, more, is_fused):
    model = f"""functions {{ real row_lpmf(int y, real m) {{ return poisson_log_lpmf(y | m); }} }}
        {DECLARATIONS} model {{ for (n in 1:N) y[n] ~ row(a * x[n]); {more} }}"""
    first, *_, last = explain.json(model=model)["statements"]
    assert (first["function"], first["fused"]) == (None, True)
    assert (last["function"], last["fused"]) == ("row_lpmf", is_fused)


def test_a_statement_that_stanc_makes_into_several_is_listed_once(explain):
    written = ["vector[N] mu = a * x;", "x ~ normal(mu, s[1]) T[-10, ];"]
    found = explain.json(model=f"{DECLARATIONS} model {{ {' '.join(written)} }}")
    assert [(each["text"], each["prior"], each["fused"]) for each in found["statements"]] == [
        (written[1], False, True)
    ]
    assert [each["text"] for each in found["work"] if each["line"] == 3] == written[::-1]


def test_a_compiler_that_fails_is_reported(built, tmp_path, monkeypatch):
    monkeypatch.setattr(row_compiler, "plan", lambda *_: None)
    (tmp_path / "m.stan").write_text(MODEL)
    found = explain_in_process(Workload.read(str(tmp_path / "m.stan"), None, ""), built())
    assert found.summary.startswith("The row compiler fails on this model")


@pytest.mark.slow
def test_a_stock_environment_has_no_plan(stanforge, stock):
    found = stanforge.json("explain", "--env", stock.name, "--model", "-", input=MODEL)
    assert (found["statements"], found["device_share"]) == ([], None)
    assert "stanforge build --target pocl-cpu`" in found["summary"]


def test_includes_and_files_as_windows_saves_them(stanforge, built, backend, tmp_path):
    folder = tmp_path / "my models, 'new'"
    folder.mkdir()
    (tmp_path / "data.stan").write_text(DECLARATIONS)
    (folder / "fit it.stan").write_text("// #include gone.stan\n/* \u03c3 */ x ~ cauchy(a, b);")
    main = '\ufeff#include ../data.stan\r\nmodel {\r\n#include "fit it.stan"\r\n a ~ cauchy(0, 1);}'
    (folder / "1 model.stan").write_bytes(main.encode())
    (tmp_path / "data.json").write_text(json.dumps(data()), encoding="utf-16")
    words = ("--env", built("pocl-cpu", backend).name, "--data", "../data.json")
    found = stanforge.json("explain", "--model", "1 model.stan", *words, cwd=folder)
    assert [(s["file"], s["line"], s["text"], s["offloaded"]) for s in found["statements"]] == [
        ("fit it.stan", 2, "x ~ cauchy(a, b);", True),
        ("1 model.stan", 4, "a ~ cauchy(0, 1);", False),
    ]
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("model {\n y ~ normal(0, 1); }", r"model\.stan', line 2"),
        ("#include gone.stan", "--include-paths"),
        ("#include model.stan", "recursively"),
    ],
)
def test_a_bad_model_is_refused_in_its_own_terms(explain, model, message):
    assert re.search(message, explain(model=model, status=2).stderr)


@pytest.mark.parametrize(
    ("command", "options"),
    [
        (("python", "used_device.py"), ()),
        pytest.param(("Rscript", "used_device.R"), ("--with", "r"), marks=pytest.mark.slow),
    ],
    ids=["cmdstanpy", "cmdstanr"],
)
def test_a_fit_tells_what_ran(stanforge, built, tmp_path, command, options):
    """Each script makes several fits on few rows, and on many. Only the former have a notice."""
    workspace = Workspace(stanforge, built("pocl-cpu", "prefix", *options), tmp_path)
    (workspace.folder / "source0.stan").write_text(MODEL)
    for name, rows in (("few", 40), ("many", ROWS)):
        (workspace.folder / f"{name}.json").write_text(json.dumps(data(rows)))
    printed = workspace.run(*command).stderr
    notice = "stanforge: most of this model's work stays on the CPU"
    assert [line[: len(notice)] for line in re.findall("stanforge: .*", printed)] == [notice] * 5
    for name, offloaded, share in (("few", False, 0), ("many", True, 1)):
        found = stanforge.json("explain", "--fit", next(workspace.folder.glob(f"{name}/*.csv")))
        assert (found["offloaded"], round(found["device_share"], 1)) == (offloaded, share)
