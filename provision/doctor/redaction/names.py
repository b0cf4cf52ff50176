"""The names of people and machines: found where their place shows them, then removed everywhere."""

from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from provision.backports import re
from provision.doctor.redaction import homes
from provision.doctor.redaction.credentials import NOT_A_HOST, REMOVED

USER, HOST = "<user>", "<host>"

_LOGIN = r"[\w.+%'\u2019-]"
_MACHINE = r"\w(?:[\w-]|\.(?=\w)){0,253}+"
_IS = r"""["']?(?: ?[=:] ?| {2,80}+)["']?"""
_VALUE = r"""[^\s"',;<>]{1,64}+(?: (?!Rscript)[A-Z][^\W\dA-Z_]{1,30}+\b){0,3}"""
_CAPITALISED = r"[^\W\d_a-z][\w.'\u2019-]{0,30}+"
_FULL_NAME = rf"(?:{_CAPITALISED},? (?:[a-z]{{2,3}} ){{0,2}}){{0,3}}{_CAPITALISED}"
_PLACES = [
    re.compile(pattern)
    for pattern in (
        # Git's and R's way to give an author, and Git Bash's prompt.
        rf"(?<![\w.'-])(?P<user>{_FULL_NAME})\"? <{_LOGIN}{{1,64}}+@",
        r"(?m)^(?P<user>[^@\n<]{1,64}+)@[\w-]{1,64}+ (?:MINGW|MSYS|UCRT)",
        rf"://(?P<user>[^\s:]{{1,200}}+):{REMOVED}@|(?<![\w.%-])(?P<user2>[\w.%-]++):{REMOVED}@",
        # Prompts, ssh and e-mail. `fit@sim` is a slot in R.
        rf"(?<!{_LOGIN})['\u2019]?+(?!git@|(?:object|fit\d?)@\w{{1,30}}+(?![.:-]))"
        rf"(?P<user>{_LOGIN}{{1,64}}+)@{NOT_A_HOST}(?P<host>{_MACHINE})",
        rf"(?<![\w.+-])(?P<user>[\w.+-]{{1,64}}+)%40(?P<host>{_MACHINE})",
        # An older macOS prompt.
        r"(?m)^(?:\(\w{1,30}\) )?(?P<host>[\w-]{1,64}+):\S{1,64}+ (?P<user>[\w.-]{1,64}+)\$ ",
        # \\server\share, which R writes as //server/share.
        rf"(?<![^\s'\"=(\u2018])(?:\\\\(?:\\\\)?(?:\?\\UNC\\)?|//)(?!(?i:wsl)[$.])(?P<host>{_MACHINE})"
        r"[\\/]{1,2}(?:(?!(?i:users?|homes?|profiles)\$)(?P<user>[\w.-]{2,64}+)\$)?",
        r"\b(?:USER(?:NAME|DOMAIN)?|LOGNAME|SUDO_USER|GIT_(?:AUTHOR|COMMITTER)_NAME|user\.name"
        rf"|[Uu]ser_?[Nn]ame|login){_IS}(?P<user>{_VALUE})",
        rf"\b(?:(?i:host_?name|nodename)|COMPUTERNAME|SLURMD_NODENAME){_IS}(?P<host>{_MACHINE})",
        r"""(?:\buser=|"user": ?)["']?(?P<user>[^\W\d][\w.-]{0,63}+)""",
        r"\b[ug]id=\d{1,10}\((?P<user>[^()\n]{1,64}+)\)",  # id
        rf"\bLinux (?P<host>{_MACHINE}) \d+\.\d+\.\d",  # uname -a
        r"(?<!\S)[-dl](?:[-r][-w][-xsStT]){3}[.+@]? ++\d++ (?P<user>[^\W\d][\w.-]*+)",  # ls -l
        # A synchronised folder is named for the employer.
        r"\b(?:OneDrive(?: - |\\ -\\ |%20-%20|-)|Dropbox \()"
        r"(?P<other>(?:\\ |[^/\\\n\"<>:)]){1,80}+(?=[/\\\">)])"
        r"|[^\s/\\\"<>:']{1,80}+(?: (?:of|[A-Z][a-z]\w{0,30}+)\b){0,6})",
    )
]
_REPLACEMENTS = {"user": USER, "user2": USER, "host": HOST, "other": REMOVED}

# These identify nobody, and a report needs them as words.
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """user users host removed root admin administrator default public shared guest home local
        localhost stan cmdstan stanforge ubuntu debian linux windows wsl docker conda rstudio runner
        jovyan nvidia cuda opencl pocl intel amd gpu cpu device platform driver kernel error model
        data test build work info the and not for of in van von der de bin lib usr opt tmp dev
        github com org pc desktop laptop server main make python proxy""",
    )
)
_PIECES = re.compile(r"((?<![^\W_])(?:CL|CUDA|OCL|POCL|STAN)_[A-Z\d_]++|[^\W_]++)")
_MOST_PIECES = 15
_SHORTEST_IN_ANY_CASE = 3


def _key(name: str) -> str:
    """Al is a name, and al a word."""
    return name.casefold() if len(name) >= _SHORTEST_IN_ANY_CASE else name


class Names:
    def __init__(self, known: Mapping[str, str]) -> None:
        """`known` gives the word that replaces each name."""
        self._replacements: dict[str, str] = {}
        self._lengths: dict[str, set[int]] = {}
        for name, replacement in known.items():
            self._learn(name, replacement)

    def _learn(self, name: str, replacement: str) -> None:
        name = unquote(name).replace("\\ ", " ")
        forms = [name, name.split(".")[0]]
        if replacement == USER:  # a surname alone is a name too
            forms += re.split(r"[\s.,_+@()-]", re.sub(r"~\d+$", "", name))
        for form in forms:
            pieces = _PIECES.split(form)[1:-1]
            whole = "".join(pieces)
            telling = len(whole) > 1 and not whole.isdigit() and whole.casefold() not in _COMMON
            if telling and len(pieces) <= _MOST_PIECES:
                self._replacements.setdefault(_key(whole), replacement)
                self._lengths.setdefault(pieces[0].casefold(), set()).add(len(pieces))

    def remove_in_place(self, text: str) -> str:
        """Removes, and remembers, each name that its place in the text gives away."""
        pieces, done = [], 0
        for start, end, name, replacement in sorted(_find(text), key=lambda it: (it[0], -it[1])):
            self._learn(name, replacement)
            if start >= done:
                pieces += [text[done:start], replacement]
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    def remove_known(self, text: str) -> str:
        pieces = _PIECES.split(text)
        for at in range(1, len(pieces), 2):
            for length in sorted(self._lengths.get(pieces[at].casefold(), ()), reverse=True):
                phrase = pieces[at : at + length]
                if len(phrase) == length and (key := _key("".join(phrase))) in self._replacements:
                    pieces[at : at + length] = [self._replacements[key], *[""] * (length - 1)]
                    break
        return "".join(pieces)


def _find(text: str) -> Iterator[tuple[int, int, str, str]]:
    for start, end, name in homes.find(text):
        yield start, end, name, USER
    for place in _PLACES:
        for found in place.finditer(text):
            for group, name in found.groupdict().items():
                if name:
                    yield *found.span(group), name, _REPLACEMENTS[group]
