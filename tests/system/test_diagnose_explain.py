"""explain, against the environment's real stanc."""

import re

import pytest

from provision.diagnose.explain import model, sources

DECLARATIONS = """
data {
  int N; int K; matrix[N, K] X; vector[N] y; vector[N] w; array[N] int z; array[N] int g;
  array[N] real t;
}
parameters { vector[K] b; real a; real<lower=0> s; vector[5] u; ordered[3] c; }
"""


@pytest.fixture
def explain(built, tmp_path):
    def run(body, functions=""):
        path = tmp_path / "model.stan"
        path.write_text(f"functions {{ {functions} }}{DECLARATIONS}model {{\n{body}\n}}\n")
        return model.explain(sources.read(str(path), []), built())

    return run


def in_loop(statement):
    return f"for (n in 1:N) {{ {statement} }}"


@pytest.mark.parametrize(
    ("body", "offloaded", "rewrite"),
    [
        ("y ~ normal(a + X * b, s);", True, "normal_id_glm_lpdf(y | X, a, b, s)"),
        ("z ~ bernoulli(inv_logit(X * b - a));", True, "bernoulli_logit_glm_lpmf(z | X, -a, b)"),
        ("z ~ binomial_logit(g, X * b);", True, "binomial_logit_glm_lpmf(z | g, X, 0, b)"),
        ("z ~ ordered_logistic(X * b, c);", False, "ordered_logistic_glm_lpmf(z | X, b, c)"),
        ("vector[N] m = X * b + w; z ~ poisson_log(m);", True, "poisson_log_glm_lpmf(z | X, w, b)"),
        (
            in_loop("y[n] ~ normal(u[g[n]] + X[n] * b, s);"),
            False,
            "normal_id_glm_lpdf(y | X, u[g], b, s)",
        ),
        (in_loop("y[n] ~ cauchy(dot_product(X[n, :], b), s);"), False, "cauchy_lpdf(y | X * b, s)"),
        (
            in_loop("y[n] ~ cauchy(w[n] * t[n], s / w[n]);"),
            False,
            "cauchy_lpdf(y | w .* to_vector(t), s ./ w)",
        ),
        (
            in_loop("y[n] ~ cauchy((a + 1) * X[n, 2], s);"),
            False,
            "cauchy_lpdf(y | (a + 1) * X[1:N, 2], s)",
        ),
        ("for (n in 2:N) y[n] ~ normal(a, s);", False, "normal_lpdf(y[2:N] | a, s)"),
    ],
)
def test_a_rewrite_is_offloaded_when_pasted_in(explain, body, offloaded, rewrite):
    (before,) = explain(body)
    assert before.offloaded == offloaded
    assert f"`target += {rewrite};`" in before.rewrite
    (after,) = explain(f"target += {rewrite};")
    assert after.offloaded


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (in_loop("target += w[n] * normal_lpdf(y[n] | a, s);"), "weighted"),
        (
            in_loop("target += log_mix(.5, normal_lpdf(y[n] | a, s), normal_lpdf(y[n] | 0, s));"),
            "mixed",
        ),
        (in_loop("y[n] ~ von_mises(a, s);"), "no device version of von_mises_lpdf"),
        ("y ~ multi_normal(X * b, diag_matrix(w));", "no device version"),
        ("target += normal_lccdf(y | a, s);", "no device version"),
        ("target += -dot_self(y - a);", "no distribution"),
        ("b ~ std_normal();", "these types"),
        ("a ~ normal(0, 1);", "single numbers"),
    ],
)
def test_no_rewrite_is_offered_where_none_would_do(explain, body, reason):
    (found,) = explain(body)
    assert (found.offloaded, found.rewrite) == (False, None)
    assert reason in found.reason


@pytest.mark.parametrize(
    "body",
    [
        in_loop("real m = X[n] * b; y[n] ~ normal(m, s);"),
        in_loop("y[n] ~ normal(sum(X[n]), s);"),
        in_loop("if (z[n]) y[n] ~ normal(a, s);"),
        in_loop("for (k in 1:K) y[n] ~ normal(a, s);"),
        "for (n in 2:N) y[n] ~ normal(y[n - 1], s);",
        "vector[N] m = X * b; m = exp(m); y ~ normal(m, s);",
        "y ~ normal(X * b, s) T[0, ];",
    ],
)
def test_no_code_is_proposed_that_would_change_the_model(explain, body):
    (found,) = explain(body)
    assert "`" not in (found.rewrite or "")


def test_data_is_copied_once_unless_it_is_sliced(explain):
    whole, sliced = explain("z ~ poisson_log_glm(X, a, b);\nz[2:] ~ poisson_log_glm(X[2:], a, b);")
    assert (whole.offloaded, whole.copies_data, whole.rewrite) == (True, False, None)
    assert (sliced.offloaded, sliced.copies_data) == (True, True)
    assert "`X[2:]` a name in transformed data" in sliced.rewrite


def test_reduce_sum_and_only_the_functions_that_the_model_calls(explain):
    functions = """
      real unused_lpdf(vector y, real m) { return cauchy_lpdf(y | m, 1); }
      real part_lpmf(array[] int z, int i, int j, real a) { return poisson_log_lupmf(z | a); }"""
    outer, inner = explain("target += reduce_sum(part_lupmf, z, 1, a);", functions)
    assert (outer.offloaded, inner.offloaded) == (False, False)
    assert "out of reduce_sum" in outer.rewrite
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
      target += lprior;""")
    assert (
        "out of mu, and write `target += poisson_log_glm_lpmf(z | X, mu, b);`" in likelihood.rewrite
    )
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
