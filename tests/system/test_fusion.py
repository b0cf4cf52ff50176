"""Fused models give the CPU build's answers and errors."""

import functools
import re
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pytest

from stanforge_inside.probes.conformance.evaluator import MAIN, Evaluation, Evaluator
from tests.generated.builds import MOSTLY_ON_CPU
from tests.system.native import HERE, program
from tests.system.tiny import UNOPTIMISED

SOURCE = (HERE / "models/row_pieces.stan").read_text()
PIECES = {name: int(number) for number, name in re.findall(r"== (\d+)\) \{ // (.*)", SOURCE)}
# The compiler is free to decline these, but not to change their answers.
AWKWARD = (
    "loop that only rejects",
    "function whose loop only rejects",
    "unused scalar",
    "rows that nothing reads",
    "GLM of no columns",
    "scratch with a first value",
    "datum among parameters",
    "vector that is repeated no times",
)
N, G, Q = 3001, 70, 41


def inputs(piece, rows=N, a=0.4, s=1.3):
    """Level 2 holds half the rows and level 1 none. The self-check is made at another point."""
    random = np.random.default_rng(1)
    g, h = random.integers(3, G + 1, (2, rows))
    g[::2] = 2
    first, rest = random.normal(0, 0.5, (2, 3 + 2 * G + Q))
    return {
        **{"which": PIECES[piece], "N": rows, "G": G, "Q": Q, "g": g, "h": h},
        "won": random.integers(0, 2, rows),
        "count": random.poisson(2, rows),
        "grade": random.integers(1, 5, rows),
        "right": random.integers(0, 2, (G, Q)),
        **{name: random.normal(size=rows) for name in "xy"},
        "X": random.normal(size=(rows, 3)),
        "first_point": [0.2, 0.9, *first],
        "point": [a, s, *rest],
    }


@dataclass(frozen=True)
class Outcome:
    found: Evaluation
    expected: Evaluation
    launches: list
    stderr: str
    notices: list
    """That most of the work stays on the CPU. They are not in stderr."""


@pytest.fixture(scope="module", params=["--O0", pytest.param("--O1", marks=pytest.mark.slow)])
def builds(built, tmp_path_factory, request):
    options = f"STANCFLAGS={request.param}", f"CMDSTAN_MAIN={MAIN}", UNOPTIMISED
    build = functools.partial(program, built(), "row_pieces")
    return [build(tmp_path_factory.mktemp("rows"), f"STAN_OPENCL={on}", *options) for on in "10"]


@pytest.fixture
def both(builds, built, tmp_path, monkeypatch, capfd):
    log = tmp_path / "launches"
    monkeypatch.setenv("LD_PRELOAD", f"{built().location}/lib/stanforge/log-launches.so")
    monkeypatch.setenv("STANFORGE_LAUNCH_LOG", str(log))
    monkeypatch.setenv("STANFORGE_HOST_LIMIT", "0")

    def evaluate(variables):
        log.write_text("")
        evaluations = []
        for each in builds:
            with closing(Evaluator(each, "numbers")) as running:
                evaluations.append(running.evaluate(tmp_path / "input", variables))
        printed = capfd.readouterr().err
        stderr, notices = MOSTLY_ON_CPU.sub("", printed), MOSTLY_ON_CPU.findall(printed)
        return Outcome(*evaluations, log.read_text().split(), stderr, notices)

    return evaluate


def check_agreement(outcome):
    assert (outcome.found.problem, outcome.expected.problem, outcome.stderr) == ("", "", "")
    np.testing.assert_allclose(outcome.found.numbers, outcome.expected.numbers, 1e-10, 1e-10)


@pytest.mark.parametrize("piece", [each for each in PIECES if each not in AWKWARD])
def test_the_kernels_give_the_cpus_density_and_gradient(both, piece):
    outcome = both(inputs(piece))
    check_agreement(outcome)
    assert "fused_rows" in outcome.launches
    assert not outcome.found.declined, "Stan's own code was run again"


@pytest.mark.parametrize("piece", AWKWARD)
def test_an_awkward_piece_agrees_with_no_notice(both, piece):
    check_agreement(both(inputs(piece)))


def hinges(a, s, y, **_):
    return y.sum() * (3 * a - 0.9)


def binomials(a, s, x, won, **_):
    trials = np.where(x < s, 20, 30)
    return (won * np.log(trials * a) + (trials - won) * np.log1p(-a)).sum()


# Most were once wrong at a point other than the first.
DENSITIES = {
    "nested foreach": hinges,
    "nested foreach in a function that has the model's names": hinges,
    "one name for several variables": lambda a, s, x, y, count, **_: (
        a * x + s * y + 3 * a * count
    ).sum(),
    "integer ternary": lambda a, s, x, **_: (
        a * (np.where(x < s, 2, -3) + np.where(x < a, 6, 2)).sum()
    ),
    "integer ternary in a density": binomials,
    "sign that a parameter chooses": lambda a, s, x, y, **_: (
        -0.5 * ((y + s * x) ** 2 + np.log(2 * np.pi)).sum()
    ),
    "sums used several times": lambda a, s, x, **_: (
        3 * np.maximum(a * x - 1, 0) + 1.5 * a * x
    ).sum(),
}


@pytest.mark.parametrize("piece", DENSITIES)
def test_the_density_is_the_right_one(both, piece):
    given = inputs(piece)
    with_constants = both(given).found.numbers[-1]
    assert with_constants == pytest.approx(DENSITIES[piece](*given["point"][:2], **given), 1e-10)


REFUSALS = {
    "multilevel": ({"s": -1}, "Scale vector is -1"),
    "growth curve": ({"s": -1}, "Scale parameter is -"),
    "bounded predictor": ({"a": -1}, "must be greater than or equal to 0"),
    "hurdle in an accumulator": ({"s": -1}, "Scale parameter is -1"),
    "truncated": ({"s": -1}, "Shape parameter is -1"),
    "multivariate": ({"s": -1}, "not positive definite"),
    "ordinal": ({"s": -1}, "not a valid ordered vector"),
    "unused in the sum": ({"a": -0.5}, "log1p: x is -"),
    "reject": ({"a": 40}, "too large in row"),
    "loop that only rejects": ({"a": 40}, "too large in row"),
    "function whose loop only rejects": ({"a": 40}, "too large in a function"),
    "vector that only an empty outer loop reads": ({"a": -0.5}, "log1p: x is -"),
    "vector that is repeated no times": ({"a": -0.5}, "log1p: x is -"),
    "density of no elements": ({"s": -1}, "Scale parameter is -1"),
    "density of no elements, in a row": ({"s": -1}, "Scale parameter is -1"),
}


@pytest.mark.parametrize("piece", REFUSALS)
def test_an_error_and_its_line_are_stans(both, piece):
    point, message = REFUSALS[piece]
    outcome = both(inputs(piece, **point))
    assert re.search(rf"{message}.*row_pieces.stan', line \d+", outcome.expected.problem)
    assert (outcome.found.problem, outcome.stderr) == (outcome.expected.problem, "")


@pytest.mark.parametrize("piece", ["unused scalar", "unread vectors behind flags"])
def test_an_unused_value_throws_as_it_does_on_the_cpu(both, piece, request):
    """At --O1 stanc removes it."""
    outcome = both(inputs(piece, a=-2))
    assert outcome.found.problem == outcome.expected.problem
    assert ("log1p: x is -" in outcome.expected.problem) == ("--O0" in request.node.name)


@pytest.mark.parametrize(
    ("piece", "variable", "value", "message"),
    [
        ("multilevel", "g", G + 1, "out of range"),
        ("missing values, with places named twice", "g", 0, "out of range"),
        ("paired comparison", "h", 0, "out of range"),
        ("paired comparison", "won", 2, "but must be in the interval"),
        ("ordinal", "grade", 5, "but must be in the interval"),
        ("mixture", "y", np.nan, "is nan"),
    ],
)
def test_one_bad_datum_gives_stans_error(both, piece, variable, value, message):
    given = inputs(piece)
    given[variable][-1] = value
    outcome = both(given)
    assert message in outcome.expected.problem
    assert (outcome.found.problem, outcome.stderr) == (outcome.expected.problem, "")


@pytest.mark.parametrize(
    ("variables", "rows", "is_fused"),
    [
        ({"STANFORGE_FUSE": "0"}, N, False),
        ({"STANFORGE_HOST_LIMIT": ""}, 100, False),
        ({"STANFORGE_HOST_LIMIT": ""}, 10 * N, True),
        ({"STANFORGE_HOST_LIMIT": "2048"}, 2048, False),
        ({"STANFORGE_HOST_LIMIT": "2048"}, 2049, True),
        ({"STANFORGE_HOST_LIMIT": "0"}, 1, True),
        ({"STANFORGE_HOST_LIMIT": "0"}, 0, False),
    ],
    ids=str,
)
def test_the_settings_or_else_the_work_decide(both, monkeypatch, variables, rows, is_fused):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    outcome = both(inputs("multilevel", rows))
    check_agreement(outcome)
    assert "fused_rows" in outcome.launches if is_fused else not outcome.launches
    assert len(outcome.notices) == (rows != 2049 and (rows < N or not is_fused))


@pytest.mark.parametrize("rows", [9, N], ids=["computed again", "stored"])
def test_levels_agree_whichever_way_the_sizes_choose(both, rows):
    outcome = both(inputs("levels that are made from data", rows))
    check_agreement(outcome)
    assert "fused_rows" in outcome.launches and not outcome.found.declined
