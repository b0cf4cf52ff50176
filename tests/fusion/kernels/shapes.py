"""Rows that gather, multiply, loop and branch: each in Stan, and again in mpmath."""

from collections.abc import Callable
from dataclasses import dataclass
from string import Template

import mpmath as mp
import numpy as np

_PROGRAM = Template("""
functions {
  real first_over(vector v, real limit) {
    for (k in 1 : rows(v)) if (v[k] > limit) return v[k] * limit;
    return sin(limit);
  }
}
data {
  int N, G, K;
  array[N] int g, h, m;
  vector[N] x;
  matrix[N, K] X;
}
parameters {
  real a;
  vector[G] u;
  vector[K] b;
  matrix[G, 3] R;
  array[G] vector[3] A;
}
model { $model }
""")
_BY_ROW = ("g", "h", "m", "x", "X", "earlier")
PARAMETERS = ("a", "u", "b", "R", "A")


def drawn(rows=37, levels=6, columns=3):
    """Level 2 holds half the rows, level 1 none, and every third row names its level twice."""
    random = np.random.default_rng(1)
    g, h = random.integers(3, levels + 1, (2, rows))
    g[::2] = 2
    h[::3] = g[::3]
    sizes = {"x": rows, "X": (rows, columns), "a": (), "u": levels, "b": columns}
    sizes |= {"R": (levels, 3), "A": (levels, 3)}
    reals = {name: random.uniform(-1, 1, size) for name, size in sizes.items()}
    return reals | {"N": rows, "G": levels, "K": columns, "g": g, "h": h, "m": np.arange(rows) % 4}


@dataclass(frozen=True)
class Shape:
    model: str
    row: Callable
    """Of one row's variables, in which g and h count from 0."""

    @property
    def program(self):
        return _PROGRAM.substitute(model=self.model)

    def total(self, **variables):
        own = variables | {"g": variables["g"] - 1, "h": variables["h"] - 1}
        own["first"] = own["x"][: variables["K"]]
        own["earlier"] = [own["X"][n::-1] for n in range(variables["N"])]
        names = self.row.__code__.co_varnames[: self.row.__code__.co_argcount]
        return mp.fsum(
            self.row(*(own[it][n] if it in _BY_ROW else own[it] for it in names))
            for n in range(variables["N"])
        )


def _each_row(body, row):
    return Shape(f"for (n in 1 : N) {{ {body} }}", row)


def _log_sum_exp(terms):
    return mp.log(mp.fsum(map(mp.exp, terms)))


def _recurrence(x, m, u, a):
    t = x
    for k in range(m):
        t = mp.sin(t * u[k] + a)
    return t


def _until_large(x, u):
    t = x
    for k in range(4):
        if t * u[k] > 0.2:
            break
        if u[k] >= x:
            t += u[k] * t
    return t * t


def _rotated(g, x, R):
    v = [R[g, 0], R[g, 0] * x, R[g, 1] * x]
    return v[0] * v[1] + mp.sin(v[2])


def _multinomial(m, x, u):
    counts, logits = (m, 0, 2), u[:3] * x
    ways = mp.factorial(m + 2) / (mp.factorial(m) * 2)
    return mp.log(ways) + sum(
        n * (it - _log_sum_exp(logits)) for n, it in zip(counts, logits, strict=True)
    )


def _log_multivariate_beta(shapes):
    return mp.fsum(map(mp.loggamma, shapes)) - mp.loggamma(mp.fsum(shapes))


def _dirichlet(g, x, u, A):
    shapes, logs = [mp.exp(it) for it in A[g]], u[:3] * x - _log_sum_exp(u[:3] * x)
    return (np.array(shapes) - 1) @ logs - _log_multivariate_beta(shapes)


def _dirichlet_multinomial(g, m, A):
    shapes, counts = np.array([mp.exp(it) for it in A[g]]), np.array([m, 0, m // 2], object)
    ways = mp.factorial(sum(counts)) / mp.fprod(map(mp.factorial, counts))
    return mp.log(ways) + _log_multivariate_beta(shapes + counts) - _log_multivariate_beta(shapes)


def _whitened(g, h, x, a, R, A):
    """With _FACTOR: the squared distance, and the log determinant."""
    factor = mp.matrix([[mp.exp(a), 0, 0], [x, 2, 0], [a, a * x, mp.exp(x)]])
    return mp.norm(mp.lu_solve(factor, list(A[g] - R[h]))) ** 2, a + mp.log(2) + x


def _multi_normal(g, h, x, a, R, A):
    squares, log_determinant = _whitened(g, h, x, a, R, A)
    return -squares / 2 - log_determinant - 3 * mp.log(2 * mp.pi) / 2


def _multi_student(g, h, x, a, R, A):
    (squares, log_determinant), nu = _whitened(g, h, x, a, R, A), 3 + a * x
    front = mp.loggamma((nu + 3) / 2) - mp.loggamma(nu / 2) - 3 * mp.log(nu * mp.pi) / 2
    return front - log_determinant - (nu + 3) / 2 * mp.log1p(squares / nu)


_FACTOR = "[[exp(a + 0 * x[n]), 0, 0], [x[n], 2, 0], [a, a * x[n], exp(x[n])]]"

GATHERS = {
    "vectorised": Shape(
        "vector[N] mu = u[g] + x .* u[h]; target += sum(square(mu - a));",
        lambda g, h, x, u, a: (u[g] + x * u[h] - a) ** 2,
    ),
    "from a matrix and an array": _each_row(
        "int j = g[n]; target += R[j, 1] * A[h[n], 2] + sin(R[j] * A[j]);",
        lambda g, h, R, A: R[g, 0] * A[h, 1] + mp.sin(R[g] @ A[g]),
    ),
    "in branches": _each_row(
        "if (m[n] == 0) continue; target += x[n] > a ? sqrt(x[n] - a) * u[g[n]] : square(u[h[n]]);",
        lambda g, h, m, x, u, a: m and (mp.sqrt(x - a) * u[g] if x > a else u[h] ** 2),
    ),
}

PRODUCTS = {
    "plain": Shape("target += sum(sin(X * b + a));", lambda X, b, a: mp.sin(X @ b + a)),
    "in branches": _each_row(
        "if (m[n] > 0) target += sin(X[n] * b); if (x[n] > a) target += square(X[n] * b);",
        lambda X, b, m, x, a: (m > 0) * mp.sin(X @ b) + (x > a) * (X @ b) ** 2,
    ),
    "in a loop": _each_row(
        "for (k in 1 : m[n]) target += sin(k * (X[n - k + 1] * b));",
        lambda m, earlier, b: sum(mp.sin((k + 1) * (earlier[k] @ b)) for k in range(m)),
    ),
    "by columns of a matrix": _each_row(
        "for (c in 1 : m[n]) target += sin(c * (X[n] * R[1 : K, c]));",
        lambda m, X, R: sum(mp.sin((c + 1) * (X @ R[: len(X), c])) for c in range(m)),
    ),
}

WITHIN_A_ROW = {
    "an index that a product of the data decides": _each_row(
        "target += sin(u[1 + (X[n] * x[1 : K] > 0)]);",
        lambda X, u, first: mp.sin(u[int(X @ first > 0)]),
    ),
    "a level's value in every pass": _each_row(
        "real t = x[n]; for (k in 1 : m[n]) t = sin(t * u[g[n]]); target += t;",
        lambda x, m, u, g: _recurrence(x, m, [u[g]] * m, 0),
    ),
    "a while loop that reads nothing": _each_row(
        "int k = 0; while (k < m[n]) k += 1; target += sin(k * a);", lambda m, a: mp.sin(m * a)
    ),
    "a while loop that the data break": _each_row(
        "real t = x[n]; int k = 0; while (1) { k += 1; if (k > m[n]) break; "
        "t = sin(t * u[k] + a); } target += t;",
        _recurrence,
    ),
    "a loop whose length the row gives": _each_row(
        "real t = x[n]; for (k in 1 : m[n]) t = sin(t * u[k] + a); target += t;", _recurrence
    ),
    "a while loop": _each_row(
        "real t = x[n]; int k = 0; while (k < m[n]) { k += 1; t = sin(t * u[k] + a); } "
        "target += t;",
        _recurrence,
    ),
    "jumps that parameters decide": _each_row(
        "real t = x[n]; for (k in 1 : 4) { if (t * u[k] > 0.2) break; if (u[k] < x[n]) continue; "
        "t += u[k] * t; } target += t * t;",
        _until_large,
    ),
    "a return from a loop": _each_row(
        "target += first_over(A[g[n]], a * x[n]);",
        lambda g, A, a, x: next((it * a * x for it in A[g] if it > a * x), mp.sin(a * x)),
    ),
    "nested loops": _each_row(
        "for (j in 1 : m[n]) for (k in j : 3) target += sin(R[g[n], j] * A[h[n], k]);",
        lambda g, h, m, R, A: sum(mp.sin(R[g, j] * A[h, k]) for j in range(m) for k in range(j, 3)),
    ),
    "an array that is assigned from itself": _each_row(
        "vector[3] v = R[g[n]]'; v[2 : 3] = v[1 : 2] * x[n]; target += v[1] * v[2] + sin(v[3]);",
        _rotated,
    ),
    "functions of a short vector": _each_row(
        "vector[m[n] + 1] v = head(u, m[n] + 1) * x[n]; "
        "target += log_sum_exp(cumulative_sum(v)) + max(v) * prod(v) + mean(v) * softmax(v)[1];",
        lambda m, u, x: (
            _log_sum_exp(np.cumsum(v := u[: m + 1] * x))
            + max(v) * mp.fprod(v)
            + sum(v) / len(v) * mp.exp(v[0] - _log_sum_exp(v))
        ),
    ),
    "the categorical densities": _each_row(
        "target += categorical_logit_lpmf(m[n] + 1 | append_row(0, A[g[n]])) "
        "+ 2 * categorical_lpmf(g[n] | softmax(u * x[n]));",
        lambda m, g, A, u, x: (
            [0, *A[g]][m] - _log_sum_exp([0, *A[g]]) + 2 * (u[g] * x - _log_sum_exp(u * x))
        ),
    ),
    "the multinomial densities": _each_row(
        "target += 3 * multinomial_lpmf({m[n], 0, 2} | softmax(head(u, 3) * x[n])) "
        "- 2 * multinomial_logit_lpmf({m[n], 0, 2} | head(u, 3) * x[n]);",
        _multinomial,
    ),
    "the Dirichlet": _each_row("softmax(head(u, 3) * x[n]) ~ dirichlet(exp(A[g[n]]));", _dirichlet),
    "the Dirichlet-multinomial": _each_row(
        "{m[n], 0, m[n] %/% 2} ~ dirichlet_multinomial(exp(A[g[n]]));", _dirichlet_multinomial
    ),
    "the multivariate normal": _each_row(
        f"A[g[n]] ~ multi_normal_cholesky(R[h[n]], {_FACTOR});", _multi_normal
    ),
    "the multivariate Student": _each_row(
        f"A[g[n]] ~ multi_student_t_cholesky(3 + a * x[n], R[h[n]], {_FACTOR});", _multi_student
    ),
    "a covariance for each row": _each_row(
        f"A[g[n]] ~ multi_normal(R[h[n]], tcrossprod({_FACTOR}));", _multi_normal
    ),
    "a triangle by its transpose": _each_row(
        "target += sum(multiply_lower_tri_self_transpose([R[g[n]], A[h[n]]']));",
        lambda g, h, R, A: (R[g, 0] + A[h, 0]) ** 2 + A[h, 1] ** 2,
    ),
    "an infinity among a function's arguments": _each_row(
        "if (m[n] > 0) target += fmin(u[g[n]], positive_infinity());", lambda m, g, u: m and u[g]
    ),
}
