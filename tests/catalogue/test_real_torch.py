"""The catalogue on healthy torch, today's and an old one."""

import subprocess

import pytest

from devcheck.model.result import BROKEN
from tests.support.cli import scan
from tests.support.plants import after_import
from tests.support.scans import results

START = """
import torch, torch.nn.functional as F
ones, bias = torch.ones(2, 2), torch.ones(2, requires_grad=True)
def raises(function):
    try:
        function()
    except RuntimeError:
        return True
"""
# Each known bug of torch's CPU, with an expression that shows it without devcheck.
CONFIRMATIONS = {
    "torch-cpu-gelu-out": "F.gelu(ones, out=torch.zeros(2, 4)[:, ::2]).sum() == 0",
    "torch-cpu-pixel-unshuffle-empty": "F.pixel_unshuffle(torch.ones(0, 1, 2, 2), 2).shape[1] == 1",
    "torch-cpu-half-fused-sgd": (
        "torch._fused_sgd_(both := [torch.ones(64).half()], [both[0].clone()], [], weight_decay=0,"
        " momentum=0, lr=1, dampening=0, nesterov=False, maximize=False, is_first_step=True)"
        " or both[0][0] == 1"
    ),
    "torch-cpu-float16-norm": "torch.ones(9000).half().norm() < 0.9 * 9000**0.5",
    "torch-cpu-float16-weight-norm": (
        "torch._weight_norm(300 * ones.half(), ones[:, :1].half()).sum() == 0"
    ),
    "torch-group-norm-bias-gradient": (
        "raises(F.group_norm(ones.clone().requires_grad_(), 1, None, bias).sum().backward)"
    ),
    "torch-cpu-masked-scatter-order": (
        "ones.clone().T.masked_scatter_(ones > 0, torch.arange(4.0))[0, 1] != 1"
    ),
}


def confirmation(report):
    """A program that shows each of its known bugs."""
    bugs = {result["known_bug"] for result in report["results"] if "known_bug" in result}
    assert bugs
    checks = [f"assert {CONFIRMATIONS[bug]}, {bug!r}" for bug in bugs]
    return "\n".join([START, *checks])


def listed(found):
    return [
        f"{result['case']}: {result.get('detail')}" for result in found if "known_bug" not in result
    ]


def test_every_case_of_a_default_scan_passes_or_is_a_known_bug(tmp_path):
    # No case may import it: that costs a device's worker as much as a thousand cases do.
    without_sympy = after_import(tmp_path, {"torch": "import sys; sys.modules['sympy'] = None"})
    options = ("--device", "torch:cpu", "--seed", 11, "--require", "torch:cpu")
    code, report = scan(*options, env=without_sympy)
    assert listed(r for r in report["results"] if r["status"] != "pass") == []
    assert (code, len(report["results"]) >= 1500) == (0, True)
    exec(confirmation(report), {})


def test_backward_passes_and_costly_families_pass_under_full():
    chosen = ("conv1d", "scaled_dot*", "max_pool2d", "linalg.s*", "lstm", "erf*", "fft.*2")
    chosen += ("group_norm:*weight=none*",)
    _, report = scan("--full", "--device", "torch:cpu", *(f"--probe={each}" for each in chosen))
    assert listed(r for r in report["results"] if r["status"] != "pass") == []
    assert results(report, case="conv1d:form=backward,layout=sliced")
    assert results(report, case="conv1d:padding=same,form=backward")
    if any("known_bug" in each for each in report["results"]):
        exec(confirmation(report), {})


@pytest.mark.extended
def test_an_old_torch_fails_only_where_it_has_a_bug(old_python):
    code, report = scan("--device", "torch:cpu", "--python", old_python, "--require", "torch:cpu")
    assert listed(r for r in report["results"] if r["status"] in {*BROKEN, "skipped"}) == []
    assert (code, len(results(report, status="pass")) >= 1500) == (0, True)
    subprocess.run([old_python, "-c", confirmation(report)], check=True)
