"""The host's package, and what it imports from inside/, on the Python of Ubuntu 22.04."""

import re

from tests.cli import CHECKOUT

NEWER_NAMES = re.compile(
    r"(?m)^import tomllib|file_digest|StrEnum|contextlib\.chdir|\.add_note\(|process_group="
    r"|^from (typing|datetime|contextlib) import .*\b(Self|Never|assert_never|UTC|chdir)\b"
)
POSSESSIVE = re.compile(r"""(?m)^(?!\s*#).*\br[bf]?["'].*((?<!\\)[*+?}]\+|\(\?>)""")


def test_no_module_gives_the_standard_library_what_it_lacks():
    for folder in ("provision", "inside/fusion", "inside/python/stanforge_inside"):
        for path in (CHECKOUT / folder).rglob("*.py"):
            text = path.read_text()
            assert not NEWER_NAMES.search(text), path
            without_classes = re.sub(r"\[(?:\\.|[^]\n])+\]", "x", text)
            assert not ("\nimport re\n" in text and POSSESSIVE.search(without_classes)), path
