"""From the journal that list_devices.py writes to an inventory."""

from dataclasses import dataclass, field
from typing import Any

from provision.devices.inventory import Failure, Inventory, Platform, make_device, shown


@dataclass
class Journal:
    """Steps are "loader", "platforms", "P/name", "P/devices", "P/D/QUERY" and "end"."""

    answers: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    deaths: dict[str, str] = field(default_factory=dict)
    """How the process ended, for each step that it did not survive."""

    def add(self, entries: list[dict[str, Any]]) -> None:
        self.answers |= {each["step"]: each["answer"] for each in entries if "answer" in each}
        self.errors |= {each["step"]: each["error"] for each in entries if "error" in each}

    def inventory(self) -> Inventory:
        platforms, devices = [], []
        for p in range(self.answers.get("platforms", 0)):
            name, count = shown(self.answers.get(f"{p}/name")), self.answers.get(f"{p}/devices")
            platforms.append(Platform(p, name, count))
            for d in range(count or 0):
                answers = {
                    step.removeprefix(f"{p}/{d}/"): answer
                    for step, answer in self.answers.items()
                    if step.startswith(f"{p}/{d}/")
                }
                devices.append(make_device((p, d), name, answers, all_extensions=True))
        counted = all(platform.device_count is not None for platform in platforms)
        failures = [self._failure(step, how, True) for step, how in self.deaths.items()]
        failures += [
            self._failure(step, f"answered '{error}'", fatal=step.count("/") < 2)
            for step, error in self.errors.items()
        ]
        complete = "platforms" in self.answers and counted
        return Inventory(tuple(platforms), tuple(devices), complete, "live", 1, tuple(failures))

    def _failure(self, step: str, how: str, fatal: bool) -> Failure:
        if "/" not in step:
            return Failure("OpenCL", f"{how} while the {step} loaded", fatal)
        platform, *_, query = step.split("/")
        name = shown(self.answers.get(f"{platform}/name")) or "unnamed"
        asked = query.lower().replace("_", " ")
        return Failure(f"Platform {platform} ({name})", f"{how} when asked for its {asked}", fatal)
