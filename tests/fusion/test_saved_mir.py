"""The saved MIR is what the environment's stanc gives, less what the compiler does not read."""

import re
from dataclasses import replace

import pytest

from stanforge_fusion.front import mir
from tests.fusion import saved
from tests.system.native import stanc

_READ = ("functions_block", "input_vars", "prepare_data", "reverse_mode_log_prob")
_READ += ("generate_quantities",)


def compact(text):
    """A line for each statement. stanc indents a section by one space."""
    sections = [" ".join(each.split()) for each in re.split(r"\n (?=\()", text.strip()[1:-1])]
    kept = "\n".join(each for each in sections if each[1:].startswith(_READ))
    kept = re.sub(r" \((fd)?loc <opaque>\)| \(meta <opaque>\)", "", kept)
    statement = r"Decl|Assignment|TargetPE|NRFunApp|For|While|IfElse|Block|Return"
    return "(" + re.sub(rf" ?(?=\(\(pattern \(({statement}) )", "\n ", kept) + ")\n"


@pytest.mark.parametrize("source", saved.FUSED + saved.DECLINED + saved.PASSES, ids=saved.name)
def test_the_saved_mir_is_current(built, source, tmp_path):
    flags = saved.stanc_flag(source), "--debug-optimized-mir", f"--o={tmp_path}/model.hpp"
    whole = stanc(built(), *flags, source)
    short, full = (replace(mir.parse(it), settled=None) for it in (compact(whole), whole))
    assert repr(short) == repr(full)
    saved.check(source.with_suffix(".mir"), compact(whole))
