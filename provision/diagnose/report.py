"""A diagnosis as Markdown for a forum post, with the names of people and machines removed."""

import getpass
import os
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from provision.diagnose import formats
from provision.diagnose.diagnosis import Diagnosis
from provision.diagnose.reading import printable, read_start
from provision.errors import RequestError

_TITLE = "### stanforge doctor"
_WIDTH = 90
_LONGEST_ERROR = 4000

_HOME_FOLDER = re.compile(
    r"(?i)(?:[/\\]Users[/\\]+([^/\\\n:'\"]{1,40})(?=[/\\])|[/\\](?:home|Users)[/\\]+([\w.-]{1,64}))"
)
_PROMPT = re.compile(r"(?<![\w.-])([\w.-]{1,64})@(\w[\w.-]{0,253})")


def own_names() -> dict[str, str]:
    """What identifies this user and machine, each with the word that replaces it."""
    host = socket.gethostname()
    users = [os.environ.get(name, "") for name in ("USER", "LOGNAME", "SUDO_USER")]
    with suppress(KeyError, OSError):  # a container's user may have no name
        users.append(getpass.getuser())
    names = dict.fromkeys(users, "<user>") | dict.fromkeys([host, host.split(".")[0]], "<host>")
    return names | {os.environ.get("HOME", "").rstrip("/"): "~"}


def _names_in(text: str) -> dict[str, str]:
    """An error may come from another machine, and name its user in a path or a prompt."""
    names = {spaced or plain: "<user>" for spaced, plain in _HOME_FOLDER.findall(text)}
    for user, host in _PROMPT.findall(text):
        names |= {user: "<user>", host: "<host>"}
    return names


def _anonymous(text: str, names: Mapping[str, str]) -> str:
    names = {**names, "<user>": "<user>", "<host>": "<host>"}  # a user may be called "user"
    longest_first = sorted(filter(None, names), key=len, reverse=True)
    pattern = rf"(?<![^\W_])(?:{'|'.join(map(re.escape, longest_first))})(?![^\W_])"
    return re.sub(pattern, lambda found: names[found[0]], text)


def _fenced(text: str) -> str:
    """Within a fence longer than any in the text, nothing is markup, a link or a mention."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def markdown(found: Diagnosis, own: Mapping[str, str]) -> str:
    error = (found.error or "").strip()
    if len(error) > _LONGEST_ERROR:  # cut between words, so that no half of a name is left
        error = "[...] " + re.sub(r"^\S*\s*", "", error[-_LONGEST_ERROR:])
    # Unwrapped, so that a name with a space in it is whole.
    names = _names_in("\n".join([error, *formats.paragraphs(found, 10**6).values()])) | dict(own)
    findings = [replace(each, detail=_anonymous(each.detail, names)) for each in found.findings]
    parts = {"Error": printable(error)} if error else {}
    parts |= formats.paragraphs(replace(found, findings=findings), _WIDTH)
    sections = [
        f"#### {title}\n\n{_fenced(_anonymous(text, names))}" for title, text in parts.items()
    ]
    return "\n\n".join([f"{_TITLE} ({version('stanforge')})", *sections]) + "\n"


def save(text: str, path: Path) -> None:
    """Replaces only an earlier report: `--report clinfo.txt` is an easy slip."""
    if path.is_dir() or (path.is_file() and not _is_replaceable(path)):
        raise RequestError(f"{path} exists, and is not a report.", "Give --report a new file.")
    path.write_text(text, encoding="utf-8")


def _is_replaceable(path: Path) -> bool:
    return read_start(str(path), len(_TITLE)) in (b"", _TITLE.encode())
