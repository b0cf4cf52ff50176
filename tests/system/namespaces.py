"""Commands that see other files than the rest of the machine does."""

from dataclasses import replace

UNSHARE = ("unshare", "--map-root-user", "--mount")


def within(stanforge, *script):
    """`script` is the arguments of sh. It mounts what it needs, and then runs those that follow."""
    return replace(stanforge, program=(*UNSHARE, "sh", *script, *stanforge.program))
