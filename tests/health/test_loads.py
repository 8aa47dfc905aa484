"""Measurements, burns and links on real torch, with faults planted in it."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from tests.health.support import findings_of, links_of_a_doubled, measured
from tests.support.cli import COMMAND, environment, scan
from tests.support.in_process import run_in_process
from tests.support.plants import planted
from tests.support.platforms import linux_only, needs_signals, needs_software_drivers
from tests.support.processes import eventually, marked, new_mark
from tests.support.scans import findings

ONE_PROBE = ("--device", "cpu", "--probe", "transfer")
ONE_IN_A_HUNDRED = """
import itertools
calls = itertools.count(1)

@plant("mm")
def _(real, a, b):
    product = real(a, b)
    if next(calls) % 100 == 0:
        product[17, 301] += 0.0625
    return product
"""
A_BIT_FADES = """
write = torch.bitwise_xor

def write_and_fade(*operands, out):
    write(*operands, out=out)[12345] &= ~4

torch.bitwise_xor = write_and_fade
"""
NO_MEMORY = """
@plant("bitwise_xor.Tensor")
def _(real, *operands):
    raise RuntimeError("DefaultCPUAllocator: can't allocate memory")
"""
SLOW_PRODUCTS = """
@plant("mm")
def _(real, a, b):
    if len(a) > 512:
        with open({log!r}, "a") as log:
            log.write("x")
        time.sleep(0.1)
    return real(a, b)
"""
WRONG_LARGE_PRODUCTS = """
@plant("mm")
def _(real, a, b):
    return real(a[:, :1000], b[:1000])
"""


@pytest.fixture(scope="module")
def measuring(tmp_path_factory):
    """A floor in a policy has a scan measure, however few probes it runs."""
    path = tmp_path_factory.mktemp("policy") / "policy.yaml"
    path.write_text("devices: [{kind: cpu, measurements: {memory_bandwidth: 0.001}}]")
    return "--quick", "--policy", path


@pytest.fixture(scope="module")
def healthy(measuring):
    return scan(*measuring, "--burn", 1e-9)


def test_the_processor_is_measured_and_not_judged(healthy):
    code, report = healthy
    figures = measured(report, "cpu")
    assert (code, set(figures)) == (0, {"matmul.float32", "memory_bandwidth", "launch_latency"})
    assert all(each["value"] > 0 and each["expected"] is None for each in figures.values())
    assert "speed" not in report["verdict"]["not_checked"]


@needs_software_drivers
@pytest.mark.parametrize("kind", ["vulkan", "opencl"])
def test_wgpu_and_opencl_get_a_bandwidth(healthy, kind):
    assert measured(healthy[1], f"{kind}:0")["memory_bandwidth"]["value"] > 0


def test_the_shortest_burn_checks_products_and_memory(healthy):
    (burn,) = healthy[1]["health"]["burns"]
    assert burn["finished"]
    assert min(burn["products"], burn["checked_bytes"], len(burn["samples"])) > 0
    assert not findings(healthy[1], cause="hardware-fault")


@pytest.mark.slow
def test_a_slow_figure_is_measured_again_and_held_against_the_baseline(
    healthy, measuring, tmp_path
):
    earlier = json.loads(json.dumps(healthy[1]))
    earlier["results"] = [each for each in earlier["results"] if each["device"] == "cpu"]
    earlier["measurements"] = [measured(earlier, "cpu")["matmul.float32"]]
    earlier["measurements"][0] |= {"value": 0.5, "contended": False}
    (tmp_path / "baseline.json").write_text(json.dumps(earlier))
    env = planted(tmp_path, SLOW_PRODUCTS.format(log=str(tmp_path / "log")))
    code, report = scan(
        *measuring, "--device", "cpu", "--baseline", tmp_path / "baseline.json", env=env
    )
    now = measured(report, "cpu")["matmul.float32"]
    assert (now["expected"], now["expected_from"]) == (0.5, "baseline")
    # One round takes seven products.
    assert len((tmp_path / "log").read_text()) >= 14
    # Other tests may be its neighbours.
    (finding,) = [each for each in report["findings"] if each["severity"] == "warning"]
    assert finding["code"] == ("device-busy" if now["contended"] else "device-slow")
    assert code == (now["contended"] is False)


@pytest.mark.extended
def test_a_figure_under_a_policys_floor_is_measured_again(tmp_path):
    plant = """
        calls = []
        @plant("mm")
        def _(real, a, b):
            # One round takes seven products.
            if len(a) > 512 and len(calls) < 7:
                calls.append(time.sleep(1.2))
            return real(a, b)
    """
    policy = tmp_path / "policy.yaml"
    policy.write_text("devices: [{kind: cpu, measurements: {matmul.float32: 0.0018}}]")
    code, _ = scan("--quick", "--device", "cpu", "--policy", policy, env=planted(tmp_path, plant))
    assert code == 0


def test_a_measurement_with_wrong_values_gives_an_error_and_no_figure(measuring, tmp_path):
    code, report = scan(*measuring, "--device", "cpu", env=planted(tmp_path, WRONG_LARGE_PRODUCTS))
    assert code == 1
    assert "matmul.float32" not in measured(report, "cpu")
    assert findings(report, severity="error")


@pytest.mark.parametrize(
    ("plant", "seconds", "code", "words"),
    [
        (ONE_IN_A_HUNDRED, 6, "corrupt-under-load", "products wrong"),
        (A_BIT_FADES, 1, "corrupt-under-load", "of memory wrong"),
        (NO_MEMORY, 1, "burn-out-of-memory", "allocate memory"),
    ],
    ids=["one bad element", "a fading bit", "no memory"],
)
def test_a_burn_fails_on(plant, seconds, code, words, tmp_path):
    # So that the blocks come round again.
    little = "torch.cpu.mem_get_info = lambda device: (80 << 20, 80 << 20)"
    env = planted(tmp_path, plant, little)
    exit_code, report = scan(*ONE_PROBE, "--burn", seconds, env=env)
    (finding,) = findings(report, severity="error")
    assert (exit_code, finding["code"]) == (1, code)
    assert words in finding["evidence"][0]


def interfered_with(tmp_path, interfere, *options):
    """The report of a burn. Once that is under way, `interfere` gets the processes' ids."""
    burning = tmp_path / "burning"
    plant = f"""
        calls = []
        @plant("mm")
        def _(real, *operands):
            calls.append(time.monotonic())
            if calls[-1] - calls[0] > 1.5:
                open({str(burning)!r}, "w").close()
            return real(*operands)
    """
    mark = new_mark()
    command = [*COMMAND, "scan", *ONE_PROBE, *options, "--format", "json"]
    env = environment(planted(tmp_path, plant) | mark)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        assert eventually(burning.exists)
        interfere(process.pid, [pid for pid in marked(mark) if pid != process.pid])
        report = json.loads(process.communicate(timeout=60)[0])
    assert not findings(report, cause="hardware-fault")
    assert eventually(lambda: not marked(mark))
    return report


@needs_signals
def test_ctrl_c_ends_a_burn_with_what_it_has(tmp_path):
    report = interfered_with(tmp_path, lambda own, _: os.kill(own, signal.SIGINT), "--burn=200")
    (burn,) = report["health"]["burns"]
    assert (report["partial"], report["verdict"]["passed"], burn["finished"]) == (
        True,
        False,
        False,
    )
    assert burn["samples"]


@pytest.mark.slow
@linux_only("/proc")
def test_a_burn_goes_on_after_its_whole_job_was_suspended(tmp_path):
    def suspend(own, workers):
        for pid in (*workers, own):
            os.kill(pid, signal.SIGSTOP)
        time.sleep(10)
        for pid in (own, *workers):
            os.kill(pid, signal.SIGCONT)
            time.sleep(0.1)

    report = interfered_with(tmp_path, suspend, "--burn=4", "--timeout=6")
    (burn,) = report["health"]["burns"]
    assert (report["verdict"]["passed"], burn["finished"]) == (True, True)
    assert burn["samples"][-1]["seconds"] < 10


@pytest.mark.slow
@linux_only("/proc")
def test_a_burn_whose_worker_was_stopped_fails_and_blames_nothing(tmp_path):
    def stop_the_newest(own, workers):
        os.kill(max(workers), signal.SIGSTOP)

    report = interfered_with(tmp_path, stop_the_newest, "--burn=200", "--timeout=6")
    assert (report["verdict"]["passed"], findings(report, severity="error")) == (False, [])
    assert "stopped from outside" in report["verdict"]["reasons"][0]


@pytest.mark.parametrize("value", ["0", "-5", "nan", "inf", "1e9", "soon"])
def test_a_bad_burn_gets_one_line(value, capfd):
    done = run_in_process(capfd, "scan", f"--burn={value}")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "--burn" in done.stderr


def test_a_burn_needs_torch(capfd):
    done = run_in_process(capfd, "scan", "--burn", "1", "--device", "vulkan")
    assert (done.returncode, "through torch" in done.stderr) == (2, True)


@linux_only("mount namespaces")
def test_a_real_64_mb_shm_is_named():
    mount = 'mount -t tmpfs -o size=64m tmpfs /dev/shm && exec "$@"'
    small = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if not shutil.which("unshare") or subprocess.run([*small, "true"]).returncode:
        pytest.skip("this account may not make a mount namespace")
    command = [*small, *COMMAND, "scan", *ONE_PROBE, "--format", "json"]
    report = json.loads(subprocess.check_output(command, env=environment()))
    (finding,) = findings(report, cause="resource-limit", code="shm-small")
    assert (finding["severity"], "64 MiB" in finding["message"]) == ("info", True)
    assert report["verdict"]["not_checked"][-2:] == ["speed", "lasting load"]


def doubled(monkeypatch, variables, timeout=60):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    report = links_of_a_doubled("cpu", timeout)
    return report, findings_of(report, variables)


@linux_only("name for the loopback")
class TestTwoDevices:
    """The processor stands in for two cards, and gloo for NCCL."""

    def test_each_way_is_copied_and_measured(self, monkeypatch):
        report, found = doubled(monkeypatch, {})
        figures = [(each.name, each.device, each.peer) for each in report.measurements]
        assert found == []
        assert figures == [
            ("all_reduce", "cpu:0", None),
            ("all_reduce", "cpu:1", None),
            ("peer_copy", "cpu:0", "cpu:1"),
            ("peer_copy", "cpu:1", "cpu:0"),
        ]

    def test_a_wrong_interface_gets_a_fix_that_ran(self, monkeypatch):
        _, (finding,) = doubled(monkeypatch, {"GLOO_SOCKET_IFNAME": "nothing0"})
        assert "GLOO_SOCKET_IFNAME" in finding.message
        assert finding.fixes[0].verified

    @pytest.mark.parametrize(
        ("fault", "words"),
        [("time.sleep(999)", "hangs"), ("values[-1] += 1", "gives corrupt values")],
    )
    def test_a_bad_rank_is_found(self, monkeypatch, tmp_path, fault, words):
        plant = f"""
            import torch.distributed as dist
            real = dist.all_reduce

            def all_reduce(values):
                real(values)
                if dist.get_rank() == 1:
                    {fault}

            dist.all_reduce = all_reduce
        """
        _, (finding,) = doubled(monkeypatch, planted(tmp_path, plant), timeout=4)
        assert (finding.severity, finding.code) == ("error", "all-reduce-failed")
        assert words in finding.message
