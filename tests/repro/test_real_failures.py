"""Reproducers made from a real scan's report, for each way in which a case can fail."""

import ast
import sys
from pathlib import Path

import pytest

from devcheck.files.reports import load_report
from devcheck.repro.failing import find_failing
from devcheck.repro.issue import issue
from devcheck.repro.program import reproducer
from tests.repro.cases import run_each
from tests.support import plants
from tests.support.cli import devcheck
from tests.support.in_process import saved_scan
from tests.support.platforms import needs_fork, needs_software_drivers

APP = """
import torch
x = torch.rand(6, 4)
torch.nn.functional.layer_norm(x.T, [6])
x[torch.tensor([1, 3])]
"""
# Its kernel is wrong for negative numbers, as NVIDIA's Vulkan remainder is.
PROBE = """
import numpy as np
from devcheck.authoring import Kernel, Probe, Tensor, values

leftover = Probe(
    "leftover",
    inputs={"x": Tensor((4,), values(1, -7, 7, 8), layouts=())},
    torch=None,
    reference=lambda x: np.fmod(x, 3),
    dtypes=("int32",),
    kernel=Kernel("out[i0] = (x[i0] % 3 + 3) % 3;", dtypes=("int32",)),
)
"""
FAULTS = """
def beyond(x):
    return x.as_strided([1], [1], x.storage_offset() + x.numel())

def add_fault(op, fault):
    plant(op)(lambda real, x, *args, **options: fault(real(x, *args, **options), x))

add_fault("sigmoid", lambda y, x: (y.view(-1)[40_001].fill_(0.125), y)[1])
add_fault("amax", lambda y, x: y.copy_(torch.maximum(y, beyond(x))))
add_fault("sin", lambda y, x: (beyond(x).zero_(), y)[1])
add_fault("cos", lambda y, x: x.copy_(y))
add_fault("exp.out", lambda y, x: (beyond(y).zero_(), y)[1])
add_fault("floor", lambda y, x: y.double())
add_fault("ceil", lambda y, x: y[1:])
add_fault("gelu_backward", lambda y, x: y.mul_(1.01 if y.dtype == torch.float32 else 1))
add_fault("sqrt", lambda y, x: warnings.warn("It will fall back to run on the CPU.") or y)

@plant("tanh")
def _(real, x):
    return real(x.as_strided(x.shape, (x.shape[1], 1)))

@plant("sort.stable")
def _(real, x, **options):
    values, indices = real(x, **options)
    return values, indices.flip(-1)

@plant("gather")
def _(real, x, dim, index, **options):
    if (index == x.shape[dim] - 1).any():
        raise RuntimeError("the last index is out of bounds")
    return real(x, dim, index, **options)
"""
# The status of each, and what its program says.
TORCH_CASES = {
    "index.Tensor:dtype=float16": ("unsupported", "not currently implemented"),
    "scatter:dtype=float16": ("crash", "failed assertion"),
    "layer_norm:layout=transposed": ("error", "view size is not compatible"),
    "gather:layout.index=sliced": ("error", "the last index"),
    "sqrt:layout=offset": ("cpu-fallback", "will fall back"),
    "sigmoid:size=large": ("wrong", "got 0.125"),
    "tanh:layout=transposed": ("wrong", "expected"),
    "sort:dtype=int64": ("wrong", "expected"),
    "amax:dtype=float16": ("wrong", "got 113"),
    "sin:dtype=float16": ("wrong", "stray write at [63]"),
    "cos:dtype=float16": ("wrong", "stray write at [0, 1,"),
    "exp:form=out": ("wrong", "stray write at [63]"),
    "floor:dtype=float16": ("wrong", "torch.float64"),
    "ceil:dtype=float16": ("wrong", "[6, 9]"),
    "gelu:form=backward": ("wrong", "expected"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("failures")


@pytest.fixture(scope="module")
def faulty(folder):
    return plants.planted(folder / "plants", *plants.FOUR_FAULTS, FAULTS)


@pytest.fixture(scope="module")
def saved(folder, faulty):
    (folder / "app.py").write_text(APP)
    devcheck("trace", "-o", "app.json", "--", sys.executable, "app.py", cwd=folder, check=True)
    patterns = [*TORCH_CASES, "*:*call=*"]
    options = {"workload": [folder / "app.json"], "probe": patterns, "env": faulty}
    return saved_scan(folder / "report.json", "cpu", level="full", **options)


@needs_fork
@pytest.mark.slow
def test_a_program_fails_with_its_planted_fault_and_passes_without(saved, faulty, tmp_path):
    report = load_report(saved)
    failed = {r.case: r for r in report.results if r.device == "cpu" and r.replay}
    assert [failed[case].status for case in TORCH_CASES] == [s for s, _ in TORCH_CASES.values()]
    assert {r.probe for r in failed.values() if r.sites} == {"layer_norm", "index.Tensor"}
    programs = {case: reproducer(find_failing(report, case, "cpu")) for case in failed}

    # torch is imported already when a program starts, so the plant's hook would not fire.
    hook = Path(faulty["PYTHONPATH"], "sitecustomize.py").read_text()
    plant = f"{hook}\nexec(SOURCES['torch'], NAMESPACE)\n"
    planted = {f"{case}, planted": plant + program for case, program in programs.items()}
    outcomes = run_each(programs | planted, "torch", tmp_path)

    for case, result in failed.items():
        assert outcomes[case][0] == 0, outcomes[case]
        code, log = outcomes[f"{case}, planted"]
        assert code != 0, case
        assert (result.detail[-30:] if result.sites else TORCH_CASES[case][1]) in log, case


@needs_fork
@needs_software_drivers
@pytest.mark.parametrize(("runtime", "kind"), [("wgpu", "vulkan"), ("opencl", "opencl")])
def test_a_wrong_kernel(runtime, kind, tmp_path):
    (own := tmp_path / "probes").mkdir()
    (own / "leftover.py").write_text(PROBE)
    saved = saved_scan(tmp_path / "report.json", kind, probe="leftover", probe_folders=[own])
    report = load_report(saved)
    device = next(each for each in report.devices if each.runtime == runtime and each.software)
    failing = find_failing(report, "leftover", device.id)
    program = reproducer(failing)
    programs = {"wrong": program, "fixed": program.replace("% 3 + 3)", ")")}
    outcomes = run_each(programs, runtime, tmp_path)
    assert outcomes["wrong"][0] == 1 and "at [1]: expected -1, got 2" in outcomes["wrong"][1]
    assert outcomes["fixed"][0] == 0
    assert "The inputs at that index: `x = -7`" in issue(failing)


@pytest.mark.parametrize("path", ["released/v1/report.json", "scan/h200.json"])
def test_a_report_of_the_release_gives_programs(path, old_python, tmp_path):
    report = load_report(Path(__file__).parents[1] / path)
    failed = [result for result in report.results if result.replay]
    programs = {
        (r.device, r.case): reproducer(find_failing(report, r.case, r.device)) for r in failed
    }
    assert all(ast.parse(program, feature_version=(3, 9)) for program in programs.values())
    # Sound torch, in a dtype that 2.0 has on the CPU.
    on_cpu = {
        r.case: programs[r.device, r.case]
        .replace('"cuda", 0', '"cpu"')
        .replace("torch.cuda.synchronize()", "")
        for r in failed
        if r.device in ("cpu", "cuda:0") and (r.probe, r.dtype) != ("layer_norm", "float16")
    }
    assert {code for code, _ in run_each(on_cpu, "torch", tmp_path, old_python).values()} == {0}
