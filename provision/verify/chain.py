"""The chain of checks, from the host's driver to a sampled posterior."""

from itertools import takewhile

from provision.backends.environment import Environment
from provision.devices.checks import run_checks
from provision.devices.driver_checks import check_driver
from provision.environments.opening import open_in_scratch
from provision.environments.probing import Prober
from provision.environments.records import Record
from provision.host import Host
from provision.recipe.targets import Target
from provision.verify.algorithms import algorithm_checks
from provision.verify.conformance.cases import load_suite
from provision.verify.conformance.checks import ConformanceChecks
from provision.verify.device import device_checks
from provision.verify.interfaces import interface_checks
from provision.verify.lock import lock_check
from provision.verify.report import Report
from provision.verify.stan import StanChecks


def verify(record: Record, full: bool = False) -> Report:
    with open_in_scratch(record) as environment:
        return verify_open(environment, record, record.load_target(), Host.here(), full)


def verify_open(
    environment: Environment, record: Record, target: Target, host: Host, full: bool = False
) -> Report:
    rebuild = (
        f"Build it afresh: `stanforge clean --env {record.name}`, then `{record.build_command}`."
    )
    prober = Prober(environment)
    device, outcomes = check_driver(prober, target, host, rebuild)
    # It comes before the first check that needs a package, because it may be the cause.
    access = dict(takewhile(lambda item: item[0] != "loader", outcomes.items()))
    outcomes = run_checks([lock_check(environment, record, rebuild)], access) | outcomes
    checks = device_checks(prober, rebuild)
    checks += StanChecks(prober, device.name if device else "", record, rebuild).checks()
    checks += interface_checks(prober, record, rebuild)
    if full:
        checks += algorithm_checks(prober, record, rebuild)
        checks += ConformanceChecks(prober, load_suite(), record.stock, rebuild).checks()
    return Report(record.target, record.name, device, run_checks(checks, outcomes))
