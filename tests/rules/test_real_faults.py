"""Whole scans of real torch builds, each with one thing wrong. No GPU is needed."""

import functools
import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from devcheck.facts.native.libtorch import read_libtorch
from devcheck.scanner import remedies
from tests.native.builders import stand_in_libtorch
from tests.support import logs
from tests.support.cli import environment
from tests.support.in_process import quick_scan, run_in_process

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or os.path.exists("/dev/nvidiactl"),
    reason="needs Linux, and no real NVIDIA driver",
)


def scan_torch(**options):
    return quick_scan("torch", probe="float64", **options)


def stand_in_libcuda(folder, init=0, version=13000):
    source, defines = (
        Path(__file__).with_name("libcuda.c"),
        [f"-DINIT={init}", f"-DVERSION={version}"],
    )
    library = folder / "libcuda.so.1"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", *defines, source, "-o", library],
        check=True,
    )
    return {"LD_LIBRARY_PATH": folder}


@functools.cache
def packages_of(python):
    program = "import sysconfig; print(sysconfig.get_path('purelib'))"
    return Path(subprocess.check_output([python, "-c", program], text=True).strip())


def outline(report):
    return [(finding["severity"], finding["cause"]) for finding in report["findings"]]


@pytest.mark.parametrize(
    ("init", "version", "severity", "cause", "torch_says"),
    [
        (0, 11040, "error", "driver-too-old", "too old"),
        (803, 13000, "error", "driver-mismatch", "Error 803"),
        (999, 13000, "error", "driver-mismatch", "unknown error"),
        (34, 13000, "error", "library-conflict", ""),
        (100, 13000, "warning", "device-not-accessible", "No CUDA GPUs"),
    ],
)
def test_cuda_torch_over_a_broken_libcuda(
    cuda_python, tmp_path, monkeypatch, capfd, init, version, severity, cause, torch_says
):
    if init in (803, 999):
        # Their trial is the stub's over again, and costs a second import of torch.
        monkeypatch.setattr(remedies, "verify_remedies", lambda report, trial: None)
    variables = stand_in_libcuda(tmp_path, init, version)
    exit_code, report = scan_torch(python=cuda_python, env=variables)
    assert outline(report) == [(severity, cause)]
    assert exit_code == (severity == "error")
    finding = report["findings"][0]
    assert torch_says in " ".join(finding["evidence"])
    # There is no driver behind the stand-in, so taking it away fixes nothing.
    assert finding["fixes"] and not any(fix["verified"] for fix in finding["fixes"])
    if torch_says:
        warned = [line for each in report["stacks"][0]["drivers"] for line in each["warnings"]]
        assert logs.findings("\n".join(warned))[0].cause == cause

    # A baseline does not excuse a stack that cannot start.
    (saved := tmp_path / "report.json").write_text(json.dumps(report))
    assert run_in_process(capfd, "show", saved, "--baseline", saved).returncode == exit_code


def test_a_visibility_variable_is_found_out_by_asking_libcuda_without_it(tmp_path):
    variables = stand_in_libcuda(tmp_path) | {"CUDA_VISIBLE_DEVICES": "3"}
    _, report = quick_scan("opencl", probe="empty_strided", env=variables)
    assert report["facts"]["nvidia"]["libcuda"]["unmasked_count"] == 1
    assert [finding["code"] for finding in report["findings"]] == ["gpu-hidden-by-variable"]


def test_a_libtorch_whose_gpu_is_hidden_has_one_error_and_the_fix_is_tried(tmp_path):
    root = stand_in_libtorch(tmp_path, "2.11.0+cu130", 'GPUS=!getenv("CUDA_VISIBLE_DEVICES")')
    variables = stand_in_libcuda(tmp_path) | {"CUDA_VISIBLE_DEVICES": "99"}
    exit_code, report = quick_scan("libtorch", libtorch=root, env=variables)
    assert (exit_code, outline(report)) == (1, [("error", "device-not-accessible")])
    assert report["findings"][0]["fixes"][0]["verified"]


def test_cuda_torch_with_no_gpu_has_no_finding_and_its_files_agree_with_it(cuda_python):
    exit_code, report = scan_torch(python=cuda_python)
    assert (exit_code, report["findings"]) == (0, [])
    build = report["facts"]["python"]["torch"]
    said = report["stacks"][0]["build"]
    assert (build["flavour"], build["toolkit"]) == ("cuda", said["cuda"])
    assert set(build["architectures"]) == set(said["architectures"].split())
    folder = read_libtorch(packages_of(cuda_python) / "torch", "--libtorch")
    assert (folder.flavour, folder.toolkit) == ("cuda", said["cuda"])
    assert folder.architectures == said["architectures"].split()


def test_another_torchs_torchvision(cuda_python, tmp_path):
    for path in packages_of(cuda_python).glob("torchvision*"):
        (tmp_path / path.name).symlink_to(path)
    exit_code, report = scan_torch(env={"PYTHONPATH": tmp_path})
    assert (exit_code, outline(report)) == (0, [("warning", "package-mismatch")])
    assert "torchvision" in report["findings"][0]["fixes"][0]["commands"][0]


def test_a_cuda_libtorch_on_the_library_path_beside_a_cpu_wheel(cuda_python):
    variables = {"LD_LIBRARY_PATH": packages_of(cuda_python) / "torch" / "lib"}
    exit_code, report = scan_torch(env=variables)
    assert (exit_code, outline(report)) == (1, [("error", "library-conflict")])
    fix = report["findings"][0]["fixes"][0]
    assert (fix["commands"], fix["verified"]) == (["unset LD_LIBRARY_PATH"], True)


def test_cuda_torch_without_its_nvidia_wheels(cuda_python, tmp_path):
    theirs = packages_of(cuda_python)
    venv.create(tmp_path)
    ours = packages_of(tmp_path / "bin" / "python")
    for path in theirs.iterdir():
        if not path.name.startswith(("nvidia", "cuda", "torch")):
            (ours / path.name).symlink_to(path)
    subprocess.run(["cp", "-as", theirs / "torch", ours / "torch"], check=True)
    exit_code, report = scan_torch(python=tmp_path)
    assert (exit_code, outline(report)) == (1, [("error", "library-missing")])


def test_with_no_torch_and_no_driver_the_report_says_what_to_install(tmp_path):
    venv.create(tmp_path / "bare")
    (nowhere := tmp_path / "nowhere").mkdir()
    variables = {"XDG_DATA_DIRS": nowhere, "OCL_ICD_VENDORS": nowhere, "OCL_ICD_FILENAMES": None}
    exit_code, report = quick_scan(probe="empty_strided", python=tmp_path / "bare", env=variables)
    assert (exit_code, report["devices"]) == (1, [])
    fixes = {finding["code"]: finding["fixes"] for finding in report["findings"]}
    assert "-m pip install torch --index-url" in fixes["torch-missing"][0]["commands"][0]
    search, install = fixes["software-drivers-missing"]
    assert (search["variables"], search["verified"]) == ({"OCL_ICD_VENDORS": None}, True)
    # PoCL is installed, as that fix shows.
    assert install["summary"].endswith("install Mesa's llvmpipe.")


def test_manifests_that_lead_nowhere_are_named_and_the_good_driver_still_runs(tmp_path):
    (tmp_path / "cut.json").write_text('{"ICD": ')
    gone = {"library_path": "libvulkan_gone.so", "api_version": "1.3.0"}
    (tmp_path / "gone.json").write_text(json.dumps({"file_format_version": "1.0.0", "ICD": gone}))
    exit_code, report = quick_scan("vulkan", probe="repeat", env={"VK_ADD_DRIVER_FILES": tmp_path})
    codes = [finding["code"] for finding in report["findings"]]
    assert (exit_code, codes) == (0, ["driver-manifest-invalid", "driver-library-missing"])


def test_pocl_without_a_home_is_not_called_missing():
    homeless = {"HOME": "/dev/null/home", "XDG_CACHE_HOME": None, "POCL_CACHE_DIR": None}
    _, report = quick_scan("opencl", probe="empty_strided", env=homeless)
    [finding] = report["findings"]
    assert [fix["commands"] for fix in finding["fixes"]] == [
        ['export POCL_CACHE_DIR="$(mktemp -d)"']
    ]


def test_a_vulkan_loader_that_does_not_load(tmp_path):
    for name in ("libvulkan.so.1", "libvulkan.so"):
        (tmp_path / name).touch()
    _, report = quick_scan("vulkan", probe="repeat", env={"LD_LIBRARY_PATH": tmp_path})
    assert [finding["code"] for finding in report["findings"]] == ["vulkan-loader-missing"]


@pytest.mark.parametrize(("version", "index"), [(None, "cpu"), (12040, "cu126")])
def test_an_installer_is_told_the_build_for_the_driver(tmp_path, version, index):
    variables = stand_in_libcuda(tmp_path, version=version) if version else {}
    command = [sys.executable, "-m", "devcheck.suitable_torch"]
    printed = subprocess.check_output(command, env=environment(variables), text=True)
    assert printed.startswith("torch")
    assert printed.endswith(f" --index-url https://download.pytorch.org/whl/{index}\n")
