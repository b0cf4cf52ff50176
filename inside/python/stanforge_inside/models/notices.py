"""What a model's program tells its user on stderr. The hooks of both Python and R ask here."""

import re

_PREFIX = "stanforge: "
_VERDICT = re.compile(f"{_PREFIX}the results of this run cannot be trusted:.*", re.DOTALL)
_NUMBER = re.compile(r"(?<!line )(?<!:)-?\b\d[\d.]*(e[-+]\d+)?")


def verdict(printed: str) -> str:
    """The message of a program that has found its own results wrong. It becomes an error."""
    found = _VERDICT.search(printed)
    return found[0].strip() if found else ""


def gist(line: str) -> str:
    """A fit shows one notice of each gist: its chains give the same one with other numbers.

    It is empty for a verdict, and for a line that is no notice.
    """
    is_notice = line.startswith(_PREFIX) and not verdict(line)
    return _NUMBER.sub("0", line.strip()) if is_notice else ""
