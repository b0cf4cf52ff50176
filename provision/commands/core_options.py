"""Invoke's own options and settings. Most steer its shell commands, and no task here runs one."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import invoke
from invoke.parser.context import ParserContext

from provision.errors import RequestError

SHOWN = ("help", "version", "list", "complete", "print-completion-script")
"""Each prints something, and then no task runs."""
FINDING_TASKS = ("collection", "search-root")

_NO_TRIAL = "stanforge has no dry run, so nothing was done."


def hidden_flags() -> set[str]:
    flags = invoke.Program().initial_context.flags
    return {flag for flag in (*flags, *flags.aliases) if flags[flag].name not in SHOWN}


def refuse(parsed: ParserContext, obeyed: Collection[str]) -> None:
    """Invoke takes all of its options, before and after a task's name, whatever the task does."""
    for argument in parsed.args.values():
        if argument.got_value and argument.name not in obeyed:
            raise refusal(f"--{argument.name}")


def refusal(flag: str) -> RequestError:
    if flag in ("--dry", "--dry-run", "-R"):
        return RequestError(
            f"{flag} is not an option. {_NO_TRIAL}", "`stanforge COMMAND --help` says what it does."
        )
    if flag in (f"--{name}" for name in (*SHOWN, *FINDING_TASKS)):
        return RequestError(f"{flag} cannot follow a command.", "Put it first, or leave it out.")
    return RequestError(
        f"{flag} is an option of Invoke's that has no effect here, so nothing was done.",
        "Leave it out.",
    )


@contextmanager
def reading_settings() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # they may be YAML, JSON or any Python
        raise RequestError(
            f"Invoke, which reads the command line, cannot read its settings: {error}",
            "Mend your ~/.invoke.* or /etc/invoke.* file, or unset your INVOKE_* variables.",
        ) from error


def refuse_dry_settings(config: invoke.Config) -> None:
    """Of Invoke's settings, only this one promises something that a task would break."""
    with reading_settings():
        config.load_shell_env()
        is_dry = config.run.dry
    if is_dry and "INVOKE_RUN_DRY" in os.environ:
        raise RequestError(f"INVOKE_RUN_DRY is set. {_NO_TRIAL}", "Run `unset INVOKE_RUN_DRY`.")
    if is_dry:
        raise RequestError(
            f"One of Invoke's files, such as ~/.invoke.yaml, sets run.dry. {_NO_TRIAL}",
            "Remove the setting, or put INVOKE_RUN_DRY=0 before the command.",
        )
