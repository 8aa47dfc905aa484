"""Where a report goes, tried through `show` as a real process."""

import gzip
import json
import os
import subprocess
import sys

import pytest

from devcheck.workload.file import load_workload, save_workload
from tests.support.cli import COMMAND, devcheck, environment
from tests.support.in_process import run_in_process
from tests.support.plants import at_startup
from tests.support.platforms import linux_only, posix_only, windows_only
from tests.support.reports import cpu, failing, report, save
from tests.workload.tracing import VERSION_1

STARTS = {"txt": "FAILED", "JSON": "{", "md": "# devcheck", "xml": "<?xml", "html": "<!DOCTYPE"}


@pytest.fixture
def failed(tmp_path):
    return save(failing(cpu(name="Café™ CPU"), on="cpu"), tmp_path / "failed.json")


def show_into(stdout, *arguments):
    command = [*COMMAND, "show", *arguments]
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, env=environment({"PYTHONUNBUFFERED": None})
    )


def test_each_file_gets_the_format_of_its_extension(failed, tmp_path, capfd):
    options = [word for extension in STARTS for word in ("-o", tmp_path / f"out.{extension}")]
    done = run_in_process(capfd, "show", failed, *options, "-o", os.devnull)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout == (tmp_path / "out.txt").read_text(encoding="utf-8")
    for extension, start in STARTS.items():
        assert (tmp_path / f"out.{extension}").read_text(encoding="utf-8").startswith(start)


def test_a_gzipped_report_is_the_json_with_no_name_or_time(failed, tmp_path, capfd):
    plain, packed, again = (tmp_path / name for name in ("a.json", "a.json.gz", "b.1.JSON.GZ"))
    run_in_process(capfd, "show", failed, "-o", plain, "-o", packed, "-o", again)
    assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()
    assert packed.read_bytes() == again.read_bytes()
    assert packed.read_bytes()[3:8] == bytes(5)


@pytest.mark.parametrize(
    "command",
    [
        "show report.json --baseline baseline.json",
        "compare baseline.json report.json",
        "repro report.json repeat:dtype=float16 --device cpu",
        "policy baseline.json",
        "predict workload.json --target report.json",
    ],
)
def test_every_command_reads_gzipped_files(command, tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    released = VERSION_1.parents[1] / "released" / "v1"
    for name in ("report.json", "baseline.json"):
        data = (released / name).read_bytes()
        (tmp_path / name).write_bytes(data)
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(data))
    for name in ("workload.json", "workload.json.gz"):
        save_workload(load_workload(VERSION_1), name)
    plain = run_in_process(capfd, *command.split())
    packed = run_in_process(capfd, *command.replace(".json", ".json.gz").split())
    assert (packed.returncode, packed.stderr) == (plain.returncode, "")
    assert packed.stdout.replace(".gz", "").split()[:40] == plain.stdout.split()[:40]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "jsno"], "did you mean 'json'"),
        (["-o", "out.pdf"], "cannot tell the format of out.pdf"),
        (["-o", "out.md.gz"], "cannot tell the format of out.md.gz"),
        (["-o", "absent/out.json"], "its folder does not exist"),
    ],
)
def test_bad_output_is_refused_before_any_work(options, message, failed, capfd, monkeypatch):
    monkeypatch.chdir(failed.parent)
    done = run_in_process(capfd, "show", failed, "-o", "good.json", *options)
    assert (done.returncode, done.stdout, os.listdir()) == (2, "", ["failed.json"])
    assert message in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        # A second try would hold the failing scan against itself, and pass.
        "scan --baseline failed.json",
        "show other.json --baseline failed.json",
        "compare other.json failed.json",
        "policy other.json",
    ],
)
def test_an_input_is_never_overwritten(command, failed, capfd, monkeypatch):
    monkeypatch.chdir(failed.parent)
    save(report(), failed.with_name("other.json"))
    target = failed.with_name(command.split()[-1])
    before = target.read_bytes()
    done = run_in_process(capfd, *command.split(), "-o", target)
    assert (done.returncode, target.read_bytes()) == (2, before)
    assert "would overwrite the input" in done.stderr


def test_stdout_named_as_a_file_gets_the_report_once(failed):
    done = devcheck("show", failed, "--format", "json", "-o", "/dev/stdout")
    assert json.loads(done.stdout)["schema_version"] == 1


@linux_only("/dev/full")
def test_a_full_destination_does_not_lose_the_others(failed, tmp_path):
    with open("/dev/full", "w") as full:
        done = show_into(full, failed, "-o", "/dev/full", "-o", tmp_path / "out.json")
    assert done.returncode == 2
    assert done.stderr.decode().splitlines() == [
        "devcheck: cannot write /dev/full: No space left on device; "
        "cannot write to stdout: No space left on device"
    ]
    assert json.loads((tmp_path / "out.json").read_text())["results"]


def test_a_closed_pipe_changes_no_exit_code(failed, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        for path, code in [(failed, 1), (save(report(), tmp_path / "passed.json"), 0)]:
            done = show_into(pipe, path)
            assert (done.returncode, done.stderr) == (code, b"")


@posix_only("C locale")
def test_a_c_locale_loses_only_the_signs_that_it_lacks(failed, tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = devcheck("show", failed, "-o", tmp_path / "out.md", env=ascii_only)
    assert (done.returncode, done.stderr) == (1, "")
    assert "Caf?? CPU" in done.stdout
    assert "Café™ CPU" in (tmp_path / "out.md").read_text(encoding="utf-8")


@windows_only
def test_a_pipe_on_windows_keeps_every_letter(tmp_path):
    path = save(failing(cpu(name="Café 模型"), on="cpu"), tmp_path / "отчёт.json")
    assert "Café 模型" in devcheck("show", path).stdout
    assert "отчёт.json.gz" in devcheck("show", f"{path}.gz").stderr
    assert "Caf? ??" in devcheck("show", path, env={"PYTHONIOENCODING": "ascii"}).stdout


def test_a_signal_while_python_exits_does_not_replace_the_verdict(failed, tmp_path):
    last_act = """
        import os, signal, sys
        class Interrupter:
            def __del__(self, send=signal.raise_signal, write=os.write, number=signal.SIGINT):
                write(2, b"sent")
                send(number)
        sys.interrupter = Interrupter()
    """
    done = devcheck("show", failed, env=at_startup(tmp_path, last_act))
    assert (done.returncode, done.stderr) == (1, "sent")


def test_github_actions_gets_annotations_and_a_summary(failed, tmp_path):
    summary = tmp_path / "summary"
    summary.write_text("earlier step")
    actions = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}
    done = devcheck("show", failed, "--format", "json", env=actions)
    assert not json.loads(done.stdout)["verdict"]["passed"]
    assert "::error title=devcheck%3A wrong-values::" in done.stderr
    assert summary.read_text(encoding="utf-8").startswith("earlier step\n# devcheck: FAILED")


def test_a_summary_out_of_reach_does_not_fail_the_gate(tmp_path):
    actions = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": tmp_path / "absent" / "summary"}
    done = devcheck("show", save(report(), tmp_path / "passed.json"), env=actions)
    assert done.returncode == 0
    assert "job summary was not written" in done.stderr


def test_show_imports_nothing_heavy(tmp_path):
    healthy = save(report(), tmp_path / "passed.json")
    command = [sys.executable, "-X", "importtime", "-m", "devcheck", "show", healthy]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "msgspec" in imported
    assert imported.isdisjoint({"numpy", "torch", "yaml", "jinja2", "rich", "packaging"})


def test_help_cuts_no_summary_short(capfd):
    assert "...\n" not in run_in_process(capfd, "--help").stdout.partition("Commands:")[2]
