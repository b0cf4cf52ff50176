import pytest

from provision.errors import RequestError
from provision.recipe import locks, targets
from provision.recipe.render import make_recipe
from tests.hosts import LINUX, NVIDIA_LINUX, WSL1, WSL2, WSL2_WITHOUT_DRIVER


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("host", "name"),
    [
        (LINUX, "pocl-cpu"),
        (NVIDIA_LINUX, "nvidia"),
        (WSL2, "wsl-cuda"),
        (WSL2_WITHOUT_DRIVER, "pocl-cpu"),
        (WSL1, "pocl-cpu"),
    ],
)
def test_each_host_gets_its_target(host, name):
    assert targets.default_target(host).name == name


@pytest.mark.parametrize(("typed", "meant"), [("wsl_cuda", "wsl-cuda"), ("NVIDIA", "nvidia")])
def test_an_unknown_target_gets_the_nearest(stanforge, typed, meant):
    assert (
        f"Did you mean '{meant}'?"
        in stanforge.in_process("build", "--target", typed, status=2).stderr
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("packages =", "pakages =", "unknown key 'pakages'.\nDid you mean 'packages'"),
        ("library =", "libary =", "Did you mean 'library'"),
        ('"CPU"', '"TPU"', "'device' cannot be 'TPU'"),
        ('["pocl-cpu=7.1"]', '"pocl-cpu=7.1"', "'packages' needs an array"),
        ('device = "CPU"', "", "lacks the key 'device'"),
        ('device = "CPU"', 'devise = "CPU"', "unknown key 'devise'"),
        ('["no-gpu"]', '["no-gpu", "wsl2"]', "'default_on' cannot be 'wsl2'.\nDid you mean"),
        ('["pocl-cpu=7.1"]', "[7.1]", "'packages' needs a string where it has 7.1"),
        ("library =", "chosen =", "'chosen' needs true or false"),
        ("[driver]\nlibrary", "driver", "'driver' needs a table"),
        ("[driver]\n", "[driver]\npaths = { HOME = 1 }\n", "'HOME' needs a string"),
        ("[driver]\n", "folder = 'x'\n[driver]\n", "unknown key 'folder'"),
        ('"CPU"', "CPU", "not valid TOML.*line 2"),
    ],
)
def test_a_mistake_in_a_target_is_named(images, old, new, message):
    edit(images / "pocl-cpu/target.toml", old, new)
    with pytest.raises(RequestError, match=message):
        targets.load_target("pocl-cpu")


def test_files_saved_on_windows_give_the_same_recipe(images):
    def names():
        recipe = make_recipe(targets.load_target("wsl-cuda"), targets.load_toolchain("toolchain"))
        return recipe.toolchain.name, recipe.runtime.name

    before = names()
    for path in images.rglob("*.toml"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert names() == before


def test_a_new_folder_is_a_new_target(images):
    (images / "nvidia").rename(images / "campus")
    recipe = make_recipe(targets.load_target("campus"), targets.load_toolchain("toolchain"))
    assert b"org.stanforge.name=campus" in recipe.render("Dockerfile.j2")


def test_a_lock_that_is_out_of_date_is_refused(images):
    edit(images / "pocl-cpu/target.toml", "pocl-cpu=7.1", "pocl-cpu=7.2")
    with pytest.raises(RequestError, match=r"out of date.*7\.2.\n.*lock --target pocl-cpu"):
        locks.read_lock(targets.load_target("pocl-cpu").request)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "Upgrade stanforge"),
        ('"linux-64/', '"linux-64/../', "malformed entry"),
        ('sha256 = "', 'sha256 = "0', "malformed entry"),
    ],
)
def test_a_damaged_lock_is_refused(images, old, new, message):
    edit(images / "nvidia/lock.toml", old, new)
    with pytest.raises(RequestError, match=message):
        locks.read_lock(targets.load_target("nvidia").request)


@pytest.mark.parametrize("name", targets.target_names())
def test_a_runtime_lock_is_thin_and_names_no_server(name):
    target = targets.load_target(name)
    names = {package.name for package in locks.read_lock(target.request).packages}
    assert "cmdstanpy" in names
    assert not names & {"cmdstan", "gxx_linux-64"}
    assert ("pocl-cpu" in names or "pocl-cpu-minimal" in names) == (target.device == "CPU")
    assert "://" not in target.request.lock_path.read_text()
