"""Small programs for explain, around one set of declarations."""

from provision.explain import statements
from provision.model import sources

DECLARATIONS = """
data {
  int N; int K; matrix[N, K] X; vector[N] y; vector[N] w; array[N] int z; array[N] int g;
  array[N] real t; int M; vector[M] v;
}
parameters { vector[K] b; real a; real<lower=0> s; vector[5] u; ordered[3] c; }
"""


def explained(record, folder, body, functions="", transformed="", after=""):
    """The body begins on line 8."""
    path = folder / "model.stan"
    path.write_text(
        f"functions {{ {functions} }}{DECLARATIONS}transformed parameters {{ {transformed} }}"
        f"model {{\n{body}\n}}\n{after}"
    )
    return statements.explain(sources.read(str(path), []), record)


def in_loop(statement):
    return f"for (n in 1:N) {{ {statement} }}"
