"""The gate, `compare` and `policy` on scans of real torch, with and without a planted fault."""

import json
import subprocess
import sysconfig
import venv
from importlib import metadata

import pytest

from tests.support import plants
from tests.support.cli import devcheck, environment
from tests.support.in_process import run_in_process, saved_scan
from tests.support.platforms import needs_links, python_of, require

SCAN = ("scan", "--quick", "--device", "cpu", "--require", "cpu")
# What `import torch` needs of its dependencies.
TORCH_ALONE = ("torch", "typing_extensions", "sympy", "mpmath")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("scans")


@pytest.fixture(scope="module")
def plant(folder):
    return plants.planted(folder / "plant", plants.REPEAT_GIVES_WRONG_VALUES)


@pytest.fixture(scope="module")
def good(folder):
    return saved_scan(folder / "good.json", "cpu", require=["cpu"])


@pytest.fixture(scope="module")
def bad(folder, plant, good):
    done = devcheck(*SCAN, "--baseline", good, "-o", folder / "bad.json", env=plant)
    assert done.returncode == 1, done.stdout + done.stderr
    return folder / "bad.json"


def python_with_torch_alone(folder):
    require(needs_links)
    venv.create(folder, symlinks=True)
    packages = sysconfig.get_path("purelib", vars={"base": folder})
    for distribution in map(metadata.distribution, TORCH_ALONE):
        for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            (folder / packages / name).symlink_to(distribution.locate_file(name))
    return python_of(folder)


def test_the_fault_fails_against_a_good_baseline(bad):
    reasons = json.loads(bad.read_text())["verdict"]["reasons"]
    assert any(reason.startswith("Passed in the baseline, fails on cpu") for reason in reasons)
    assert all("repeat" in reason for reason in reasons)


def test_the_fault_passes_against_its_own_baseline(bad, capfd):
    done = run_in_process(capfd, "show", bad, "--require", "cpu", "--baseline", bad)
    assert done.returncode == 0, done.stdout
    assert "Waived by the baseline or the policy: wrong-values" in done.stdout


def test_the_reproducer_shows_the_fault_with_torch_alone(bad, plant, tmp_path, capfd):
    program = tmp_path / "repro.py"
    program.write_text(run_in_process(capfd, "repro", bad, "repeat", "--device", "cpu").stdout)
    python = python_with_torch_alone(tmp_path / "venv")

    def run(*arguments, variables=None):
        options = {"env": environment(variables), "cwd": tmp_path, "text": True}
        return subprocess.run([python, *arguments], capture_output=True, **options)

    assert "No module named 'numpy'" in run("-c", "import numpy").stderr
    broken = run(program, variables=plant)
    assert broken.returncode == 1 and "FAILED\nat [" in broken.stderr
    assert len(program.read_text().splitlines()) < 85


@pytest.mark.parametrize(("kind", "code"), [("regressed", 1), ("mended", 0)])
def test_compare_names_the_probe_and_nothing_else(good, bad, kind, code, capfd):
    reports = (good, bad) if kind == "regressed" else (bad, good)
    done = run_in_process(capfd, "compare", *reports, "--format", "json")
    comparison = json.loads(done.stdout)
    assert done.returncode == code
    assert [(each["kind"], each["probes"]) for each in comparison["changes"]] == [
        (kind, ["repeat"])
    ]
    subjects = [each["subject"] for each in comparison["differences"]]
    assert subjects == ["verdict", "finding wrong-values"]


def test_compare_finds_the_odd_machine(good, bad, capfd):
    done = run_in_process(capfd, "compare", good, good, bad, good, "--format", "json")
    assert [one["report"] for one in json.loads(done.stdout)["odd_ones"]] == ["bad.json"]


def test_a_starter_policy_passes_its_scan_and_fails_the_fault(good, bad, tmp_path, capfd):
    policy = tmp_path / "policy.yaml"
    assert run_in_process(capfd, "policy", good, "-o", policy).returncode == 0
    gate = ("--policy", policy, "--fail-on", "never")
    assert [run_in_process(capfd, "show", scan, *gate).returncode for scan in (good, bad)] == [0, 1]


def test_a_healthy_scan_fits_one_screen(good, capfd):
    lines = run_in_process(capfd, "show", good).stdout.splitlines()
    assert lines[0] == lines[-1] and lines[0].startswith("PASSED: ")
    assert len(lines) < 24 and max(map(len, lines)) <= 80
