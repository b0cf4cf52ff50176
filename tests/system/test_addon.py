"""An add-on made as docs/recipes.md says, built and used."""

import shutil

import pytest

from provision import places
from provision.environments import records
from tests.system.breaking import discard

FILES = {
    "images/tables/addon.toml": 'summary = "Tables"\npackages = ["tabulate"]\n',
    "images/tables/setup.sh": 'step "Setting up tables"\n'
    'install -D "$here/tables/style.sh" "$prefix/etc/conda/activate.d/style.sh"\n',
    "inside/tables/style.sh": "export STYLE=tsv OCL_ICD_VENDORS=/nowhere\n",
}
USE = (
    "import os, pyopencl, tabulate;"
    "print(tabulate.tabulate([['a', len(pyopencl.get_platforms())]], tablefmt=os.environ['STYLE']))"
)


@pytest.mark.slow
def test_an_addon_with_packages_a_setup_and_files(stanforge, built, tmp_path, monkeypatch):
    built()
    for name in ("IMAGES", "INSIDE"):
        copy = shutil.copytree(getattr(places, name), tmp_path / name.lower())
        monkeypatch.setattr(places, name, copy)
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    stanforge.in_process("lock", "--target", "tables")
    stanforge.in_process("build", "--target", "pocl-cpu", "--backend", "prefix", "--with", "tables")
    record = records.all_records()[0]
    try:
        assert record.name == "pocl-cpu-tables-prefix"
        assert stanforge("run", "--env", record.name, "--", "python", "-c", USE).stdout == "a\t1\n"
    finally:
        discard(record)
