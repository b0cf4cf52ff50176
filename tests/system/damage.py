"""What a crash, a full disk or a bad one does to a file."""

import os


def emptied(content):
    return b""


def cut(content):
    return content[: len(content) // 2]


def altered(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


DAMAGES = [emptied, cut, altered]


def damage(path, how):
    """In place, and with the file's date put back."""
    before = path.stat()
    path.write_bytes(how(path.read_bytes()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
