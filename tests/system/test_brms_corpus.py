"""The corpus of brms models: the plan of each, and both builds of a sample."""

import csv
import re

import pytest

from stanforge_fusion import compiler
from stanforge_fusion.front import mir
from stanforge_fusion.ir.declines import Reason
from tests.cli import CHECKOUT
from tests.system.native import stanc

pytestmark = pytest.mark.slow
SAMPLE = ("censored_every_way", "approximate_gp_grouped", "dirichlet", "autoregressive")


@pytest.fixture(scope="module")
def run(stanforge, built):
    name = built("pocl-cpu", "prefix", "--with", "r").name
    return lambda *argv: stanforge("run", "--env", name, "--", *argv, cwd=CHECKOUT).stdout


@pytest.fixture(scope="module")
def corpus(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("brms")
    run("Rscript", "tests/corpus/brms_models.R", folder)
    return folder


def is_fused_whole(record, model):
    """None of the work on data that is left to the host grows with the rows."""
    program = compiler.compiled(mir.parse(stanc(record, "--debug-optimized-mir", model)))
    declined = {
        number
        for number, step in enumerate(program.steps)
        if step.decline and step.decline.reason not in (Reason.PARAMETERS, Reason.NO_DATA)
    }
    left = (
        each.amount
        for each in program.counts
        if (each.kind == "stan" and each.owner in declined)
        or (each.kind == "kept" and each.off < 0)
    )
    sizes = {name for each in left for names, _ in each.terms for name in names}
    return bool(program.sweeps) and not any(re.fullmatch(r"N(_[a-z]\w*)?", it) for it in sizes)


def test_a_model_with_a_declined_function_is_not_whole(built, tmp_path):
    model = tmp_path / "censored.stan"
    for location, is_whole in (("mu * y", True), ("lambert_w0(mu * y)", False)):
        model.write_text(
            "data { int N; vector[N] y, above; } parameters { real mu; } model {"
            f"y ~ normal(mu, 1); target += skew_normal_lccdf(above | {location}, 1, 2); }}"
        )
        assert is_fused_whole(built(), model) == is_whole


def test_every_row_wise_model_is_fused_whole(built, corpus):
    rows = csv.DictReader((corpus / "index.tsv").read_text().splitlines(), delimiter="\t")
    row_wise = [each["model"] for each in rows if each["tier"] != "never"]
    unfused = [name for name in row_wise if not is_fused_whole(built(), corpus / f"{name}.stan")]
    assert len(row_wise) > 100
    assert unfused == []


def test_a_sample_agrees_with_the_cpu(run, corpus):
    printed = run("python", "-B", "-m", "tests.corpus", corpus, *SAMPLE)
    assert re.search(rf"^{len(SAMPLE)} models: {len(SAMPLE)} fused$", printed, re.MULTILINE), (
        printed
    )
