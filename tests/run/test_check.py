"""`devcheck run --check`, on real torch with planted faults, and on the stand-in for MPS."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import plants
from tests.support.cli import devcheck, environment
from tests.support.stand_in import CURRENT, mps, stand_in

pytestmark = pytest.mark.slow

PROGRAMS = Path(__file__).parent / "programs"

LATE = """
@plant("tanh")
def _(real, x):
    return real(x).masked_fill(x > 44, float("nan"))

@plant("atan")
def _(real, x):
    return real(x).masked_fill(x > 60, 0)
"""
OTHERS = """
@plant("cumsum")
def _(real, x, *rest, **options):
    return real(x.as_strided(x.shape, x.contiguous().stride()), *rest, **options)

@plant("bmm")
def _(real, x, y):
    return real(x, y) * 1.01 if x.dtype == torch.float16 else real(x, y)

@plant("mm")
def _(real, x, y):
    result = real(x, y)
    result[:, 4096:] = 0
    return result

@plant("gelu_backward")
def _(real, *args, **options):
    return real(*args, **options) * 1.001

@plant("sigmoid")
def _(real, x, calls=[]):
    calls.append(0)
    return real(x) + 0.001 * (len(calls) == 10)

@plant("addcmul_")
def _(real, x, *rest, **options):
    return x
"""
# Operands are cut to TF32's bits, as on a GPU. The setting covers convolutions, and not `mv`.
TF32 = """
def cut(x):
    is_float = isinstance(x, torch.Tensor) and x.dim() > 1
    return (x.contiguous().view(torch.int32) & -8192).view(x.dtype) if is_float else x

torch.backends.mkldnn.conv.fp32_precision = "tf32"
for op in ("convolution", "convolution_backward", "mv"):
    plant(op)(lambda real, *args: real(*map(cut, args)))
"""
MIXED_PROGRAM = """
import torch
for channels, side in ((1, 1), (3, 3), (64, 3)):
    image = torch.rand(2, channels, 20, 20, requires_grad=True)
    torch.nn.Conv2d(channels, 8, side)(image).square().sum().backward()
torch.rand(5, 5).renorm(2, 0, 1.0)
points = torch.randn(40, 8) * 10
torch.cdist(points, points)
torch.rand(2, 3).repeat(2, 2), torch.rand(2, 3, requires_grad=True).repeat(2, 2)
"""
NO_RECORD = """
@plant("renorm")
def _(real, *args):
    return real(*args) * 1.01
"""


def check(folder, program, device="cpu", *options, env=None, python=sys.executable):
    path, temporary = folder / "report.json", folder / "temporary"
    temporary.mkdir(exist_ok=True)
    command = [python, PROGRAMS / program, device]
    env = {**(env or {}), "TMPDIR": temporary}
    done = devcheck("run", "--check", *options, "-o", path, "--", *command, env=env)
    assert path.exists(), done.stderr
    assert not list(temporary.glob("devcheck*"))
    return done, json.loads(path.read_text())


def in_turn(folder, *programs):
    """One program, since each Python costs seconds."""
    path = folder / "program.py"
    runs = (f"runpy.run_path({str(PROGRAMS / each)!r})" for each in programs)
    path.write_text("\n".join(["import runpy", *runs]))
    return path


def line_of(program, mark):
    lines = (PROGRAMS / program).read_text().splitlines()
    return f"{program}:{next(n for n, line in enumerate(lines, 1) if line.endswith(f'# {mark}'))}"


def by_op(report):
    return {each["message"].split()[0]: each for each in report["findings"]}


def assert_quiet(done, report):
    assert (done.returncode, report["findings"]) == (0, []), done.stderr
    assert not [each for each in report["verdict"]["not_checked"] if "itself raised" in each]


def assert_narrow(done, report):
    overflow, undefined = (each for each in report["findings"] if each["cause"] != "backend-bug")
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "True nan")
    assert (overflow["cause"], overflow["modules"]) == ("numeric-overflow", ["1"])
    assert [(fix["summary"].partition(".")[0], fix["verified"]) for fix in overflow["fixes"]] == [
        ("Compute it in float32", True),
        ("Compute it in bfloat16", True),
    ]
    assert (undefined["code"], undefined["severity"]) == ("program-makes-nan", "warning")
    assert undefined["message"].startswith("log gives NaN")
    assert undefined["sites"][0].endswith(line_of("narrow.py", "log"))


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faulty")
    return check(folder, "layers.py", env=plants.planted(folder / "plants", LATE, OTHERS, TF32))


def test_each_wrong_kernel_is_one_finding_and_fails_the_run(faulty):
    done, report = faulty
    planted = "addcmul atan bmm cumsum gelu_backward mm mv sigmoid tanh"
    assert sorted(each["message"].split()[0] for each in report["findings"]) == planted.split()
    kinds = {(each["cause"], each["severity"]) for each in report["findings"]}
    assert (done.returncode, done.stdout, kinds) == (1, "True\n", {("backend-bug", "error")})


def test_a_late_nan_has_its_line_and_a_fix_that_was_tried(faulty):
    finding = by_op(faulty[1])["tanh"]
    assert "gives NaN" in finding["message"]
    assert finding["sites"][0].endswith(line_of("layers.py", "tanh"))
    assert finding["fixes"][0]["verified"]
    assert "clamp" in finding["fixes"][0]["code"]


def test_a_fault_of_one_layer_or_of_the_backward_pass_names_its_module(faulty):
    findings = by_op(faulty[1])
    assert findings["sigmoid"]["modules"] == ["9.gate"]
    assert findings["gelu_backward"]["modules"] == ["12"]


def test_no_fix_is_verified_where_the_fault_did_not_come_again(faulty):
    assert not any(fix["verified"] for fix in by_op(faulty[1])["sigmoid"]["fixes"])


@pytest.mark.parametrize(
    ("op", "words"),
    [("cumsum", "not contiguous"), ("bmm", "in float16."), ("atan", "where its inputs reach")],
)
def test_the_evidence_says_when_an_op_is_wrong(faulty, op, words):
    assert words in " ".join(by_op(faulty[1])[op]["evidence"])


def test_no_value_reaches_the_report_or_the_terminal(faulty):
    done, report = faulty
    assert "51.7" not in json.dumps([report["findings"], report["checked"]]) + done.stderr
    assert report["results"] == []


@pytest.fixture(scope="module")
def narrow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("narrow")
    return check(folder, "narrow.py")


def test_an_overflow_and_the_programs_own_nan_are_no_faults_of_the_device(narrow):
    assert_narrow(*narrow)
    assert len(narrow[1]["findings"]) == 2


def test_an_epsilon_that_float16_loses_is_the_one_cause_of_a_failure_to_sample(tmp_path):
    (tmp_path / "adam.py").write_text(
        "import torch\n"
        "table = torch.nn.Embedding(5, 4).half()\n"
        "table(torch.tensor([1])).sum().backward()\n"
        "torch.optim.Adam(table.parameters()).step()\n"
        "table.weight.softmax(1).multinomial(1)\n"
    )
    (finding,) = check(tmp_path, tmp_path / "adam.py")[1]["findings"]
    assert (finding["cause"], finding["severity"]) == ("numeric-overflow", "error")
    assert finding["sites"][0].endswith("adam.py:4")


def test_the_terminal_says_what_was_not_checked(narrow):
    assert "Not checked: " in narrow[0].stderr


def test_a_run_in_which_nothing_was_judged_does_not_pass(tmp_path):
    done, report = check(tmp_path, in_turn(tmp_path))
    assert (done.returncode, report["verdict"]["passed"]) == (1, False)
    assert [each["code"] for each in report["findings"]] == ["nothing-judged"]


@pytest.mark.extended
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_what_a_killed_child_kept_is_reported(tmp_path):
    overflow, undefined = check(tmp_path, "killed.py")[1]["findings"]
    assert overflow["sites"][0].endswith(line_of("killed.py", "parameter"))
    assert "It was written to a parameter." in overflow["evidence"]
    assert undefined["message"].startswith("sqrt gives NaN")


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    return check(tmp_path_factory.mktemp("healthy"), "healthy_numbers.py")


def test_results_and_random_state_are_those_of_the_program_alone(healthy):
    command = [sys.executable, PROGRAMS / "healthy_numbers.py", "cpu"]
    assert healthy[0].stdout == subprocess.check_output(command, env=environment(), text=True)


def test_a_healthy_program_is_quiet(healthy):
    done, report = healthy
    assert_quiet(done, report)
    judged = "mm conv2d conv2d_backward layer_norm_backward scaled_dot_product_attention sort"
    assert set(judged.split()) <= set(report["checked"]["ops"])
    assert any(
        "bernoulli" in each and "random" in each for each in report["verdict"]["not_checked"]
    )


def test_on_a_device_calls_are_judged_as_they_were_before_later_writes(tmp_path):
    on_mps = LATE.replace("plant(", "plant(key='MPS', op=")
    env = stand_in(tmp_path, mps(CURRENT)) | plants.planted(tmp_path, on_mps)
    program = in_turn(tmp_path, "narrow.py", "layers.py", "healthy_numbers.py")
    done, report = check(tmp_path, program, "mps", env=env)
    # The overflow came before atan went wrong, which is then not blamed for it.
    assert_narrow(done, report)
    findings = by_op(report)
    assert sorted(findings) == ["addmm", "atan", "log", "tanh"]
    assert (findings["tanh"]["devices"], findings["tanh"]["fixes"][0]["verified"]) == (
        ["mps:0"],
        True,
    )
    said = json.dumps([report["findings"], report["verdict"]])
    assert not [each for each in ("healthy_numbers", "Other ops", "itself raised") if each in said]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    env = plants.planted(folder / "plants", plants.REPEAT_GIVES_WRONG_VALUES, TF32, NO_RECORD)
    scan, program = folder / "scan.json", folder / "program.py"
    devcheck("scan", "--device", "cpu", "--probe", "repeat", "-o", scan, env=env)
    program.write_text(MIXED_PROGRAM)
    return check(folder, program, "cpu", "--fixes", scan, env=env)[1]


@pytest.mark.extended
def test_tf32_is_allowed_and_an_op_without_a_record_is_judged_by_its_decomposition(mixed):
    assert list(by_op(mixed)) == ["renorm", "repeat"]
    assert {"conv2d", "conv2d_backward", "_euclidean_dist"} <= set(mixed["checked"]["ops"])


def test_the_fixes_of_a_scan_are_confirmed(mixed):
    (replaced,), finding = mixed["replacements"], by_op(mixed)["repeat"]
    assert (finding["severity"], replaced["judged"], replaced["wrong"]) == ("info", 2, 0)
    assert [fix["verified"] for fix in finding["fixes"]] == [True]


@pytest.mark.skipif(not os.environ.get("DEVCHECK_TEST_OLD_PYTHON"), reason="needs an old torch")
def test_the_oldest_torch_is_checked_too_and_a_known_bug_is_a_warning(tmp_path):
    """That of gelu is real, on torch's CPU."""
    program = tmp_path / "program.py"
    program.write_text(
        "import torch\n"
        "x = torch.rand(300, 300, requires_grad=True)\n"
        "(x @ x).relu_().sum().backward()\n"
        "print((-x.grad).log())\n"
        "torch.ops.aten.gelu.out(torch.rand(8, 8), out=torch.ones(8, 16)[:, ::2])\n"
    )
    done, report = check(tmp_path, program, python=os.environ["DEVCHECK_TEST_OLD_PYTHON"])
    found = [each.get("known_bug") or each["code"] for each in report["findings"]]
    assert (done.returncode, found) == (0, ["torch-cpu-gelu-out", "program-makes-nan"])
    assert report["verdict"]["not_checked"] == ["rand: it is random"]
