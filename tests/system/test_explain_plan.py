"""explain, with the plan of the environment's row compiler."""

from functools import partial

import pytest

from provision.explain import formats
from provision.model import row_compiler
from tests.system.breaking import broken
from tests.system.explaining import DECLARATIONS, explained, in_loop

PROMISE = "starts to pay at about 2,000 rows"
MULTILEVEL = """\
u ~ normal(0, 1);
vector[5] effects = s * u;
vector[N] mu = a + X * b;
for (n in 1:N) mu[n] += effects[g[n]];
z ~ poisson_log(mu);"""


@pytest.fixture
def explain(built, tmp_path):
    return partial(explained, built(), tmp_path)


def test_a_multilevel_model_is_promised_its_gain(explain):
    found = explain(MULTILEVEL)
    prior, likelihood = formats.as_json(found)["statements"]
    assert (likelihood["fused"], likelihood["offloaded"]) == (True, True)
    assert "lines 9-11" in likelihood["reason"]
    assert "CPU" not in likelihood["reason"]
    assert not prior["fused"] and "fused" not in prior["reason"]
    assert PROMISE in found.summary
    text = formats.as_text(found, 100)
    assert text.index("poisson_log") < text.index("u ~ normal")


def test_a_table_of_persons_by_items_has_a_row_for_each_cell(stanforge, built):
    model = """
      data { int I, J; array[I, J] int y; } parameters { vector[I] ease; vector[J] skill; }
      model { ease ~ std_normal(); for (i in 1:I) y[i] ~ bernoulli_logit(ease[i] + skill); }"""
    found = stanforge.json("explain", "--env", built().name, "--model", "-", input=model)
    assert PROMISE in found["summary"]


def test_the_construct_that_stopped_a_statement_is_named_with_its_line(explain):
    body = """vector[N] mu = X * b;
      for (n in 2:N) mu[n] += a * mu[n - 1];
      y ~ normal(mu, s);"""
    found = explain(body)
    (statement,) = found.statements
    assert (statement.fused, statement.offloaded) == (False, True)
    assert "reads mu outside its own row (line 9)" in statement.reason
    assert "little or no gain" in found.summary


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("y ~ normal(cumulative_sum(X * b), s);", "because cumulative_sum"),
        (
            "vector[N] mu = X * b; y[g] ~ normal(mu[g], s);\ny ~ multi_normal(mu, diag_matrix(w));",
            "computes mu for each row, because multi_normal_lpdf joins the rows (line 9)",
        ),
        (
            "target += normal_lpdf(y | a, s) + multi_normal_lpdf(y | X * b, diag_matrix(w));",
            "On the CPU: multi_normal_lpdf",
        ),
    ],
)
def test_a_fused_statement_says_what_the_cpu_still_computes(explain, body, words):
    found = explain(body)
    assert found.statements[0].fused
    assert words in found.statements[0].reason
    assert "a limited gain" in found.summary


PARTIAL_SUM = """real row_lpmf(int z, real m) { return poisson_log_lpmf(z | m); } \
  real part_lpmf(array[] int z, int i, int j, real a) { real sum = 0; \
  for (n in 1:size(z)) sum += row_lpmf(z[n] | a); return sum; }"""


@pytest.mark.parametrize(("more", "row_is_fused"), [("", True), ("M ~ row(a);", False)])
def test_a_function_is_fused_if_only_fused_statements_call_it(explain, more, row_is_fused):
    found = explain(f"target += reduce_sum(part_lupmf, z, 1, a); {more}", PARTIAL_SUM).statements
    assert found[0].fused
    assert [(each.fused, each.offloaded) for each in found if each.function == "row_lpmf"] == [
        (row_is_fused, row_is_fused)
    ]


def test_a_function_that_the_cpu_calls_for_a_kernel_is_not_fused(explain):
    function = "real shift(real a) { return normal_lpdf(a | 0, 1); }"
    outer, inner = explain("y ~ normal(shift(a) + X * b, s);", function).statements
    assert (outer.fused, inner.fused) == (True, False)


def test_a_function_is_told_what_stopped_its_caller(explain):
    function = "real own_lpdf(real y, real m) { print(m); return normal_lpdf(y | m, 1); }"
    for each in explain(in_loop("y[n] ~ own(a);"), function).statements:
        assert not each.fused
        assert "because it prints" in each.reason


def test_a_fused_sum_with_no_distribution_is_listed(explain):
    body = f"real lp = 0; {in_loop('lp -= square(y[n] - a);')} target += lp;"
    found = explain(body, transformed="real scale = exp(a); jacobian += a;")
    assert [(each.text, each.fused) for each in found.statements] == [
        ("lp -= square(y[n] - a);", True)
    ]


def test_a_predictor_of_400_terms(explain):
    terms = " + ".join(f"b[{k}] * X[n, {k}]" for k in range(1, 401))
    (found,) = explain(in_loop(f"y[n] ~ normal({terms}, s);")).statements
    assert found.fused


def test_a_compiler_that_fails_is_reported(explain, monkeypatch):
    monkeypatch.setattr(row_compiler, "plan", lambda _: None)
    found = explain(MULTILEVEL)
    assert not any(each.fused for each in found.statements)
    assert "The row compiler fails on this model" in found.summary


def test_an_environment_with_no_compiler_claims_nothing_fused(stanforge, built):
    model = f"{DECLARATIONS} model {{ {MULTILEVEL} }}"
    with broken(built(), "earlier-release") as name:
        found = stanforge.json("explain", "--env", name, "--model", "-", input=model)
    assert [each["fused"] for each in found["statements"]] == [False, False]
    assert "little or no gain" in found["summary"]
    assert "stanforge build --target pocl-cpu" in found["summary"]
