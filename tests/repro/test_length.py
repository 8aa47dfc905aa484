"""How long the programs are, over the whole default catalogue. docs/repro.md has the figures."""

import statistics
from collections import defaultdict

import pytest

from devcheck.catalogue.load import load_probes
from devcheck.model.device import Device
from devcheck.repro.program import reproducer
from tests.repro.cases import DOUBLE, checks, failing_in, program_for, report_of

pytestmark = pytest.mark.slow


def lines_of(report):
    lines = reproducer(failing_in(report)).splitlines()
    assert max(map(len, lines)) <= 100, report.results[0].case
    return lines


# Kernels' programs differ in little but the kernel, so some stand for the rest.
@pytest.mark.extended
@pytest.mark.parametrize(
    ("runtime", "step", "crash", "wrong"),
    [
        ("torch", 1, (16, 40), (33, 58)),
        ("wgpu", 7, (70, 104), (80, 115)),
        ("opencl", 7, (52, 87), (64, 100)),
    ],
)
def test_the_median_and_the_worst(runtime, step, crash, wrong):
    cases = [each for probe in load_probes() for each in checks(probe, runtime).values()]
    alike = defaultdict(list)
    for check in cases[::step]:
        # Many ops share their operands, and then their programs differ only in the call's line.
        text = check.kernel.wgsl if check.kernel else check.torch.rpartition("\n")[0]
        alike[check.operands, text, str(check.destinations), bool(check.arguments)].append(check)
    counts = {"wrong": [], "crash": []}
    for group in alike.values():
        report = report_of(group[0])
        result = report.results[0]
        if runtime == "torch":
            # The CPU's programs are a few lines shorter.
            report.devices = [Device("cuda:0", "torch", "NVIDIA H200", False, "cuda")]
            result.device = "cuda:0"
        if "values=range" in result.case or "values=long" in result.case:
            assert len(lines_of(report)) <= 90, result.case
            continue
        counts["wrong"] += [len(lines_of(report))] * len(group)
        result.status, result.mismatch = "crash", None
        counts["crash"] += [len(lines_of(report))] * len(group)
    for status, (median, worst) in {"crash": crash, "wrong": wrong}.items():
        assert statistics.median(counts[status]) <= median, status
        assert max(counts[status]) <= worst, status


def test_a_plain_crash_on_the_cpu_is_the_input_and_the_call():
    program = program_for(checks(DOUBLE, "torch")["double:dtype=uint8"], "crash")
    assert program.splitlines()[1:] == [
        "import torch",
        "",
        "x = torch.tensor([2, 3, 0, 1, 3, 0, 2, 0, 4, 1, 4, 3], dtype=torch.uint8).view(3, 4)",
        "x + x",
        'print("OK")',
    ]
