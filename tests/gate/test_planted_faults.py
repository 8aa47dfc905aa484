"""The table of docs/gate.md, and the ways to a false pass, each on a fault in real torch."""

import json
import shutil
import sys
from xml.etree import ElementTree

import pytest

from devcheck.workload.file import save_workload
from tests.support import plants
from tests.support.cli import devcheck
from tests.support.in_process import quick_scan, run_in_process
from tests.support.scans import CORE, findings, probe_folder, results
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
CUDNN_DOWN = """
@plant("convolution")
def _(real, *args):
    raise RuntimeError("cuDNN error: CUDNN_STATUS_NOT_INITIALIZED")
"""


def scanned(folder, name, *options, plant=(), env=None):
    variables = plants.planted(folder / name, *plant) | (env or {})
    path = folder / f"{name}.json"
    done = devcheck("scan", "--device", "torch", "-o", path, *options, env=variables)
    assert done.returncode in (0, 1), done.stderr
    return done, path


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
    return scanned(folder, "table", plant=[row[0] for row in TABLE.values()])[1]


@pytest.fixture(scope="module")
def no_convolution(folder):
    return scanned(folder, "cudnn", "--quick", "--require", "torch:cpu", plant=[CUDNN_DOWN])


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
def test_naming_a_probe(row, code, tmp_path):
    plant, probe, *_ = TABLE[row]
    variables = plants.planted(tmp_path, plant)
    assert quick_scan("torch", probe=probe, env=variables)[0] == code


def test_a_hang_is_an_error_in_an_ordinary_case_and_a_warning_in_an_edge(tmp_path):
    hangs = [fault("tan", HALF, "time.sleep(60)"), fault("atan", STRIDED, "time.sleep(60)")]
    cases = ["tan:dtype=bfloat16", "atan:layout=transposed"]
    code, report = quick_scan("torch", probe=cases, timeout=1, env=plants.planted(tmp_path, *hangs))
    found = [(each["severity"], each["cases"]) for each in findings(report, code="op-hangs")]
    assert (code, found) == (1, [("error", cases[:1]), ("warning", cases[1:])])


def test_a_stack_with_no_convolution_fails_the_deployment_gate_in_every_format(
    no_convolution, capfd
):
    done, path = no_convolution
    line = headline(done)
    assert line.startswith("FAILED: core.") and "raises an error on cpu" in line
    word, _, reason = line.partition(": ")
    junit = ElementTree.fromstring(run_in_process(capfd, "show", path, "--format=junit").stdout)
    assert junit.find(".//testcase[@name='verdict']/failure").get("message") == line
    for format in ("html", "markdown"):
        page = run_in_process(capfd, "show", path, "--format", format).stdout
        assert word in page and reason in page


def test_compare_does_not_say_passed_of_failed_reports(no_convolution, tmp_path, capfd):
    copies = [shutil.copy(no_convolution[1], tmp_path / f"{name}.json") for name in "abc"]
    done = run_in_process(capfd, "compare", *copies)
    assert done.returncode == 0
    assert done.stdout.startswith("NO REGRESSION: 3 of 3 reports failed their own gate.")
    assert run_in_process(capfd, "compare", *copies, "--require", "cpu").returncode == 1
    waiver = policy(tmp_path, "waivers: [{probe: 'core.*', reason: No convolutions}]")
    assert run_in_process(capfd, "compare", *copies, *waiver).stdout.startswith("PASSED: all 3")


def test_a_scan_in_which_every_case_is_refused_says_so(tmp_path):
    plant = [fault("mish", "True", REFUSES)]
    done, _ = scanned(tmp_path, "refused", "--probe", "mish:dtype=*", plant=plant)
    assert headline(done).startswith("PASSED with 1 warning: Every case was refused on cpu")


class TestBaselines:
    @pytest.fixture(scope="class")
    @classmethod
    def off(cls, folder):
        def scan(name, effect):
            plant = [fault("repeat", "x.dtype == torch.float32", effect)]
            return scanned(folder, name, "--probe", "repeat", plant=plant)[1]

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


class TestPolicies:
    @pytest.fixture(scope="class")
    @classmethod
    def named(cls, folder):
        first = policy(folder, "probes: [pixel_unshuffle]", "first.yaml")
        second = policy(folder, "devices: [{kind: cpu, probes: ['erfinv*', '*_pad1d:size=*']}]")
        return json.loads(scanned(folder, "named", "--quick", *first, *second)[1].read_text())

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


class TestWorkloads:
    @pytest.fixture
    def two_files(self, tmp_path):
        x = tensor(4, 4, device="cuda")
        for op in ("tanh", "exp"):
            signature = call(op, x, self=x)
            on_cuda = type(signature)(op, signature.arguments, ("a.py:1",), 1, "cuda", (x,))
            save_workload(workload_of(on_cuda), tmp_path / f"{op}.json")
        return [tmp_path / "tanh.json", tmp_path / "exp.json"]

    def test_a_cuda_program_fails_where_there_is_no_gpu(self, two_files):
        code, report = quick_scan("torch", workload=two_files)
        assert code == 1
        assert "needs a GPU (cuda)" in report["verdict"]["summary"]
        assert "Judged 2 of the workload's 2 op signatures (100%)." in report["verdict"]["notes"]

    def test_what_is_left_out_is_counted(self, two_files):
        code, report = quick_scan("cpu", workload=two_files, probe="exp")
        assert code == 0
        assert "50% of the workload judged" in report["verdict"]["summary"]
        assert "1 of the workload's 2 op signatures" in report["verdict"]["not_checked"]


class TestCompilers:
    def test_a_missing_one_is_a_cause_with_a_fix(self, tmp_path):
        variables = {"CXX": "/nonexistent", "TORCHINDUCTOR_CACHE_DIR": tmp_path}
        code, report = quick_scan("torch", probe=["compile", "repeat"], env=variables)
        [finding] = findings(report, code="tool-missing")
        assert (code, finding["severity"]) == (1, "warning")
        assert finding["fixes"][0]["commands"] == ["unset CXX"]
        assert [result["status"] for result in results(report, probe="compile")] == ["skipped"]

    @pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
    def test_one_that_is_at_work_has_not_hung(self, tmp_path):
        work = "import time\nwhile time.process_time() < 2.5: pass"
        own = probe_folder(
            tmp_path,
            compiles=f"import subprocess\nsubprocess.run([sys.executable, '-c', {work!r}])",
            spins="while True: pass",
        )
        chosen = {"probe": ["compiles", "spins"], "probe_folders": [own], "timeout": 1}
        _, report = quick_scan("torch", **chosen)
        assert [result["status"] for result in report["results"]] == ["pass", "timeout"]
