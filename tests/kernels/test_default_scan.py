"""The default scan, on real llvmpipe and PoCL."""

import json
import subprocess
import sys

import pytest

from devcheck.scanner import device_run, probing
from devcheck.scanner.discovery import Target
from tests.support.cli import devcheck, scan
from tests.support.in_process import run_in_process
from tests.support.scans import results, statuses


@pytest.fixture(scope="module")
def report(software):
    return scan("--device", software["wgpu"], "--device", software["opencl"])[1]


@pytest.fixture(scope="module")
def faulty_llvmpipe(report, software):
    device = next(each for each in report["devices"] if each["id"] == software["wgpu"])
    if not device["driver"].startswith("Mesa 22."):
        pytest.skip("these faults were confirmed on Mesa 22")
    return device["id"]


def test_pocl_passes_all_that_it_has(report, software):
    assert statuses(report, device=software["opencl"]) == {"pass", "unsupported"}
    for result in results(report, device=software["opencl"], status="unsupported"):
        assert result["detail"].startswith("the device lacks cl_khr_"), result["case"]


def test_llvmpipe_fails_only_by_its_known_faults(report, software):
    assert statuses(report, device=software["wgpu"]) <= {"pass", "unsupported", "wrong"}
    for result in results(report, device=software["wgpu"], status="wrong"):
        assert result.get("known_bug"), result["case"]


@pytest.mark.parametrize("runtime", ["wgpu", "opencl"])
def test_sixty_probes_pass(report, software, runtime):
    passed = results(report, device=software[runtime], status="pass")
    assert len({result["probe"] for result in passed}) >= 60


@pytest.mark.parametrize(
    ("case", "rewrite"),
    [("exp:dtype=float64", "Taylor series"), ("long_loop", "share the turns among a workgroup")],
)
def test_a_real_fault_is_found_fixed_and_reproduced(
    report, faulty_llvmpipe, case, rewrite, tmp_path
):
    [result] = results(report, device=faulty_llvmpipe, case=case)
    assert result["status"] == "wrong"
    assert (result["fallbacks"][0]["name"], result["fallbacks"][0]["verified"]) == (rewrite, True)
    [finding] = [each for each in report["findings"] if case in each["cases"]]
    assert result["fallbacks"][0]["snippet"] in {fix["code"] for fix in finding["fixes"]} - {""}

    saved = tmp_path / "report.json"
    saved.write_text(json.dumps(report))
    program = devcheck("repro", saved, case, "--device", faulty_llvmpipe).stdout
    alone = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert alone.returncode == 1
    assert "expected" in alone.stderr + alone.stdout


def test_a_loop_below_the_fault_passes(report, software):
    assert statuses(report, device=software["wgpu"], case="long_loop:turns=40000") == {"pass"}


def test_float32_is_not_offered_for_values_that_it_cannot_hold(report, faulty_llvmpipe):
    def offered(case):
        [result] = results(report, device=faulty_llvmpipe, case=case)
        return {fallback["name"] for fallback in result["fallbacks"] if fallback["verified"]}

    assert "float32" in offered("exp:dtype=float64")
    assert offered("exp:dtype=float64,values=wide") == {"Taylor series"}


def test_a_limit_is_unsupported_and_has_a_fallback(report, software):
    [result] = results(report, device=software["wgpu"], case="dispatch:workgroups=65537")
    assert result["status"] == "unsupported"
    assert "65535" in result["detail"]
    assert [(each["name"], each["verified"]) for each in result["fallbacks"]] == [
        ("two axes", True)
    ]


def test_many_cores_share_out_pocl_and_lose_no_case(report, software, monkeypatch, capfd):
    workers, open_worker = [], Target.open
    monkeypatch.setattr(probing, "spare_cores", lambda: 16)
    monkeypatch.setattr(Target, "open", lambda self: workers.append(self) or open_worker(self))
    # A few probes, in smaller shares, since each share is a build of its own.
    monkeypatch.setattr(device_run, "_LEAST_SHARE", 10)
    chosen = ("--device", software["opencl"], "--probe", "a*")
    done = run_in_process(capfd, "scan", *chosen, "--format", "json")
    assert done.returncode == 0, done.stderr
    shared = json.loads(done.stdout)
    assert len(workers) == 4
    alone = [r for r in results(report, device=software["opencl"]) if r["probe"].startswith("a")]
    assert [(r["case"], r["status"]) for r in shared["results"]] == [
        (r["case"], r["status"]) for r in alone
    ]
