"""clinfo's full, raw and colon forms. They print no ids, so an id is given only where the
counts and the order in the paste prove it."""

from dataclasses import replace

from provision.devices.clinfo.fields import fields
from provision.devices.clinfo.sections import Run, Section, runs
from provision.devices.inventory import Device, Inventory, Platform, make_device


def parse(text: str) -> Inventory | None:
    found = [_inventory(run) for run in runs(fields(text))]
    return replace(found[-1], listings=len(set(found))) if found else None


def _inventory(run: Run) -> Inventory:
    headed = [section for section in run.sections if section.count is not None]
    indices = _platform_indices(run, headed)
    complete = len(headed) == run.count and all(
        len(section.blocks) == section.count for section in headed
    )
    platforms, devices = [], []
    for position, (section, index) in enumerate(zip(headed, indices, strict=True)):
        in_summary = index is not None and index < len(run.names)
        name = section.name or (run.names[index or 0] if in_summary else None)
        platforms.append(Platform(index, name, section.count))
        is_last = position + 1 == len(headed)
        next_index = run.count if is_last else indices[position + 1]
        numbered = _numbered(
            section,
            adjoins_next=index is not None and next_index == index + 1,
            ends_paste=section is run.sections[-1] and not run.ended,
        )
        for number, block in enumerate(section.blocks):
            ids = (index, number) if index is not None and number < numbered else None
            # When every device is shown, no other can be hidden in a cut.
            answers = ((complete and block.after_gap) or {}) | block.answers
            devices.append(make_device(ids, name, answers, block.all_extensions))
    strays = _strays(run, devices)
    return Inventory(tuple(platforms), (*devices, *strays), complete and not strays)


def _platform_indices(run: Run, headed: list[Section]) -> list[int | None]:
    if len(headed) == run.count:
        return list(range(len(headed)))
    if run.count is None:
        return [None] * len(headed)
    indices: list[int | None] = []
    start = 0
    for section in headed:
        places = [i for i in range(start, len(run.names)) if run.names[i] == section.name]
        certain = places and (len(places) == 1 or not section.follows_gap)
        indices.append(places[0] if certain else None)
        start = places[0] + 1 if places else start
    return indices


def _numbered(section: Section, adjoins_next: bool, ends_paste: bool) -> int:
    """How many of the section's first devices are certainly at their own positions."""
    if len(section.blocks) == section.count and (adjoins_next or not section.has_gap):
        return len(section.blocks)
    if section.has_gap or ends_paste:
        return sum(not block.follows_gap for block in section.blocks)
    return 0  # devices were left out, and nothing marks where


def _strays(run: Run, placed: list[Device]) -> list[Device]:
    """Devices under no heading, but for the bare repeats that `clinfo | grep Name` leaves."""
    strays: list[Device] = []
    names = {device.name for device in placed}
    for section in run.sections:
        for block in section.blocks if section.count is None else ():
            device = make_device(None, None, block.answers, block.all_extensions)
            if device != Device(name=device.name) or device.name not in {None, *names}:
                strays.append(device)
                names.add(device.name)
    return strays
