"""A checksum within an exported text file, which shows that nobody has edited it since."""

import hashlib
import re

BLANK = f"stanforge-export-{'0' * 16}"
"""A writer puts this in its text, where the format allows a comment or a free value."""

_SEAL = re.compile(rb"stanforge-export-[0-9a-f]{16}")


def sealed(text: bytes) -> bytes:
    blank = _SEAL.sub(BLANK.encode(), text, count=1)
    # Git on Windows changes line ends, which is not an edit.
    checksum = hashlib.sha256(blank.replace(b"\r\n", b"\n")).hexdigest()[:16]
    return _SEAL.sub(f"stanforge-export-{checksum}".encode(), blank, count=1)


def is_intact(text: bytes) -> bool:
    return bool(_SEAL.search(text)) and sealed(text) == text
