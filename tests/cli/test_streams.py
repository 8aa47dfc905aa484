"""Closed streams, and other code that prints to stdout."""

import json
import subprocess
import sys

import pytest

from tests.support.cli import COMMAND, devcheck, environment
from tests.support.plants import CHATTY, at_startup
from tests.support.platforms import ANY_DEVICE, needs_sh, require
from tests.support.scans import probe_folder, statuses

ONE_PROBE = "empty_strided"


def in_a_shell(redirections, *command):
    require(needs_sh)
    return subprocess.run(
        ["sh", "-c", f'exec "$@" {redirections}', "sh", *command],
        env=environment(),
        capture_output=True,
        text=True,
    )


def test_a_scan_needs_no_streams(tmp_path):
    """tests/install closes stderr too."""
    path, chosen = tmp_path / "report.json", ("--probe", ONE_PROBE, "--device", "cpu")
    done = in_a_shell("<&- >&-", *COMMAND, "scan", *chosen, "-o", path)
    assert (done.returncode, done.stderr) == (0, "")
    assert statuses(json.loads(path.read_text())) == {"pass"}


def test_the_api_needs_none_and_leaves_them_closed():
    program = f"""
import os, devcheck
assert devcheck.scan(probes=[{ONE_PROBE!r}], devices=[{ANY_DEVICE!r}]).verdict.passed
assert os.open(os.devnull, os.O_RDONLY) == 0
"""
    done = in_a_shell("<&- >&-", sys.executable, "-c", program)
    assert (done.returncode, done.stderr) == (0, "")


def test_an_error_stays_off_stdout_when_stderr_is_closed():
    done = in_a_shell("2>&-", *COMMAND, "show", "absent.json")
    assert (done.returncode, done.stdout) == (2, "")


def test_what_start_up_and_exit_print_goes_to_stderr(tmp_path):
    """Unbuffered, it takes the installed .pth file: see tests/install."""
    env = {**at_startup(tmp_path, CHATTY), "PYTHONUNBUFFERED": None}
    done = devcheck("rules", "--format", "json", env=env)
    assert json.loads(done.stdout)["rules"]
    assert done.stderr == "hello\ngoodbye\n"


@pytest.mark.parametrize("command", [["probes"], ["scan", "--device", ANY_DEVICE, "--probe"]])
def test_what_a_probe_module_prints_goes_to_stderr(command, tmp_path):
    folder = probe_folder(tmp_path, mine="")
    (folder / "noisy.py").write_text(f"{CHATTY}\nimport os\nos.system('echo child')")
    done = devcheck(*command, ONE_PROBE, "--probe-dir", folder, "--format", "json")
    assert json.loads(done.stdout)
    assert sorted(done.stderr.split()) == ["child", "goodbye", "hello"]
