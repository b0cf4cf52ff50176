"""A diagnosis as Markdown for a forum post, without secrets or the names of people and machines."""

import getpass
import os
import pwd
import re
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from provision.doctor import diagnosis, formats, messages
from provision.doctor.diagnosis import Diagnosis
from provision.doctor.redaction import credentials, settings
from provision.doctor.redaction.names import HOST, USER, Names
from provision.errors import RequestError
from provision.reading import printable, read_start

_TITLE = "### stanforge doctor"
_WIDTH = 90
_LONGEST_ERROR = 4000

_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")


def own_names() -> dict[str, str]:
    """What identifies this user and machine, each with the word that replaces it."""
    host = socket.gethostname()
    users = [os.environ.get(name, "") for name in ("USER", "LOGNAME", "SUDO_USER")]
    with suppress(KeyError, OSError):  # a container's user may have no name
        users.append(getpass.getuser())
        users.append(pwd.getpwuid(os.getuid()).pw_gecos.split(",")[0])
    names = dict.fromkeys(users, USER) | {host: HOST}
    return names | {os.environ.get("HOME", "").rstrip("/"): "~"}


def _edited(found: Diagnosis, edit: Callable[[str], str]) -> Diagnosis:
    """Before lines are wrapped, so that a name with a space in it is whole."""
    findings = [
        replace(each, detail=edit(each.detail), remedy=edit(each.remedy)) for each in found.findings
    ]
    layers = {name: edit(fact) for name, fact in found.layers.items()}
    return replace(found, findings=findings, layers=layers, error=found.error and edit(found.error))


def _redacted(found: Diagnosis, own: Mapping[str, str]) -> dict[str, str]:
    """The text under each heading."""
    homes = [re.escape(name) for name, word in own.items() if name and word == "~"]
    names = Names({name: word for name, word in own.items() if word != "~"})

    def in_place(text: str) -> str:
        text = settings.remove(credentials.remove(_COLOUR.sub("", text)))
        for home in homes:
            text = re.sub(rf"(?<![\w/.]){home}(?![\w.-])", "~", text)
        return names.remove_in_place(text)

    # A finding quotes the error, perhaps with half of a secret, so it is made again afterwards.
    quoting = messages.recognise(found.error, found.inventory, found.choice) if found.error else []
    found = replace(found, findings=[each for each in found.findings if each not in quoting])
    found = _edited(found, in_place)
    listed = formats.paragraphs(found, _WIDTH)
    listed = {title: in_place(listed[title]) for title in ("Devices", "Verdict") if title in listed}
    found = _edited(found, names.remove_known)
    parts = {}
    if found.error:
        parts["Error"] = printable(_end_of(found.error.strip()))
        found = diagnosis.with_error(found, found.error)
    parts |= formats.paragraphs(found, _WIDTH)
    return parts | {title: names.remove_known(text) for title, text in listed.items()}


def _end_of(error: str) -> str:
    return f"[...] {error[-_LONGEST_ERROR:]}" if len(error) > _LONGEST_ERROR else error


def _fenced(text: str) -> str:
    """Within a fence longer than any in the text, nothing is markup, a link or a mention."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def markdown(found: Diagnosis, own: Mapping[str, str]) -> str:
    sections = [f"#### {title}\n\n{_fenced(text)}" for title, text in _redacted(found, own).items()]
    return "\n\n".join([f"{_TITLE} ({version('stanforge')})", *sections]) + "\n"


def save(found: Diagnosis, path: Path) -> None:
    """Replaces only an earlier report: `--report clinfo.txt` is an easy slip."""
    if path.is_dir() or (path.is_file() and not _is_replaceable(path)):
        raise RequestError(f"{path} exists, and is not a report.", "Give --report a new file.")
    path.write_text(markdown(found, own_names()), encoding="utf-8")


def _is_replaceable(path: Path) -> bool:
    return read_start(str(path), len(_TITLE)) in (b"", _TITLE.encode())
