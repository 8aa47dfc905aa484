"""The table of docs/gate.md, and the ways to a false pass, each on a fault in real torch."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from devcheck.files.reports import load_report
from devcheck.gate import GateOptions, judge
from devcheck.rules.engine import diagnose
from devcheck.workload.file import save_workload
from tests.support import plants
from tests.support.in_process import quick_scan, run_in_process, saved_scan
from tests.support.platforms import LINUX, needs_proc
from tests.support.reports import save
from tests.support.scans import CORE, findings, probe_folder, results, statuses
from tests.workload.tracing import call, tensor, workload_of


def fault(op, when, effect):
    return f"""
@plant("{op}")
def _(real, x, *args, **kwargs):
    result = real(x, *args, **kwargs)
    if {when}:
        {effect}
    return result
"""


PLAIN = "x.dtype == torch.float32 and x.shape == (7, 9) and x.is_contiguous()"
HALF = PLAIN.replace("float32", "bfloat16")
STRIDED = "x.dtype == torch.float32 and x.shape == (7, 9) and x.stride() == (1, 7)"
RAISES = "raise RuntimeError('invalid configuration argument')"
REFUSES = "raise NotImplementedError('not implemented for this device')"
# Each op has one fault. Its probe; the finding's severity; whether it fails a plain scan, and one
# that requires the device.
TABLE = {
    "ordinary, wrong": (fault("atan", PLAIN, "result.zero_()"), "atan", "error", 1, 1),
    "ordinary, raises": (fault("tan", HALF, RAISES), "tan", "error", 1, 1),
    "ordinary, crashes": (fault("log1p", PLAIN, "os.abort()"), "log1p", "error", 1, 1),
    "ordinary, refused": (fault("mish", PLAIN, REFUSES), "mish", "info", 0, 0),
    "core edge, raises": (fault("repeat", "not x.numel()", RAISES), "repeat", "error", 1, 1),
    "edge, wrong": (fault("ceil", STRIDED, "result.add_(1)"), "ceil", "warning", 0, 1),
    "edge, crashes": (fault("log2", STRIDED, "os.abort()"), "log2", "warning", 0, 1),
    "edge, raises": (fault("trunc", STRIDED, RAISES), "trunc", "warning", 0, 0),
    "core, refused": (fault("grid_sampler_2d", "True", REFUSES), "grid_sample", "warning", 0, 1),
    "a known bug": ("", "pixel_unshuffle", "warning", 0, 0),
    "another failure of its case": (
        fault("gelu.out", "not kwargs['out'].is_contiguous()", "result.fill_(float('nan'))"),
        *("gelu", "warning", 0, 1),
    ),
}
HANGING = ["tan:dtype=bfloat16", "atan:layout=transposed"]
CUDNN_DOWN = """
@plant("convolution")
def _(real, *args):
    raise RuntimeError("cuDNN error: CUDNN_STATUS_NOT_INITIALIZED")
"""


def scanned(folder, name, plant=(), **options):
    variables = plants.planted(folder / name, *plant)
    return saved_scan(folder / f"{name}.json", "torch", env=variables, **options)


def as_if_named(path, probes, folder):
    """The report of a scan of the same faults, had --probe named only these probes or cases."""
    report = load_report(path)
    report.results = [
        r for r in report.results if (r.case if ":" in probes[0] else r.probe) in probes
    ]
    report.scope = replace(report.scope, probes=list(probes))
    report.findings = diagnose(report)
    report.verdict = judge(report, GateOptions())
    return save(report, folder / "named.json")


def policy(folder, text, name="policy.yaml"):
    (folder / name).write_text(text)
    return "--policy", folder / name


def headline(done):
    """It fits one line, and is the first and the last."""
    first, *_, last = done.stdout.splitlines()
    assert first == last and len(first) <= 80
    assert first.startswith("FAILED: " if done.returncode else "PASSED")
    return first


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("planted")


@pytest.fixture(scope="module")
def every_fault(folder):
    """A policy takes a quick scan to these probes without naming them, as --probe would."""
    _, wanted = policy(folder, f"probes: [{', '.join(row[1] for row in TABLE.values())}]")
    return scanned(folder, "table", [row[0] for row in TABLE.values()], policy=wanted)


@pytest.fixture(scope="module")
def no_convolution(folder):
    return scanned(folder, "cudnn", [CUDNN_DOWN], require=["torch:cpu"])


@pytest.mark.parametrize("row", TABLE)
def test_the_table(row, every_fault, tmp_path, capfd):
    _, probe, severity, *codes = TABLE[row]
    others = [f"{{probe: {each[1]}, reason: x}}" for each in TABLE.values() if each[1] != probe]
    alone = policy(tmp_path, f"waivers: [{', '.join(others)}]")
    report = json.loads(every_fault.read_text())
    cases = {r["case"] for r in results(report, probe=probe) if r["status"] != "pass"}
    assert {f["severity"] for f in report["findings"] if cases & set(f["cases"])} == {severity}
    shown = [
        run_in_process(capfd, "show", every_fault, *alone, *required)
        for required in ([], ["--require", "torch:cpu"])
    ]
    assert [done.returncode for done in shown] == codes
    for done in shown:
        assert (probe in headline(done)) == bool(done.returncode)


def test_a_waiver_by_code_says_how_much_it_excused(every_fault, tmp_path, capfd):
    waiver = policy(tmp_path, "waivers: [{code: op-crashes, reason: Reported}]")
    done = run_in_process(capfd, "show", every_fault, *waiver, "--format", "json")
    report = json.loads(done.stdout)
    crashes = len(results(report, status="crash"))
    assert f"excused {crashes} failures on cpu" in " ".join(report["verdict"]["notes"])


@pytest.mark.parametrize(
    ("row", "code"), [("edge, wrong", 1), ("edge, raises", 1), ("a known bug", 0)]
)
def test_naming_a_probe(row, code, every_fault, tmp_path, capfd):
    named = as_if_named(every_fault, [TABLE[row][1]], tmp_path)
    assert run_in_process(capfd, "show", named).returncode == code


@pytest.fixture(scope="module")
def slow_cases(folder):
    """Two that hang, one that spins, and on Linux one whose compiler outlasts the deadline."""
    hangs = [fault("tan", HALF, "time.sleep(60)"), fault("atan", STRIDED, "time.sleep(60)")]
    work = "import time\nwhile time.process_time() < 1.5: pass"
    own = probe_folder(
        folder / "own",
        compiles=f"import subprocess\nsubprocess.run([sys.executable, '-c', {work!r}])",
        spins="while True: pass",
    )
    probes = [*HANGING, *(["compiles", "spins"] if LINUX else [])]
    variables = plants.planted(folder / "hangs", *hangs)
    return quick_scan("torch", probe=probes, probe_folders=[own], timeout=1, env=variables)


def test_a_hang_is_an_error_in_an_ordinary_case_and_a_warning_in_an_edge(slow_cases):
    code, report = slow_cases
    severity = {each["cases"][0]: each["severity"] for each in findings(report, code="op-hangs")}
    assert (code, [severity[case] for case in HANGING]) == (1, ["error", "warning"])
    assert report["scope"]["probes"][:2] == HANGING


def test_a_stack_with_no_convolution_fails_the_deployment_gate_in_every_format(
    no_convolution, capfd
):
    path = no_convolution
    line = headline(run_in_process(capfd, "show", path))
    assert line.startswith("FAILED: core.") and "raises an error on cpu" in line
    word, _, reason = line.partition(": ")
    junit = ElementTree.fromstring(run_in_process(capfd, "show", path, "--format=junit").stdout)
    assert junit.find(".//testcase[@name='verdict']/failure").get("message") == line
    for format in ("html", "markdown"):
        page = run_in_process(capfd, "show", path, "--format", format).stdout
        assert word in page and reason in page


def test_compare_does_not_say_passed_of_failed_reports(no_convolution, tmp_path, capfd):
    copies = [shutil.copy(no_convolution, tmp_path / f"{name}.json") for name in "abc"]
    done = run_in_process(capfd, "compare", *copies)
    assert done.returncode == 0
    assert done.stdout.startswith("NO REGRESSION: 3 of 3 reports failed their own gate.")
    assert run_in_process(capfd, "compare", *copies, "--require", "cpu").returncode == 1
    waiver = policy(tmp_path, "waivers: [{probe: 'core.*', reason: No convolutions}]")
    assert run_in_process(capfd, "compare", *copies, *waiver).stdout.startswith("PASSED: all 3")


def test_a_scan_in_which_every_case_is_refused_says_so(every_fault, tmp_path, capfd):
    refused = ["grid_sample:dtype=float64", "grid_sample:dtype=float16"]
    done = run_in_process(capfd, "show", as_if_named(every_fault, refused, tmp_path))
    assert headline(done).startswith("PASSED with 1 warning: Every case was refused on cpu")


class TestBaselines:
    @pytest.fixture(scope="class")
    @classmethod
    def off(cls, folder):
        def scan(name, effect):
            plant = [fault("repeat", "x.dtype == torch.float32", effect)]
            return scanned(folder, name, plant, probe="repeat:layout=*")

        return {"5%": scan("little", "result *= 1.05"), "NaN": scan("nan", "result *= torch.nan")}

    @pytest.mark.parametrize(
        ("then", "now", "code"), [("5%", "5%", 0), ("5%", "NaN", 1), ("NaN", "5%", 0)]
    )
    def test_a_failure_that_got_worse_is_a_regression(self, off, then, now, code, capfd):
        done = run_in_process(capfd, "show", off[now], "--baseline", off[then])
        assert (done.returncode, "Worse than in the baseline" in done.stdout) == (code, bool(code))
        assert "the baseline had itself failed" in headline(done)

    def test_one_that_is_passed_over_is_named(self, off, capfd):
        baselines = ("--baseline", off["NaN"], "--baseline", off["5%"])
        done = run_in_process(capfd, "show", off["NaN"], *baselines)
        assert done.returncode == 1
        assert f"ignoring {off['NaN']}" in done.stderr


@pytest.fixture(scope="module")
def under_policies(folder):
    _, first = policy(folder, "probes: [pixel_unshuffle]", "first.yaml")
    _, second = policy(folder, "devices: [{kind: cpu, probes: ['erfinv*', '*_pad1d:size=*']}]")
    return scanned(folder, "policies", policy=[first, second])


class TestPolicies:
    @pytest.fixture
    def named(self, under_policies):
        return json.loads(under_policies.read_text())

    def test_a_quick_scan_runs_what_each_of_them_names(self, named):
        probes = {result["probe"] for result in named["results"]}
        assert probes >= {*CORE, "pixel_unshuffle", "erfinv", "reflection_pad1d"}
        assert "add" not in probes

    def test_a_known_bug_that_one_names_fails_with_its_fallback(self, named, tmp_path, capfd):
        [reason] = named["verdict"]["reasons"]
        waiver = reason[reason.index("{") : reason.index("}") + 1]
        assert "pixel_unshuffle:size=empty" in waiver
        (tmp_path / "scan.json").write_text(json.dumps(named))
        waived = policy(tmp_path, f"probes: [pixel_unshuffle, 'erfinv*']\nwaivers: [{waiver}]")
        assert run_in_process(capfd, "show", tmp_path / "scan.json", *waived).returncode == 0

    @pytest.mark.parametrize("text", ["fail_on: warning", "dtypes: [float32]"])
    def test_a_known_bug_that_none_names_does_not_fail(self, named, text, tmp_path, capfd):
        (tmp_path / "scan.json").write_text(json.dumps(named))
        done = run_in_process(capfd, "show", tmp_path / "scan.json", *policy(tmp_path, text))
        assert headline(done).startswith("PASSED with 1 warning: known upstream bugs only")


def test_a_script_that_lists_the_first_core_probes_still_meets_a_requirement():
    assert quick_scan("torch", probe=sorted(CORE), require=["torch:cpu"])[0] == 0


def test_a_cuda_program_in_two_files_of_which_one_is_left_out(tmp_path):
    x, files = tensor(4, 4, device="cuda"), [tmp_path / "tanh.json", tmp_path / "exp.json"]
    for file in files:
        save_workload(workload_of(replace(call(file.stem, x, self=x), device="cuda")), file)
    report = load_report(saved_scan(tmp_path / "scan.json", "cpu", workload=files, probe="exp"))
    assert report.verdict.passed and "50% of the workload judged" in report.verdict.summary
    assert "1 of the workload's 2 op signatures" in report.verdict.not_checked

    # It passed only because --device asked for the CPU.
    report.scope = replace(report.scope, devices=["torch"])
    verdict = judge(report, GateOptions())
    assert not verdict.passed and "needs a GPU (cuda)" in verdict.summary


class TestCompilers:
    def test_a_missing_one_is_a_cause_with_a_fix(self, tmp_path):
        variables = {"CXX": "/nonexistent", "TORCHINDUCTOR_CACHE_DIR": tmp_path}
        code, report = quick_scan("torch", probe=["compile", "repeat"], env=variables)
        [finding] = findings(report, code="tool-missing")
        assert (code, finding["severity"]) == (1, "warning")
        assert finding["fixes"][0]["commands"] == ["unset CXX"]
        assert [result["status"] for result in results(report, probe="compile")] == ["skipped"]

    @needs_proc
    def test_one_that_is_at_work_has_not_hung(self, slow_cases):
        found = [statuses(slow_cases[1], probe=probe) for probe in ("compiles", "spins")]
        assert found == [{"pass"}, {"timeout"}]
