import re
from dataclasses import replace

import pytest

from provision.devices.choice import choose
from provision.devices.clinfo.paste import parse
from provision.doctor import diagnosis
from provision.errors import RequestError
from tests.unit.devices.machines import (
    CPU,
    DETAILED_FORMS,
    POCL,
    RTX,
    WSL,
    Chip,
    as_json,
    colon,
    full,
    listed,
    raw,
)


def ids_and_names(text):
    return [(device.ids, device.name) for device in parse(text).devices]


def codes(machine):
    return [finding.code for finding in diagnosis.of_inventory(parse(full(machine))).findings]


@pytest.mark.parametrize("form", DETAILED_FORMS)
def test_each_form_gives_every_value(form):
    gpu = parse(form(WSL)).devices[1]
    assert (gpu.platform, gpu.driver, gpu.c_version) == (POCL, "6.0", "OpenCL C 1.2")
    assert (gpu.compute_units, gpu.work_group_size) == (28, 256)
    assert gpu.work_item_sizes == (1024, 1024, 64)
    assert gpu.atomics == ("cl_khr_global_int32_base_atomics",)


def test_the_halves_of_a_split_post_give_ids_only_together():
    text = full(WSL)
    middle = text.index("  Device Name", text.index("Device Extensions"))
    first, second = text[:middle] + "...<CONTINUED>\n", "And the rest:\n" + text[middle:]
    assert choose(parse(first)).verdict == "unknown"
    assert ids_and_names(second) == [(None, RTX.name)]
    assert choose(parse(first + second)).ids == (0, 1)


def test_a_device_left_out_with_no_mark_takes_the_ids_with_it():
    text = re.sub(r"(?s)  Device Name +cpu.*?\n\n", "", full(WSL), count=1)
    assert ids_and_names(text) == [(None, RTX.name)]


def test_grepped_names_have_no_ids_and_no_repeats():
    text = "".join(re.findall(r".*Device Name.*\n", full(WSL)))
    assert ids_and_names(f'$ clinfo | grep "Device Name"\n{text}') == [
        (None, CPU.name),
        (None, RTX.name),
    ]


def test_quoted_json_on_one_line():
    assert parse(as_json(WSL).replace("\n", " > ")) == parse(as_json(WSL))


def test_the_raw_list():
    assert ids_and_names("0: Clover\n1: NVIDIA CUDA\n1.0: NVIDIA T4\n") == [((1, 0), "NVIDIA T4")]


def test_a_list_beside_the_full_form_adds_no_device():
    assert parse(listed(WSL) + full(WSL)) == parse(full(WSL))


def test_of_two_runs_the_last_is_judged_and_that_is_said():
    found = diagnosis.of_inventory(parse(full([(POCL, [CPU])]) + full(WSL)))
    assert found.choice.ids == (0, 1)
    assert "several-listings" in [finding.code for finding in found.findings]


def test_extensions_that_a_terminal_wrapped():
    text = colon([("NVIDIA CUDA", [RTX])]).replace("cl_khr_fp64", "cl_khr_f\np64")
    assert parse(text).devices[0].fp64 is True


def test_amds_own_double_extension_is_not_enough():
    text = colon([("AMD", [RTX, CPU])]).replace("cl_khr_fp64", "cl_amd_fp64")
    assert parse(text).devices[0].fp64 is False


def test_a_failed_query_is_unknown():
    failure = "<printDeviceInfo:12: get CL_DEVICE_TYPE : error -30>"
    inventory = parse(raw([("X", [RTX])]).replace("CL_DEVICE_TYPE_GPU", failure))
    assert [device.type for device in inventory.devices] == ["unknown"]
    assert choose(inventory).verdict == "unknown"


def test_other_tools_beside_clinfo_add_nothing():
    rocminfo = "Agent 2\n  Name:  gfx1030\n  Marketing Name:  Radeon\n  Device Type:  GPU\n"
    prose = "I think the Device Name is wrong.\n"
    assert parse(prose + colon(WSL) + rocminfo).devices == parse(colon(WSL)).devices


def test_offline_devices_are_not_devices():
    offline = (
        "  Number of offline devices (AMD)  1\n  Device Name  Hawaii\n  Device Type  GPU\nNULL"
    )
    assert parse(full(WSL).replace("NULL", offline)) == parse(full(WSL))


@pytest.mark.parametrize(
    "text",
    ["Number of platforms   0", "ERROR: clGetPlatformIDs(-1001)", '{ "platforms" : [ ] }'],
)
def test_no_platform_is_certainly_no_gpu(text):
    assert choose(parse(text)).verdict == "no-gpu"


@pytest.mark.parametrize(
    "text",
    [
        "clinfo: command not found",
        "Name: numpy\nVersion: 2.1\n",
        "1: first\n2: second\n",
        '{"platforms": ["linux", "osx"]}',
        '{"platforms": ' + "[" * 100_000,
        "    Device #0: a CUDA tool's listing",
    ],
    ids=lambda text: text[:20],
)
def test_other_text_is_refused(text):
    with pytest.raises(RequestError, match="not clinfo's output"):
        parse(text)


@pytest.mark.parametrize("count", [300, 30_000])
def test_more_devices_than_any_machine_has_are_refused(count):
    with pytest.raises(RequestError, match="one run of clinfo"):
        parse("".join(f"Device Name d{number}\n" for number in range(count)))


@pytest.mark.parametrize(
    "integrated",
    [Chip("gfx90c", gib=32, unified=True), Chip("AMD Radeon(TM) Graphics", gib=32, units=8)],
)
def test_a_discrete_gpu_comes_before_an_integrated_one(integrated):
    assert choose(parse(full([("AMD", [integrated]), ("NVIDIA CUDA", [RTX])]))).ids == (1, 0)


def test_a_card_that_rocm_cannot_name_is_still_discrete():
    apu, card = Chip("AMD Radeon Graphics", gib=32, units=2), Chip("AMD Radeon Graphics", units=48)
    assert choose(parse(full([("AMD", [apu, card])]))).ids == (0, 1)


def test_one_chip_under_two_drivers_is_one_gpu_and_its_makers_driver_wins():
    machine = [*WSL, ("NVIDIA CUDA", [RTX])]
    assert choose(parse(full(machine))).ids == (1, 0)
    assert codes(machine) == ["gpu-not-first", "same-chip-twice"]


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        ([("NVIDIA CUDA", [RTX])], []),
        ([("NVIDIA CUDA", [RTX, RTX])], ["several-gpus"]),
        ([("NVIDIA CUDA", [RTX]), ("rusticl", [])], ["empty-platform"]),
        ([(POCL, []), ("NVIDIA CUDA", [RTX])], ["empty-first-platform"]),
        ([(POCL, [CPU])], ["cpu-only"]),
        ([(POCL, [replace(CPU, version="1.2 pocl x-generic")])], ["cpu-only", "pocl-unknown-cpu"]),
        ([("Intel", [replace(RTX, fp64=False), CPU])], ["no-fp64"]),
        ([("Clover", [replace(RTX, version="1.1")])], ["opencl-too-old"]),
        ([("Clover", [])], ["no-device", "empty-platform"]),
        ([], ["no-platform"]),
    ],
)
def test_findings_about_devices(machine, expected):
    assert codes(machine) == expected


def test_an_unavailable_gpu_is_not_picked():
    text = full([("X", [RTX])]).replace("  Max compute", "  Device Available  No\n  Max compute")
    found = diagnosis.of_inventory(parse(text))
    assert (found.choice.verdict, found.findings[0].code) == ("no-gpu", "device-unavailable")
