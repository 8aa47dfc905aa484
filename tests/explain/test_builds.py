"""The build that `explain` names is one that a scan would name, and that the log allows."""

import re
import subprocess
import sys

import pytest

from devcheck.explain.families import log_rules
from devcheck.model.native import LockedPackage, LockFile, Project
from devcheck.rules.engine import diagnose
from tests.rules import machines as m
from tests.support.logs import advice, findings

NO_KERNELS = "Could not run 'aten::empty_strided' with arguments from the 'CUDA' backend."
NO_CUDA = "AssertionError: Torch not compiled with CUDA enabled"
NO_IMAGE = "torch.AcceleratorError: CUDA error: no kernel image is available for execution"
SM_120 = "RTX 5070 with CUDA capability sm_120 is not compatible with the current PyTorch"
OLD_DRIVER = "torch/cuda: The NVIDIA driver on your system is too old (found version 11040)."
FROM_R = f"Error in cpp_torch_method_to(self) :\n  {NO_KERNELS}"
FROM_CPP = f"terminate called after throwing an instance of 'c10::Error'\n what(): {NO_KERNELS}"


def from_rust(crate):
    return f"thread 'main' panicked at .cargo/registry/src/x/{crate}/src/lib.rs:9:5:\n{NO_KERNELS}"


def builds_named(log, scan=None):
    told = "\n".join(map(advice, findings(log, scan)))
    return set(re.findall(r'cu\d{3}|rocm\d\.\d|whl/xpu|CUDA = "[\d.]+"', told))


@pytest.mark.parametrize(
    ("log", "builds"),
    [
        (NO_CUDA, {"cu126"}),
        (f"GPU: GeForce RTX 5090\n{NO_CUDA}", {"cu130"}),
        (f"GPU: RTX 5090, Driver Version: 570.86  CUDA Version: 12.8\n{NO_CUDA}", {"cu128"}),
        (f"GPU: GeForce GTX 1080 Ti, Driver Version: 580.65.06\n{NO_CUDA}", {"cu126"}),
        (f"Driver Version: 470.256.02\n{NO_CUDA}", {"cu118"}),
        (f"File lib/python3.8/site-packages/torch/cuda/__init__.py\n{NO_CUDA}", {"cu124"}),
        (f"GPU: Radeon RX 7900 XTX (gfx1100)\n{NO_CUDA}", {"rocm7.2"}),
        (f"GPU: Radeon Pro V520 (gfx1011)\n{NO_CUDA}", set()),
        (f"File C:\\app\\run.py, on a Radeon RX 7900 XTX\n{NO_CUDA}", set()),
        ("AssertionError: Torch not compiled with XPU enabled", {"whl/xpu"}),
        (OLD_DRIVER, {"cu118"}),
        (SM_120, {"cu130"}),
        (f"GPU0 Tesla V100 which is of compute capability (CC) 7.0.\n{NO_IMAGE}", {"cu126"}),
        (f"GPU0 Tesla K80 which is of cuda capability 3.7.\n{NO_IMAGE}", {"cu118"}),
        # The GPU is not named, so any build may be the one that has just failed.
        (NO_IMAGE, set()),
        # That build has code for the GPU, so the kernel is an extension's.
        (f"torch 2.8.0+cu128 on a GeForce RTX 5090\n{NO_IMAGE}", set()),
        ("GeForce RTX 5090\nggml: CUDA error: no kernel image is available for execution", set()),
        (from_rust("tch-0.14.0"), {"cu118", "cu121"}),
        (from_rust("tch-0.22.0"), {"cu128"}),
        (f"Radeon RX 7900 XTX\n{from_rust('tch-0.22.0')}", {"rocm6.4"}),
        (f"GeForce RTX 5090\n{from_rust('tch-0.15.0')}", set()),
        (from_rust("app"), set()),
        ("Cuda 12.1 detected but torch only supports: cpu, 11.7, 11.8", {'CUDA = "11.8"'}),
        (f"other attached packages: torch_0.14.2\n{FROM_R}", {'CUDA = "12.4"'}),
        (f"Radeon RX 7900 XTX\n{FROM_R}", set()),
        (FROM_R, set()),
        (f"/opt/libtorch-2.5.1/lib\n{FROM_CPP}", {"cu124"}),
        (f"Radeon RX 7900 XTX\n{FROM_CPP}", {"rocm7.2"}),
    ],
)
def test_only_a_build_that_its_author_can_get_and_use_is_named(log, builds):
    assert builds_named(log) == builds


@pytest.mark.parametrize(
    ("crate", "value"),
    [("tch-0.14.0", "cu118"), ("tch-0.15.0", "cu121"), ("burn-tch-0.17.1", "cu124")],
)
def test_tch_is_told_a_value_that_it_accepts(crate, value):
    told = advice(findings(from_rust(crate))[0])
    assert re.findall(r"TORCH_CUDA_VERSION=(\w+)", told) == [value]


def test_r_is_told_that_it_has_no_build_for_an_amd_gpu():
    assert "R's torch has no ROCm build" in advice(findings(f"Radeon RX 7900 XTX\n{FROM_R}")[0])


@pytest.mark.parametrize(("target", "overridden"), [("gfx1031", True), ("gfx1010", False)])
def test_the_override_is_only_for_a_target_that_it_serves(target, overridden):
    log = f"rocBLAS error: Cannot read TensileLibrary.dat: No such file for GPU arch : {target}"
    assert ("export HSA_OVERRIDE_GFX_VERSION=10.3.0" in advice(findings(log)[0])) is overridden


def test_a_report_tells_the_gpu_and_the_driver_that_the_log_does_not():
    assert builds_named(NO_CUDA, m.nvidia(m.RTX_5090, m.CU128, "570.86.10", "12.8")) == {"cu128"}


def test_a_log_from_tch_gets_the_fixes_of_a_scan_of_its_project():
    machine = m.nvidia(torch=None, driver="535.104.05", cuda="12.2")
    explained = findings(from_rust("tch-0.15.0"), machine)[0]
    lock = LockFile("Cargo.lock", [LockedPackage("tch", "0.15.0")])
    machine.facts.native.project = Project("/app", [lock])
    [scanned] = [each for each in diagnose(machine) if each.code == "libtorch-cpu-only"]
    assert explained.fixes[: len(scanned.fixes)] == scanned.fixes


def test_a_log_that_needs_no_build_loads_no_rule():
    code = """
import io, sys
from devcheck.explain.explainer import explain
assert explain(io.BytesIO(b"torch.OutOfMemoryError: CUDA out of memory.")).findings
print([name for name in sys.modules if name.startswith("devcheck.rules")])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_tables_name_no_build_of_their_own():
    fixes = [line for rule in log_rules() for line in rule.explanation.splitlines()]
    assert [line for line in fixes if re.match(r"- .*(cu\d{3}|needs (driver )?\d)", line)] == []
