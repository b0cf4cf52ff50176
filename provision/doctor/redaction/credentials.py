"""Credentials that are known by their shape or their place in an address."""

from provision.backports import re

REMOVED = "<removed>"

# After an @, these are a symbol's version, a git reference or a digest, and not a machine.
NOT_A_HOST = (
    r"(?!(?:[A-Z]{2,12}_[\w.]{0,12}\d|GLIBC_PRIVATE|plt|PLT|GOTPCREL|sha256|HEAD|main|master"
    r"|develop|latest|v?\d{1,4}(?:\.\d{1,4}){0,2})(?![\w-]|\.\w))"
)

_KEY_LINE = r"-----(?:BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
_SHAPES = re.compile(
    "|".join(
        [
            rf"(?=-----B){_KEY_LINE}(?:(?:(?!-----)[\s\S])*+(?=-----E){_KEY_LINE}"
            r"|(?:(?:\s|\\n)*+[A-Za-z\d+/=]{16,}+)*+)",
            rf"(?<![A-Za-z\d+/=])[A-Za-z\d+/=]++\s{{1,4}}(?=-----E){_KEY_LINE}",
            r"\b(?:gh[pousr]|github_pat|dckr_pat|hf|npm|[sr]k_live|[sr]k_test)_\w{16,}+",
            r"(?<![\w-])(?:glpat|gl[dr]t|xox[a-z]|xapp|sk|pypi|nvapi)-[\w-]{16,}+",
            r"\b(?:AKIA|ASIA)[A-Z\d]{16}\b|\bAIza[\w-]{30,}+|\bya29\.[\w.-]{16,}+",
            r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{4,}+(?:\.[\w-]*+)?",  # JSON web tokens
            r"(?<![\w-])[a-zA-Z]{2}-[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b",  # anaconda.org
            r"(?<=hooks\.slack\.com/services/)[\w/]++|(?<=/api/webhooks/)[\w/-]++",
            r"(?<=\b[Bb]earer )(?=[a-z]{0,20}+[^a-z\s])[\w.~+/=-]{8,}+",
            r"(?<=\bBasic )(?=[A-Z]?[a-z]{0,20}+[A-Z\d])[A-Za-z\d+/]{12,}+=*+",
        ]
    )
)
# The middle of a key whose first line was not pasted.
_BASE64_LINE = re.compile(r"(?m)^(?=.*\d)(?=.*[A-Z])[A-Za-z\d+][A-Za-z\d+/]{59,}+=*+$")
_CONDA_TOKEN = re.compile(r"(?<!mc-stan\.org)(?<!/mnt)(/t/)[^/\s'\"<>]{6,}+")
_ADDRESS = re.compile(r"(?:(?<=://)|(?<=:\\/\\/))(?:(?!(?:https?|ftp|socks5h?):\\?/)\S)*+")
_GIT_REFERENCE = re.compile(r"\.git@[\w./-]{1,100}+[^\w@]{0,4}$")
_SPACED_PASSWORD = re.compile(
    r"(?:(?<=://)|(?<=(?i:proxy)=))([^\s:/@\[]{1,100}+):(?!//|\d{1,5}\b)[^\s@]{1,100}+"
    r"(?: (?:(?!://)[^\s@]){1,40}+){1,4}@(?=\w)"
)
# As in `https_proxy=name:password@host`.
_BARE_USERINFO = re.compile(
    rf"(?<![\w.%:/-])(?!mailto:)([\w.%-]++):(?![:/]|{REMOVED})\S{{1,200}}@(?=[\w\[]){NOT_A_HOST}"
)


def _without_userinfo(address: re.Match[str]) -> str:
    """A password that nobody escaped may hold / ? # or @, so it ends at the last @."""
    reference = _GIT_REFERENCE.search(address[0]) if address[0].count("@") > 1 else None
    end = reference.start() if reference else len(address[0])
    userinfo, at, _ = address[0][:end].rpartition("@")
    rest = address[0][len(userinfo) + 1 :]
    name, colon, _ = userinfo.partition(":")
    if not at or "/" in name.partition("@")[0]:
        return address[0]
    return f"{name}:{REMOVED}@{rest}" if colon and "/" not in name else f"{REMOVED}@{rest}"


def remove(text: str) -> str:
    text = _SPACED_PASSWORD.sub(rf"\1:{REMOVED}@", text)
    text = _ADDRESS.sub(_without_userinfo, text)
    text = _BARE_USERINFO.sub(rf"\1:{REMOVED}@", text)
    text = _CONDA_TOKEN.sub(rf"\1{REMOVED}", text)
    return _BASE64_LINE.sub(REMOVED, _SHAPES.sub(REMOVED, text))
