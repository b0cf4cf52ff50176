"""The corpus of brms models: the plan of each, and both builds of a sample."""

import csv
import re

import pytest

from stanforge_fusion import analysis, mir
from tests.cli import CHECKOUT
from tests.system.native import stanc

pytestmark = pytest.mark.slow
SAMPLE = ("censored_every_way", "approximate_gp_grouped", "dirichlet")


@pytest.fixture(scope="module")
def run(stanforge, built):
    name = built("pocl-cpu", "prefix", "--with", "r").name
    return lambda *argv: stanforge("run", "--env", name, "--", *argv, cwd=CHECKOUT).stdout


@pytest.fixture(scope="module")
def corpus(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("brms")
    run("Rscript", "tests/corpus/brms_models.R", folder)
    return folder


def test_every_row_wise_model_is_fused_whole(built, corpus):
    rows = csv.DictReader((corpus / "index.tsv").read_text().splitlines(), delimiter="\t")
    row_wise, unfused = [each["model"] for each in rows if each["tier"] != "never"], []
    for name in row_wise:
        text = stanc(built(), "--debug-optimized-mir", corpus / f"{name}.stan")
        sweeps = analysis.analyse(mir.parse(text)).sweeps
        if not sweeps or any(each.left_out for each in sweeps):
            unfused.append(name)
    assert len(row_wise) > 100
    assert unfused == ["categorical_flat"], "which has a kernel that is written by hand"


def test_a_sample_agrees_with_the_cpu(run, corpus):
    printed = run("python", "-B", "-m", "tests.corpus", corpus, *SAMPLE)
    assert re.search(rf"^{len(SAMPLE)} models: {len(SAMPLE)} fused$", printed, re.MULTILINE), (
        printed
    )
