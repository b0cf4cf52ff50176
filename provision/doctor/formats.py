"""A diagnosis as text or as JSON."""

from collections.abc import Iterator
from dataclasses import asdict

from provision.devices.choice import integrated
from provision.devices.inventory import Device, Inventory, version_number
from provision.doctor import glossary
from provision.doctor.device_findings import in_r
from provision.doctor.diagnosis import Diagnosis
from provision.doctor.findings import Finding
from provision.output import wrapped
from provision.reading import printable


def as_json(found: Diagnosis, verbose: bool = False) -> dict[str, object]:
    likely = found.choice.likely
    return {
        "devices": [
            asdict(device) | ({"meanings": dict(glossary.explain(device))} if verbose else {})
            for device in found.inventory.devices
        ],
        "platforms": [asdict(platform) for platform in found.inventory.platforms],
        "complete": found.inventory.complete,
        "verdict": found.choice.verdict,
        "opencl_ids": found.choice.ids,
        "guessed_ids": likely.ids if likely else None,
        "findings": [asdict(finding) for finding in found.findings],
        "host": dict(found.layers),
    }


def _version(text: str | None) -> str:
    number = version_number(text)
    return f"{number[0]}.{number[1]}" if number else "?"


def _device(device: Device, chosen: bool, verbose: bool, width: int) -> Iterator[str]:
    ids = f"{device.ids[0]}:{device.ids[1]}" if device.ids else "?:?"
    yield f"  {ids}  {device.title}{'   <- use this one' if chosen else ''}"
    kind = "type ?" if device.type == "unknown" else device.type
    facts = [
        "integrated GPU" if kind == "GPU" and integrated(device) else kind,
        "fp64 " + {True: "yes", False: "no", None: "?"}[device.fp64],
        f"OpenCL {_version(device.version)}",
        f"OpenCL C {_version(device.c_version)}",
        f"{device.memory_bytes / 2**30:.1f} GiB" if device.memory_bytes else "memory ?",
        f"compute units {device.compute_units or '?'}",
        f"driver {device.driver or '?'}",
    ]
    yield wrapped(", ".join(facts), width, " " * 7, " " * 7)
    for term, meaning in glossary.explain(device) if verbose else ():
        yield f"       {term}: {meaning}."


def _listing(found: Diagnosis, verbose: bool, width: int) -> Iterator[str]:
    left = list(found.inventory.devices)
    for platform in found.inventory.platforms:
        index = "?" if platform.index is None else platform.index
        empty = " (no devices)" if platform.device_count == 0 else ""
        yield f"Platform {index}: {platform.name or '?'}{empty}"
        for device in list(left):
            if device.ids[0] == index if device.ids else device.platform == platform.name:
                left.remove(device)
                yield from _device(device, device is found.choice.device, verbose, width)
    for position, device in enumerate(left):
        if position == 0 or device.platform != left[position - 1].platform:
            yield f"Platform ?: {device.platform or '?'}"
        yield from _device(device, False, verbose, width)


def verdict(found: Diagnosis) -> str:
    best, likely = found.choice.device, found.choice.likely
    if best and best.ids:
        return (
            f"Use {best.title}: `{in_r(best)}` in R, or "
            f"`opencl platform={best.ids[0]} device={best.ids[1]}` for CmdStan."
        )
    if found.choice.verdict == "no-gpu":
        return "There is no GPU here that Stan can use."
    if likely and likely.ids:
        return f"This does not prove that Stan can use a GPU. As a guess: {likely.label}."
    if likely:
        return f"{likely.title} may suit Stan, but its opencl_ids are unknown."
    return "This does not show whether there is a GPU that Stan can use."


def _finding(finding: Finding, is_cause: bool, width: int) -> str:
    kind = "Cause" if is_cause else "Problem" if finding.problem else "Note"
    detail = wrapped(finding.detail, width, "  ", "  ")
    return f"{kind}: {finding.code}\n{detail}\n{wrapped(finding.remedy, width, '  -> ', ' ' * 5)}"


def paragraphs(found: Diagnosis, width: int, verbose: bool = False) -> dict[str, str]:
    """The text under each heading that has any."""
    findings = [
        _finding(finding, finding.problem and position == 0, width)
        for position, finding in enumerate(found.findings)
    ]
    error_alone = found.error is not None and found.inventory == Inventory()
    parts = {
        "Machine": "\n".join(f"{name:10} {printable(fact)}" for name, fact in found.layers.items()),
        "Devices": "\n".join(_listing(found, verbose, width)),
        "Verdict": "" if error_alone else wrapped(verdict(found), width),
        "Findings": "\n\n".join(findings),
    }
    return {heading: text for heading, text in parts.items() if text}
