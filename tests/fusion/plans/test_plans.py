"""What the compiler makes of saved MIR. Saving the output again cannot silence the last tests."""

import re
from dataclasses import replace

import pytest

from stanforge_fusion import compiler
from stanforge_fusion.emit import kernels
from stanforge_fusion.front import mir, tree
from stanforge_fusion.ir import ops
from stanforge_fusion.ir.printer import printed
from stanforge_fusion.ir.verifier import InvalidProgramError, verify
from tests.fusion import saved

EVERY = saved.FUSED + saved.DECLINED + saved.PASSES


def mir_of(source):
    return source.with_suffix(".mir").read_text()


def named(name):
    [source] = (each for each in EVERY if each.stem == name)
    return mir_of(source)


def planned(text):
    return compiler.compiled(mir.parse(text), compiler.PLANNING)


def step_of(statement, program):
    [step] = (
        each
        for each in program.steps
        if each.statement.kind != "if" and statement in tree.statements([each.statement])
    )
    return step


def loops_of(program):
    return [each for each in tree.statements(program.model.body) if each.kind == "for"]


def test_every_pass_has_a_program():
    assert {each.stem for each in saved.PASSES} == {
        "lower",
        *(it.__name__ for it in compiler.PASSES),
    }


@pytest.mark.parametrize("source", saved.PASSES, ids=saved.name)
def test_a_pass_takes_and_gives_the_saved_programs(source):
    texts = {name: printed(program) for name, program in compiler.stages(mir.parse(mir_of(source)))}
    before, after = ["", *texts.values()][[*texts].index(source.stem) :][:2]
    assert before != after
    saved.check(source.with_suffix(".out"), after)
    if before:
        saved.check(source.with_suffix(".in"), before)


@pytest.mark.parametrize("source", saved.FUSED + saved.DECLINED, ids=saved.name)
def test_the_plan_is_the_saved_one(source):
    saved.check(source.with_suffix(".plan"), printed(planned(mir_of(source))))


@pytest.mark.parametrize("source", saved.FUSED, ids=saved.name)
def test_the_kernels_are_the_saved_ones(source):
    """Without the macros that every kernel begins with."""
    written = (
        kernels.write(op) for _, _, op in compiler.compiled(mir.parse(mir_of(source))).sweeps
    )
    texts = (text for each in written for text in (each.survey, each.rows))
    lines = "".join(text[text.index("kernel void") :] for text in texts).splitlines()
    saved.check(source.with_suffix(".kernels"), "".join(f"{each.rstrip()}\n" for each in lines))


@pytest.mark.parametrize("source", EVERY, ids=saved.name)
def test_each_pass_gives_a_valid_program_and_leaves_its_input_alone(source):
    seen = [
        (program, printed(program)) for _, program in compiler.stages(mir.parse(mir_of(source)))
    ]
    for program, text in seen:
        verify(program)
        assert printed(program) == text


def _use_before_definition(sweep):
    sweep.body = sweep.body[::-1]


def _real_index(sweep):
    read = next(each for each in sweep.body if each.kind == "read")
    read.args = (read.args[0], ops.real(1))


def _host_effect_in_a_kernel(sweep):
    sweep.body = [*sweep.body, ops.Op("target", sweep.yields)]


def _defined_twice(sweep):
    sweep.body = [*sweep.body, sweep.body[-1]]


def _two_terms(sweep):
    sweep.yields *= 2


@pytest.mark.parametrize(
    "damage",
    [_use_before_definition, _real_index, _host_effect_in_a_kernel, _defined_twice, _two_terms],
)
def test_the_verifier_refuses_a_damaged_program(damage):
    program = planned(named("multilevel"))
    damage(program.sweeps[0][2])
    with pytest.raises(InvalidProgramError):
        verify(program)


def test_the_verifier_refuses_a_step_that_needs_a_later_one():
    _, program = next(compiler.stages(mir.parse(named("multilevel"))))
    with pytest.raises(InvalidProgramError, match="not in scope"):
        verify(replace(program, steps=program.steps[::-1]))


@pytest.mark.parametrize("source", saved.FUSED, ids=saved.name)
def test_the_host_is_left_no_rows(source):
    """In these programs, y is the outcome, and every loop is over rows."""
    program = planned(mir_of(source))
    over_rows = {
        each
        for each in tree.statements(program.model.body)
        if each.kind == "for" or any("y" in expr.names for expr in each.own_exprs())
    }
    assert over_rows and not any(step_of(each, program).decline for each in over_rows)
    kept = (each.amount for each in program.counts if each.kind == "kept" and each.off < 0)
    assert not any("N" in names for each in kept for names, _ in each.terms)


@pytest.mark.parametrize("source", saved.DECLINED, ids=saved.name)
def test_a_near_miss_keeps_its_loop_and_says_why(source):
    program = planned(mir_of(source))
    reason = re.search(r"// Declined: (.*)", source.read_text())[1]
    assert re.search(reason, str(step_of(loops_of(program)[-1], program).decline))


@pytest.mark.parametrize(
    ("name", "known", "unknown", "reason"),
    [
        ("item_response", "(Indexed ", "(Gathered ", "does not know stanc's Gathered"),
        ("item_response", "(Single ", "(Strided ", "does not know stanc's index"),
        ("item_response", "(StanLib Times__ ", "(Intrinsic Times__ ", "does not know stanc's call"),
        ("item_response", "(Assignment ((LVariable own)", "(Swap ((LVariable own)", "statement"),
        (
            "multilevel",
            "(Assignment ((LVariable mu) ((Si",
            "(Swap ((LVariable mu) ((Si",
            "statement",
        ),
    ],
    ids=["expression", "index", "call", "statement", "statement that is a whole loop's body"],
)
def test_an_unknown_node_is_declined(name, known, unknown, reason):
    program = planned(named(name).replace(known, unknown))
    assert reason in str(step_of(loops_of(program)[0], program).decline)
