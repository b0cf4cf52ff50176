"""What is taken for an observation, and what is refused. test_pointwise.py has the numbers."""

import pytest

from stanforge_fusion.front import mir
from stanforge_fusion.observe.printing import UnclearError
from stanforge_fusion.observe.program import derive
from tests.system.native import stanc

FRAME = """// parameters { in a comment
functions { real noisy_lp(vector y) { y ~ std_normal(); return 1; } }
data { int N; vector[N] x, y; matrix[N, 2] Y; real U; int class; }
parameters { real a; real<lower=0> s; vector[N + 0] z; real unread; }
model { %s }
generated quantities { %s }
"""


@pytest.fixture
def derived(built, tmp_path):
    def translated(code):
        (tmp_path / "model.stan").write_text(code)
        return stanc(built(), "--debug-optimized-mir", tmp_path / "model.stan")

    def run(model, observed="", generated=""):
        code = FRAME % (model, generated)
        found = derive(mir.parse(translated(code)), code, observed)
        translated(found.code)
        return found

    return run


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("a ~ std_normal();", "no density is of data"),
        ("y ~ normal(a, s); x ~ normal(z, s);", "the outcomes y and x"),
        ("vector[N] all = x; all[1] = a; all ~ std_normal(); y ~ normal(all, s);", "y and x"),
        ("y ~ multi_normal(z, identity_matrix(N));", "not about one element or row of y"),
        ("target += log_mix(0.5, normal_lpdf(y | a, s), normal_lpdf(y | 0, s));", "not about one"),
        ("y ~ normal(a, s); target += -N * normal_lccdf(U | a, s);", "may or may not be a part"),
        ("for (n in 1:N) { y[n] ~ normal(a, s); target += z[n]; }", r"`z\[n\]` may or may not"),
        ("for (n in 1:N) if (x[n] > 0) y[n] ~ normal(a, s); else target += z[n];", "may or may"),
        ("y ~ normal(a, s); real t = noisy_lp(y);", "noisy_lp adds to the target"),
        ("U ~ normal(a, s);", "U is a single number"),
    ],
)
def test_what_is_unclear_is_refused(derived, model, cause):
    with pytest.raises(UnclearError, match=cause):
        derived(model)


def test_naming_the_outcome_never_drops_a_part_of_its_statement(derived):
    with pytest.raises(UnclearError, match="may or may not"):
        derived("target += normal_lpdf(y | a, s) - N * normal_lccdf(0 | a, s);", "y")


def test_naming_it_leaves_out_what_does_not_read_it(derived):
    found = derived("y ~ normal(a * class, s); x ~ normal(z, s); target += -dot_self(z);", "y")
    assert (found.parameters, found.left_out) == (["a", "s"], ["`((-1) * dot_self(z))`"])


@pytest.mark.parametrize(
    ("model", "sizes"),
    [
        ("to_vector(Y) ~ normal(a, s);", "N, 2"),
        ("for (n in 1:N) Y[n] ~ normal(z[n], s);", "N, 2"),
        ("for (n in 1:N) Y[n] ~ multi_normal([a, s], identity_matrix(2));", "N"),
        ("for (n in 1:N) target += log_mix(0.5, normal_lpdf(Y[n] | a, s), 0);", "N"),
        ("for (v in y) v ~ normal(a, s);", "N"),
        ("vector[N] t; for (n in 1:N) t[n] = normal_lpdf(y[n] | a, s); target += sum(t);", "N"),
    ],
)
def test_an_observation_is_what_one_density_scores(derived, model, sizes):
    assert f"array[{sizes}] real log_lik" in derived(model).code


def test_integers_that_stan_makes_real_stay_so(derived):
    code = derived("for (n in 1:N) { real big = class; y[n] ~ normal(a * (big * big), s); }").code
    assert "((1.0 * class) * (1.0 * class))" in code


def test_the_programs_own_log_lik_comes_first_and_needs_no_random_numbers(derived):
    generated = """vector[N] log_lik, y_rep;
    for (n in 1:N) { y_rep[n] = normal_rng(a, s); log_lik[n] = normal_lpdf(x[n] | z[n], 1); }"""
    found = derived("y ~ normal(a, s); x ~ normal(z, 1);", generated=generated)
    assert (found.observed, found.parameters) == ("log_lik", ["z"])
    with pytest.raises(UnclearError, match="normal_rng"):
        derived("", "y_rep", generated)
