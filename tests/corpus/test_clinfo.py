"""Real pastes and their model-labelled key, from the folder in STANFORGE_CLINFO_CORPUS."""

import csv
import os
from pathlib import Path

import pytest

from provision.devices.choice import choose
from provision.devices.clinfo import paste
from provision.doctor import diagnosis

if not os.environ.get("STANFORGE_CLINFO_CORPUS"):
    assert not os.environ.get("CI"), "STANFORGE_CLINFO_CORPUS is not set."
    pytest.skip("STANFORGE_CLINFO_CORPUS is not set.", allow_module_level=True)

CORPUS = Path(os.environ["STANFORGE_CLINFO_CORPUS"])
with (CORPUS / "index.tsv").open(encoding="utf-8", newline="") as index:
    KEY = {
        row["file"]: row for row in csv.DictReader(index, delimiter="\t", quoting=csv.QUOTE_NONE)
    }

IDS = {name: row["opencl_ids"] for name, row in KEY.items()}
# The key picks 0:0 here, but that GPU offers OpenCL 1.1, for which it rules out two others.
IDS["24-amd-app-one-line-two-gpus.txt"] = "none"


def spelled(ids):
    return "{}:{}".format(*ids or "??")


@pytest.mark.parametrize("name", KEY)
def test_a_paste_matches_the_key(name):
    inventory = paste.read(str(CORPUS / name))
    fp64 = {True: "yes", False: "no", None: "unknown"}
    devices = [f"{spelled(d.ids)}|{d.name}|{d.type}|{fp64[d.fp64]}" for d in inventory.devices]
    assert ";".join(devices) == KEY[name]["devices"]
    choice = choose(inventory)
    answer = {"gpu": spelled(choice.ids), "no-gpu": "none", "unknown": "unknown"}[choice.verdict]
    assert answer == IDS[name]


@pytest.mark.parametrize("name", KEY)
def test_a_paste_reads_the_same_with_no_newlines(name):
    text = (CORPUS / name).read_text(encoding="utf-8")

    def essentials(inventory):
        return [(d.ids, d.name, d.type, d.fp64, d.driver, d.board) for d in inventory.devices]

    assert essentials(paste.parse(" ".join(text.split()))) == essentials(paste.parse(text))


@pytest.mark.parametrize("name", [name for name in KEY if ":" in IDS[name]])
def test_cutting_a_paste_never_hides_its_gpu(name):
    text = (CORPUS / name).read_text(encoding="utf-8")
    verdicts = {choose(paste.parse(text[:end])).verdict for end in range(300, len(text), 211)}
    assert verdicts == {"unknown", "gpu"}


def test_the_wsl2_thread():
    text = "".join(path.read_text(encoding="utf-8") for path in sorted(CORPUS.glob("2[23]-*")))
    error = "OpenCL Initialization: [Device] CL_INVALID_DEVICE: Unknown error -1"
    found = diagnosis.with_error(diagnosis.of_inventory(paste.parse(text)), error)
    assert (found.choice.ids, found.choice.device.name) == ((0, 1), "NVIDIA GeForce RTX 3060")
    assert found.findings[0].code == "different-driver-list"
