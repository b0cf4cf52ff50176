"""Where stanforge finds its own data, and where it keeps the user's."""

from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds images/, templates/ and inside/ in the package; a checkout holds them beside it.
CHECKOUT = None if (_PACKAGE / "images").is_dir() else _PACKAGE.parent
IMAGES = (CHECKOUT or _PACKAGE) / "images"
TEMPLATES = (CHECKOUT or _PACKAGE) / "templates"
INSIDE = (CHECKOUT or _PACKAGE) / "inside"
# In an export, a copy of stanforge stands beside the environment that this file describes.
EXPORTED_RECORD = _PACKAGE.parent / "carried.json"


def cache() -> Path:
    """Packages, kernels and compiled models: all can be made again."""
    return platformdirs.user_cache_path("stanforge")


def container_cache() -> Path:
    """What containers have as their XDG_CACHE_HOME."""
    return cache() / "containers"


def state() -> Path:
    """The list of built environments, build logs, and the home of commands under Docker."""
    return platformdirs.user_state_path("stanforge")


def docker_files() -> Path:
    """CmdStan's folder and the user's packages, for each Docker environment."""
    return state() / "docker"


def config() -> Path:
    """The user's own settings, which `clean` never removes."""
    return platformdirs.user_config_path("stanforge")


def default_prefix() -> Path:
    return platformdirs.user_data_path("stanforge")
