"""One message, two causes: real programs against real libtorch, judged and then really run."""

import re
import shutil
import subprocess

import pytest

from devcheck.facts.native.collect import read_native
from devcheck.gate import judge, load_gate_options
from devcheck.rules.engine import diagnose
from tests.native.builders import (
    MAIN,
    advice,
    cargo_lock,
    cc,
    findings,
    graded,
    library,
    synthetic_machine,
    synthetic_nvidia,
    write,
)
from tests.native.real import SYMPTOM, compile_empty_strided, complaint, link, torch_folder
from tests.support import reports
from tests.support.in_process import quick_scan

pytestmark = pytest.mark.slow

AS_NEEDED = ("-Wl,--as-needed", "-ltorch_cuda", "-ltorch_cpu", "-lc10")


def reaches_cuda(*command):
    """It gets its tensor, or gets as far as asking for a driver or a GPU."""
    return re.search(r"^$|NVIDIA driver|No CUDA GPUs", complaint(*command)) is not None


@pytest.fixture(scope="module")
def compiled(cpu_libtorch, tmp_path_factory):
    return compile_empty_strided(cpu_libtorch, tmp_path_factory.mktemp("compiled"))


@pytest.fixture(scope="module")
def on_cpu_build(compiled, cpu_libtorch):
    return link(compiled, compiled.with_name("on-cpu"), cpu_libtorch, "-ltorch_cpu", "-lc10")


@pytest.fixture(scope="module")
def dropped(compiled, cuda_libtorch):
    return link(compiled, compiled.with_name("dropped"), cuda_libtorch, *AS_NEEDED)


def test_a_cpu_only_libtorch_is_named_before_the_projects_other_faults(on_cpu_build, tmp_path):
    assert SYMPTOM in complaint(on_cpu_build)
    write(tmp_path, {"Cargo.lock": cargo_lock({"burn": "0.13.2"})})
    _, report = quick_scan("libtorch", binary=on_cpu_build, project=tmp_path)
    first = report["findings"][0]
    assert (first["code"], first["cause"]) == ("libtorch-cpu-only", "cpu-only-build")
    assert first["severity"] in ("warning", "error")
    assert any(line.startswith("export LIBTORCH=") for line in first["fixes"][0]["commands"])


def test_a_dropped_library_is_told_apart_and_both_fixes_work(dropped, compiled, cuda_libtorch):
    assert SYMPTOM in complaint(dropped)
    options = {"probe": "empty_strided", "binary": dropped, "fail_on": "warning"}
    code, report = quick_scan("opencl", **options)
    (found,) = [each for each in report["findings"] if "libtorch" in each["runtimes"]]
    assert (code, found["cause"]) == (1, "backend-not-linked")

    relink, preload = found["fixes"]
    assert reaches_cuda("sh", "-c", preload["commands"][0])
    fixed = link(compiled, compiled.with_name("fixed"), cuda_libtorch, *relink["code"].split())
    assert reaches_cuda(fixed)
    assert findings(binary=fixed) == []


def test_either_cause_is_a_warning_without_a_gpu_and_an_error_with_one(on_cpu_build, dropped):
    causes = {on_cpu_build: "libtorch-cpu-only", dropped: "binary-gpu-library-dropped"}
    for binary, code in causes.items():
        assert graded(findings(binary=binary)) == [(code, "warning")]
        assert graded(findings(synthetic_nvidia(cuda="13.0"), binary=binary)) == [(code, "error")]


def test_libtorch_so_brings_in_the_gpu_library(compiled, cuda_libtorch):
    flags = ("-Wl,--no-as-needed", "-ltorch", "-ltorch_cpu", "-lc10")
    binary = link(compiled, compiled.with_name("through-libtorch"), cuda_libtorch, *flags)
    assert reaches_cuda(binary)
    assert findings(synthetic_nvidia(cuda="13.0"), binary=binary) == []


def test_a_preloaded_gpu_library_counts(dropped, cuda_libtorch, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(cuda_libtorch / "lib/libtorch_cuda.so"))
    assert findings(binary=dropped) == []


def test_a_cuda_build_that_is_already_here_is_not_downloaded_again(
    on_cpu_build, cuda_libtorch, monkeypatch
):
    monkeypatch.setenv("LIBTORCH", str(cuda_libtorch))
    (found,) = findings(binary=on_cpu_build)
    assert "The loader finds it through RUNPATH." in found.evidence
    assert f"against the cu130 build in {cuda_libtorch}" in advice(found)
    assert "curl" not in advice(found)


def test_a_real_older_libtorch_lacks_the_programs_symbols(on_cpu_build, old_python, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(torch_folder(old_python) / "lib"))
    assert "undefined symbol" in complaint(on_cpu_build)
    assert ("binary-other-libtorch", "error") in graded(findings(binary=on_cpu_build))


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs Rust")
def test_the_build_script_fixes_a_real_rust_program(cuda_libtorch, tmp_path, monkeypatch):
    """The crate `sys` gives the linker what torch-sys gives it."""
    directives = [f"link-search=native={cuda_libtorch}/lib"]
    directives += [f"link-lib={name}" for name in ("torch_cuda", "torch_cpu", "torch", "c10")]
    prints = "".join(f'println!("cargo:rustc-{line}");' for line in directives)
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    crates = {
        "Cargo.toml": package.format("app") + '[dependencies]\nsys = { path = "sys" }\n',
        "src/main.rs": 'fn main() { println!("{}", unsafe { sys::aoti_torch_dtype_float32() }) }',
        "sys/Cargo.toml": package.format("sys"),
        "sys/build.rs": f"fn main() {{ {prints} }}",
        "sys/src/lib.rs": 'extern "C" { pub fn aoti_torch_dtype_float32() -> i32; }',
    }
    binary = write(tmp_path, crates) / "target/debug/app"
    subprocess.run(["cargo", "build", "--offline", "-q"], cwd=tmp_path, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(cuda_libtorch / "lib"))
    (found,) = findings(binary=binary)
    assert found.cause == "backend-not-linked"

    write(tmp_path, {"build.rs": found.fixes[0].code})
    subprocess.run(["cargo", "build", "--offline", "-q"], cwd=tmp_path, check=True)
    assert "libtorch_cuda.so" in subprocess.check_output(["ldd", binary], text=True)
    assert findings(binary=binary) == []


def verdict_on(binary, *required):
    """Beside a healthy scan of the CPU."""
    facts = synthetic_machine(native=read_native(None, binary, None))
    scan = reports.report(facts=facts)
    scan.findings = [each for each in diagnose(scan) if each.code.startswith("binary-")]
    return judge(scan, load_gate_options(required, None, (), None))


def test_a_binary_that_would_not_start_fails_whatever_is_required(tmp_path):
    library(tmp_path / "libgone.so")
    verdict = verdict_on(cc(tmp_path / "app", MAIN, f"-L{tmp_path}", "-lgone"), "torch:cpu")
    assert (verdict.passed, "would not start" in verdict.summary) == (False, True)


def test_a_binary_for_another_processor_fails_only_under_a_requirement(tmp_path):
    with open(cc(tmp_path / "app", MAIN), "r+b") as header:
        header.seek(18)
        # RISC-V, as e_machine.
        header.write(b"\xf3\0")
    plain, required = verdict_on(tmp_path / "app"), verdict_on(tmp_path / "app", "cpu")
    assert (plain.passed, required.passed) == (True, False)
    assert "is built for" in required.summary
