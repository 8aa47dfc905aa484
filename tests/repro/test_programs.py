"""Programs run on real torch, llvmpipe and PoCL. A fault is put in by editing the stored source."""

import ast
from dataclasses import replace

import numpy as np
import pytest

from devcheck.catalogue.probe import Kernel, Probe, Tensor
from devcheck.model.device import Device, Driver
from devcheck.model.failure import Failure
from devcheck.ops import domains
from devcheck.repro.program import reproducer
from tests.repro.cases import DOUBLE, checks, failing_in, program_for, report_of, run_each

SPECIAL = Probe(
    "special",
    {"x": Tensor((5,), domains.values(np.inf, -np.inf, np.nan, -0.0, 0.1), on_host=True)},
    "moved = x.to(device)\nmoved, [moved.isnan(), moved[:0]], moved.numel()",
    lambda x: (x, np.isnan(x), x[:0], np.int64(5)),
)
LARGE = replace(DOUBLE, inputs={"x": Tensor((40, 50), domains.ending_in(domains.whole(0, 9), 77))})

# Each with its status, the scan's words where the program depends on them, and the program's.
TORCH_FAULTS = {
    "wrong values": ("x + x + 0.001", "wrong", None, "expected"),
    "NaN": ("x * math.nan", "wrong", None, "got nan"),
    "two outputs": ("x + x, x", "wrong", "gave 2 outputs, not 1", "expected"),
    "hang": ("import time; time.sleep(600)\nx + x", "timeout", None, "Timeout"),
    "early return": ("if x.numel():\n    return x\nx + x", "wrong", None, "expected"),
    "a name of ours": ("tensors = abs = x\ntensors", "wrong", None, "expected"),
}
KERNEL_FAULTS = {
    "strides ignored": ("out[i0, i1] = x[i1, i0] + x[i1, i0];", None, "expected"),
    "nothing written": ("if (i1 < 3) { out[i0, i1] = x[i0, i1] + x[i0, i1]; }", None, "got 113"),
    "input unused": ("out = T(0);", None, "got 0"),
    "overrun": (
        "out = x + x; out[3, i1] = x[0, 0];",
        "wrote outside the operand out",
        "stray write",
    ),
}


def wrong_program(check, detail, status="wrong", **fields):
    return program_for(check, status, **fields, **({"detail": detail} if detail else {}))


def failures(outcomes):
    return {name: log for name, (code, log) in outcomes.items() if code or "OK" not in log}


def healthy_programs(runtime):
    programs = {case: program_for(check) for case, check in checks(DOUBLE, runtime).items()}
    programs["large"] = program_for(checks(LARGE, runtime)["double:layout=transposed"])
    if runtime == "torch":
        programs["special"] = program_for(checks(SPECIAL, runtime)["special"])
        programs["no stray write"] = wrong_program(
            checks(DOUBLE, runtime)["double:form=out,layout.out=sliced"],
            "wrote outside the operand out",
        )
    return programs


@pytest.mark.parametrize("runtime", ["wgpu", "opencl"])
def test_a_sound_device_passes(runtime, tmp_path):
    assert failures(run_each(healthy_programs(runtime), runtime, tmp_path)) == {}


def test_programs_run_on_the_oldest_torch(old_python, tmp_path):
    assert failures(run_each(healthy_programs("torch"), "torch", tmp_path, old_python)) == {}


def test_a_sound_torch_passes_and_each_kind_of_fault_fails_until_it_is_fixed(tmp_path):
    sound, programs = checks(DOUBLE, "torch")["double"], healthy_programs("torch")
    for name, (body, status, detail, _) in TORCH_FAULTS.items():
        failure = Failure("timeout", "run", "no answer within 0.5 s") if name == "hang" else None
        programs[name] = wrong_program(replace(sound, torch=body), detail, status, failure=failure)
        programs[f"{name}, fixed"] = wrong_program(sound, detail, status)
    programs["its own function"] = program_for(replace(sound, torch="abs = x + x\nabs"))
    outcomes = run_each(programs, "torch", tmp_path)
    assert set(failures(outcomes)) == set(TORCH_FAULTS)
    for name, (*_, words) in TORCH_FAULTS.items():
        code, log = outcomes[name]
        assert code != 0 and words in log, name


@pytest.mark.parametrize(
    ("runtime", "faults"), [("opencl", KERNEL_FAULTS), ("wgpu", ["overrun", "input unused"])]
)
def test_each_kind_of_kernel_fault_fails(runtime, faults, tmp_path):
    sound = checks(DOUBLE, runtime)["double"]
    programs = {}
    for name in faults:
        statements, detail, _ = KERNEL_FAULTS[name]
        programs[name] = wrong_program(replace(sound, kernel=Kernel(statements)), detail)
    programs["fixed"] = wrong_program(sound, KERNEL_FAULTS["overrun"][1])
    outcomes = run_each(programs, runtime, tmp_path)
    assert set(failures(outcomes)) == set(faults)
    for name in faults:
        code, log = outcomes[name]
        assert code != 0 and KERNEL_FAULTS[name][2] in log, name


@pytest.mark.parametrize("runtime", ["wgpu", "opencl"])
def test_a_kernel_that_does_not_build_needs_no_inputs(runtime, tmp_path):
    broken = replace(checks(DOUBLE, runtime)["double"], kernel=Kernel("out = nonsense;"))
    program = program_for(broken, "error", failure=Failure("error", "build", "nonsense"))
    assert "struct" not in program
    programs = {
        "broken": program,
        "fixed": program.replace("nonsense", "T(1)" if runtime == "wgpu" else "1"),
    }
    assert list(failed := failures(run_each(programs, runtime, tmp_path))) == ["broken"]
    assert "nonsense" in failed["broken"]


def test_a_failure_outside_the_call_is_met_too():
    sound = checks(DOUBLE, "torch")["double"]
    hang = program_for(sound, "timeout", failure=Failure("timeout", "upload", "none within 9 s"))
    assert hang.index("dump_traceback_later(9.0") < hang.index("torch.tensor(")
    for phase in ("run", "readback"):
        crash = program_for(sound, "crash", failure=Failure("crash", phase, "killed"))
        assert (".cpu()" in crash) == (phase == "readback")


def test_a_driver_that_exits_with_zero_is_not_taken_for_fixed(tmp_path):
    failure = Failure("crash", "run", "exited with code 0", exit_code=0)
    fixed = program_for(checks(DOUBLE, "opencl")["double"], "crash", failure=failure)
    exiting = fixed.replace("cl.CommandQueue(context)", "__import__('ctypes').CDLL(None).exit(0)")
    outcomes = run_each({"fixed": fixed, "exiting": exiting}, "opencl", tmp_path)
    assert outcomes["fixed"][0] == 0
    assert outcomes["exiting"][0] == 1
    assert "ended early" in outcomes["exiting"][1]


@pytest.mark.parametrize("runtime", ["wgpu", "opencl"])
def test_a_software_device_never_stands_in_for_an_absent_card(runtime, tmp_path):
    report = report_of(checks(DOUBLE, runtime)["double"])
    card = report.devices[0]
    card.name, card.software, card.vendor_id = "Absent GPU", False, 0xABCD
    code, log = run_each({"": reproducer(failing_in(report))}, runtime, tmp_path)[""]
    assert code == 1
    assert "no device here" in log


@pytest.mark.parametrize(
    ("device_id", "line"),
    [
        ("cuda:3", 'device = torch.device("cuda", 3)'),
        ("rocm:1", 'device = torch.device("cuda", 1)'),
        ("xpu:0", 'device = torch.device("xpu", 0)'),
        ("mps:0", 'device = torch.device("mps")'),
    ],
)
def test_a_torch_program_names_the_same_device(device_id, line):
    report = report_of(checks(DOUBLE, "torch")["double"])
    report.devices = [Device(device_id, "torch", "A GPU", False, device_id.split(":")[0])]
    report.results[0].device = device_id
    program = reproducer(failing_in(report))
    ast.parse(program, feature_version=(3, 9))
    assert line in program.splitlines()
    assert ".synchronize()" in program.partition("x + x")[2]
    assert ("allow_tf32 = False" in program) == ("cuda" in line)


def test_a_broken_driver_beside_the_good_one_gets_advice():
    report = report_of(checks(DOUBLE, "wgpu")["double"])
    report.stacks[0].drivers = [Driver("lvp", "vulkan", "/icd/lvp.json", ["vulkan:0"])]
    assert "lvp.json" not in reproducer(failing_in(report))
    crash = Failure("crash", "enumerate", "killed by SIGSEGV")
    report.stacks[0].drivers.append(Driver("bad", "vulkan", failure=crash))
    docstring = ast.get_docstring(ast.parse(reproducer(failing_in(report))))
    assert "VK_DRIVER_FILES=/icd/lvp.json" in docstring
