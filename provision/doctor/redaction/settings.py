"""Secrets that are known by their name: NAME=value, and its forms in other syntaxes."""

from provision.backports import re
from provision.doctor.redaction.credentials import REMOVED

_NAME = re.compile(r"[\w.-]++")
_WORD = re.compile(r"[A-Z]?[a-z]++|(?:[A-Z](?![a-z]))++")
# A value under one of these may have spaces in it.
_PHRASE = re.compile(
    r"(?i)pass(?:word|wd|phrase|wort)|secret|credential|authorization|cookie|(?:_|\b)(?:pass|pwd?)$"
    r"|(?-i:(?<!BY)(?<!COM)PASS$)"
)
_TOKEN = re.compile(r"(?i)token(?!i[sz])|(?:api|access|account|private|license)[_-]?key")
# Each of these is also a word of ordinary output, so alone it needs a value that looks secret.
_SHORT_WORDS = {"key", "pat", "pass", "pw", "pwd", "auth", "jwt", "sig", "signature", "bearer"}
_HARMLESS = re.compile(r"(?:OLD)?PWD|pwd|SSH_AUTH_SOCK|\w*ASKPASS|[\w.-]*[_.-](?i:file|path|dir)")
_IN_QUERY = {"code", "session", "sessionid", "sid", "ticket", "sas"}
_NO_SECRET = {"true", "false", "null", "none", "", REMOVED}

_QUOTE = r"""\\{0,3}["'`\u201c\u2018]"""
_ASSIGNS = re.compile(
    rf"(?:{_QUOTE})?\]{{0,2}}[ \t]{{0,80}}+(?:=>|<-|[:?+]?=(?!=+\s)|:(?!:)|%3D)"
    rf"(?:\s{{1,80}}+(?={_QUOTE})|[ \t]*+)"
    rf"|(?:{_QUOTE}, ?|\(|[ \t]{{0,80}}+\n[ \t]{{0,80}}+)(?=[\"'])"  # setenv("NAME", "value")
)
_PRECEDES = re.compile(r"(?: is| was)?[ \t]++(?![-=:])")
_ELEMENT = re.compile(r">([^<\n]{1,4000}+)</")
_QUOTED = re.compile(
    rf"(?:[rbf]|c\()?({_QUOTE})((?:(?!\1(?![^\s,;:)\]}}.]))(?:\\.|[^\n\u201d\u2019]))*+)"
)
_BARE = re.compile(r"(?:\\ |\S)*+")
_QUERY_VALUE = re.compile(r"""[^\s&"<>]*+""")
_WORDS = re.compile(r"\S*+(?:[ \t]++(?!--?[A-Za-z]|[A-Z]++_\w*+=|https?:|CL_|CUDA_|[&|#])\S++)*+")
_LOOKS_SECRET = re.compile(r"(?![/~]|\d+\.\d)(?:(?=\S{6})(?=\S*[^\W\d])\S*\d|[A-Za-z]{20})")

_OPTION = re.compile(
    r"((?<!\S)(?:-[uU] ?|--(?:proxy-)?user[ =])(['\"])?[^\s:'\"]{1,100}+:"
    r"|\b(?:sshpass|login|mysql)\b[^\n]{0,100}? -p ?(['\"])?"
    r"|\blogin \S{1,100}+\s{1,20}password )"  # .netrc
    r"(?(2)(?:(?!\2).)++|(?(3)(?:(?!\3).)++|\S++))"
)


def _span(text: str, name: re.Match[str]) -> tuple[int, int] | None:
    """Where the value is, if this is the name of a secret."""
    key, before = name[0], text[max(0, name.start() - 12) : name.start()]
    words = [word.lower() for word in _WORD.findall(key)]
    in_query = before.endswith(("?", "&", "&amp;"))
    short = bool(words) and (
        words[-1] in _SHORT_WORDS or not {"PAT", "KEY"}.isdisjoint(key.split("_"))
    )
    phrase = bool(_PHRASE.search(key))
    if not (short or phrase or _TOKEN.search(key) or (in_query and key.lower() in _IN_QUERY)):
        return None
    if key == "token" and before.lower().endswith("expected "):  # a parser's
        return None
    if before.endswith("<") and (element := _ELEMENT.match(text, name.end())):
        return element.span(1)
    assigns = _ASSIGNS.match(text, name.end())
    if not (separator := assigns or _PRECEDES.match(text, name.end())):
        return None
    start = separator.end()
    if _HARMLESS.fullmatch(key) and text.startswith(("/", "~"), start):
        return None
    if assigns:
        plain_word = short and key.isalpha() and len(words) == 1
        tight = separator[0] == "=" and key != "sig"
        certain = in_query or tight or not plain_word or (phrase and key.islower())
    else:  # `--token value`, `setx NAME value`, or a row of R's Sys.getenv()
        set_by = before.endswith(("setx ", "setenv ", "ENV ", "-x ", "-gx "))
        certain = key.startswith("-") or set_by or (key.isupper() and separator[0][:2] == "  ")
    if not (certain or _LOOKS_SECRET.match(text[start : start + 100])):
        return None
    if quoted := _QUOTED.match(text, start):
        return quoted.span(2)
    pattern = _QUERY_VALUE if in_query else _WORDS if phrase and assigns else _BARE
    value = pattern.match(text, start)
    return value.span() if value else None


def remove(text: str) -> str:
    text = _OPTION.sub(rf"\1{REMOVED}", text)
    pieces, done = [], 0
    for name in _NAME.finditer(text):
        if name.start() >= done and (span := _span(text, name)):
            value = text[span[0] : span[1]]
            pieces += [text[done : span[0]], value if value.lower() in _NO_SECRET else REMOVED]
            done = span[1]
    return "".join([*pieces, text[done:]])
