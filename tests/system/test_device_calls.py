"""What becomes of stanc's C++ in an OpenCL build, apart from fusing. Nothing is compiled."""

import re

from tests.system.native import make
from tests.system.tiny import UNFUSED

MODEL = """
functions {
  real constant(real x) { return x; }
  real own_lpdf(real y, real m) { return normal_lpdf(y | constant(m), 1); }
}
data { vector[3] y, only_later; array[2] vector[3] Y; real s; }
transformed data { real fixed = normal_lpdf(y | 0, 1); }
parameters { real m; }
model {
  print("stan::math::normal_lpdf<false>(y, constant(m))");
  y ~ normal(cauchy_lpdf(Y[1] | m, s), y + 1);
  s ~ own(m);
}
generated quantities { real made = normal_lpdf(only_later | m, 1); }
"""


def translated(record, folder, text, options=(UNFUSED,)):
    (folder / "m.stan").write_text(text)
    make(record, folder / "m.hpp", "STAN_OPENCL=true", *options)
    return (folder / "m.hpp").read_text()


def test_the_models_functions_get_their_full_names_and_text_stays_text(built, tmp_path):
    cpp = translated(built(), tmp_path, MODEL)
    # The log density is written twice: with gradients and without.
    assert cpp.count('"stan::math::normal_lpdf<false>(y, constant(m))"') == 2
    assert re.findall(r"m_model_namespace::(\w+)[<(]", cpp) == ["constant", "own_lpdf", "own_lpdf"]


def test_a_function_may_share_a_name_with_one_in_the_kernels(built, tmp_path):
    model = """
    functions { real keeps(real x) { return x; } real log_beta(real x) { return x; } }
    data { vector[3] y; } parameters { real m; }
    model { y ~ student_t(4, lbeta(exp(y * m), 2), 1); target += keeps(m) + log_beta(m); }"""
    cpp = translated(built(), tmp_path, model, options=())
    kernels = "".join(re.findall(r'(?s)R"opencl\(.*?\)opencl"', cpp))
    assert "keeps(" in kernels and "log_beta(" in kernels
    assert "m_model_namespace" not in kernels
    assert re.findall(r"m_model_namespace::(\w+)\(", cpp) == ["keeps", "log_beta"] * 2
