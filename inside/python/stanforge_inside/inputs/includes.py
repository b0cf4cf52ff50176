"""Stan's #include lines."""

import re

COMMENT_OR_STRING = r'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"'
# It also matches each comment and string, so that no #include is found within one.
INCLUDE = re.compile(
    rf'{COMMENT_OR_STRING}|#include(\s+)(?:"([^"\n]*)"|<([^>\n]*)>|(\S+))', re.DOTALL
)


def named_by(found: re.Match[str]) -> str:
    """Empty for a comment or a string."""
    return found[2] or found[3] or found[4] or ""
