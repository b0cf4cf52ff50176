"""explain, against the real stanc of an environment that has no row compiler."""

import re
from functools import partial

import pytest

from provision.explain import formats
from provision.model import row_compiler
from tests.system.explaining import DECLARATIONS, explained, in_loop


@pytest.fixture
def explain(built, tmp_path, monkeypatch):
    monkeypatch.setattr(row_compiler, "is_in", lambda _: False)
    return partial(explained, built(), tmp_path)


GLM = "z ~ poisson_log_glm(X, a, b);"
PROMISE = "starts to pay"


@pytest.mark.parametrize(
    "body",
    [
        "target += log_mix(0.5, normal_lpdf(y | X * b, s), normal_lpdf(y | a, s));",
        "target += w[1] * normal_lpdf(y | a + X * b, s);",
        "target += normal_lpdf(y | X * b, s) - normal_lccdf(0 | X * b, s);",
        "y ~ normal(X * b, s) T[0, ];",
        "vector[N] m = X * b; for (n in 2:N) m[n] += a * (y[n - 1] - m[n - 1]); y ~ normal(m, s);",
        in_loop("if (z[n]) continue; y[n] ~ normal(a, s);"),
        in_loop("if (z[n]) y[n] ~ normal(a, s);"),
        in_loop("y[n] ~ normal(a, s); if (z[n]) break;"),
        in_loop("for (k in 1:K) y[n] ~ normal(a, s);"),
        "z ~ poisson_log_glm(X[1], a, b);",
    ],
)
def test_no_other_model_is_advised(explain, body):
    found = explain(body)
    (statement,) = formats.as_json(found)["statements"]
    assert statement["rewrite"] is None
    orders = r"(?i)`|->|\b(write|move|split|leave|instead|take|let|pass a)\b"
    assert not re.search(orders, statement["reason"])
    assert PROMISE not in found.summary


@pytest.mark.parametrize(
    ("parts", "culprit"),
    [
        (
            {"body": "vector[N] m; for (n in 1:N) m[n] = u[g[n]]; z ~ poisson_log_glm(X, m, b);"},
            "a loop over 1:N",
        ),
        (
            {"body": "y ~ normal(m, s);", "transformed": "vector[N] m; for (n in 1:N) m[n] = a;"},
            "a loop over 1:N",
        ),
        (
            {
                "body": "y ~ normal(f(a, N), s);",
                "functions": "vector f(real a, int n) { vector[n] m; for (i in 1:n) m[i] = a; "
                "return m; }",
            },
            "the call of f",
        ),
        ({"body": f"for (each in y) each ~ normal(a, s); {GLM}"}, "a loop over 1:size(y)"),
        ({"body": f"int n = 1; while (y[n] < a) n += 1; {GLM}"}, "a while loop"),
        ({"body": in_loop("y[n:n] ~ normal(a, s);")}, "a loop over 1:N"),
        ({"body": "y ~ normal(a + X * b, s);"}, "a + X * b"),
        ({"body": "z ~ poisson_log_glm(X, u[g], b);"}, "u[g]"),
        ({"body": "z ~ poisson_log_glm(X, rep_vector(a, N), b);"}, "rep_vector(a, N)"),
        ({"body": f"y ~ von_mises(a, s); {GLM}"}, "the call of von_mises_lpdf"),
    ],
)
def test_work_for_each_row_on_the_cpu_is_named_and_no_gain_is_promised(explain, parts, culprit):
    found = explain(**parts)
    assert "little or no gain" in found.summary
    assert culprit in found.summary
    assert PROMISE not in found.summary
    assert all("limits any gain" in each.reason for each in found.statements if each.offloaded)


@pytest.mark.parametrize(
    ("body", "culprit"),
    [
        ("for (m in 1:M) v[m] ~ normal(a, s);", "a loop over 1:M"),
        ("target += sum(exp(a * v));", "sum(exp(a * v))"),
        ("target += f(a);", "a loop over 1:100000 in f"),
    ],
)
def test_work_of_unknown_size_withholds_the_promise(explain, body, culprit):
    function = "real f(real a) { real x = 0; for (i in 1:100000) x += sin(a * i); return x; }"
    summary = explain(body + GLM, function).summary
    assert culprit in summary
    assert PROMISE not in summary


def test_a_gain_is_promised_where_the_device_has_all_the_rows(explain):
    body = (
        "b ~ normal(0, 1); for (k in 1:3) c[k] ~ normal(0, 1); y ~ normal_id_glm(X, a, s * b, s);"
    )
    after = "generated quantities { vector[N] m; for (n in 1:N) m[n] = normal_lpdf(y | a, s); }"
    found = explain(body, after=after)
    assert [each.offloaded for each in found.statements] == [True, False, True]
    assert PROMISE in found.summary


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (in_loop("target += w[n] * normal_lpdf(y[n] | a, s);"), "one value at a time"),
        (in_loop("y[n] ~ von_mises(a, s);"), "no device version of von_mises_lpdf"),
        ("y ~ multi_normal(X * b, diag_matrix(w));", "no device version"),
        ("target += normal_lccdf(y | a, s);", "no device version"),
        ("target += -dot_self(y - a);", "no distribution"),
        ("b ~ std_normal();", "these types"),
        ("a ~ normal(0, 1);", "single numbers"),
        ("y ~ normal(w, 1);", "all data"),
        ("y[2:] ~ normal(0, 1);", "all data"),
    ],
)
def test_why_a_statement_stays_on_the_cpu(explain, body, reason):
    (found,) = explain(body).statements
    assert (found.offloaded, found.copies_data) == (False, False)
    assert reason in found.reason


def test_data_is_copied_once_unless_it_is_sliced(explain):
    whole, sliced = explain(f"{GLM}\nz[2:] ~ poisson_log_glm(X[2:], a, b);").statements
    assert (whole.offloaded, whole.copies_data) == (True, False)
    assert (sliced.offloaded, sliced.copies_data) == (True, True)
    assert "2048" in sliced.reason and "2048" not in whole.reason
    assert "transformed data that holds z[2:]" in sliced.reason


@pytest.mark.parametrize(
    "body",
    [
        "for (k in 1:K) y[k:] ~ normal(a, s);",
        "int k = 1 + (a > 0); y[k:] ~ normal(a, s);",
        "if (N > 5) y[1:5] ~ normal(a, s);",
    ],
)
def test_only_a_slice_that_is_always_the_same_is_sent_to_transformed_data(explain, body):
    (found,) = explain(body).statements
    assert found.copies_data
    assert "transformed data" not in found.reason


def test_reduce_sum_and_only_the_functions_that_the_model_calls(explain):
    functions = """
      real unused_lpdf(vector y, real m) { return cauchy_lpdf(y | m, 1); }
      real part_lpmf(array[] int z, int i, int j, real a) { return poisson_log_lupmf(z | a); }"""
    outer, inner = explain("target += reduce_sum(part_lupmf, z, 1, a);", functions).statements
    assert (outer.offloaded, inner.offloaded) == (False, False)
    assert "from the functions block, on the CPU" in outer.reason
    assert (inner.line, inner.text) == (3, "return poisson_log_lupmf(z | a);")


def test_a_program_in_the_style_of_brms(explain):
    likelihood, prior = explain("""
      real lprior = 0;
      if (!K) {
        vector[N] mu = rep_vector(0.0, N);
        mu += a + X * b;
        for (n in 1:N) { mu[n] += u[g[n]] * w[n]; }
        target += poisson_log_lpmf(z | mu);
      }
      lprior += student_t_lpdf(s | 3, 0, 2.5)  // half; hence the second term
        - 1 * student_t_lccdf(0 | 3, 0, 2.5);
      target += lprior;""").statements
    assert likelihood.offloaded
    assert (likelihood.prior, prior.prior) == (False, True)
    assert prior.text.endswith("2.5) - 1 * student_t_lccdf(0 | 3, 0, 2.5);")


def test_includes_and_files_as_windows_saves_them(stanforge, built, backend, tmp_path):
    folder = tmp_path / "my models, 'new'"
    folder.mkdir()
    (tmp_path / "data.stan").write_text(DECLARATIONS)
    (folder / "fit it.stan").write_text("// #include gone.stan\n/* \u03c3 */ y ~ normal(a, s);")
    main = '\ufeff#include ../data.stan\r\nmodel {\r\n#include "fit it.stan"\r\n a ~ cauchy(0, 1);}'
    (folder / "1 model.stan").write_bytes(main.encode())
    name = built("pocl-cpu", backend).name
    found = stanforge.json("explain", "--env", name, "--model", "1 model.stan", cwd=folder)
    assert [(s["file"], s["line"], s["text"], s["offloaded"]) for s in found["statements"]] == [
        ("fit it.stan", 2, "y ~ normal(a, s);", True),
        ("1 model.stan", 4, "a ~ cauchy(0, 1);", False),
    ]
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model {\n y ~ normal(0, 1); }", r"bad\.stan', line 2"),
        ("#include gone.stan", "--include-paths"),
        ("#include bad.stan", "recursively"),
    ],
)
def test_a_bad_model_is_refused_in_its_own_terms(stanforge, built, tmp_path, text, message):
    (tmp_path / "bad.stan").write_text(text)
    done = stanforge("explain", "--env", built().name, "--model", tmp_path / "bad.stan", status=2)
    assert re.search(message, done.stderr)
