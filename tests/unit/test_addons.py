import pytest

from provision.environments.records import Record
from provision.errors import RequestError
from provision.recipe import relock
from provision.recipe.extras import MOST_PACKAGES, Extras
from provision.recipe.render import make_recipe
from provision.recipe.targets import load_target, load_toolchain, target_names
from provision.verify.interfaces import judge_interface
from stanforge_inside.answers import BothBuilds, Work


@pytest.mark.parametrize("name", target_names())
def test_r_is_locked_for_every_target_on_the_same_toolchain_and_driver(name):
    plain, with_r = (
        make_recipe(load_target(name), load_toolchain("toolchain"), Extras.named(addons, []))
        for addons in ([], ["r"])
    )
    assert (with_r.name, with_r.toolchain.name) == (f"{name}-r", plain.toolchain.name)
    names = {package.name for package in with_r.runtime.lock.packages}
    assert {"r-base", "r-cmdstanr", "r-brms", "r-posterior"} <= names
    assert "cmdstan" not in names
    drivers = [
        {package for package in each.runtime.lock.packages if package.name.startswith("pocl")}
        for each in (plain, with_r)
    ]
    assert drivers[0] == drivers[1]


def test_lock_reaches_each_lock_of_an_addon():
    paths = {request.lock_path.name for request in relock.requests("r").values()}
    assert paths == {f"{name}.lock.toml" for name in target_names()}


def test_spelling_and_order_make_no_difference():
    typed = Extras.named(["R", "r"], [" r-Rcpp", "conda-forge::arviz >=0.20,<2", "r-rcpp"])
    assert typed == Extras.named(["r"], ["arviz>=0.20,<2", "r-rcpp"])


def test_an_r_package_brings_r():
    assert Extras.named([], ["r-loo"]).addon_names == ("r",)
    assert Extras.named([], ["rich"]).addon_names == ()


@pytest.mark.parametrize(
    "typed", ["", "a b", "a,b", "bioconda::x", "./x.conda", "x[channel=y]", "$(id)", "x" * 300]
)
def test_what_is_not_one_package_is_refused(typed):
    with pytest.raises(RequestError, match="not the name of one conda-forge package"):
        Extras.named([], [typed])


def test_too_many_packages_are_refused():
    with pytest.raises(RequestError, match="the limit is"):
        Extras.named([], [f"p{number}" for number in range(MOST_PACKAGES + 1)])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("render --out x --with rr", "Did you mean 'r'?"),
        ("render --out x --with python", "Python is in every environment"),
        ("render --out x --with", "--with needs a value"),
        ("render --out x --add cmdstan=2.36", "cmdstan cannot be added"),
    ],
)
def test_a_wrong_addition_has_status_2(stanforge, tmp_path, line, message):
    assert message in stanforge.in_process(*line.split(), cwd=tmp_path, status=2).stderr


def test_the_command_to_rebuild_keeps_the_additions():
    record = Record("a", "nvidia", False, "prefix", "/a", 0, ("r",), ("r-loo>=2",))
    assert record.build_command == "stanforge build --target nvidia --with r --add 'r-loo>=2'"


@pytest.mark.parametrize(
    ("device", "cpu", "error", "detail"),
    [
        ({}, {}, 0, "draws match"),
        ({"launches": 0}, {}, 0, "computes on the CPU"),
        ({}, {"launches": 9}, 0, "runs the OpenCL program"),
        ({}, {}, 1e-8, "draws differ"),
    ],
)
def test_an_interface_passes_only_on_evidence(device, cpu, error, detail):
    sound = {"launches": 0, "gradients": 5}
    found = BothBuilds(Work(**sound | {"launches": 9} | device), Work(**sound | cpu), error)
    outcome = judge_interface(found, "")
    assert detail in outcome.detail
    assert (outcome.status == "pass") == (not (device or cpu or error))
