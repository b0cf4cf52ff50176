"""Whose GPU an error is about, so that its remedy is not for another maker's."""

import re

from provision.devices.choice import Choice

# A CPU's name has its maker in it too, so "AMD" and "Intel" alone say nothing.
_MARKS = {
    "nvidia": r"nvidia|\bcuda|libcuda|geforce|quadro|\btesla\b|\b[gr]tx ?\d",
    "amd": r"radeon|\brocm|\bgfx\d|amdgpu|amdocl|AMD-APP|AMD Accelerated|/dev/kfd|\bHSA_|\bhipErr"
    r"|\bInstinct\b|\bAMD GPU",
    "intel": r"\bintel\S* (\w+ )?(arc|iris|u?hd|graphics|gpu|data center gpu)\b"
    r"|igdrcl|intel-opencl",
}
_WSL = r"\bwsl|/dev/dxg|/mnt/c/"


def _named_in(text: str) -> list[str]:
    return [vendor for vendor, mark in _MARKS.items() if re.search(mark, text, re.IGNORECASE)]


def circumstances(text: str, choice: Choice) -> list[str]:
    """The keys of `remedy_for` that apply, best first. A listed GPU outranks the error's words."""
    device = choice.device or choice.likely
    listed = _named_in(f"{device.title} {device.platform}") if device else []
    vendors = listed or _named_in(text)
    on_wsl = vendors in ([], ["nvidia"]) and re.search(_WSL, text, re.IGNORECASE)
    return (["wsl"] if on_wsl else []) + (vendors if len(vendors) == 1 else [])
