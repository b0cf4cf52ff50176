"""cmdstanr and cmdstanpy take the files that the commands take."""

import pytest

from tests.system.native import HERE
from tests.system.working import Workspace

PYTHON = """
import cmdstanpy
model = cmdstanpy.CmdStanModel(stan_file="m.stan")
assert "#include" in model.code() and "n" in model.src_info()["inputs"]
for data in ("d.json", "d.R"):
    print("mean", round(model.optimize(data).optimized_params_dict["mu"], 2))
"""
R = """
options(warn = 2)
model <- cmdstanr::cmdstan_model("m.stan")
stopifnot(model$code()[2] == "#include part.stan", model$check_syntax())
stopifnot("n" == names(model$variables()$data))
for (data in c("d.json", "d.R")) writeLines(paste("mean", round(model$optimize(data)$mle(), 2)))
"""


@pytest.mark.parametrize(
    "command",
    [("python", PYTHON), pytest.param(("Rscript", R), marks=pytest.mark.slow)],
    ids=["python", "r"],
)
def test_any_encoding(stanforge, built, tmp_path, command):
    addons = ("--with", "r") if command[0] == "Rscript" else ()
    workspace = Workspace(stanforge, built("pocl-cpu", "prefix", *addons), tmp_path)
    files = {
        "m.stan": "// Müller\n#include part.stan\n",
        "part.stan": (HERE / "models/location.stan").read_text(),
        "d.json": '{"n": 3}',
        "d.R": "# é\nn <-\n3L\nx <-\nstructure(1:2, dim = 2:1)",
    }
    (workspace.folder / "script").write_text(command[1])
    for encoding in ("utf-16", "utf-8-sig", "latin-1"):
        for name, text in files.items():
            (workspace.folder / name).write_text(text, encoding, newline="\r\n")
        assert workspace.run(command[0], "script", timeout=600).stdout.count("mean 0.5\n") == 2
