"""libtorch on a real NVIDIA GPU. The CUDA wheel beside devcheck serves as the libtorch."""

import shutil
import subprocess
import sys

import pytest

from tests.native.builders import stand_in_libtorch
from tests.native.real import SYMPTOM, compile_empty_strided, complaint, link, torch_folder
from tests.support.cli import scan

pytestmark = [
    pytest.mark.hardware,
    pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs an NVIDIA GPU"),
]
needs_compiler = pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")


@pytest.fixture(scope="module")
def libtorch():
    folder = torch_folder(sys.executable)
    if not (folder / "lib/libtorch_cuda.so").exists():
        pytest.skip("needs a CUDA build of torch")
    return folder


def scan_libtorch(folder, *options, env=None):
    return scan("--quick", "--device", "libtorch", "--libtorch", folder, *options, env=env)


def errors(report):
    return [finding["cause"] for finding in report["findings"] if finding["severity"] == "error"]


def test_empty_strided_passes_on_the_gpu_beside_pythons_torch(libtorch):
    options = ("--device", "cuda", "--probe", "empty_strided", "--require", "libtorch:gpu")
    code, report = scan_libtorch(libtorch, *options)
    on_gpu = [each["status"] for each in report["results"] if each["device"] == "libtorch-cuda:0"]
    assert (code, errors(report), on_gpu) == (0, [], ["pass"] * 3)
    devices = {device["id"]: device for device in report["devices"]}
    for field in ("name", "capability", "hardware"):
        assert devices["libtorch-cuda:0"][field] == devices["cuda:0"][field]


def test_a_hidden_gpu_is_one_error_with_a_fix_that_was_tried(libtorch):
    code, report = scan_libtorch(libtorch, env={"CUDA_VISIBLE_DEVICES": "99"})
    assert (code, errors(report)) == (1, ["device-not-accessible"])
    assert report["findings"][0]["fixes"][0]["verified"]


@needs_compiler
def test_a_cpu_only_libtorch_is_an_error(tmp_path):
    code, report = scan_libtorch(stand_in_libtorch(tmp_path, "2.9.0+cpu"))
    assert (code, errors(report)) == (1, ["cpu-only-build"])


@needs_compiler
def test_a_program_without_its_cuda_backend_fails_until_the_fix_is_applied(libtorch, tmp_path):
    compiled = compile_empty_strided(libtorch, tmp_path)
    flags = ("-Wl,--as-needed", "-ltorch_cuda", "-ltorch_cpu", "-lc10")
    dropped = link(compiled, tmp_path / "dropped", libtorch, *flags)
    assert SYMPTOM in complaint(dropped)
    code, report = scan_libtorch(libtorch, "--binary", dropped)
    assert (code, errors(report)) == (1, ["backend-not-linked"])

    relink, preload = report["findings"][0]["fixes"]
    subprocess.run(preload["commands"][0], shell=True, check=True)
    fixed = link(compiled, tmp_path / "fixed", libtorch, *relink["code"].split())
    subprocess.run(fixed, check=True)
    assert scan_libtorch(libtorch, "--binary", fixed)[0] == 0
