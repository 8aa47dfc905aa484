"""Cargo.lock: Burn's limit on `repeat`, and tch against the libtorch that it would get."""

import pytest

from devcheck.model.packages import PythonFacts, TorchBuild
from devcheck.rules.builds import known_release
from devcheck.rules.tables import consumer_table
from tests.native.builders import (
    advice,
    cargo_lock,
    findings,
    graded,
    library,
    stand_in_libtorch,
    synthetic_machine,
    synthetic_nvidia,
    write,
)
from tests.support.in_process import quick_scan

NOT_RUN = ("project-layer-not-run", "info")
EVERY_BACKEND = {"burn": "0.13.2", "burn-wgpu": "0.13.2", "wgpu": "0.19.4", "burn-tch": "0.13.2"}


def project(folder, crates, **files):
    return write(folder, {"Cargo.lock": cargo_lock(crates), **files})


def test_an_old_burn_is_told_its_limit_though_our_repeat_passes(tmp_path):
    folder = project(tmp_path, {"burn": "0.13.2", "burn-wgpu": "0.13.2", "wgpu": "0.19.4"})
    code, report = quick_scan("wgpu", probe="repeat", project=folder)
    assert (code, {result["status"] for result in report["results"]}) == (0, {"pass"})
    by_code = {finding["code"]: finding for finding in report["findings"]}
    limit, layer = by_code["burn-repeat-limit"], by_code["project-layer-not-run"]["message"]
    assert (limit["cause"], limit["severity"]) == ("op-unsupported", "warning")
    assert report["verdict"]["summary"].startswith("Burn 0.13.2 has a limited `repeat`")
    upgrade, workaround = limit["fixes"]
    assert "0.14.0" in upgrade["summary"] and "slice_assign" in workaround["code"]
    assert not upgrade["verified"] and not workaround["verified"]
    ours = report["stacks"][0]["build"]["wgpu-native"]
    assert all(part in layer for part in ("Burn itself was not run", "wgpu 0.19.4", ours))


@pytest.mark.parametrize(
    ("crates", "expected"),
    [
        ({"burn": "0.12.1"}, [("burn-repeat-limit", "warning"), NOT_RUN]),
        ({"burn": "0.13.0", "burn-tch": "0.13.0"}, [("burn-repeat-limit", "info"), NOT_RUN]),
        ({"burn": "0.14.0", "wgpu": "22.1.0"}, [NOT_RUN]),
        ({"burn": "0.20.0-pre.1"}, [NOT_RUN]),
        ({"wgpu": "24.0.0"}, [NOT_RUN]),
        ({"serde": "1.0.0", "burn-rate": "0.1.0"}, []),
    ],
)
def test_only_old_burn_has_the_limit(tmp_path, crates, expected):
    assert graded(findings(project=project(tmp_path, crates))) == expected


def test_burn_from_git_may_be_older_than_the_fix(tmp_path):
    lock = cargo_lock({"burn": "0.14.0"}, source="git+https://github.com/tracel-ai/burn#0a1b2c")
    limit = findings(project=write(tmp_path, {"Cargo.lock": lock}))[0]
    assert (limit.severity, "from a commit before" in limit.message) == ("info", True)


@pytest.mark.parametrize(
    ("feature", "warnings"),
    [
        ("wgpu", ["burn-repeat-limit"]),
        ("tch", ["libtorch-cpu-only"]),
        ("train", ["burn-repeat-limit"]),
    ],
)
def test_a_backend_that_is_locked_but_off_raises_no_alarm(tmp_path, feature, warnings):
    manifest = f'[dependencies]\nburn = {{ version = "0.13", features = ["{feature}"] }} # not tch'
    folder = project(tmp_path, EVERY_BACKEND, **{"crates/model/Cargo.toml": manifest})
    found = findings(synthetic_nvidia(), project=folder)
    assert [each.code for each in found if each.severity == "warning"] == warnings


@pytest.mark.parametrize(
    ("crates", "severity"),
    [(EVERY_BACKEND, "info"), ({"burn": "0.13.2", "burn-tch": "0.13.2"}, "warning")],
)
def test_a_lock_file_alone_does_not_tell_which_backend_is_on(tmp_path, crates, severity):
    found = findings(synthetic_nvidia(), project=project(tmp_path, crates))
    assert ("libtorch-cpu-only", severity) in graded(found)


def test_a_member_of_a_workspace_uses_its_lock_file(tmp_path):
    project(tmp_path, {"wgpu": "24.0.0"}, **{"crates/app/Cargo.toml": ""})
    assert graded(findings(project=tmp_path / "crates/app")) == [NOT_RUN]


@pytest.mark.parametrize(
    ("crates", "build", "variables", "wanted"),
    [
        ({"tch": "0.15.0"}, "2.2.0+cpu", {}, None),
        ({"tch": "0.18.0", "torch-sys": "0.18.1"}, "2.5.1+cpu", {}, None),
        ({"tch": "0.99.0"}, "2.2.0+cpu", {}, None),
        ({"tch": "0.22.0"}, "2.9.1+cpu", {"LIBTORCH_BYPASS_VERSION_CHECK": "1"}, None),
        ({"tch": "0.22.0"}, "2.9.1+cpu", {}, "2.9.0%2Bcpu"),
        ({"tch": "0.22.0"}, "2.5.1+cpu", {"LIBTORCH_BYPASS_VERSION_CHECK": "1"}, "tch 0.18.1"),
        ({"burn-tch": "0.17.1"}, "2.5.1+cu124", {}, "2.6.0%2Bcu126"),
    ],
)
def test_tch_against_libtorch(tmp_path, monkeypatch, crates, build, variables, wanted):
    variables = {"LIBTORCH": str(stand_in_libtorch(tmp_path / "libtorch", build)), **variables}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    found = [f for f in findings(project=project(tmp_path, crates)) if f.severity != "info"]
    assert graded(found) == ([("tch-libtorch-version", "warning")] if wanted else [])
    assert not found or wanted in advice(found[0])


def test_the_projects_own_build_script_outranks_the_table(tmp_path, monkeypatch):
    script = 'const TORCH_VERSION: &str = "2.14.0";\n"cu126" => "%2Bcu126",'
    write(tmp_path, {"cargo/registry/src/index/torch-sys-0.99.0/build.rs": script})
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    folder = project(tmp_path, {"tch": "0.99.0", "torch-sys": "0.99.0"})
    (found,) = findings(project=folder, libtorch=stand_in_libtorch(tmp_path / "lt", "2.5.1+cpu"))
    assert "needs libtorch 2.14.0" in found.message


def test_tch_against_pythons_torch(tmp_path, monkeypatch):
    monkeypatch.setenv("LIBTORCH_USE_PYTORCH", "0")
    torch = TorchBuild(version="2.5.1+cpu", flavour="cpu", path="/env/torch")
    machine = synthetic_machine(python=PythonFacts(version="3.11.7", torch=torch))
    (found,) = findings(machine, project=project(tmp_path, {"tch": "0.15.0"}))
    assert found.code == "tch-libtorch-version"
    assert "unset LIBTORCH_USE_PYTORCH" in advice(found)


def test_an_old_abi_needs_its_variable(tmp_path, monkeypatch):
    root = stand_in_libtorch(tmp_path / "libtorch", "2.2.0+cpu")
    library(root / "lib/libc10.so", "void _ZN3c104nameERKSs() {}")
    folder = project(tmp_path, {"tch": "0.15.0"})
    (found,) = findings(project=folder, libtorch=root)
    assert "export LIBTORCH_CXX11_ABI=0" in advice(found)
    monkeypatch.setenv("LIBTORCH_CXX11_ABI", "0")
    assert findings(project=folder, libtorch=root) == []


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (None, "libtorch-cpu-only"),
        ("cu121", None),
        (" 12.1.0", None),
        ("118", None),
        ("cu124", "tch-cuda-version-unavailable"),
        ("", "tch-cuda-version-unavailable"),
    ],
)
def test_what_tch_would_download_for_a_synthetic_gpu(tmp_path, monkeypatch, value, code):
    if value is not None:
        monkeypatch.setenv("TORCH_CUDA_VERSION", value)
    found = findings(synthetic_nvidia(), project=project(tmp_path, {"tch": "0.15.0"}))
    assert graded(found) == ([(code, "warning")] if code else [])
    assert not found or "export TORCH_CUDA_VERSION=cu121\ncargo clean" in advice(found[0])


def test_a_download_from_before_the_variable_was_set_is_still_the_cpu_build(tmp_path):
    stand_in_libtorch(
        tmp_path / "target/debug/build/torch-sys-0/out/libtorch/libtorch", "2.2.0+cpu"
    )
    assert findings(project=project(tmp_path, {"tch": "0.15.0"})) == []
    write(tmp_path, {".cargo/config.toml": '[env]\nTORCH_CUDA_VERSION = "cu121"'})
    (found,) = findings(project=tmp_path)
    assert "TORCH_CUDA_VERSION has had no effect" in found.message


def test_cargos_configuration_in_a_folder_above_names_the_libtorch(tmp_path):
    stand_in_libtorch(tmp_path / "deps", "2.5.1+cpu")
    config = '[env]\nLIBTORCH = { value = "deps", relative = true }'
    folder = project(write(tmp_path, {".cargo/config.toml": config}) / "app", {"tch": "0.15.0"})
    assert graded(findings(project=folder)) == [("tch-libtorch-version", "warning")]


def test_every_consumers_libtorch_2_has_a_cuda_build_to_advise():
    table = consumer_table()
    for row in (*table.tch, *table.r_torch):
        if row.cuda and row.libtorch[0].startswith("2."):
            assert set(row.cuda) & set(known_release(row.libtorch[0]).cuda), row
