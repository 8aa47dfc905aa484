"""Which devices are one piece of hardware. The machines are synthetic."""

import pytest

from devcheck.model.device import Device, Driver, Stack
from devcheck.model.inventory import take_inventory
from devcheck.model.machine import AMD, INTEL, NVIDIA
from devcheck.model.report import Report
from devcheck.scanner.hardware import tidy_device


def device(device_id, name, vendor_id=NVIDIA, **fields):
    kind = device_id.partition(":")[0]
    runtime = {"vulkan": "wgpu", "metal": "wgpu", "opencl": "opencl"}.get(kind, "torch")
    return tidy_device(Device(device_id, runtime, name, False, kind, vendor_id=vendor_id, **fields))


def groups(*devices, drivers=()):
    take_inventory(Report(devices=list(devices), stacks=[Stack("wgpu", drivers=list(drivers))]))
    return [each.hardware for each in devices]


def test_equal_cards_stay_apart_and_addresses_outrank_order():
    assert groups(
        device("cuda:0", "NVIDIA H100", pci_address="0000:01:00.0"),
        device("cuda:1", "NVIDIA H100", pci_address="0000:02:00.0"),
        device("vulkan:0", "NVIDIA H100"),
        device("vulkan:1", "NVIDIA H100"),
        device("opencl:0", "NVIDIA H100", pci_address="0000:02:00.0"),
    ) == ["gpu0", "gpu1", "gpu0", "gpu1", "gpu1"]


def test_amd_stacks_name_one_card_in_three_ways():
    assert groups(
        device("rocm:0", "AMD Radeon Graphics", AMD),
        device("vulkan:0", "AMD Radeon RX 6800 (RADV NAVI21)", AMD),
        device("opencl:0", "gfx1030", AMD),
    ) == ["gpu0", "gpu0", "gpu0"]


def test_two_drivers_each_list_both_of_two_equal_cards():
    cards = [device(f"vulkan:{n}", "AMD Radeon RX 6800", AMD) for n in range(4)]
    drivers = [
        Driver("radv", "vulkan", devices=["vulkan:0", "vulkan:1"]),
        Driver("amdvlk", "vulkan", devices=["vulkan:2", "vulkan:3"]),
    ]
    assert groups(*cards, drivers=drivers) == ["gpu0", "gpu1", "gpu0", "gpu1"]


def test_unequal_cards_are_paired_by_name_whatever_their_order():
    assert groups(
        device("cuda:0", "NVIDIA GeForce RTX 4090"),
        device("cuda:1", "NVIDIA GeForce RTX 3060"),
        device("vulkan:0", "NVIDIA GeForce RTX 3060"),
        device("vulkan:1", "NVIDIA GeForce RTX 4090"),
    ) == ["gpu0", "gpu1", "gpu1", "gpu0"]


def test_a_stack_that_gives_the_only_card_another_address_does_not_make_it_two():
    assert groups(
        device("cuda:0", "NVIDIA H200", pci_address="0000:00:06.0"),
        device("opencl:0", "NVIDIA H200", pci_address="0000:00:00.6"),
    ) == ["gpu0", "gpu0"]


def test_a_card_that_torch_is_not_shown_is_a_second_one():
    assert groups(
        device("cuda:0", "NVIDIA H100"),
        device("vulkan:0", "NVIDIA H100"),
        device("vulkan:1", "NVIDIA H100"),
    ) == ["gpu0", "gpu0", "gpu1"]


def test_a_laptop_has_two_gpus():
    assert groups(
        device("cuda:0", "NVIDIA GeForce RTX 4060"),
        device("vulkan:0", "NVIDIA GeForce RTX 4060"),
        device("vulkan:1", "Intel(R) Graphics", INTEL, integrated=True),
    ) == ["gpu0", "gpu0", "gpu1"]


def test_a_mac_has_one():
    assert groups(
        device("mps:0", "Apple GPU", None, integrated=True),
        device("metal:0", "Apple M2", None, integrated=True),
        device("opencl:0", "Apple M2", 0x1027F00, integrated=True),
    ) == ["gpu0", "gpu0", "gpu0"]


@pytest.mark.parametrize("name", ["llvmpipe (LLVM 15)", "Microsoft Basic Render Driver"])
def test_software_that_calls_itself_a_gpu_is_not_believed(name):
    pretender = device("opencl:0", name, None)
    assert (pretender.software, groups(pretender)) == (True, ["cpu"])
