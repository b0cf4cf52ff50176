import pytest

from provision import places
from provision.environments import records

OLD, NEW, HALF = (f"runtime-{digit * 12}" for digit in "012")
USED, UNUSED = (f"toolchain-{digit * 12}" for digit in "34")


@pytest.fixture
def folder():
    folder = places.default_prefix()
    for name in (OLD, f"{NEW}/bin/cmdstan", HALF, f"{HALF}.partial", USED, UNUSED, "settings/x"):
        (folder / name).mkdir(parents=True)
    for name in (".stanforge", "notes.txt", "settings/x/local"):
        (folder / name).write_text("kept")
    (folder / NEW / "bin/cmdstan/toolchain").symlink_to(folder / USED)
    (folder / "x").symlink_to(NEW)
    (folder / "shortcut").symlink_to("notes.txt")
    records.save(records.Record("x-prefix", "pocl-cpu", False, "prefix", str(folder / "x"), 0))
    return folder


USERS = {".stanforge", "notes.txt", "settings", "shortcut"}


def test_clean_keeps_what_is_published(stanforge, folder):
    stanforge.in_process("clean")
    assert {path.name for path in folder.iterdir()} == USERS | {"x", NEW, USED}
    assert len(records.all_records()) == 1


@pytest.mark.parametrize("options", [["--all"], ["--env", "x-prefix"]])
def test_clean_never_takes_the_users_files(stanforge, folder, options):
    stanforge.in_process("clean", *options)
    assert {path.name for path in folder.iterdir()} == USERS
    assert (folder / "settings/x/local").read_text() == "kept"
    assert records.all_records() == []
