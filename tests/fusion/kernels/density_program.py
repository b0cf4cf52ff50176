"""Densities in one kernel whose data choose among them, with the conformance suite's domains."""

from string import Template

import numpy as np

from provision.verify.conformance.cases import load_suite
from stanforge_fusion.library import densities
from tests.fusion.kernels.sweeps import Kernel

SUITE = load_suite()
ARGUMENTS = {
    name: SUITE.distributions[name].arguments
    for name in (*densities.UNIVARIATE, *densities.GLMS, "ordered_logistic_glm_lpmf")
    if name in SUITE.distributions
} | {
    "ordered_logistic_lpmf": ("category", "real", "cuts"),
    "ordered_probit_lpmf": ("category", "real", "cuts"),
    "beta_binomial_lpmf": ("count", "trials", "positive", "positive"),
    "von_mises_lpdf": ("real", "real", "positive"),
    "beta_neg_binomial_lpmf": ("count", "positive", "positive", "positive"),
    "loglogistic_lpdf": ("positive", "positive", "positive"),
    "yule_simon_lpmf": ("trials", "positive"),
}
DOMAINS = {
    name: [SUITE.domains[it.partition("[")[0]] for it in arguments]
    for name, arguments in ARGUMENTS.items()
}
ROWS = 5
PROGRAM = Template("""
data { int N, which; array[N] int i0, i1; matrix[N, 1] X; }
parameters { vector[N] x0, x1, x2, x3, x4, reached; vector[1] beta; vector[3] cuts; }
model { for (n in 1 : N) if (reached[n] > 0) { $statements } }
""")


def variables_of(name):
    """One for each argument."""
    found = []
    for at, text in enumerate(ARGUMENTS[name]):
        domain, _, sizes = text.rstrip("]").partition("[")
        plain = f"i{at}" if SUITE.domains[domain].form == "integer" else f"x{at}"
        found.append("cuts" if domain == "cuts" else {"n,k": "X", "k": "beta"}.get(sizes, plain))
    return found


def _statement(name):
    written = {"X": "X[n : n]", "beta": "beta", "cuts": "cuts"}
    outcome, *rest = (written.get(it, f"{it}[n]") for it in variables_of(name))
    return f"{outcome} ~ {name[:-5]}({', '.join(rest)});"


def kernel(device, names):
    chosen = (f"if (which == {[*DOMAINS].index(it)}) {_statement(it)}" for it in names)
    return Kernel(device, device.translated(PROGRAM.substitute(statements="\n".join(chosen))))


def drawn(name):
    random, shapes = np.random.default_rng(1), {"X": (ROWS, 1), "beta": 1, "cuts": 3}
    names = ("i0", "i1", "x0", "x1", "x2", "x3", "x4", "reached", *shapes)
    given = {it: np.ones(shapes.get(it, ROWS)) for it in names}
    for variable, domain in zip(variables_of(name), DOMAINS[name], strict=True):
        values = random.uniform(*domain.range, shapes.get(variable, ROWS))
        given[variable] = values.round().astype(int) if domain.form == "integer" else values
    return given | {"cuts": np.sort(given["cuts"]), "N": ROWS, "which": [*DOMAINS].index(name)}
