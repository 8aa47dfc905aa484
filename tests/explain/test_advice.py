"""Which cause comes first, and whether its fixes suit the log's author."""

import pytest

from devcheck.explain.advice import fixes_for
from devcheck.explain.families import all_families
from devcheck.explain.origin import Origin
from devcheck.model.errors import BadInputError
from devcheck.model.facts import Facts
from devcheck.model.native import Libtorch, NativeFacts
from tests.support import reports
from tests.support.logs import advice, codes, findings

NO_BACKEND = "Could not run 'aten::empty_strided' with arguments from the 'CUDA' backend."
FLOAT64 = "Cannot convert a MPS Tensor to float64 dtype as the MPS framework doesn't support it."
NO_DRIVER = "RuntimeError: Found no NVIDIA driver on your system."
OLD_DRIVER = "UserWarning: CUDA initialization: The NVIDIA driver on your system is too old"
SHAPES = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (2x3 and 4x5)"
FROM_PYTHON = "RuntimeError: {}"
FROM_RUST = "thread 'main' panicked at src/main.rs:9:5:\nErr value: Torch(\"{}\")"
FROM_R = "Error in cpp_torch_method_to(self) :\n  {}"


def scan_that_found(cause, severity="error", **fields):
    return reports.report(findings=[reports.finding(severity, "seen", cause=cause, **fields)])


@pytest.mark.parametrize(
    ("origin", "wanted", "unwanted"),
    [
        (FROM_PYTHON, "pip install", "cargo"),
        (FROM_RUST, "TORCH_CUDA_VERSION", "pip"),
        (FROM_R, "install_torch", "pip"),
    ],
)
def test_a_missing_backend_blames_the_build_and_not_the_op(origin, wanted, unwanted):
    found = findings(origin.format(NO_BACKEND))
    assert found[0].cause == "cpu-only-build"
    assert "op-unsupported" not in [finding.cause for finding in found]
    assert wanted in advice(found[0])
    assert unwanted not in advice(found[0])


def test_a_missing_backend_in_rust_offers_the_linker_as_the_less_likely_cause():
    _, second = findings(FROM_RUST.format(NO_BACKEND))
    assert (second.cause, second.severity) == ("backend-not-linked", "warning")
    assert "--no-as-needed" in advice(second)


def test_a_missing_backend_with_a_cuda_libtorch_in_sight_blames_the_linker():
    log = "LIBTORCH=/opt/libtorch-2.7.0+cu128\n" + FROM_RUST.format(NO_BACKEND)
    assert findings(log)[0].cause == "backend-not-linked"


@pytest.mark.parametrize(
    ("flavour", "cause"),
    [("cpu", "cpu-only-build"), ("cuda", "backend-not-linked")],
)
def test_a_missing_backend_with_a_report_has_one_cause(flavour, cause):
    libraries = {f"torch_{flavour}": f"libtorch_{flavour}.so"}
    libtorch = Libtorch("/opt/libtorch", "LIBTORCH", flavour=flavour, libraries=libraries)
    scan = reports.report(facts=Facts(native=NativeFacts(libtorch=libtorch)))
    assert [found.cause for found in findings(FROM_RUST.format(NO_BACKEND), scan)] == [cause]


def test_four_mps_failures_in_one_log_are_all_named():
    log = f"""
        NotImplementedError: The operator 'aten::index.Tensor' is not current implemented for the
        MPS device.
        TypeError: {FLOAT64}
        error: 'mps.scatter_nd' op invalid input tensor shape: indices shape and updates shape must
        be equal
        RuntimeError: view size is not compatible with input tensor's size and stride
    """
    causes = {"op-unsupported", "dtype-unsupported", "backend-bug", "layout-unsupported"}
    assert {finding.cause for finding in findings(log)} == causes


def test_the_repeat_panic_names_burns_release_and_the_workaround():
    (found,) = findings("thread 'main' panicked at 'Can only repeat dimension with dim=1'")
    assert "0.14" in advice(found)
    assert "slice_assign" in advice(found)


def test_a_bare_segmentation_fault_gets_the_commands_that_find_out_more():
    (found,) = findings("Segmentation fault")
    assert "devcheck scan" in advice(found)
    assert "gdb" in advice(found)


@pytest.mark.parametrize(
    ("origin", "code"),
    [(FROM_PYTHON, "torch.float32"), (FROM_RUST, "Kind::Float"), (FROM_R, "x$to(")],
)
def test_code_is_in_the_authors_language(origin, code):
    assert code in findings(origin.format(FLOAT64))[0].fixes[0].code


@pytest.mark.parametrize("program", ["rust", "r", "cpp"])
def test_only_python_programs_are_told_to_run_python(program):
    fixes = [
        fix for family in all_families() for fix in fixes_for(family, Origin({program}, {}, None))
    ]
    assert [command for fix in fixes for command in fix.commands if "python" in command] == []


@pytest.mark.parametrize("system", ["linux", "wsl", "windows", "mac"])
@pytest.mark.parametrize("program", ["python", "rust", "r", "cpp"])
def test_every_family_has_a_fix_for_everyone(program, system):
    clues = {program, system}
    origin = Origin(clues, {}, None)
    applicable = (family for family in all_families() if clues.isdisjoint(family.unless))
    assert [family.code for family in applicable if not fixes_for(family, origin)] == []


def test_wsl_is_never_told_to_install_a_linux_driver():
    assert "ubuntu-drivers" in advice(findings(NO_DRIVER)[0])
    told = advice(findings(f"Linux 6.6.87-microsoft-standard-WSL2\n{NO_DRIVER}")[0])
    assert "ubuntu-drivers" not in told
    assert "in Windows" in told


def test_windows_gets_powershell():
    (found,) = findings('File "C:\\app\\train.py"\nCUDA error: device-side assert triggered')
    assert found.fixes[0].commands == ["$env:CUDA_LAUNCH_BLOCKING = '1'"]


def test_the_error_that_ended_the_program_comes_before_a_warning_that_it_outlived():
    found = findings(f"{OLD_DRIVER}\n{SHAPES}")
    assert [(finding.cause, finding.severity) for finding in found] == [
        ("not-portability", "error"),
        ("driver-too-old", "warning"),
    ]


def test_a_fault_repeated_a_thousand_times_is_one_finding():
    (found,) = findings(f"{SHAPES}\n" * 1000)
    assert found.evidence == [SHAPES]


def test_a_report_chooses_between_the_causes_of_a_line():
    assert findings(NO_DRIVER)[0].cause == "driver-missing"
    (found,) = findings(NO_DRIVER, scan_that_found("wrong-vendor-build"))
    assert (found.code, found.cause) == ("seen", "wrong-vendor-build")
    assert found.evidence[0] == NO_DRIVER


@pytest.mark.parametrize(
    ("device", "code"),
    [
        (reports.rocm(), "log-cuda-build-on-other-gpu"),
        (reports.cuda(), "log-cuda-driver-not-passed-in"),
        (reports.cpu(), "log-cuda-machine-has-no-gpu"),
    ],
)
def test_a_reports_hardware_chooses_too(device, code):
    assert codes(NO_DRIVER, reports.report(device))[0] == code


@pytest.mark.parametrize("log", [SHAPES, "all done"])
def test_a_report_does_not_lend_its_faults_to_a_log_that_does_not_show_them(log):
    assert codes(log, scan_that_found("driver-missing")) == codes(log)


def test_a_fault_of_another_stack_is_not_the_cause():
    scan = scan_that_found("cpu-only-build", runtimes=["torch"])
    assert codes(FROM_PYTHON.format(NO_BACKEND), scan)[0] == "seen"
    assert "seen" not in codes(FROM_RUST.format(NO_BACKEND), scan)


def test_only_a_scan_serves_as_a_report():
    with pytest.raises(BadInputError, match="report of a scan"):
        findings(NO_DRIVER, reports.report(kind="explanation"))
