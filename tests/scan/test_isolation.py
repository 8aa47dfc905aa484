"""Whatever a case or an import does to its process, the scan goes on."""

import json
import os
import signal
import subprocess

import pytest

from tests.support.cli import COMMAND, environment
from tests.support.in_process import quick_scan
from tests.support.plants import at_startup, planted
from tests.support.platforms import ABORTED, SEGFAULTED, needs_fork, needs_signals
from tests.support.processes import eventually, marked, new_mark
from tests.support.scans import findings, probe_folder, results, statuses

BODIES = {
    "x_segfault": "import faulthandler; faulthandler._read_null()",
    "x_exit": "os._exit(0)",
    "x_python_exit": "sys.exit(0)",
    "x_hang": "time.sleep(600)",
    "x_flood": "for _ in range(200): os.write(1, b'{noise' * 50000)",
    "x_poison_1": """
        def refuse(*args): raise RuntimeError("device-side assert triggered")
        torch.Tensor.as_strided = torch.neg = torch.abs = torch.floor = refuse
        refuse()
    """,
    "x_poison_2": "pass",
    "x_taint_1": "os.environ['TAINTED'] = '1'",
    "x_taint_2": "if 'TAINTED' in os.environ: os.abort()",
    "x_busy": """
        if not os.path.exists(os.environ["ONCE"]):
            os.mkdir(os.environ["ONCE"])
            raise RuntimeError("CUDA out of memory")
    """,
    "x_now_and_then": """
        if not os.path.exists(os.environ["ONCE"] + "-wrong"):
            os.mkdir(os.environ["ONCE"] + "-wrong")
            x = x + 1
    """,
    "x_fork": "time.sleep(600) if os.fork() == 0 else os.abort()",
    # Python's own hooks do not see this one.
    "x_fork_in_c": """
        import ctypes
        time.sleep(600) if ctypes.PyDLL(None).fork() == 0 else os.abort()
    """,
    "x_warnings": """
        import warnings
        for words in ["deprecated"] * 100 + ["it will fall back to run on the CPU"]:
            warnings.warn(words)
    """,
    # Neighbours that share a broken op. These are also retried, one straight after another.
    **{f"x_killed_{n}": "os.kill(os.getpid(), 9)" for n in range(7)},
}
MARK = new_mark()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("isolation")
    probes = probe_folder(folder / "probes", **BODIES)
    env = {"ONCE": folder / "once", **MARK}
    return quick_scan("cpu", probe="x_*", probe_folders=probes, timeout=3, env=env)[1]


@pytest.mark.parametrize(
    ("probe", "status", "ending"),
    [
        ("x_segfault", "crash", SEGFAULTED),
        ("x_exit", "crash", "exited with code 0"),
        ("x_python_exit", "crash", "exited with code 0"),
        pytest.param("x_fork", "crash", "SIGABRT", marks=needs_fork),
        pytest.param("x_fork_in_c", "crash", "SIGABRT", marks=needs_fork),
        ("x_hang", "timeout", "no answer within 3 s"),
    ],
)
def test_a_death_belongs_to_the_open_case(report, probe, status, ending):
    [result] = results(report, probe=probe)
    assert (result["status"], result["failure"]["phase"]) == (status, "run")
    assert ending in result["detail"]
    assert [f["severity"] for f in report["findings"] if probe in f["cases"]] == ["error"]


def test_output_does_not_disturb_the_channel(report):
    assert statuses(report, probe="x_flood") == {"pass"}


def test_no_grandchild_is_left(report):
    assert eventually(lambda: not marked(MARK), 10)


def test_a_run_of_deaths_does_not_condemn_a_device_that_works(report):
    assert report["devices"][0].get("failure") is None
    assert statuses(report, probe="x_killed_6") == {"crash"}
    assert "skipped" not in statuses(report)


def test_a_value_that_is_wrong_now_and_then_gets_no_fix_by_luck(report):
    [result] = results(report, probe="x_now_and_then")
    assert (result["status"], result["intermittent"]) == ("wrong", True)
    assert any(fallback["verified"] for fallback in result["fallbacks"])
    [finding] = findings(report, code="wrong-values")
    assert finding["message"].startswith("x_now_and_then now and then gives wrong values")
    assert finding["fixes"] == []


def test_other_warnings_do_not_hide_a_fall_back_to_the_cpu(report):
    assert statuses(report, probe="x_warnings") == {"cpu-fallback"}


def test_a_poisoned_context_is_replaced(report):
    assert statuses(report, probe="x_poison_1") == {"error"}
    assert statuses(report, probe="x_poison_2") == {"pass"}


def test_a_crash_that_needs_an_earlier_case_is_marked_and_does_not_pass(report):
    [result] = results(report, probe="x_taint_2")
    assert (result["status"], result["intermittent"]) == ("crash", True)


def test_a_busy_device_is_retried_before_it_is_blamed(report):
    assert statuses(report, probe="x_busy") == {"pass"}
    assert not findings(report, cause="out-of-memory")


def test_a_build_that_dies_once_and_is_then_refused_is_not_shunned(tmp_path):
    build = f"""
        if not os.path.exists({str(tmp_path / "once")!r}):
            os.mkdir({str(tmp_path / "once")!r})
            os.abort()
        raise NotImplementedError("torch.compile")
    """
    probes = probe_folder(tmp_path / "probes", x_1="pass", x_2=build, x_3=build)
    _, report = quick_scan("cpu", probe="x_*", probe_folders=probes)
    assert statuses(report, probe="x_3") == {"unsupported"}


def test_a_device_that_hangs_on_every_case_costs_a_few_timeouts(tmp_path):
    hang = (
        "os.write(os.open(os.environ['HANGS'], os.O_WRONLY | os.O_APPEND), b'.'); time.sleep(600)"
    )
    probes = probe_folder(tmp_path / "probes", cases=5, **{f"x_{n}": hang for n in range(20)})
    hangs = tmp_path / "hangs"
    hangs.touch()
    env = {"HANGS": hangs}
    code, report = quick_scan("cpu", probe="x_*", probe_folders=probes, timeout=1, env=env)
    assert len(hangs.read_text()) <= 5
    assert (code, len(report["results"]), statuses(report)) == (1, 100, {"timeout", "skipped"})
    assert [f["code"] for f in findings(report, severity="error")] == ["device-unusable"]


@pytest.mark.parametrize(
    ("statement", "code", "words"),
    [
        ("import faulthandler; faulthandler._read_null()", "import-crashed", SEGFAULTED),
        ("import os; os._exit(0)", "import-crashed", "exited with code 0"),
        ("raise ValueError('no such luck')", "import-failed", "no such luck"),
    ],
)
def test_a_torch_that_cannot_be_imported_is_one_finding(tmp_path, statement, code, words):
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch/__init__.py").write_text(statement)
    env = {"PYTHONPATH": tmp_path}
    exit_code, report = quick_scan("torch", "opencl", probe="repeat:size=large", env=env)
    [finding] = findings(report, severity="error")
    assert (exit_code, finding["code"]) == (1, code)
    assert words in finding["message"]
    assert statuses(report) == {"pass"}


def test_a_broken_op_that_every_case_needs_is_one_finding(tmp_path):
    refusal = """
        @plant("as_strided")
        def _(real, *args):
            raise NotImplementedError("as_strided is not implemented")
    """
    code, report = quick_scan("cpu", probe="repeat", env=planted(tmp_path, refusal))
    [finding] = report["findings"]
    assert (code, finding["code"], statuses(report)) == (1, "device-unusable", {"skipped"})
    assert "as_strided" in finding["message"]
    assert "driver" not in finding["fixes"][0]["summary"]


def test_a_rust_panic_in_wgpu_costs_one_case(tmp_path):
    submit_twice = """
        import sys
        if "wgpu_runtime" in sys.argv:
            from wgpu.backends.wgpu_native import GPUComputePassEncoder as Pass, GPUQueue as Queue
            dispatch, submit, large = Pass.dispatch_workgroups, Queue.submit, []
            def note(self, *groups):
                large.append(groups[0] > 1000)
                dispatch(self, *groups)
            def twice(self, commands):
                submit(self, commands)
                if large and large.pop():
                    submit(self, commands)
            Pass.dispatch_workgroups, Queue.submit = note, twice
    """
    env = at_startup(tmp_path, submit_twice)
    _, report = quick_scan("vulkan:0", probe="repeat", env=env)
    [crashed] = results(report, status="crash")
    assert (crashed["case"], crashed["failure"]["signal"]) == ("repeat:size=large", ABORTED)
    assert "panic" in crashed["failure"]["stderr"]
    assert statuses(report) == {"pass", "crash"}


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
@needs_signals
def test_an_interrupted_scan_leaves_no_child_and_does_not_pass(tmp_path, name):
    started, saved, mark = tmp_path / "started", tmp_path / "report.json", new_mark()
    hang = f"""
        @plant("repeat")
        def _(real, *args):
            os.mkdir({str(started)!r})
            time.sleep(600)
    """
    chosen = ("--device=cpu", "--probe=float64", "--probe=repeat")
    command = [*COMMAND, "scan", "--quick", *chosen, "--fail-on", "never", "-o", saved]
    env = environment({**planted(tmp_path, hang), **mark})
    with subprocess.Popen(
        command, env=env, stdout=subprocess.DEVNULL, start_new_session=True
    ) as process:
        assert eventually(started.exists)
        # To the whole group, as a terminal does.
        os.killpg(process.pid, signal.Signals[name])
    assert eventually(lambda: not marked(mark), 10)
    if name == "SIGKILL":
        assert not saved.exists()
        return
    report = json.loads(saved.read_text())
    assert (process.returncode, report["partial"], report["verdict"]["passed"]) == (1, True, False)
    assert statuses(report, probe="float64") == {"pass"}
    assert statuses(report, probe="repeat") == {"skipped"}
