"""The facts and devices of a real scan: an H200 in a container, under CUDA_FORCE_PTX_JIT=1."""

from pathlib import Path

import msgspec
import pytest

from devcheck.model.inventory import all_gpus
from devcheck.model.report import Report
from tests.rules import machines as m


@pytest.fixture
def report():
    recorded = Path(__file__).with_name("h200_forced_ptx.json").read_bytes()
    return msgspec.json.decode(recorded, type=Report)


def test_the_variable_is_the_one_cause(report):
    m.only(report, "error", "cuda-jit-variable", "arch-unsupported")


def test_without_it_the_machine_is_quiet(report):
    del report.facts.variables["CUDA_FORCE_PTX_JIT"]
    assert m.summary(m.break_device(report, "cuda:0", None)) == []


def test_the_bus_the_driver_and_torch_saw_one_gpu(report):
    assert [(gpu.name, gpu.capability) for gpu in all_gpus(report)] == [("NVIDIA H200", "9.0")]
