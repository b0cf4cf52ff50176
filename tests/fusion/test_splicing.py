"""The edits to the real stanc's C++, as far as they can be judged without compiling it."""

import re

import pytest

from stanforge_fusion import analysis, cpp, mir, splicing
from tests.fusion import saved
from tests.system.native import stanc


def temporaries(code):
    """The names that stanc made up, in each copy of the log density."""
    copies = re.findall(r"(?ms)^  log_prob_impl\(.*?^    \} catch ", code)
    assert len(copies) == 2
    return [set(re.findall(r"\w*sym\d+__", each)) for each in copies]


@pytest.mark.parametrize("source", saved.FUSED, ids=saved.name)
def test_each_copy_of_the_log_density_launches_with_its_own_names(built, source, tmp_path):
    stanc(built(), saved.stanc_flag(source), f"--o={tmp_path}/model.hpp", source)
    code = (tmp_path / "model.hpp").read_text()
    program = mir.parse(source.with_suffix(".mir").read_text())
    plan = analysis.analyse(program)
    edited = splicing.splice(plan, code, cpp.find(program.body, code))
    assert edited.count("fused__.launch(") == 2 * len(plan.sweeps) > 0
    assert temporaries(edited) == temporaries(code)
