"""Which device Stan should use."""

import re
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from provision.devices.inventory import Device, Ids, Inventory, version_number

Verdict = Literal["gpu", "no-gpu", "unknown"]

OLDEST_OPENCL = (1, 2)

_MOST_APU_UNITS = 16
_CPU_NAME = re.compile(
    r"^(cpu|pthread|basic)\b|\b(CPU|Processor|Xeon|EPYC|Ryzen|Core\(TM\)|llvmpipe|GenuineIntel)"
)
_GPU_NAME = re.compile(
    r"NVIDIA|GeForce|Quadro|Tesla|Radeon|Instinct|Graphics|\bArc\b|\bgfx\d|Apple M|Mali|Adreno"
)
_INTEGRATED_NAME = re.compile(
    r"HD Graphics|Iris|Intel\(R\) Graphics|(Arc|Radeon) ?(\(TM\))? Graphics|Vega \d+ Graphics"
    r"|Radeon \d{3}M\b|Tegra"
)
_THIRD_PARTY_DRIVER = re.compile("Portable Computing Language|Clover|rusticl|OpenCLOn12|clvk")


@dataclass(frozen=True)
class Choice:
    verdict: Verdict
    device: Device | None = None
    """The one to use, when the verdict is "gpu"."""
    likely: Device | None = None
    """A guess, when the verdict is "unknown"."""

    @property
    def ids(self) -> Ids | None:
        return self.device.ids if self.device else None


def named_like_a_cpu(name: str) -> bool:
    return bool(_CPU_NAME.search(name))


def too_old(device: Device) -> bool:
    return (version_number(device.version) or OLDEST_OPENCL) < OLDEST_OPENCL


def suits_stan(device: Device) -> bool | None:
    """Whether this is a GPU on which Stan can run; None if too little is known."""
    if device.type in ("CPU", "accelerator") or too_old(device):
        return False
    if device.fp64 is False or device.available is False:
        return False
    return True if device.type == "GPU" and device.fp64 and version_number(device.version) else None


def integrated(device: Device) -> bool:
    """ROCm says that an APU has memory of its own, so the name counts too. It also calls any
    card that it does not know "Radeon Graphics", so the name counts only for a small chip."""
    small = (device.compute_units or 0) <= _MOST_APU_UNITS
    return bool(device.shares_host_memory or (small and _INTEGRATED_NAME.search(device.title)))


def _rank(device: Device) -> tuple[bool, bool, int]:
    """Memory is rounded, so that the first of two like cards wins."""
    third_party = bool(_THIRD_PARTY_DRIVER.search(device.platform or ""))
    return integrated(device), third_party, -round((device.memory_bytes or 0) / 2**30)


def _may_be_a_gpu(device: Device) -> bool:
    by_name = _GPU_NAME.search(device.title) and not named_like_a_cpu(device.title)
    return suits_stan(device) is not False and (device.type == "GPU" or bool(by_name))


def choose(inventory: Inventory) -> Choice:
    suitable = [device for device in inventory.devices if device.ids and suits_stan(device)]
    if suitable:
        return Choice("gpu", min(suitable, key=_rank))
    if inventory.complete and all(suits_stan(device) is False for device in inventory.devices):
        return Choice("no-gpu")
    candidates = filter(_may_be_a_gpu, inventory.devices)
    return Choice("unknown", likely=min(candidates, key=_rank, default=None))


def _chip(device: Device) -> str:
    """Drivers add their own prefixes and brackets to a chip's name."""
    name = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", device.board or device.name or "")
    return re.sub(r"\W", "", name).lower()


def twins(inventory: Inventory) -> list[tuple[Device, Device]]:
    """Pairs that are one chip under two platforms."""
    chips = [(device, chip) for device in inventory.devices if len(chip := _chip(device)) > 4]
    return [
        (one, other)
        for (one, its), (other, theirs) in combinations(chips, 2)
        if one.ids and other.ids and one.ids[0] != other.ids[0] and one.type == other.type
        if its.endswith(theirs) or theirs.endswith(its)
    ]
