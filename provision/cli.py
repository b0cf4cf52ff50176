"""Invoke, mended: exit statuses, plain errors, and tasks on one line that agree."""

import signal
import sys
from importlib.metadata import version
from types import FrameType
from typing import Any

import invoke
from invoke.exceptions import ParseError
from requests import RequestException

from provision import output
from provision.commands import namespace
from provision.commands.working import command_after_dashes
from provision.environments.records import Record
from provision.errors import RequestError, StanforgeError, suggest

_CORE_OPTIONS = {"help", "version", "list", "complete", "print-completion-script"}


def agree(calls: list[invoke.Call]) -> None:
    """In `build verify --target T`, Invoke would give the option to verify alone."""
    build = next((call for call in calls if call.called_as == "build"), None)
    if build is None:
        return
    for call in calls[calls.index(build) + 1 :]:
        if call.called_as == "build":
            agree(calls[calls.index(call) :])
            return
        if "env" not in call.kwargs or "target" not in call.kwargs:
            continue
        for option in ("target", "stock"):
            ours, theirs = build.kwargs.get(option), call.kwargs.get(option)
            if call.kwargs["env"] or (ours and theirs and ours != theirs):
                raise RequestError(
                    f"`build` and `{call.called_as}` name different environments.",
                    "Give --target once and leave out --env, or run them as two commands.",
                )
            build.kwargs[option] = ours or theirs


def require_run_last(calls: list[invoke.Call], argv: list[str]) -> None:
    """Checked before any task starts. Invoke reads `run clean` as two tasks."""
    names = [call.called_as for call in calls]
    if "run" in names:
        command_after_dashes(argv)
    elif "--" in argv:
        raise RequestError("Only run takes `--`.", "Run `stanforge run -- COMMAND`.")
    if working := {"run", "shell"} & {*names[:-1]}:
        raise RequestError(
            f"Nothing can follow {working.pop()}, and '{names[-1]}' does.",
            "Run them as two commands.",
        )


def require_values(argv: list[str]) -> None:
    """Invoke lets an option that can be repeated go without a value."""
    own = argv[: argv.index("--")] if "--" in argv else argv
    for word, following in zip(own, [*own[1:], "--"], strict=True):
        if word in ("--with", "--add", "--mount") and following.startswith("--"):
            raise RequestError(f"{word} needs a value.", "Give it one, or leave it out.")


def name_the_model(words: list[str]) -> list[str]:
    """`explain MODEL` is `explain --model MODEL`. Invoke has no argument that may be left out."""
    options = {each.name for each in namespace["explain"].get_arguments() if each.takes_value}
    for at in range(words.index("explain") + 1, len(words)) if "explain" in words else ():
        if words[at] in namespace.task_names:
            break
        is_value = words[at - 1].removeprefix("--").replace("-", "_") in options
        if not (words[at].startswith("--") or words[at] == "-h" or is_value):
            return [*words[:at], "--model", *words[at:]]
    return words


class Executor(invoke.Executor):
    """Used by `stanforge`, and by bare `invoke` through invoke.yaml."""

    def execute(self, *tasks: Any) -> dict[Any, Any]:
        output.escape_what_cannot_be_encoded()
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:  # nohup has its own
                signal.signal(number, _stop)
        try:
            self._execute_in_turn(self.normalize(tasks))
        except StanforgeError as error:
            output.error(str(error))
            sys.exit(error.exit_status)
        except RequestException as error:  # the docker SDK's APIError is one
            output.error(f"Docker failed: {error}\nCheck that `docker info` works, and try again.")
            sys.exit(1)
        except BrokenPipeError:
            sys.exit(128 + signal.SIGPIPE)
        except OSError as error:
            output.error(f"{error}\nCheck the path, its permissions and the free space.")
            sys.exit(1)
        except KeyboardInterrupt:
            _stop(signal.SIGINT, None)
        return {}

    def _execute_in_turn(self, calls: list[invoke.Call]) -> None:
        require_values(sys.argv)
        require_run_last(calls, sys.argv)
        agree(calls)
        built = None
        for call in calls:
            if built and "env" in call.kwargs and "target" in call.kwargs:
                call.kwargs["env"] = built.name
            result = super().execute((str(call.called_as), call.kwargs))[call.task]
            if isinstance(result, Record):
                built = result


def _stop(number: int, _frame: FrameType | None) -> None:
    output.error("Stopped. Environments that were already built are untouched.")
    sys.exit(128 + number)


class Program(invoke.Program):
    def print_columns(self, tuples: Any) -> None:
        """Leaves out of the help those options of Invoke's that no task here obeys."""
        hidden = {f"--{argument.name}" for argument in self.core_args()}
        hidden -= {f"--{name}" for name in _CORE_OPTIONS}
        super().print_columns(
            [row for row in tuples if not hidden & set(row[0].replace("=", " ").split())]
        )

    def parse_core(self, argv: list[str] | None) -> None:
        try:
            super().parse_core(argv)
        except ParseError as error:
            raise self._usage(error) from error

    def parse_tasks(self) -> None:
        self.core.unparsed = name_the_model(self.core.unparsed)
        try:
            super().parse_tasks()
        except ParseError as error:
            raise self._usage(error) from error

    def parse_cleanup(self) -> None:
        try:
            super().parse_cleanup()
        except ParseError as error:
            raise self._usage(error) from error

    def _usage(self, error: ParseError) -> invoke.Exit:
        context = error.context
        command = context.name if context and context.name else None
        message = f"{error}\nRun `stanforge {command + ' ' if command else ''}--help`."
        if str(error).startswith("No idea what"):
            word = str(error).split("'")[1]
            known = context.flags if context and word.startswith("-") else namespace.task_names
            message = f"'{word}' is not a command or an option here.\n{suggest(word, known)}"
            if "run" in self.argv and "--" not in self.argv and not word.startswith("-"):
                message = f"run needs `--` before the command.\nRun `stanforge run -- {word} ...`."
        output.error(message)
        return invoke.Exit(code=RequestError.exit_status)


def main() -> None:
    Program(
        name="stanforge",
        binary="stanforge",
        version=version("stanforge"),
        namespace=namespace,
        executor_class=Executor,
    ).run()
