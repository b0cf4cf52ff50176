"""What `devices` and `doctor` find, from whichever source they are given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from provision.devices import probe
from provision.devices.choice import Choice, choose
from provision.devices.clinfo import paste
from provision.devices.inventory import Inventory
from provision.doctor import device_findings, messages
from provision.doctor.findings import Finding, cause_first
from provision.doctor.host import gather, judge, loading
from provision.doctor.host.facts import Facts
from provision.environments.records import Record
from provision.errors import StanforgeError, UnavailableError
from provision.reading import read_text


@dataclass(frozen=True)
class Diagnosis:
    inventory: Inventory
    choice: Choice
    findings: list[Finding]
    layers: Mapping[str, str] = field(default_factory=dict)
    error: str | None = None

    @property
    def exit_status(self) -> int:
        if any(finding.problem for finding in self.findings):
            return StanforgeError.exit_status
        codes = {finding.code for finding in self.findings}
        error_alone = self.error is not None and self.inventory == Inventory()
        settled = "unknown-error" not in codes and (self.choice.verdict == "gpu" or error_alone)
        return 0 if settled else UnavailableError.exit_status


def for_devices(clinfo: str | None, record: Record | None) -> Diagnosis:
    """Of a paste, or an environment, or else this machine."""
    if clinfo:
        return of_inventory(paste.read(clinfo))
    return _of_environment(record) if record else _of_host_devices()


def for_doctor(clinfo: str | None, error: str | None) -> Diagnosis:
    """Of a paste, an error message or both, or else this machine."""
    pasted = of_inventory(paste.read(clinfo)) if clinfo else None
    if error:
        return with_error(pasted, read_text("-", "the error message") if error == "-" else error)
    return pasted or of_facts(gather.facts())


def of_inventory(inventory: Inventory, more: Iterable[Finding] = ()) -> Diagnosis:
    choice = choose(inventory)
    findings = cause_first([*more, *device_findings.judge(inventory, choice)])
    if any(finding.code == "no-loader" for finding in findings):  # so nothing was asked
        findings = [finding for finding in findings if finding.code != "no-platform"]
    return Diagnosis(inventory, choice, findings)


def of_facts(facts: Facts) -> Diagnosis:
    found = of_inventory(facts.inventory, judge.judge(facts, choose(facts.inventory)))
    return replace(found, layers=judge.summary(facts))


def _of_host_devices() -> Diagnosis:
    opencl, inventory = gather.devices()
    no_gpu = choose(inventory).verdict != "gpu"
    more = [*loading.judge_loader(opencl, no_gpu), *judge.built(gather.environments())]
    found = of_inventory(inventory, more)
    return replace(found, layers={"loader": opencl.loader.path} if opencl.loader else {})


def _of_environment(record: Record) -> Diagnosis:
    """An environment has one driver and no settings, so advice about a host's does not apply."""
    found = of_inventory(probe.in_environment(record))
    remedy = f"Run `stanforge verify --env {record.name}`."
    findings = [
        replace(each, remedy=remedy) if each.problem and each.code != "cpu-only" else each
        for each in found.findings
    ]
    return replace(found, findings=findings)


def with_error(found: Diagnosis | None, text: str) -> Diagnosis:
    """The error is what the user came with, so it goes first."""
    found = found or Diagnosis(Inventory(), Choice("unknown"), [])
    recognised = messages.recognise(text, found.inventory, found.choice)
    codes = {finding.code for finding in recognised}
    findings = [*recognised, *(each for each in found.findings if each.code not in codes)]
    return replace(found, findings=sorted(findings, key=lambda each: not each.problem), error=text)
