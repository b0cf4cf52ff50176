"""Invoke, mended: exit statuses, plain errors, and no option that is taken and ignored."""

import errno
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from types import FrameType
from typing import Any, NoReturn

import invoke
from invoke.exceptions import ParseError
from invoke.parser.parser import Parser
from requests import RequestException

from provision import output
from provision.commands import core_options, line, memory, namespace
from provision.environments.records import Record
from provision.errors import RequestError, StanforgeError, suggest


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
        return
    except StanforgeError as error:
        failure = error
    except RequestException as error:  # the docker SDK's APIError is one
        remedy = "Check that `docker info` works, and try again."
        failure = StanforgeError(f"Docker failed: {error}", remedy)
    except BrokenPipeError:
        sys.exit(128 + signal.SIGPIPE)
    except MemoryError as error:
        traceback.clear_frames(error.__traceback__)  # they hold the data
        failure = memory.shortage()
    except OSError as error:
        failure = StanforgeError(str(error), "Check the path, its permissions and the free space.")
        if error.errno == errno.ENOMEM:
            failure = memory.shortage()
    except RuntimeError as error:
        if "can't start new thread" not in str(error):  # as when there is no room for its stack
            raise
        failure = memory.shortage()
    except KeyboardInterrupt:
        _stop(signal.SIGINT, None)
    output.error(str(failure))
    sys.exit(failure.exit_status)


def _stop(number: int, _frame: FrameType | None) -> NoReturn:
    output.error("Stopped. To finish, run the command again.")
    sys.exit(128 + number)


class Executor(invoke.Executor):
    """Used by `stanforge`, and by bare `invoke` through invoke.yaml."""

    def execute(self, *tasks: Any) -> dict[Any, Any]:
        output.escape_what_cannot_be_encoded()
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:  # nohup has its own
                signal.signal(number, _stop)
        with _plain_errors():
            self._refuse_core_options()
            self._execute_in_turn(self.normalize(tasks))
        return {}

    def _refuse_core_options(self) -> None:
        """Invoke has merged those that follow a task with those before it, too late to obey."""
        parser = Parser(self.collection.to_contexts(), invoke.Program().initial_context)
        core_options.refuse(parser.parse_argv(self.core.unparsed)[0], ())
        core_options.refuse(self.core[0], core_options.FINDING_TASKS)
        core_options.refuse_dry_settings(self.config)

    def _execute_in_turn(self, calls: list[invoke.Call]) -> None:
        line.require_values(calls, sys.argv)
        line.require_run_last(calls, sys.argv)
        line.agree(calls)
        built = None
        for call in calls:
            if built and line.uses_environment(call):
                call.kwargs["env"] = built.name
            result = super().execute((str(call.called_as), call.kwargs))[call.task]
            if isinstance(result, Record):
                built = result


class Program(invoke.Program):
    def core_args(self) -> list[invoke.Argument]:
        """Invoke would meet a word in the place of a number with a traceback."""
        arguments = super().core_args()
        for argument in arguments:
            argument.kind = str if argument.kind is int else argument.kind
        return arguments

    def print_columns(self, tuples: Any) -> None:
        hidden = core_options.hidden_flags()
        super().print_columns(
            [row for row in tuples if not hidden & set(row[0].replace("=", " ").split())]
        )

    def create_config(self) -> None:
        with core_options.reading_settings():
            super().create_config()

    def update_config(self, merge: bool = True) -> None:
        with core_options.reading_settings():
            super().update_config(merge)

    def parse_core_args(self) -> None:
        with self._explaining_usage():
            super().parse_core_args()
        core_options.refuse(self.core[0], self._obeyed())

    def parse_tasks(self) -> None:
        self.core.unparsed = line.name_the_model(self.core.unparsed)
        with self._explaining_usage():
            super().parse_tasks()
        core_options.refuse(self.core[0], self._obeyed())

    def parse_cleanup(self) -> None:
        with self._explaining_usage():
            super().parse_cleanup()

    def execute(self) -> None:
        """Invoke's would take another executor from the user's settings."""
        Executor(self.collection, self.config, self.core).execute(*self.tasks)

    def _obeyed(self) -> tuple[str, ...]:
        return (*core_options.SHOWN, *["list-format"] * bool(self.args.list.value))

    @contextmanager
    def _explaining_usage(self) -> Iterator[None]:
        try:
            yield
        except ParseError as error:
            raise self._usage(error) from error

    def _usage(self, error: ParseError) -> RequestError:
        context = error.context
        if not str(error).startswith("No idea what"):
            command = f"{context.name} " if context and context.name else ""
            return RequestError(str(error), f"Run `stanforge {command}--help`.")
        word = str(error).split("'")[1]
        if word == "--dry-run":
            return core_options.refusal(word)
        if "run" in self.argv and "--" not in self.argv and not word.startswith("-"):
            remedy = f"Run `stanforge run -- {word} ...`."
            return RequestError("run needs `--` before the command.", remedy)
        known = context.flags if context and word.startswith("-") else namespace.task_names
        offered = {*known} - core_options.hidden_flags() or {"--help"}
        return RequestError(f"'{word}' is not a command or an option here.", suggest(word, offered))


def main() -> None:
    program = Program(
        name="stanforge", binary="stanforge", version=version("stanforge"), namespace=namespace
    )
    with _plain_errors():
        program.run()
