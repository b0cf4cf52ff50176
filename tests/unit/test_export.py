"""The exports that need no build, and the rules that all of them keep."""

import json
import os
import shutil
import subprocess

import pytest
import yaml
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from provision.devices.host_driver import Offer, pick
from provision.devices.host_loader import Icd
from provision.devices.inventory import Device
from provision.environments import records
from provision.errors import UnavailableError
from provision.export.destination import Destination


@pytest.fixture
def export(stanforge, tmp_path):
    (folder := tmp_path / "my work").mkdir()

    def call(kind, *options, status=0):
        return stanforge.in_process("export", "--format", kind, *options, cwd=folder, status=status)

    call.folder = folder
    return call


def test_the_sbom_is_valid_and_has_every_licence(export):
    export("sbom", "--target", "wsl-cuda", "--with", "r")
    text = (export.folder / "stanforge.cdx.json").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    licenses = {each["name"]: each["licenses"] for each in json.loads(text)["components"]}
    assert licenses["cmdstan"] == [{"expression": "BSD-3-Clause"}]
    assert "NVIDIA" in str(licenses["cuda-nvvm-tools"])
    assert {"r-brms", "pocl-cuda", "clangxx"} < set(licenses)
    assert "stanforge:change:cuda-maths" in text


@pytest.mark.parametrize(
    ("target", "argument"), [("nvidia", "--gpus=all"), ("wsl-cuda", "--device=/dev/dxg")]
)
def test_a_devcontainer_asks_for_its_gpu(export, target, argument):
    export("devcontainer", "--target", target, "--with", "r")
    found = json.loads((export.folder / ".devcontainer/devcontainer.json").read_text())
    assert found["runArgs"][0] == argument
    assert found["initializeCommand"][2:] == [
        "--target",
        target,
        "--with",
        "r",
        "--tag",
        found["image"],
    ]


def test_a_projects_environment_is_exported_from_its_lock(export, stanforge, tmp_path):
    (project := tmp_path / "study").mkdir()
    stanforge.in_process("init", "--target", "nvidia", "--with", "r", cwd=project)
    records.save(records.Record("study", "nvidia", False, "prefix", "/x", 1, project=str(project)))
    assert "Following" in export("sbom").stderr
    assert "r-brms" in (export.folder / "stanforge.cdx.json").read_text()
    shutil.rmtree(project)
    assert "is gone" in export("sbom", "--force", status=2).stderr


def run_models_step(folder):
    """Returns the exit status, and the model and data of each call to a stand-in for stanforge."""
    step = yaml.safe_load((folder / ".github/workflows/stan.yml").read_text())
    step = step["jobs"]["models"]["steps"][-1]
    record = 'stanforge() { echo "$7|${9-}"; [[ $7 != *bad* ]]; }\n'
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", record + step["run"]],
        env=os.environ | step["env"],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    return done.returncode, sorted(done.stdout.splitlines())


def test_the_workflow_finds_models_and_fails_with_any(export):
    export("github")
    assert run_models_step(export.folder) == (1, [])
    for name in ("a b.stan", "a b.json", "included.stan"):
        (export.folder / name).touch()
    assert run_models_step(export.folder) == (0, ["./a b.stan|./a b.json"])
    for name in ("bad.stan", "bad.data.json"):
        (export.folder / name).touch()
    status, calls = run_models_step(export.folder)
    assert (status, len(calls)) == (1, 2)


def test_names_stay_text_in_the_workflow(export):
    name = "$(touch ran) `touch ran` 'é\": #.stan"
    (export.folder / name).write_text("model {}")
    export("github", "--model", export.folder / name)
    assert run_models_step(export.folder) == (0, [f"./{name}|"])
    (export.folder / "${{ github.token }}").write_text("model {}")
    export("github", "--model", "${{ github.token }}", "--force")
    text = (export.folder / ".github/workflows/stan.yml").read_text()
    assert "./${{ '${{' }} github.token }}" in text


@pytest.mark.parametrize("is_folder", [True, False])
def test_an_interrupted_export_leaves_nothing(tmp_path, is_folder):
    destination = Destination(tmp_path / "new/out", is_folder, force=False)
    with pytest.raises(KeyboardInterrupt), destination.staged() as path:
        (path / "half" if is_folder else path).write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("bundel", "bundle"),
        ("wsl --target nvidia", "--target wsl-cuda"),
        ("bundle --target system", "cannot travel"),
        ("github --target nvidia", "no GPU"),
        ("github --model ../elsewhere.stan", "outside this folder"),
        ("sbom --chains 4", "no use for --chains"),
        ("sbom --out .", "not a file"),
        ("slurm", "needs a model"),
        ("slurm --model ../elsewhere.stan --chains 0", "from 1 to 1000"),
        ("slurm --model ../elsewhere.stan --data none.json", "cannot be read"),
    ],
)
def test_bad_requests(export, words, message):
    (export.folder.parent / "elsewhere.stan").write_text("model {}")
    assert message in export(*words.split(), status=2).stderr
    assert not list(export.folder.iterdir())


def test_the_system_target_picks_as_devices_does():
    def offer(file, name, kind="GPU", **more):
        facts = {"fp64": True, "version": "OpenCL 3.0"} | more
        return Offer(Icd(file, "library", True), Device((0, 0), name, kind, **facts))

    cpu, built_in, card, single = offers = [
        offer("intel64.icd", "Intel Core", "CPU"),
        offer("intel.icd", "Intel UHD", shares_host_memory=True),
        offer("amdocl64.icd", "gfx1100", board="Radeon RX 7900"),
        offer("other.icd", "Arc A770", fp64=False),
    ]
    names = (None, "radeon", "AMD", "intel", "core")
    assert [pick(offers, name) for name in names] == [card, card, card, built_in, cpu]
    for unusable, name in (([cpu, single], None), (offers, "arc"), ([], "amd")):
        with pytest.raises(UnavailableError):
            pick(unusable, name)
