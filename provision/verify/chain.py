"""The chain of probes, from the host's driver to a sampled posterior."""

from provision.backends.environment import Environment
from provision.environments.opening import open_environment
from provision.environments.records import Record
from provision.host import Host
from provision.recipe.targets import Target
from provision.scratch import scratch_folder
from provision.verify.checks import Outcome, Report, run_probes
from provision.verify.conformance.cases import load_suite
from provision.verify.conformance.probes import ConformanceProbes
from provision.verify.driver import DriverProbes
from provision.verify.inquiry import Inquiry
from provision.verify.interfaces import interface_probes
from provision.verify.stan import StanProbes


def verify(record: Record, full: bool = False) -> Report:
    with scratch_folder() as folder, open_environment(record, folder) as environment:
        return verify_open(environment, record, record.load_target(), Host.here(), full)


def verify_open(
    environment: Environment, record: Record, target: Target, host: Host, full: bool = False
) -> Report:
    rebuild = (
        f"Build it afresh: `stanforge clean --env {record.name}`, then `{record.build_command}`."
    )
    outcomes: dict[str, Outcome] = {}
    inquiry = Inquiry(environment)
    driver = DriverProbes(inquiry, target, host, outcomes, rebuild)
    run_probes(driver.probes(), outcomes)
    device = driver.device and {key: driver.device[key] for key in ("name", "type")}
    stan = StanProbes(inquiry, device["name"] if device else "", record.stock, rebuild)
    run_probes(stan.probes(), outcomes)
    run_probes(interface_probes(inquiry, record, rebuild), outcomes)
    if full:
        suite = ConformanceProbes(inquiry, load_suite(), record.stock, rebuild)
        run_probes(suite.probes(), outcomes)
    return Report(record.target, record.name, device, outcomes)
