"""Tar files: writing entries that say nothing of this machine."""

import io
import tarfile

# A base system is bootstrapped with the host's names and addresses in these.
_HOST_FILES = {".dockerenv", "etc/hostname", "etc/hosts", "etc/resolv.conf", "etc/machine-id"}
_HOST_FOLDERS = ("dev/", "proc/", "sys/", "var/log/", "var/lib/apt/lists/")


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """Owned by root, and readable by all whatever the umask was."""
    entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    return entry


def is_anonymous(entry: tarfile.TarInfo) -> bool:
    """An entry that someone adds with tar has a time and an owner."""
    return not (entry.mtime or entry.uid or entry.uname)


def is_the_hosts(entry: tarfile.TarInfo) -> bool:
    name = entry.name.removeprefix("./")
    return name in _HOST_FILES or (name.startswith(_HOST_FOLDERS) and not entry.isdir())


def add_text(archive: tarfile.TarFile, name: str, text: bytes) -> None:
    entry = tarfile.TarInfo(name)
    entry.size = len(text)
    archive.addfile(entry, io.BytesIO(text))
