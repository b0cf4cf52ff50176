"""BridgeStan and nutpie from PyPI, in a project. work/bridged.py has the checks."""

import shutil

import pytest

from provision.environments import records
from tests.system.breaking import discard
from tests.system.native import HERE
from tests.system.working import Workspace

pytestmark = pytest.mark.slow

LEFT = "stanforge: the row compiler has left rows to Stan's own code"


@pytest.fixture(scope="module")
def workspace(stanforge, built, tmp_path_factory):
    built()
    study = tmp_path_factory.mktemp("study")
    (study / "stanforge.toml").write_text(
        'format = 1\ntarget = "pocl-cpu"\npypi = ["bridgestan==2.9.0", "nutpie==0.16.11"]\n'
    )
    with pytest.MonkeyPatch.context() as patch:  # each target costs a solve
        patch.setattr("provision.recipe.project.target_names", lambda: ["pocl-cpu"])
        stanforge.in_process("build", "--backend", "prefix", cwd=study)
        record = records.all_records()[0]
    found = Workspace(stanforge, record, study)
    shutil.copy(HERE / "models/varying.stan", found.folder)
    yield found
    discard(record)


@pytest.fixture
def run(workspace):
    def check(name, *settings, **more):
        log = workspace.folder / "launches.log"
        log.write_text("")
        command = ["env", "STANFORGE_HOST_LIMIT=0", "STANFORGE_PROGRESS=0", *settings]
        return workspace.run(
            "sh", "counted.sh", log, *command, "python", "bridged.py", name, **more
        )

    return check


@pytest.mark.parametrize(
    "name",
    [
        "every_function_is_right",
        "mistakes_are_errors",
        "a_solver_links_and_includes_are_found",
        "threads_share_models_with_different_data",
        "nutpie_has_the_same_draws_on_any_threads",
    ],
)
def test_it_passes_with_no_notice(run, name):
    assert "stanforge:" not in run(name).stderr


def test_a_model_prints_once(run):
    assert run("a_model_prints_once").stdout == "before the rows\nafter the rows\n"


def test_another_stan_is_left_alone_with_a_warning(run):
    assert "Leave out set_bridgestan_path()" in run("another_stan_is_left_alone").stderr


def test_an_unknown_version_is_left_alone_with_a_warning(workspace, tmp_path):
    (tmp_path / "bridgestan.py").write_text("__version__ = '3.0.0'\ncompile_model = 'theirs'\n")
    code = "import sys; sys.path[:0] = sys.argv[1:]; import bridgestan as b; print(b.compile_model)"
    done = workspace.run("python", "-c", code, tmp_path)
    assert done.stdout == "theirs\n" and "does not know BridgeStan 3.0.0" in done.stderr


def test_a_fork_goes_on_with_stans_code_and_says_so(run):
    assert run("a_fork_goes_on_with_stans_code").stderr.count("this process is a fork") == 3


def test_a_kernel_that_is_wrong_at_once_gives_way(run):
    assert run("a_kernel_that_is_wrong_at_once_gives_way").stderr.count(LEFT) == 1


@pytest.mark.parametrize(
    "name",
    ["a_kernel_that_goes_wrong_later_stops_nutpie", "a_model_that_was_wrong_answers_no_more"],
)
def test_a_fault_after_unchecked_answers_is_an_error(run, name):
    assert run(name).stderr.count("\nstanforge: the results of this run cannot be trusted") == 1


def test_psis_loo_gives_what_arviz_does(workspace):
    """nutpie has brought ArviZ."""
    assert "row compiler" not in workspace.run("python", "pointwise.py").stderr
