"""What the standard library gained in Python 3.11, for the 3.10 of Ubuntu 22.04."""

import hashlib
import sys
from pathlib import Path

if sys.version_info >= (3, 11):
    import re
    import tomllib
else:
    import regex as re  # for possessive quantifiers and atomic groups
    import tomli as tomllib

__all__ = ["re", "sha256_of", "tomllib"]


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 18):
            digest.update(chunk)
    return digest.hexdigest()
