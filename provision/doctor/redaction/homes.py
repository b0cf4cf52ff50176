"""The names in home folders, which may have spaces in them and no mark at their end."""

from collections.abc import Iterator

from provision.backports import re

_SLASH = r"(?:[/\\]{1,8}+|%5[Cc]|%2[Ff])"
# A shell, JSON and R each have their way to write a space, an apostrophe or an accent.
_LETTER = (
    r"(?:'\\''|\\[ '()&]|\\u[\da-fA-F]{4}|\\x[89a-f][\da-f]|\\[23][0-7]{2}|<U\+[\dA-F]{4,8}>"
    r"""|<[89a-f][\da-f]>|(?!%5[Cc]|%2[Ff])[^/\\<>:"|?*\n\t])"""
)
_HOME = re.compile(
    rf"(?:(?:[/\\]|%5[Cc]|%2[Ff])"
    r"(?:(?P<windows>(?i:Users\$?|Documents and Settings|DOCUME~1|Benutzer|Utilisateurs|Usuarios))"
    r"|(?i:home(?:s|dirs?|\d{1,2})?\$?|profiles\$)|(?<![\w.~-]/)(?:scratch|media)|(?<=run/)media)"
    rf"{_SLASH}(?:(?:users|staff|students?|[a-z])/(?=\w))?"
    r"|(?<![^\s'\"=])~(?=[a-z][\w.-]{0,40}+/))"
    rf"(?=(?P<run>(?![ .]){_LETTER}{{1,120}}+)(?P<closed>{_SLASH}|[>\"])?)"
)
_WORD = re.compile(r"(?:\\ |[^ ])++")
_PROSE = re.compile(
    r"(?:is|are|was|has|have|had|does|did|not|no|cannot|can|could|and|or|but|to|for|in|on|at|as|of"
    r"|with|from|the|then|when|while|because|exists|failed)\b|[-(\[#$%&.~]|(?:CL|CUDA)_|\S*="
)
_PARTICLES = {"van", "von", "der", "den", "de", "del", "da", "di", "dos", "du", "la", "le", "bin"}
_PUNCTUATION = "'`\u2019\u201d.,;)]}$# "
_MOST_WORDS = 6


def _length(run: str, closed: bool, windows: bool) -> tuple[int, bool]:
    """How much of the text after Users/ is the name, and whether its end is certain."""
    words = list(_WORD.finditer(run))
    prose = [bool(_PROSE.match(word[0])) for word in words]
    if closed and not run.endswith(" ") and len(words) <= _MOST_WORDS:
        quote_ends = any(word[0].endswith(("'", "',")) for word in words[:-1])
        titled = windows and words[-1][0].lstrip("(")[:1].isupper()
        if not quote_ends and (titled or not (any(prose[1:]) or ", " in run)):
            return len(run), True
    last = words[0]
    for word, stops in zip(words[1:_MOST_WORDS], prose[1:], strict=False):
        named = word[0] in _PARTICLES or not word[0][0].islower()
        ended = last[0][-1] in _PUNCTUATION and not re.fullmatch(r"\w{1,2}\.", last[0])
        if ended or stops or not (windows or (named and run[0].isupper())):
            break
        last = word
    return len(run[: last.end()].rstrip(_PUNCTUATION)), last is words[0]


def find(text: str) -> Iterator[tuple[int, int, str]]:
    """The start and end of each name, and the part of it that is surely not prose."""
    for found in _HOME.finditer(text):
        length, certain = _length(found["run"], bool(found["closed"]), bool(found["windows"]))
        first, *rest = found["run"][:length].split(" ")
        sure = [first, *(word for word in rest if certain or not word.islower())]
        if length:
            yield found.start("run"), found.start("run") + length, " ".join(sure)
