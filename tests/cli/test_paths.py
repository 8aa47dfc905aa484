"""An empty path never means the working folder, and a deleted one is no fault of the machine."""

import sys

import pytest

import devcheck
from devcheck.facts.native.collect import read_native
from devcheck.facts.nvidia import read_nvcc
from tests.support import cli
from tests.support.in_process import quick_scan, run_in_process
from tests.support.platforms import ANY_DEVICE, posix_only, require, windows_only
from tests.support.reports import report, save
from tests.support.scans import statuses
from tests.workload.tracing import VERSION_1

# The name that the error gives, and the command with a place for the path.
PLACES = [
    *(
        (flag, f"scan {flag} {{}}")
        for flag in ("--probe-dir", "--libtorch", "--binary", "--project", "--workload", "-o")
    ),
    ("--python", "scan --python={}"),
    ("--policy", "scan --policy {}"),
    ("--baseline", "show /r.json --baseline {}"),
    ("--probe-dir", "probes --probe-dir / --probe-dir {}"),
    ("--python", "devices --python {}"),
    ("REPORT", "show {}"),
    ("REPORT", "compare /r.json {}"),
    ("REPORT", "repro {} repeat"),
    ("REPORT", "policy {}"),
    ("-o", "policy /r.json --output {}"),
    ("LOG", "explain {}"),
    ("--report", "explain - --report {}"),
    ("WORKLOAD", "predict {} --target mps"),
    ("-o", "trace -o {} -- python"),
]
KEYWORDS = ["python", "libtorch", "binary", "project", "workload", "policy", "baseline"]


@pytest.fixture
def deleted(tmp_path, monkeypatch):
    require(posix_only("way to delete a working folder"))
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()


def refusal(capfd, command, path):
    done = run_in_process(capfd, *(word.format(path) for word in command.split()))
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("name", "command"),
    [*PLACES, ("--target", "predict w.json --target {}"), ("the command", "trace -o w.json {} a")],
)
def test_an_empty_path_is_refused_by_name(name, command, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.py").write_text("open('ran', 'w')")
    assert refusal(capfd, command, "").startswith(f"devcheck: {name} is empty")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("keyword", [*KEYWORDS, "probe_folders"])
def test_the_api_refuses_an_empty_path(keyword):
    with pytest.raises(devcheck.BadInputError, match=f"{keyword} is empty"):
        devcheck.scan(**{keyword: [""] if keyword == "probe_folders" else ""})


@windows_only
def test_on_windows_wildcards_are_expanded_in_paths_and_nowhere_else(tmp_path):
    for name in ("node[1]a.json", "node[1]b.json", "repeat.txt"):
        save(report(), tmp_path / name)
    done = cli.devcheck("compare", "node[1]*.json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    echo = (sys.executable, "-c", "import sys; print(*sys.argv[1:])", "rep*", "%OS%", "~")
    assert (
        cli.devcheck("trace", "-o", "w.json", "--", *echo, cwd=tmp_path).stdout == "rep* %OS% ~\n"
    )


def test_an_empty_path_is_no_report():
    with pytest.raises(devcheck.BadInputError, match="the report's path is empty"):
        devcheck.load_report("")


def test_empty_variables_name_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nvcc").write_text("#!/bin/sh\n: > ran")
    (tmp_path / "nvcc").chmod(0o755)
    read_nvcc({"CUDA_HOME": ""})
    assert not (tmp_path / "ran").exists()
    for name in ("LIBTORCH", "LIBTORCH_LIB"):
        monkeypatch.setenv(name, "")
    assert read_native(None, None, None).libtorch is None


@pytest.mark.parametrize(("name", "command"), PLACES)
def test_a_relative_path_in_a_deleted_folder_is_refused(name, command, deleted, capfd):
    line = refusal(capfd, command, "a.json")
    assert line == (
        f"devcheck: {name} a.json is a relative path, and the working folder has been deleted"
    )


@pytest.mark.parametrize("variable", ["LIBTORCH", "VK_DRIVER_FILES"])
def test_so_is_a_variable_with_one(variable, deleted):
    with pytest.raises(devcheck.BadInputError, match="here is a relative path"):
        quick_scan("vulkan", env={variable: "here"})


def test_a_scan_in_a_deleted_folder_works(deleted):
    env = {"PYTHONPATH": ".", "VIRTUAL_ENV": "", "CONDA_PREFIX": ""}
    code, report = quick_scan("cpu", ANY_DEVICE, probe="repeat:layout=sliced", env=env)
    assert (code, statuses(report, device="cpu"), report["findings"]) == (0, {"pass"}, [])


def test_other_commands_work_there_too(deleted, tmp_path, capfd):
    out = tmp_path / "out.json"
    run_in_process(capfd, "predict", VERSION_1, "--target", "mps", "-o", out)
    assert devcheck.load_report(out).kind == "prediction"
    assert "wrote" in run_in_process(capfd, "trace", "-o", out, sys.executable, "-c", "").stderr
