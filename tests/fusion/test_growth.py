"""The compiler's work and its output grow in proportion to the program.

Work is counted in calls of Python functions, and not timed.
"""

import cProfile
import pstats

import pytest

from stanforge_fusion import compiler
from tests.system.native import stanc

_FRAME = """
functions {{ {functions} }}
data {{ int N; vector[N] x, y; array[N] int g; array[99] int flag; }}
parameters {{ vector[99] b; }}
model {{ vector[N] mu = b[1] * x; {model} y ~ normal(mu, 1); }}
"""


def repeated(statement, before="", after=""):
    return lambda count: (
        before + "\n".join(statement.format(k, k - 1) for k in range(2, count)) + after
    )


def in_function(signature, body, call):
    return lambda count: (f"{signature} {{ {body(count)} }}", call)


PROGRAMS = {
    "terms": repeated("mu += b[{0}] * x;"),
    "terms of one expression": repeated("+ b[{0}] * x", "mu = mu", ";"),
    "loops": repeated("for (n in 1 : N) mu[n] += b[{0}] * x[n];"),
    "flags": repeated("if (flag[{0}]) mu += b[{0}] * x;"),
    "flags within a flag": repeated(
        "if (flag[{0}]) {{ mu += nu; nu .*= mu; }}", "vector[N] nu = x; if (flag[1]) {", "}"
    ),
    "a vector that is used twice": repeated("mu = mu .* sin(mu);"),
    "a vector that is gathered twice": repeated("mu = mu[g] + sin(reverse(mu));"),
    "a sum after each term": repeated("mu += sin(b[{0}] * x); target += sum(mu);"),
    "parts that are assigned": repeated("mu[g] = mu[g] + b[{0}];"),
    "outcomes that are declined": repeated(
        "vector[N] e{0} = b[{0}] * x; for (n in 2 : N) print(e{0}[n]); y ~ normal(e{0}, 1);"
    ),
    "totals by group": repeated(
        "vector[N] t{0} = b[{0}] * x; for (n in 1 : N) t{0}[g[n]] += x[n]; y ~ normal(t{0}, 1);"
    ),
    "series that follow each other": repeated("for (n in 2 : N) mu[n] += b[{0}] * mu[n - 1];"),
    "running positions": repeated(
        "for (n in 1 : N) {{ y[at] ~ normal(b[{0}], 1); at += g[n]; }}", "int at = 1;"
    ),
    "early returns": in_function(
        "vector f(vector v, array[] int flag)",
        repeated("if (flag[{0}]) {{ if (flag[{1}]) return sin({0} * v); }}", "", "return v;"),
        "mu = f(mu, flag);",
    ),
    "locals that are used twice": repeated(
        "real t{0} = t{1} * sin(t{1});", "for (n in 1 : N) { real t1 = b[1];", "mu[n] += t9; }"
    ),
    "short vectors that are used twice": in_function(
        "real f(vector v)",
        lambda count: "return sum(" + "twice(" * count + "v" + ")" * count + ");",
        "for (n in 1 : N) mu[n] += f(x[n] * b);",
    ),
    "loops over the data": in_function(
        "vector f(vector v, array[] int g)",
        repeated(
            "array[size(g)] int i{0}; for (n in 1 : size(g)) i{0}[n] = g[i{1}[n]];",
            "array[size(g)] int i1 = g;",
            "return v[i9];",
        ),
        "mu += f(b, g);",
    ),
}


def cost(record, folder, made):
    functions, model = made if isinstance(made, tuple) else ("", made)
    functions = f"vector twice(vector v) {{ return v .* sin(v); }} {functions}"
    (source := folder / "grown.stan").write_text(_FRAME.format(functions=functions, model=model))
    text = stanc(record, "--debug-optimized-mir", source)
    with cProfile.Profile() as profile:
        code = compiler.fused(text, source.with_suffix(".hpp").read_text())
    assert "fused__.launch(" in code
    return pstats.Stats(profile).total_calls, len(code)


@pytest.mark.parametrize("name", PROGRAMS)
def test_twice_the_program_costs_twice_as_much(built, tmp_path, name):
    short, long = (cost(built(), tmp_path, PROGRAMS[name](count)) for count in (20, 40))
    assert long[0] < 2.3 * short[0] and long[1] < 2.3 * short[1]
