"""Reproducers on a real NVIDIA GPU. With `-s`, the remainder bug's issue is printed."""

import shutil
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from devcheck.files.reports import load_report
from devcheck.model.machine import NVIDIA
from devcheck.repro.program import reproducer
from tests.repro.cases import DOUBLE, checks, failing_in, report_of
from tests.support.cli import devcheck

pytestmark = [
    pytest.mark.hardware,
    pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs an NVIDIA GPU"),
]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("gpu") / "report.json"
    done = devcheck("scan", "--device", "gpu", "--probe", "fmod", "--probe", "matmul", "-o", path)
    assert done.returncode in (0, 1), done.stderr
    return path


def card(saved, kind):
    devices = load_report(saved).devices
    found = [each for each in devices if each.kind == kind and each.vendor_id == NVIDIA]
    return found[0] if found else pytest.skip(f"{kind} does not reach the GPU")


def results(saved, device, probe, status):
    wanted = (device.id, probe, status)
    return [r for r in load_report(saved).results if (r.device, r.probe, r.status) == wanted]


def run(program, folder):
    (folder / "repro.py").write_text(program)
    command = [sys.executable, folder / "repro.py"]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_the_vulkan_remainder_bug_as_an_issue_whose_program_shows_it(saved, tmp_path):
    device = card(saved, "vulkan")
    wrong = [r for r in results(saved, device, "fmod", "wrong") if r.dtype == "int32"]
    if not wrong:
        assert any(r.dtype == "int32" for r in results(saved, device, "fmod", "pass"))
        pytest.skip("this driver and wgpu give the right remainder")
    arguments = [saved, wrong[0].case, "--device", device.id, "--format", "markdown"]
    issue = devcheck("repro", *arguments, check=True).stdout
    (program,) = [token.content for token in MarkdownIt().parse(issue) if token.info == "python"]

    done = run(program, tmp_path)

    print(issue, done.stdout, done.stderr, sep="\n")
    mismatch = wrong[0].mismatch
    assert done.returncode == 1
    assert device.name in done.stdout
    assert f"at {mismatch.index}: expected {mismatch.expected}, got {mismatch.got}" in done.stderr
    assert "github.com/gfx-rs/wgpu" in issue and device.driver in issue
    assert "x - y * (x / y)" in issue
    assert len(issue) < 65_536


def test_a_refusal_of_cuda_is_reproduced(saved, tmp_path):
    refused = results(saved, card(saved, "cuda"), "matmul", "unsupported")[0]
    program = devcheck("repro", saved, refused.case, "--device", refused.device, check=True).stdout
    assert len(program.splitlines()) <= 20
    done = run(program, tmp_path)
    assert done.returncode == 1 and "not implemented" in done.stderr


@pytest.mark.parametrize("kind", ["cuda", "vulkan", "opencl"])
def test_a_sound_case_exits_with_zero_on_the_card(saved, kind, tmp_path):
    device = card(saved, kind)
    report = report_of(checks(DOUBLE, device.runtime)["double:layout=transposed"])
    report.devices, report.results[0].device = [device], device.id
    done = run(reproducer(failing_in(report)), tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("OK\n") and (kind == "cuda" or device.name in done.stdout)
