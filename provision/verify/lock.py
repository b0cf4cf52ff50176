"""The check that Python and R load the packages of the environment's lock."""

from provision import stored
from provision.backends.environment import Environment
from provision.backends.parts.installed import LOCK
from provision.devices.checks import Check, Outcome, failed, passed
from provision.environments import agreement
from provision.environments.probing import ProbeError
from provision.environments.records import Record
from provision.recipe import locks


def lock_check(environment: Environment, record: Record, rebuild: str) -> Check:
    def check() -> Outcome:
        copy = environment.folder / "lock.toml"
        copied = environment.run(["cp", f"{environment.root}/{LOCK}", str(copy)], 60)
        if copied.status:
            raise ProbeError(copied.stderr.strip())
        lock = stored.load_versioned_toml(locks.Lock, copy, locks.FORMAT)
        if found := agreement.differences(record, lock):
            return failed("\n".join(found), agreement.remedy(record))
        return passed("Python's and R's locked packages are as they were installed")

    return Check("lock", "Comparing the packages with the lock", check, rebuild)
