"""A real Burn on wgpu fails; what devcheck then advises gets it running."""

import functools
import os
import subprocess
from pathlib import Path

import msgspec
import pytest

from devcheck.model.report import Report
from tests.support import logs
from tests.support.cli import environment
from tests.support.drivers import beside_a_gpu_that_does_not_open, beside_the_good_drivers
from tests.support.in_process import quick_scan
from tests.support.scans import findings

_PYTHON = os.environ.get("DEVCHECK_TEST_BURN_PYTHON")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not _PYTHON, reason="set DEVCHECK_TEST_BURN_PYTHON to one with cellcast"),
]
_PROGRAM = Path(__file__).with_name("burn_program.py")
_CHOICE = "CUBECL_WGPU_DEFAULT_DEVICE"
# Without Vulkan, Burn would go on to OpenGL.
_NO_OPENGL = {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The weights, and a project that locks the wheel's own versions."""
    folder = tmp_path_factory.mktemp("burn")
    subprocess.run([_PYTHON, _PROGRAM, folder / "zeros.bpk"], check=True, capture_output=True)
    crates = {"burn": "0.22.0", "burn-wgpu": "0.22.0", "burn-tch": "0.22.0", "wgpu": "30.0.1"}
    entries = (f'[[package]]\nname = "{name}"\nversion = "{at}"\n' for name, at in crates.items())
    (folder / "Cargo.lock").write_text("".join(entries))
    (folder / "Cargo.toml").write_text('[dependencies]\nburn = { features = ["wgpu"] }\n')
    return folder


def _burn(folder, variables):
    return subprocess.run(
        [_PYTHON, _PROGRAM, folder / "zeros.bpk"],
        env=environment(_NO_OPENGL | variables),
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=300,
    )


def _panic(folder, variables):
    done = _burn(folder, variables)
    assert done.returncode != 0
    return done.stderr


@functools.cache
def _runs(folder, variables):
    """Many a fix leaves the same variables, and a run takes seconds."""
    return _burn(folder, dict(variables)).stdout == "labelled (32, 32)\n"


def _explain(log, scan=None):
    return msgspec.to_builtins(logs.findings(log, scan and msgspec.convert(scan, Report)))


def _scan(folder, variables):
    return quick_scan("vulkan", probe="transfer:size=empty", project=folder, env=variables)[1]


def _gets_it_running(folder, variables, finding):
    """Its first fix that only sets variables."""
    commands = next(
        fix["commands"]
        for fix in finding["fixes"]
        if fix["commands"] and all(c.startswith(("export ", "unset ")) for c in fix["commands"])
    )
    pasted = ["sh", "-c", "\n".join([*commands, "env -0"])]
    left = subprocess.check_output(pasted, env=environment(variables), text=True).split("\0")[:-1]
    pairs = {tuple(each.split("=", 1)) for each in left}
    return _runs(folder, frozenset(pairs - environment().items()))


def test_no_driver(folder):
    variables = {"VK_DRIVER_FILES": "/nonexistent.json"}
    log = _panic(folder, variables)
    assert [each["cause"] for each in _explain(log)] == ["driver-missing"]
    [finding] = _explain(log, _scan(folder, variables))
    assert _gets_it_running(folder, variables, finding)


def test_a_driver_that_crashes_before_burn_says_a_word(folder):
    variables = beside_the_good_drivers(folder, ["segfault"])
    assert "panicked" not in _panic(folder, variables)
    [finding] = findings(_scan(folder, variables), severity="error")
    assert _gets_it_running(folder, variables, finding)


def test_a_gpu_that_does_not_open(folder):
    variables = beside_a_gpu_that_does_not_open()
    [explained] = _explain(_panic(folder, variables))
    assert explained["code"] == "log-burn-device-refused"
    [scanned] = findings(_scan(folder, variables), severity="warning")
    assert _gets_it_running(folder, variables, explained)
    assert _gets_it_running(folder, variables, scanned)


@pytest.mark.parametrize("value", ["DiscreteGpu(7)", "gpu"])
def test_a_variable_that_names_no_device(folder, value):
    variables = {_CHOICE: value}
    [explained] = _explain(_panic(folder, variables))
    assert not any("apt install" in c for fix in explained["fixes"] for c in fix["commands"])
    assert _gets_it_running(folder, variables, explained)
    [scanned] = findings(_scan(folder, variables), code="burn-device-chosen-by-variable")
    assert scanned["fixes"][0]["commands"] == explained["fixes"][0]["commands"]
