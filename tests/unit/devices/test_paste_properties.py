"""Whatever is done to a paste, what is read from it is true of the machine."""

import re
from contextlib import suppress
from functools import partial

from hypothesis import strategies as st

from provision.devices.choice import choose
from provision.devices.clinfo.paste import parse
from provision.doctor import diagnosis, formats
from provision.errors import RequestError
from tests.unit.devices.machines import DETAILED_FORMS, Chip, colon, full, listed, raw
from tests.unit.properties import for_all

for_pastes = partial(for_all, examples=200, derandomize=True, database=None)

NAMES = ["NVIDIA T4", "gfx90c:xnack-", "Intel(R) Iris(R) Xe [0x9a49]", "APU with Radeon Graphics"]
chips = st.builds(
    Chip,
    name=st.sampled_from(NAMES),
    type=st.sampled_from(["GPU", "CPU"]),
    fp64=st.booleans(),
    version=st.sampled_from(["1.1", "1.2", "3.0"]),
    gib=st.integers(1, 80),
    unified=st.booleans(),
)
platforms = st.tuples(st.sampled_from(["NVIDIA CUDA", "Clover"]), st.lists(chips, max_size=3))
machines = st.lists(platforms, min_size=1, max_size=3)

MANGLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "quoted": lambda text: re.sub(r"(?m)^", "> ", text),
    "fenced": lambda text: f"Here is what I get:\n```console\n$ clinfo\n{text}\n```\nThanks!",
    "double spacing": lambda text: text.replace("\n", "\n\n"),
    "one line": lambda text: text.replace("\n", " "),
    "single spaces": lambda text: re.sub(r"[ \t]+", " ", text),
}
manglings = st.lists(st.sampled_from(list(MANGLINGS)), max_size=3, unique=True)


def mangled(text, names):
    for name in sorted(names, key=lambda name: name == "fenced"):
        text = MANGLINGS[name](text)
    return text


def truth(machine):
    return {(p, d): chip for p, (_, chips) in enumerate(machine) for d, chip in enumerate(chips)}


def usable(chip):
    return chip.type == "GPU" and chip.fp64 and chip.version != "1.1"


def assert_nothing_false(text, machine):
    try:
        inventory = parse(text)
    except RequestError:
        return
    real = truth(machine)
    for device in inventory.devices:
        if device.ids:
            chip = real[device.ids]
            assert chip.name.startswith(device.name or "")
            assert device.type in (chip.type, "unknown")
            assert device.fp64 in (chip.fp64, None)
            assert device.memory_bytes in (chip.gib << 30, None)
    choice = choose(inventory)
    assert choice.verdict != "no-gpu" or not any(map(usable, real.values()))
    assert choice.verdict != "gpu" or usable(real[choice.ids])


@for_pastes(machines, st.sampled_from(DETAILED_FORMS), manglings)
def test_a_mangled_paste_gives_the_whole_machine(machine, form, how):
    inventory = parse(mangled(form(machine), how))
    real = truth(machine)
    assert inventory.complete
    assert [(each.ids, each.name, each.type, each.memory_bytes) for each in inventory.devices] == [
        (ids, chip.name, chip.type, chip.gib << 30) for ids, chip in real.items()
    ]
    assert [each.fp64 for each in inventory.devices] == [chip.fp64 for chip in real.values()]
    assert choose(inventory).verdict == ("gpu" if any(map(usable, real.values())) else "no-gpu")


@for_pastes(machines, manglings)
def test_a_mangled_list_gives_ids_and_names_and_no_verdict(machine, how):
    inventory = parse(mangled(listed(machine), how))
    assert {each.ids: each.name for each in inventory.devices} == {
        ids: chip.name for ids, chip in truth(machine).items()
    }
    assert choose(inventory).verdict == "unknown"


@for_pastes(machines, st.sampled_from([*DETAILED_FORMS, listed]), st.data())
def test_a_paste_cut_at_any_character_says_nothing_false(machine, form, data):
    text = form(machine)
    assert_nothing_false(text[: data.draw(st.integers(0, len(text)))], machine)


@for_pastes(machines, st.sampled_from([*DETAILED_FORMS, listed]), st.data())
def test_a_paste_with_lines_left_out_says_nothing_false(machine, form, data):
    lines = form(machine).splitlines()
    start = data.draw(st.integers(0, len(lines)))
    end = data.draw(st.integers(start, len(lines)))
    mark = data.draw(st.sampled_from(["...", "[\u2026]", "<snip>", ".."]))
    assert_nothing_false("\n".join([*lines[:start], mark, *lines[end:], ""]), machine)


@for_pastes(machines, st.sampled_from([full, raw, colon]), st.data())
def test_a_paste_with_no_start_says_nothing_false(machine, form, data):
    lines = form(machine).splitlines(keepends=True)
    assert_nothing_false("".join(lines[data.draw(st.integers(0, len(lines))) :]), machine)


@for_pastes(machines, st.sampled_from([*DETAILED_FORMS, listed]), st.data())
def test_shuffled_lines_and_noise_are_refused_or_shown_as_text(machine, form, data):
    pieces = st.sampled_from(form(machine).splitlines(keepends=True)) | st.text(max_size=8)
    with suppress(RequestError):
        found = diagnosis.of_inventory(parse("".join(data.draw(st.lists(pieces, max_size=40)))))
        shown = "".join(formats.paragraphs(found, 80, verbose=True).values())
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", shown)
