"""The edits to the real stanc's C++, as far as they can be judged without compiling it."""

import re

import pytest

from stanforge_fusion import compiler
from stanforge_fusion.front import mir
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
    text = source.with_suffix(".mir").read_text()
    edited = compiler.fused(text, code)
    assert edited.count("fused__.launch(") == 2 * len(compiler.compiled(mir.parse(text)).sweeps) > 0
    assert temporaries(edited) == temporaries(code)


@pytest.mark.parametrize("flag", ["--O0", "--O1"])
@pytest.mark.parametrize(
    "idle",
    [
        'profile("none") { }',
        "{ { } { } }",
        "array[2] complex z; z[1] = a; target += get_real(z[1]);",
        "{ real unused = half(a, 2); }",
        "vector[N] m; for (z in 1:N) m[z] = a * x[z]; vector[rows(x)] z = m; "
        "y ~ normal(z - sizes[2], 2.0);",
    ],
)
def test_code_that_stanc_may_drop_leaves_the_model_fused(built, tmp_path, idle, flag):
    source = tmp_path / "idle.stan"
    source.write_text(
        "functions { real half(real x, int k) { return k > 0 ? x / 2 : x; } }"
        "data { int N; vector[N] x, y; array[2] int sizes; } parameters { real a; }"
        f"model {{ {idle} y ~ normal(a * x, 1); }}"
    )
    text = stanc(built(), flag, "--debug-optimized-mir", source)
    assert "fused__.launch(" in compiler.fused(text, source.with_suffix(".hpp").read_text())


@pytest.mark.parametrize("blocks", ["", "generated quantities { real x = normal_rng(0, 1); }"])
def test_a_program_with_no_log_density_is_no_fault(built, tmp_path, blocks):
    source = tmp_path / "simulation.stan"
    source.write_text(f"data {{ int N; }} {blocks}")
    text = stanc(built(), "--debug-optimized-mir", source)
    assert "fused__.evaluate<" in compiler.fused(text, source.with_suffix(".hpp").read_text())
