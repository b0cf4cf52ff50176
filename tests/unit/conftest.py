import shutil

import pytest

from provision import places
from tests.cli import Stanforge


@pytest.fixture(autouse=True)
def stanforge(tmp_path, monkeypatch):
    """No unit test sees the user's folders, or an engine."""
    cli = Stanforge.at(tmp_path / "home", DOCKER_HOST=f"unix://{tmp_path}/no-engine.sock")
    for name, value in cli.variables.items():
        monkeypatch.setenv(name, value)
    return cli


@pytest.fixture
def images(tmp_path, monkeypatch):
    """A copy of images/ to edit, for calls within this process."""
    copy = shutil.copytree(places.IMAGES, tmp_path / "images")
    monkeypatch.setattr(places, "IMAGES", copy)
    return copy
