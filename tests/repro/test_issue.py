from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from devcheck.catalogue.probe import Tensor
from devcheck.model.device import Device
from devcheck.model.facts import Interpreter
from devcheck.model.machine import System
from devcheck.model.packages import Package, PythonFacts
from devcheck.model.result import Fallback, Mismatch
from devcheck.ops import domains
from devcheck.repro.issue import issue
from devcheck.repro.program import reproducer
from devcheck.repro.trackers import tracker_for
from tests.repro.cases import DOUBLE, checks, failing_in, report_of


def wrong_on(runtime, probe=DOUBLE):
    report = report_of(
        checks(probe, runtime)["double:layout=sliced"],
        dtype="float32",
        mismatch=Mismatch(0, [1, 2], "-1.5", "1.5", 3, 12),
        passes_on=["cuda:0"],
        fallbacks=[Fallback("make it contiguous", True, "x = x.contiguous()")],
    )
    if runtime != "torch":
        report.results[0].fallbacks = [Fallback("subtract", True, "a shader", snippet="x - -x")]
    report.devices.append(Device("cuda:0", "torch", "NVIDIA H100", False, "cuda"))
    report.facts.system = System("linux", "6.8.0", "x86_64", "Ubuntu 24.04", glibc="2.39")
    report.facts.interpreter = Interpreter("python", "PATH", "3.12.3", True)
    report.facts.python = PythonFacts(packages=[Package("torch", "1.2")])
    report.facts.variables = {"CUDA_VISIBLE_DEVICES": "0"}
    return failing_in(report)


@pytest.mark.parametrize("runtime", ["torch", "wgpu", "opencl"])
def test_the_issue_holds_the_very_program(runtime, snapshot):
    failing = wrong_on(runtime)
    document, program = issue(failing), reproducer(failing)
    assert [t.content for t in MarkdownIt().parse(document) if t.info == "python"] == [program]
    assert document.replace(program, "...\n") == snapshot


def test_a_program_too_long_for_github_is_to_be_attached():
    matrices = Tensor((90, 90), domains.positive_definite())
    document = issue(wrong_on("torch", replace(DOUBLE, inputs={"x": matrices})))
    assert len(document.encode()) < 65_536
    assert "**attach**" in document
    assert "PyTorch version: 1.2" in document


def test_a_narrowed_scan_does_not_claim_that_there_is_no_gpu():
    failing = wrong_on("torch")
    failing.report.devices.pop()
    assert "Is CUDA available: False" in issue(failing)
    failing.report.scope.devices = ["cpu"]
    assert "Is CUDA available" not in issue(failing)


@pytest.mark.parametrize(
    ("driver", "name", "tracker"),
    [
        ("Portable Computing Language 6.0", "NVIDIA GeForce RTX 4090", "PoCL"),
        ("rusticl 24.0.5", "AMD Radeon RX 7600 (radeonsi)", "Mesa"),
        ("NVIDIA CUDA 580.95.05", "NVIDIA H100", "NVIDIA"),
        ("AMD Accelerated Parallel Processing 3635.0 (HSA1.1,LC)", "gfx1100", "ROCm"),
        ("Intel(R) OpenCL Graphics 24.39", "Intel(R) Arc(TM) A770", "Intel's compute runtime"),
        ("Apple 1.2 1.0", "AMD Radeon Pro 5500M", "Apple"),
        ("Unheard Of 1", "Accelerator", "the maker of this OpenCL driver"),
    ],
)
def test_an_opencl_bug_goes_to_whoever_made_the_driver(driver, name, tracker):
    device = Device("opencl:0", "opencl", name, False, "opencl", driver=driver)
    assert tracker_for(device).name == tracker
