"""The makers' own wheels, which scripts/test installs apart from the tests' environment."""

import os
import subprocess
from pathlib import Path

import pytest

from devcheck.catalogue.prepare import prepare
from devcheck.model.failure import Failure
from devcheck.model.failure_kinds import missing_tool
from devcheck.scanner.plan import library_checks
from tests.support.cli import environment
from tests.support.in_process import quick_scan
from tests.support.platforms import site_packages
from tests.support.scans import findings


def scan(*libraries, **options):
    return quick_scan("cpu", probe="transfer:size=empty", libraries=libraries, **options)


@pytest.fixture
def beside_torch(tmp_path):
    """Gives the variables under which Python finds these of the wheels, and no other."""

    def link(*names):
        prefix = os.environ.get("DEVCHECK_TEST_LIBRARIES")
        for name in names:
            parts = list(Path(site_packages(Path(prefix))).glob(f"{name}*")) if prefix else []
            if not parts:
                pytest.skip(f"set DEVCHECK_TEST_LIBRARIES to an environment with {name}")
            for part in parts:
                (tmp_path / part.name).symlink_to(part)
        return {"PYTHONPATH": tmp_path}

    return link


def kernels(report):
    results = (result for each in report["libraries"] for result in each.get("results", ()))
    return {result["case"]: result["status"] for result in results}


def test_bitsandbytes_works_on_a_cpu_torch_and_torchvision_for_cuda_does_not(beside_torch):
    names = ("bitsandbytes", "torchvision")
    exit_code, report = scan(*names, env=beside_torch(*names))
    assert kernels(report) == {"bitsandbytes.quantize": "pass"}
    (finding,) = report["findings"]
    assert (exit_code, finding["cause"]) == (1, "package-mismatch")
    assert "built for a CUDA torch, and this one is CPU-only" in " ".join(finding["evidence"])


@pytest.mark.slow
def test_wheels_for_this_torch_for_another_and_for_none(beside_torch, cuda_python):
    works = {"torchvision": True, "triton": True, "xformers": False, "ctranslate2": True}
    _, report = scan(*works, python=cuda_python, env=beside_torch("xformers", "ctranslate2"))
    met = {each["requirement"]: each["met"] for each in report["verdict"]["requirements"]}
    assert met == {f"library {name}": works[name] for name in works}
    assert kernels(report) == {"torchvision.roi_align": "pass"}
    (finding,) = findings(report, severity="error")
    assert "xformers 0.0.29.post3 cannot load its compiled part" in " ".join(finding["evidence"])
    (ctranslate2,) = (each for each in report["libraries"] if each["name"] == "ctranslate2")
    assert "sm_80" in ctranslate2["gpu_code"][0]["architectures"]


def in_python(python, program, **variables):
    command = [python, "-c", program]
    return subprocess.run(command, env=environment(variables), capture_output=True, text=True)


@pytest.mark.slow
def test_the_triton_kernel_in_tritons_interpreter(cuda_python):
    (check,) = library_checks("triton", 0)
    call = "x = torch.rand(300); assert torch.equal(run(x, 2 * x), x + 2 * x)"
    done = in_python(cuda_python, prepare(check).job.program.source + call, TRITON_INTERPRET=1)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_what_triton_raises_without_its_compiler(cuda_python, monkeypatch, tmp_path):
    monkeypatch.setenv("CC", "/nonexistent")
    program = (
        "from triton.runtime.build import compile_module_from_src as build; build('', 'empty')"
    )
    done = in_python(cuda_python, program, TRITON_CACHE_DIR=tmp_path)
    exception, _, message = done.stderr.splitlines()[-1].partition(": ")
    assert missing_tool(Failure("error", "build", message, exception)) == "C compiler"
