"""Dependent loops and functions of whole containers give the CPU build's answers and errors."""

import re
from contextlib import closing

import numpy as np
import pytest

from stanforge_inside.probes.conformance.evaluator import MAIN, Evaluator
from tests.generated.builds import MOSTLY_ON_CPU
from tests.system.native import HERE, program
from tests.system.test_fusion import Outcome, check_agreement
from tests.system.tiny import UNOPTIMISED

SOURCE = (HERE / "models/loop_pieces.stan").read_text()
PIECES = {name: int(number) for number, name in re.findall(r"== (\d+)\) \{ // (.*)", SOURCE)}
N, G = 601, 37
LIMITS = {"device": "0", "host": str(10**9)}


def inputs(piece, a=0.4, s=1.3, link=1):
    """Group 2 holds half the rows and group 1 none. The self-check is made at another point."""
    random = np.random.default_rng(1)
    g = random.integers(3, G + 1, N)
    g[::2] = 2
    text = re.search(rf"(?s)// {piece}\n.*?\n  }}", SOURCE)[0]
    own_rows = N * bool(re.search(r"\bz\b", text))  # unused, they would be most of the work
    first, rest = random.normal(0, 0.5, (2, 3 + G + own_rows))
    return {
        **{"which": PIECES[piece], "N": N, "G": G, "link": link, "g": g, "subject": np.sort(g)},
        "Z": own_rows,
        "sizes": np.bincount(g - 1),
        "won": random.integers(0, 2, N),
        **{name: random.normal(size=N) for name in "xy"},
        "X": random.normal(size=(N, 3)),
        "first_point": [0.2, 0.9, *first],
        "point": [a, s, *rest],
    }


@pytest.fixture(scope="module")
def executable(built, tmp_path_factory):
    options = "STAN_OPENCL=true", f"CMDSTAN_MAIN={MAIN}", UNOPTIMISED
    return program(built(), "loop_pieces", tmp_path_factory.mktemp("loops"), *options)


@pytest.fixture
def both(executable, built, tmp_path, monkeypatch, capfd):
    """With the compiled code, and with Stan's own."""
    log = tmp_path / "launches"
    monkeypatch.setenv("LD_PRELOAD", f"{built().location}/lib/stanforge/log-launches.so")
    monkeypatch.setenv("STANFORGE_LAUNCH_LOG", str(log))

    def evaluate(variables, limit):
        log.write_text("")
        monkeypatch.setenv("STANFORGE_HOST_LIMIT", limit)
        evaluations = []
        for fuse in "01":
            capfd.readouterr()
            monkeypatch.setenv("STANFORGE_FUSE", fuse)
            with closing(Evaluator(executable, "numbers")) as running:
                evaluations.insert(0, running.evaluate(tmp_path / "input", variables))
        printed = capfd.readouterr().err
        stderr, notices = MOSTLY_ON_CPU.sub("", printed), MOSTLY_ON_CPU.findall(printed)
        return Outcome(*evaluations, log.read_text().split(), stderr, notices)

    return evaluate


@pytest.mark.parametrize("place", LIMITS)
@pytest.mark.parametrize("piece", PIECES)
def test_compiled_code_gives_stans_density_and_gradient(both, piece, place):
    outcome = both(inputs(piece), LIMITS[place])
    check_agreement(outcome)
    assert not outcome.found.declined, "Stan's own code was run again"
    if place == "host":
        assert not outcome.launches and "compiled" in outcome.notices[0]
    else:
        assert "fused_rows" in outcome.launches


@pytest.mark.parametrize("piece", ["link that a flag chooses", "function that adds to the target"])
@pytest.mark.parametrize("link", [2, 3])
def test_each_side_of_a_flag_agrees(both, piece, link):
    """The third link has no kernel, which leaves only the likelihood to the device."""
    outcome = both(inputs(piece, link=link), "0")
    check_agreement(outcome)
    assert "fused_rows" in outcome.launches and not outcome.found.declined


def test_a_series_that_is_too_long_for_the_device_leaves_it_the_likelihood(both):
    outcome = both(inputs("one series"), "100")
    check_agreement(outcome)
    assert "fused_rows" in outcome.launches and not outcome.found.declined


@pytest.mark.parametrize("place", LIMITS)
@pytest.mark.parametrize(
    ("piece", "changes", "message"),
    [
        ("totals by group", {"s": -1}, "Scale parameter is -1"),
        ("one series", {"a": -2}, "log1p: x is -2"),
        ("function that adds to the target", {"s": -1}, "a scale of -1"),
        ("link that a flag chooses", {"link": 4}, "no such link"),
        ("solves in a row", {"s": -9}, "not positive definite"),
        ("wiener", {"a": 0.6}, "greater than nondecision time"),
    ],
)
def test_an_error_and_its_line_are_stans(both, piece, changes, message, place):
    outcome = both(inputs(piece, **changes), LIMITS[place])
    assert re.search(rf"{message}.*loop_pieces.stan', line \d+", outcome.expected.problem)
    assert outcome.found.problem == outcome.expected.problem


def test_a_group_that_is_out_of_range_gives_stans_error(both):
    given = inputs("totals by group")
    given["g"][-1] = G + 1
    outcome = both(given, "0")
    assert "out of range" in outcome.expected.problem
    assert (outcome.found.problem, outcome.stderr) == (outcome.expected.problem, "")
