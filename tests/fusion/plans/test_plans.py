"""What the compiler makes of saved MIR. Saving the output again cannot silence the last tests."""

import re

import pytest

from stanforge_fusion import analysis, mir, names, tree
from tests.fusion import saved
from tests.fusion.plans import listing


def analysed(source, edit=lambda text: text):
    program = names.resolved(mir.parse(edit(source.with_suffix(".mir").read_text())))
    return program, analysis.analyse(program)


def is_fused(statement, plan):
    sites = [site.statement for site in plan.sites if site.statement.kind != "if"]
    return statement in tree.statements(sites)


@pytest.mark.parametrize("source", saved.FUSED + saved.DECLINED, ids=saved.name)
def test_the_plan_is_the_saved_one(source):
    saved.check(source.with_suffix(".plan"), listing.of_plan(*analysed(source)))


@pytest.mark.parametrize("source", saved.FUSED, ids=saved.name)
def test_the_kernels_are_the_saved_ones(source):
    saved.check(source.with_suffix(".kernels"), listing.of_kernels(analysed(source)[1]))


@pytest.mark.parametrize("source", saved.FUSED, ids=saved.name)
def test_the_host_is_left_no_rows(source):
    """In these programs, y is the outcome, and every loop is over rows."""
    program, plan = analysed(source)
    over_rows = {
        each
        for each in tree.statements(program.body)
        if each.kind == "for" or any("y" in expr.names() for expr in each.own_exprs())
    }
    assert over_rows and all(is_fused(each, plan) for each in over_rows)
    assert not any(sweep.left_out for sweep in plan.sweeps)


@pytest.mark.parametrize("source", saved.DECLINED, ids=saved.name)
def test_a_near_miss_keeps_its_loop_and_says_why(source):
    program, plan = analysed(source)
    *_, loop = (each for each in tree.statements(program.body) if each.kind == "for")
    assert not is_fused(loop, plan)
    reason = re.search(r"// Declined: (.*)", source.read_text())[1]
    assert re.search(reason, plan.declined[loop])


@pytest.mark.parametrize(
    ("name", "known", "unknown", "reason"),
    [
        ("item_response", "(Indexed ", "(Gathered ", "does not know stanc's Gathered"),
        ("item_response", "(Single ", "(Strided ", "does not know stanc's index"),
        ("item_response", "(StanLib Times__ ", "(Intrinsic Times__ ", "does not know stanc's call"),
        ("item_response", "(Assignment ((LVariable own)", "(Swap ((LVariable own)", "statement"),
        ("multilevel", "(Assignment ((LVariable mu) ((Si", "(Swap ((LVariable mu) ((Si", ""),
    ],
    ids=["expression", "index", "call", "statement", "statement that is a whole loop's body"],
)
def test_an_unknown_node_is_declined(name, known, unknown, reason):
    [source] = (each for each in saved.FUSED if each.stem == name)
    program, plan = analysed(source, lambda text: text.replace(known, unknown))
    loop = next(each for each in tree.statements(program.body) if each.kind == "for")
    assert not is_fused(loop, plan)
    assert reason in plan.declined[loop]
