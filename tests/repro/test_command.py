import re
import shlex
from pathlib import Path

import pytest
from msgspec.structs import replace

from devcheck.model.result import Result
from devcheck.render import render
from devcheck.repro.listing import listing
from tests.repro.cases import DOUBLE, checks, report_of
from tests.support.in_process import run_in_process


@pytest.fixture
def saved(tmp_path):
    """`double` is wrong on the CPU and refused on Vulkan; its sliced case is wrong on both."""
    report = report_of(checks(DOUBLE, "torch")["double"])
    kernel = report_of(checks(DOUBLE, "wgpu")["double"], "unsupported")
    report.devices += kernel.devices
    report.results += kernel.results
    mismatch = report.results[0].mismatch
    sliced = [
        replace(r, case="double:layout=sliced", status="wrong", mismatch=mismatch)
        for r in report.results
    ]
    report.results += [
        *sliced,
        Result("cpu", "double", "double:form=out", "pass"),
        Result("cpu", "add", "add", "error", detail="the device is lost"),
    ]
    path = tmp_path / "report.json"
    path.write_text(render(report, "json"))
    return path


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["double"], "import torch"),
        (["double", "--device", "vulkan:0"], "import wgpu"),
        (["double", "--format", "markdown"], "github.com/pytorch/pytorch"),
    ],
)
def test_it_prints_the_chosen_case(capfd, saved, arguments, words):
    done = run_in_process(capfd, "repro", saved, *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    assert words in done.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["double:layout=sliced"], "failed on cpu, vulkan:0: choose one with --device"),
        (["double:form=out"], "did not fail (its status is pass); cases that failed: double,"),
        (["doubel"], "no case 'doubel' (did you mean 'double'?)"),
        (["double", "--device", "vulkan:1"], "no device 'vulkan:1' (did you mean 'vulkan:0'?)"),
        (["add"], "holds no program for add on cpu (error: the device is lost)"),
        (["double", "--format", "html"], "give text or markdown"),
        (["--format", "markdown"], "an issue is about one case"),
        (["--device", "cuda:0"], "no device 'cuda:0'"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(capfd, saved, arguments, words):
    done = run_in_process(capfd, "repro", saved, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert done.stderr.count("\n") == 1


def test_a_report_saved_by_powershell_gives_the_same_program(capfd, saved):
    clean = run_in_process(capfd, "repro", saved, "double").stdout
    saved.write_text(saved.read_text(), encoding="utf-16", newline="\r\n")
    assert run_in_process(capfd, "repro", saved, "double").stdout == clean


def test_with_no_case_it_lists_what_broke_and_each_command_works(capfd, saved):
    saved = saved.rename(saved.with_name("my scan.json"))
    done = run_in_process(capfd, "repro", saved)
    assert (done.returncode, done.stderr) == (0, "")
    command = f"devcheck repro '{saved}'"
    assert done.stdout.splitlines() == [
        "4 cases broke:",
        f"  wrong  cpu       {command} double --device cpu",
        f"  wrong  cpu       {command} double:layout=sliced --device cpu",
        "  error  cpu       add has no program: the device is lost",
        f"  wrong  vulkan:0  {command} double:layout=sliced --device vulkan:0",
        "",
        "1 case refused:",
        "  unsupported on vulkan:0: double",
        "Each has a program too:",
        f"  {command} double --device vulkan:0",
    ]
    for arguments in re.findall("devcheck (.*)", done.stdout):
        assert "import" in run_in_process(capfd, *shlex.split(arguments)).stdout


@pytest.mark.parametrize(
    ("arguments", "first", "lines"),
    [
        ("released/v1/baseline.json", "No case failed.", 1),
        ("released/v1/report.json", "8 cases broke:", 9),
        ("released/v1/report.json --device vulkan:0", "No case failed on vulkan:0.", 3),
        ("scan/h200.json", "No case broke.", 8),
    ],
)
def test_the_list_is_brief(capfd, monkeypatch, arguments, first, lines):
    monkeypatch.chdir(Path(__file__).parents[1])
    done = run_in_process(capfd, "repro", *arguments.split())
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, first)
    assert done.stdout.count("\n") == lines


def test_a_refusal_of_the_users_own_program_is_no_ordinary_limit():
    report = report_of(checks(DOUBLE, "torch")["double"], "unsupported", sites=["app.py:1"])
    assert listing(report, "r.json", None).startswith("1 case broke:\n  unsupported  cpu")


def test_a_known_bug_is_not_offered_as_a_new_one(capfd, tmp_path):
    report = report_of(checks(DOUBLE, "torch")["double"], known_bug="torch-cpu-float16-norm")
    assert listing(report, "r.json", None).splitlines()[:3] == [
        "No case broke in a new way.",
        "",
        "Known upstream bugs, in 1 case:",
    ]
    (tmp_path / "r.json").write_text(render(report, "json"))
    issue = run_in_process(capfd, "repro", tmp_path / "r.json", "double", "--format", "markdown")
    assert "torch 2.1 fixes it." in issue.stdout.partition("###")[0]


def test_a_long_list_gives_an_op_one_command():
    def commands(cases):
        report = report_of(checks(DOUBLE, "torch")["double"])
        report.results = [replace(report.results[0], case=f"double:size={n}") for n in range(cases)]
        text = listing(report, "report.json", None)
        return text.count("devcheck repro report.json double"), "also double:size=1" in text

    assert [commands(20), commands(21)] == [(20, False), (1, True)]
