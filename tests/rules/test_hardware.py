"""The report's one list of hardware, and that all who describe the machine follow it."""

import json
from pathlib import Path

import msgspec
import pytest

from devcheck import load_report
from devcheck.gate import GateOptions, judge
from devcheck.model.inventory import take_inventory
from devcheck.model.machine import AMD, NVIDIA, Adapter
from devcheck.render import reach, render
from devcheck.rules.engine import diagnose
from devcheck.rules.reach import survey
from tests.rules import machines as m
from tests.support import reports

FORMATS = ("text", "markdown", "html")


def scanned(report, *adapters):
    report.facts.adapters += adapters
    take_inventory(report)
    report.findings = diagnose(report)
    report.verdict = judge(report, GateOptions())
    return report


def descriptions(report):
    """What `devices` and each format of a scan say."""
    texts = [reach.render(survey(report), "text"), *(render(report, each) for each in FORMATS)]
    return [" ".join(text.split()) for text in texts]


def test_each_piece_of_hardware_is_listed_once_and_its_devices_point_at_it():
    report = scanned(m.nvidia(count=2), m.ASPEED, m.INTEL_UHD)
    assert [(each.id, each.kind, each.vendor, each.devices) for each in report.hardware] == [
        ("gpu0", "gpu", "NVIDIA", ["cuda:0", "vulkan:1", "opencl:1"]),
        ("gpu1", "gpu", "NVIDIA", ["cuda:1", "vulkan:2", "opencl:2"]),
        ("gpu2", "integrated-gpu", "Intel", []),
        ("display0", "display-only", "", []),
        ("cpu", "cpu", "", ["cpu", "vulkan:0", "opencl:0"]),
    ]
    owners = {device: each.id for each in report.hardware for device in each.devices}
    assert {device.id: device.hardware for device in report.devices} == owners
    listed = msgspec.to_builtins(survey(report).hardware)
    assert [each | {"reach": []} for each in listed] == [
        each | {"reach": []} for each in msgspec.to_builtins(report.hardware)
    ]


@pytest.mark.parametrize(
    "adapter", [m.ASPEED, Adapter(0x1234, 0x1111), Adapter(AMD, 0x515E), Adapter(NVIDIA, 0x0A65)]
)
def test_a_console_or_a_virtual_display_is_no_gpu_anywhere(adapter):
    for text in descriptions(scanned(m.linux(), adapter)):
        assert "has no GPU" in text or "No GPU was found" in text
        assert "Display adapter: " in text and "GPU: " not in text.replace("no GPU: ", "")


def test_an_old_card_that_a_stack_lists_is_not_also_a_display_adapter():
    report = m.linux()
    m.add_driver(report, "opencl", "mesa.icd", "AMD CAICOS", vendor_id=AMD)
    scanned(report, Adapter(AMD, 0x6779, driver="radeon"))
    assert [each.kind for each in report.hardware] == ["gpu", "cpu"]


@pytest.mark.parametrize(
    ("machine", "adapters", "title"),
    [
        (m.linux, [m.INTEL_UHD], "Integrated GPU: UHD Graphics"),
        (lambda: m.amd(("Radeon 780M", 0x15BF, "gfx1103")), [], "Integrated GPU: Radeon 780M"),
        (m.mac, [], "GPU: Apple M2"),
        (lambda: m.bare_instance(NVIDIA, m.T4, None, None), [], "GPU: Tesla T4"),
    ],
)
def test_a_gpu_is_described_alike_everywhere(machine, adapters, title):
    for text in descriptions(scanned(machine(), *adapters)):
        assert title in text and "has no GPU" not in text
        assert ("ntegrated" in text) is ("Integrated" in title)


def saved_without_hardware(report, path):
    document = msgspec.to_builtins(report)
    del document["hardware"]
    path.write_text(json.dumps(document))
    return path


def test_a_report_without_the_list_gets_it_on_loading(tmp_path):
    report = scanned(m.nvidia(count=2), m.ASPEED, m.INTEL_UHD)
    assert load_report(saved_without_hardware(report, tmp_path / "old.json")) == report


def test_what_a_saved_report_called_one_gpu_stays_one(tmp_path):
    report = reports.report(reports.cuda(0), reports.cuda(1, hardware="gpu0"))
    loaded = load_report(saved_without_hardware(report, tmp_path / "old.json"))
    assert [each.devices for each in loaded.hardware] == [["cuda:0", "cuda:1"], []]


def test_the_first_releases_report_has_only_its_processor():
    report = load_report(Path(__file__).parents[1] / "released/v1/report.json")
    assert [each.id for each in report.hardware if each.kind != "display-only"] == ["cpu"]
    assert report.hardware[-1].devices == [device.id for device in report.devices]
