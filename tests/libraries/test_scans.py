"""Real scans of stand-in packages, which fail as the libraries of their names are known to."""

import json
import subprocess
import sys
import sysconfig
import textwrap
import venv
from pathlib import Path

import pytest

from devcheck import api
from devcheck.model.errors import BadInputError
from devcheck.model.facts import Interpreter
from devcheck.model.runtimes import RUNTIMES
from devcheck.runner.launcher import Launcher
from devcheck.scanner.discovery import StackSession, try_opening
from devcheck.scanner.frameworks import GpuTurns
from devcheck.scanner.libraries import Libraries
from devcheck.scanner.options import ScanOptions
from tests.support.cli import environment, scan
from tests.support.in_process import quick_scan, run_in_process
from tests.support.platforms import ANY_DEVICE
from tests.support.scans import findings, statuses

NARROW = ("--device", "cpu", "--probe", "transfer")
OTHER_ABI = "raise ImportError('_C.so: undefined symbol: _ZN3c104cuda9SetDeviceEi')"
LAZY = """
    __all__ = ["LLM"]
    def __getattr__(name):
        raise (RuntimeError if name == "LLM" else AttributeError)("no platform")
"""
# It breaks torch in its own process, and its kernel is off by a quarter.
TAINTING = """
    import sys, types, torch
    torch.roll = None
    functional = sys.modules["bitsandbytes.functional"] = types.ModuleType("functional")
    functional.quantize_blockwise = lambda x: (x, None)
    functional.dequantize_blockwise = lambda codes, state: codes * 1.25
"""


def install(site, module, source="", name=None, requires=()):
    (site / module).mkdir(parents=True)
    (site / module / "__init__.py").write_text(textwrap.dedent(source))
    if name:
        info = site / f"{name.replace('-', '_')}-1.0.dist-info"
        info.mkdir()
        lines = [f"Name: {name}", "Version: 1.0", *(f"Requires-Dist: {each}" for each in requires)]
        (info / "METADATA").write_text("\n".join(lines))
        (info / "RECORD").write_text(f"{module}/__init__.py,,\ntests/__init__.py,,\n")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    install(site, "flash_attn", OTHER_ABI, "flash-attn")
    install(site, "xformers", "import os; os.abort()", "xformers")
    requires = ["numpy", "pytest<1", "no_such>=2", "other; extra == 'x'", "packaging>1"]
    install(site, "vllm", LAZY, "vllm", requires)
    install(site, "bitsandbytes", TAINTING, "bitsandbytes")
    install(site, "torchaudio", "import torch; assert torch.roll is not None")
    install(site, "triton", "", "triton-windows")
    install(site, "odd_module", "import sys; assert 'torch' not in sys.modules", "Some.Package")
    install(site, "space/part", "", "spaced")
    install(site, "on_torch", "import sys; sys.modules['torch']", "on-torch", ["torch>=2"])
    install(site, "quitter", "raise SystemExit(0)")
    install(site, "chained", "raise OSError('failed') from OSError('a.so: undefined symbol: THPa')")
    (site / "leftover").mkdir()
    return site


WORKING = ["some-package", "odd_module", "spaced", "on-torch", "triton", "torchaudio", "json"]
FAILING = ["flash_attn", "vllm", "bitsandbytes", "xformers", "quitter", "chained"]
ABSENT = ["leftover", "llama-cpp-python", "no.such"]


@pytest.fixture(scope="module")
def named(site):
    flags = (f"--library={name}" for name in (*WORKING, *FAILING, *ABSENT))
    exit_code, report = scan(*NARROW, *flags, env={"PYTHONPATH": site})
    assert exit_code == 1
    return report


def test_any_package_is_required_by_either_name(named):
    met = {each["requirement"]: each["met"] for each in named["verdict"]["requirements"]}
    assert met == {f"library {name}": name in WORKING for name in (*WORKING, *FAILING, *ABSENT)}


def test_each_failure_is_one_error_with_its_cause(named):
    assert {f["message"].split()[0]: f["code"] for f in findings(named, severity="error")} == {
        "flash-attn": "library-other-torch",
        "chained": "library-other-torch",
        "bitsandbytes": "library-kernel-failed",
        **dict.fromkeys(["vllm", "xformers", "quitter"], "library-import-failed"),
        **dict.fromkeys(["leftover", "llama-cpp-python", "no-such"], "library-not-installed"),
    }
    assert len(named["findings"]) == len(FAILING) + len(ABSENT)
    assert any("SIGABRT" in finding["message"] for finding in named["findings"])


def test_pip_is_pointed_only_at_names_that_we_know(named):
    absent = findings(named, code="library-not-installed")
    assert [bool(each["fixes"][0]["commands"]) for each in absent] == [False, True, False]


def test_all_that_a_library_declares_is_held_against_what_is_installed(named):
    (vllm,) = (each for each in named["libraries"] if each["name"] == "vllm")
    assert vllm["unmet"] == {"pytest<1": pytest.__version__, "no-such>=2": None}


def test_a_kernel_that_fails_has_a_reproducer(named, site, tmp_path, capfd):
    (tmp_path / "report.json").write_text(json.dumps(named))
    program = run_in_process(
        capfd, "repro", tmp_path / "report.json", "bitsandbytes.quantize"
    ).stdout
    variables = environment({"PYTHONPATH": site})
    done = subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True)
    assert done.returncode == 1 and b"Traceback" not in done.stderr, done.stderr


def test_no_library_touches_the_op_probes(named):
    assert statuses(named) == {"pass"}


def test_a_kernel_that_a_release_lacks_is_listed_as_not_checked(named):
    (kernels,) = (each for each in named["verdict"]["not_checked"] if "kernels" in each)
    assert "torchaudio" in kernels


def examined(site, monkeypatch, **options):
    monkeypatch.setenv("PYTHONPATH", str(site))
    options = ScanOptions(**options)
    with Launcher() as launcher:
        torch = StackSession(launcher, RUNTIMES["torch"], options)
        torch.visit(try_opening)
        libraries = Libraries(launcher, options, Interpreter(sys.executable, "PATH"), torch)
        libraries.examine(GpuTurns(torch.loaded))
        libraries.close()
    return {library.name: library for library in libraries.found}


def test_a_default_scan_imports_all_but_the_slow(site, monkeypatch):
    found = examined(site, monkeypatch)
    assert {name for name, each in found.items() if each.failure} == {"flash-attn", "xformers"}
    assert [name for name, each in found.items() if each.skipped] == ["vllm"]
    assert [result.status for result in found["bitsandbytes"].results] == ["wrong"]


def test_a_hang_is_a_failure(tmp_path, monkeypatch):
    install(tmp_path, "torch", "raise ModuleNotFoundError(\"No module named 'torch'\")")
    install(tmp_path, "ctranslate2", "import time; time.sleep(600)")
    monkeypatch.setattr(ScanOptions, "import_timeout", 5)
    assert examined(tmp_path, monkeypatch)["ctranslate2"].failure.kind == "timeout"


def test_a_broken_torch_is_not_blamed_on_its_libraries(tmp_path, monkeypatch):
    install(tmp_path, "torch", "raise OSError('broken')")
    install(tmp_path, "xformers", "import torch")
    library = examined(tmp_path, monkeypatch, libraries=("xformers",))["xformers"]
    assert (library.failure, library.skipped) == (None, "torch cannot be imported")


def test_one_without_torch_comes_from_the_active_environment(tmp_path):
    venv.create(tmp_path, symlinks=sys.platform != "win32")
    site = Path(sysconfig.get_path("purelib", vars={"base": tmp_path}))
    install(site, "llama_cpp", "import absent_part", "llama-cpp-python")
    install(site, "mine")
    chosen = {"probe": "empty_strided", "libraries": ["llama_cpp", "mine"]}
    _, report = quick_scan(ANY_DEVICE, **chosen, env={"VIRTUAL_ENV": tmp_path})
    assert [each["met"] for each in report["verdict"]["requirements"]] == [False, True]
    assert len(report["verdict"]["reasons"]) == 1
    (finding,) = findings(report, severity="error")
    assert tmp_path.name in finding["fixes"][0]["commands"][0]
    assert "torch" not in finding["fixes"][0]["commands"][0].split()[-1]


@pytest.mark.slow
def test_quick_imports_none_and_says_so(site):
    exit_code, report = quick_scan("cpu", env={"PYTHONPATH": site})
    assert (exit_code, findings(report, severity="warning")) == (0, [])
    assert any("flash-attn" in each and "vllm" in each for each in report["verdict"]["not_checked"])


@pytest.mark.extended
def test_broken_libraries_are_warnings_on_a_required_device(site):
    exit_code, report = scan("--device", "cpu", "--require", "torch:cpu", env={"PYTHONPATH": site})
    warned = [f for f in findings(report, severity="warning") if not f["known_bug"]]
    assert exit_code == 0
    assert {f["message"].split()[0] for f in warned} == {"flash-attn", "xformers", "bitsandbytes"}
    assert "vllm (not imported; see --library)" in report["verdict"]["not_checked"]


@pytest.mark.parametrize("name", ["", "-x", "flash-attn>=2", "../x", "a b", "a;b", "é", "a" * 300])
def test_a_bad_name_is_refused(name):
    with pytest.raises(BadInputError, match="is not a library's name"):
        api.scan(libraries=[name])


def test_a_bad_name_gets_one_line_from_the_command_and_from_a_policy(tmp_path, capfd):
    (tmp_path / "policy.yaml").write_text("libraries:\n  - vllm\n  - 'a b'\n")
    for flags, place in (
        (["--library", "a\nb"], ""),
        (["--policy", tmp_path / "policy.yaml"], "yaml:3:"),
    ):
        done = run_in_process(capfd, "scan", *flags)
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
        assert place in done.stderr
