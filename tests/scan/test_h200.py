"""A real `scan --quick` of a healthy NVIDIA H200, with its paths replaced."""

from pathlib import Path

import pytest

from devcheck import load_report
from devcheck.model.inventory import all_gpus
from devcheck.rules.engine import diagnose
from tests.support.cli import devcheck

RECORDED = Path(__file__).with_name("h200.json")


def test_three_stacks_reach_one_card():
    [gpu] = all_gpus(load_report(RECORDED))
    assert {device.id for device in gpu.devices} == {"cuda:0", "vulkan:0", "opencl:0"}


def test_todays_rules_find_only_ordinary_limits():
    findings = diagnose(load_report(RECORDED))
    assert {(each.severity, each.cause) for each in findings} == {("info", "dtype-unsupported")}


@pytest.mark.parametrize(("required", "code"), [("torch:gpu", 0), ("vulkan", 0), ("cuda:1", 1)])
def test_the_gate(required, code):
    assert devcheck("show", RECORDED, "--require", required).returncode == code
