"""Asking Stan about a model and its data, before they go to where a mistake takes hours to show."""

from contextlib import ExitStack

from requests import RequestException

from provision import output
from provision.backends.environment import Environment
from provision.environments import records
from provision.environments.opening import open_in_scratch
from provision.environments.probing import ProbeError, Prober
from provision.errors import RequestError, StanforgeError
from provision.model import stanc
from provision.model.workload import Workload
from stanforge_inside.answers import RefusedError

_PATIENCE = 3600


def check(workload: Workload, env: str | None) -> None:
    """Any environment will do, because each has the same Stan and nothing runs on the device."""
    workload.require_well_formed()
    built = records.all_records()
    built.sort(key=lambda it: (it.name != env, it.stock, it.target != "pocl-cpu"))
    with ExitStack() as stack:
        for record in built:
            try:
                environment = stack.enter_context(open_in_scratch(record))
            except (StanforgeError, RequestException):  # it is gone, or its engine cannot start it
                continue
            with output.step(f"Checking the model and its data with {record.name}"):
                _ask_stan(environment, workload)
            return
    output.note(
        "Stan has not checked the model and its data, because no environment is ready here. "
        "For that, run `stanforge build` and export again."
    )


def _ask_stan(environment: Environment, workload: Workload) -> None:
    prober = Prober(environment)
    workload.write(environment.folder)
    if refusal := stanc.refusal(environment, _PATIENCE):
        raise RequestError(
            f"stanc does not accept {workload.title}:\n{workload.in_users_words(refusal)}",
            "Mend the model. Nothing was written.",
        )
    try:
        prober.ask(bool, "data.require_read", workload.data_name, seconds=_PATIENCE)
    except RefusedError as error:
        raise RequestError(
            f"Stan does not accept the data:\n{workload.in_users_words(str(error))}",
            f"{'Mend the data' if workload.data else 'Add `--data FILE`'}. Nothing was written.",
        ) from error
    except ProbeError as error:
        raise StanforgeError(
            f"The model could not be built: {workload.in_users_words(str(error))}",
            "Run `stanforge verify`. Nothing was written.",
        ) from error
