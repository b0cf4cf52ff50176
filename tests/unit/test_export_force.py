"""--force replaces what an export wrote, and nothing else."""

import json
import signal
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invoke import Context

from provision.commands import exporting
from provision.errors import RequestError
from provision.export import apptainer, bundle, stanforge_copy, wsl
from provision.export.destination import Destination
from tests.unit.stopping import Snapshot, stopped_at_each_change

FILES = {
    "devcontainer": ".devcontainer/devcontainer.json",
    "github": ".github/workflows/stan.yml",
    "sbom": "stanforge.cdx.json",
}


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    """The large exports get one small file in place of the packages and of stanforge's copy."""

    def write_copy(recipe, folder, published):
        put(folder / "carried.json", "{}")

    monkeypatch.setattr(stanforge_copy, "write", write_copy)
    monkeypatch.setattr(bundle.Recipe, "write", lambda _, folder, parts: put(folder / "new.conda"))
    monkeypatch.setattr(apptainer.shutil, "which", lambda name: None)
    put(tmp_path / "work/m.stan", "model {}")
    monkeypatch.chdir(tmp_path / "work")


def export(kind, **options):
    exporting.export(Context(), format=kind, **{"target": "pocl-cpu", "force": True} | options)


def put(path, text="mine"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def snapshot(folder="."):
    paths = Path(folder).rglob("*")
    return {str(it.relative_to(folder)): it.is_file() and it.read_bytes() for it in paths}


def assert_refused(kind, message, **options):
    before = snapshot()
    with pytest.raises(RequestError, match=message):
        export(kind, **options)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *FILES.items(),
        ("bundle", "stanforge-bundle.tar"),
        ("wsl", "stanforge.wsl"),
        ("apptainer", "stanforge-apptainer/stanforge.def"),
        ("apptainer", "stanforge-apptainer/bundle/install.sh"),
        *(("slurm", f"stan-job/{it}") for it in ("job.py", "model", "model/data.json")),
    ],
)
def test_a_users_file_in_the_way_stops_the_export(kind, name):
    options = {"model": "m.stan"} if kind == "slurm" else {}
    put(name)
    assert_refused(kind, "add --force", force=False, **options)
    assert_refused(kind, f"In the way: {name}", **options)


@pytest.mark.parametrize(("kind", "name"), FILES.items())
def test_a_file_is_replaced_until_it_is_edited(kind, name):
    export(kind, **({"model": "m.stan"} if kind == "github" else {"with_": ["r"]}))
    Path(name).write_bytes(Path(name).read_bytes().replace(b"\n", b"\r\n"))
    export(kind)
    assert b"\r" not in Path(name).read_bytes()
    assert list(Path(name).parent.glob(".stanforge*")) == []
    put(name, Path(name).read_text().replace("pocl-cpu", "nvidia"))
    assert_refused(kind, "In the way")


def test_the_users_model_folder_and_results_survive():
    mine = {"model/m.stan": "model {}", "model/d.json": "{}", "model/a/b": "", "results/1.csv": ""}
    for name, text in mine.items():
        put(name, text)
    for chains in ("2", "3"):
        export("slurm", model="model/m.stan", data="model/d.json", out=".", chains=chains)
    assert {name: Path(name).read_text() for name in mine} == mine
    assert "CHAINS=3" in Path("submit.sh").read_text()
    put("settings.json", Path("settings.json").read_text().replace('"seed": ', '"seed": 1'))
    assert_refused("slurm", "In the way: settings.json", model="m.stan", out=".", target="nvidia")


@pytest.mark.parametrize("edited", [False, True])
def test_a_job_keeps_its_seed_and_says_what_runs_again(capsys, edited):
    export("slurm", model="m.stan")
    path = Path("stan-job/settings.json")
    if edited:
        mine = json.loads(path.read_text()) | {"seed": 7, "arguments": ["num_samples=5"]}
        path.write_text(json.dumps(mine), encoding="utf-8-sig")
    settings = path.read_bytes()
    export("slurm", model="m.stan", chains="8")
    said = capsys.readouterr().err
    assert f"keeps the seed {json.loads(settings)['seed']} " in said
    assert "Of its 8 chains, those that have finished do not run again" in said
    put("d.json", '{"n": 1}')
    export("slurm", model="m.stan", data="d.json")
    assert "changed is the data, so all 4 chains run anew" in capsys.readouterr().err
    assert path.read_bytes() == settings


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_export_loses_nothing_and_can_be_run_again(stanforge, number):
    export("slurm", model="m.stan")
    put("stan-job/results/chain-1.csv")
    old, saved = snapshot("stan-job"), Snapshot(Path("stan-job").absolute())
    put("m.stan", "model { }")
    put("d.R", "n <- 1")
    line = ["export", "--format=slurm", "--model=m.stan", "--data=d.R", "--target=pocl-cpu"]
    stanforge.in_process(*line, "--force")
    new = snapshot("stan-job")
    assert json.loads(new["settings.json"])["seed"] == json.loads(old["settings.json"])["seed"]
    for _ in stopped_at_each_change(stanforge, [*line, "--force"], number, saved):
        if number == signal.SIGINT:
            found = snapshot("stan-job")
            shown = [name for name in {*old, *new} if not name.startswith(".")]
            assert any(all(found.get(it) == each.get(it) for it in shown) for each in (old, new))
        stanforge.in_process(*line, "--force")
        assert all(Path("stan-job", it).read_bytes() == text for it, text in new.items() if text)


def test_an_input_is_never_overwritten_or_adopted():
    put("model/data.json", '{"n": 1}')
    export("slurm", model="m.stan", data="model/data.json", out=".")
    assert_refused("slurm", "In the way: model/data.json", model="m.stan", out=".")
    put("m.stan", '#include "model/source0.stan"')
    assert_refused("slurm", "which it reads", model="m.stan", data="model/data.json", out=".")
    export("sbom")
    name = FILES["sbom"]
    assert_refused("github", "which it reads", model="m.stan", data=name, out=name)


@pytest.mark.parametrize(("link", "target"), [("model", "."), ("job.py", "nowhere")])
def test_no_link_is_followed_or_replaced(link, target):
    Path(link).symlink_to(target)
    assert_refused("slurm", f"In the way: {link}", model="m.stan", out=".")
    assert Path(link).is_symlink()


def test_a_manifest_reaches_nothing_outside_its_folder():
    put("data.json", "{}")
    export("slurm", model="m.stan")
    listing = Path("stan-job/.stanforge-slurm.sha256")
    text = listing.read_text()
    put(listing, text + text.replace("model/data.json", "model/../../data.json"))
    export("slurm", model="m.stan")
    assert Path("data.json").exists()


def test_a_job_whose_manifest_is_gone_is_the_users():
    export("slurm", model="m.stan")
    Path("stan-job/.stanforge-slurm.sha256").unlink()
    put("m.stan", "model { }")
    assert_refused("slurm", "In the way: stan-job/model/source0.stan", model="m.stan")


def test_an_earlier_exports_leftovers_go_and_the_users_files_stay(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(bundle.Recipe, "write", lambda _, to, parts: put(to / "gone/old.conda"))
        export("apptainer", out="out")
    put("out/stanforge.sif")
    put("out/bundle/notes")
    export("apptainer", out="out")
    assert set(snapshot("out/bundle/recipe")) == {"new.conda"}
    assert Path("out/bundle/notes").exists() and Path("out/stanforge.sif").exists()


@pytest.mark.parametrize("name", ["b.tar", "b.tgz"])
def test_a_bundle_is_replaced(name):
    export("bundle", out=name)
    export("bundle", out=name, target="nvidia")
    with tarfile.open(name) as archive:
        assert b"nvidia" in archive.extractfile("stanforge-bundle/install.sh").read()


def test_a_bundle_that_the_user_added_to_is_theirs():
    export("bundle", out="b.tar")
    with tarfile.open("b.tar", "a") as archive:
        archive.add("m.stan", "stanforge-bundle/m.stan")
    assert_refused("bundle", "In the way", out="b.tar")


def test_a_wsl_file_is_replaced_but_not_a_backup_of_its_distribution(monkeypatch):
    with tarfile.open("image.tar", "w") as archive:
        archive.add("m.stan", "etc/debian_version")
    monkeypatch.setattr(wsl.file_system, "of_recipe", lambda _: tarfile.open("image.tar"))  # noqa: SIM115
    export("wsl")
    export("wsl", target="wsl-cuda")
    with tarfile.open("stanforge.wsl") as archive, tarfile.open("backup.wsl", "w:gz") as backup:
        assert b"wsl-cuda" in archive.extractfile("etc/wsl-distribution.conf").read()
        for entry in archive:
            backup.addfile(entry, archive.extractfile(entry) if entry.isfile() else None)
        backup.add("m.stan", "var/m.stan")
    assert_refused("wsl", "In the way", out="backup.wsl")


TREES = st.dictionaries(st.sampled_from(["a", "b", "d/a", "d/b", "d/e/a"]), st.sampled_from("12"))


@settings(deadline=None, max_examples=50)
@given(st.lists(st.tuples(TREES, TREES), min_size=1, max_size=4))
def test_no_sequence_of_edits_and_exports_loses_a_users_file(rounds):
    with tempfile.TemporaryDirectory() as folder:
        out, mine = Path(folder, "out"), {}
        for edits, wanted in rounds:
            for name, text in edits.items():
                mine[name] = f"my {text}"
                put(out / name, mine[name])
            before = snapshot(folder)
            try:
                with Destination(out, is_folder=True, force=True).staged() as made:
                    for name, text in wanted.items():
                        put(made / name, text)
            except RequestError:
                assert mine.keys() & wanted.keys()
                assert snapshot(folder) == before
            else:
                assert {name: (out / name).read_text() for name in wanted} == wanted
            assert {name: (out / name).read_text() for name in mine} == mine
