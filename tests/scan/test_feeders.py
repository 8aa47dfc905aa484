"""A feeder gives the results that devcheck's own process gives, and its loss costs none."""

import os
import signal
import sys
from pathlib import Path

import pytest

from devcheck.model.runtimes import RUNTIMES
from devcheck.runner.host import CAN_FORK
from devcheck.runner.launcher import Launcher
from devcheck.runner.worker import StoppedError
from devcheck.scanner import device_run, feeders
from devcheck.scanner.device_run import DeviceRun
from devcheck.scanner.discovery import StackSession
from devcheck.scanner.options import ScanOptions
from devcheck.scanner.plan import make_plan
from devcheck.scanner.references import References
from tests.support import plants

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="only Linux has feeders")

OPTIONS = ScanOptions(timeout=2, seed=5)
TANH_HANGS_ON_EMPTY = """
@plant("tanh")
def _(real, x):
    time.sleep(600 * (x.numel() == 0))
    return real(x)
"""
# So that a feeder has reported some of its cases while others are still to come.
SIGMOID_IS_SLOW = """
@plant("sigmoid")
def _(real, x):
    time.sleep(0.05)
    return real(x)
"""
SCATTER_ABORTS_IN_HALF = """
@plant("scatter.src")
def _(real, x, *args):
    if x.dtype == torch.float16:
        os.write(2, b"its last words\\n")
        os.abort()
    return real(x, *args)
"""


@pytest.fixture(scope="module")
def checks():
    return make_plan(OPTIONS).checks["torch"]


@pytest.fixture(scope="module")
def cpu(tmp_path_factory):
    faults = (TANH_HANGS_ON_EMPTY, SCATTER_ABORTS_IN_HALF, plants.REPEAT_GIVES_WRONG_VALUES)
    faults += (plants.INDEX_REFUSED, SIGMOID_IS_SLOW)
    variables = plants.planted(tmp_path_factory.mktemp("plants"), *faults)
    with Launcher() as launcher:
        session = StackSession(launcher, RUNTIMES["torch"], OPTIONS, None, variables)
        session.visit(lambda target: None)
        yield next(each for each in session.targets if each.device.kind == "cpu")


class Watched(feeders.Feeders):
    """It notes what the feeders gave, and may harm them once they have given something."""

    def __init__(self, launcher, harm=lambda feeder: None):
        self.given, self.started, self.harm = [], [], harm
        super().__init__(launcher, OPTIONS)

    def _start(self):
        self.started.append(super()._start())
        return self.started[-1]

    def feed(self, *arguments):
        for checked in super().feed(*arguments):
            if not self.given:
                self.harm(self.started[0])
            self.given.append(checked.result.case)
            yield checked


@pytest.fixture
def launcher(monkeypatch):
    monkeypatch.setattr(feeders, "spare_cores", lambda: 1)
    monkeypatch.setattr(feeders, "_LEAST_CORES", 1)
    # Scripts do this, and imports pass over it.
    monkeypatch.setattr(sys, "path", [*sys.path, Path("helpers")])
    monkeypatch.setattr(device_run, "_LEAST_SHARE", 1)
    with Launcher() as launcher:
        yield launcher


def scanned(cpu, checks, fed):
    run = DeviceRun(cpu, checks, References(cpu.stack), fed)
    run.run(1)
    return run.results()


def told(result):
    failure = result.failure and (result.failure.signal, result.failure.stderr)
    fallbacks = [(each.name, each.verified) for each in result.fallbacks]
    return result.case, result.status, result.detail, result.replay, failure, fallbacks


def test_faults_of_every_kind_read_the_same_through_a_feeder(cpu, checks, launcher):
    wanted = ("tanh", "scatter", "repeat", "index.Tensor")
    chosen = [check for check in checks if check.probe in wanted]
    fed = Watched(launcher)
    results = scanned(cpu, chosen, fed)
    assert fed.given == [check.id for check in chosen]
    assert {each.status for each in results} == {"pass", "wrong", "unsupported", "crash", "timeout"}
    assert ("SIGABRT", "its last words") in [told(each)[4] for each in results]
    assert list(map(told, results)) == list(map(told, scanned(cpu, chosen, None)))


@pytest.fixture
def healthy(checks):
    return [check for check in checks if check.probe == "sigmoid"]


@pytest.mark.parametrize("number", ["SIGKILL", pytest.param("SIGSTOP", marks=pytest.mark.slow)])
def test_what_a_lost_feeder_leaves_is_run_without_it(cpu, healthy, launcher, monkeypatch, number):
    def harm(feeder):
        monkeypatch.setattr(feeders, "_SILENCE_SECONDS", 0.5)
        os.kill(feeder.pid, getattr(signal, number))

    fed = Watched(launcher, harm)
    results = scanned(cpu, healthy, fed)
    assert 0 < len(fed.given) < len(healthy)
    assert [each.case for each in results] == [check.id for check in healthy]
    assert {(each.status, each.failure) for each in results} == {("pass", None)}


@pytest.mark.slow
def test_an_interrupted_scan_keeps_what_was_fed_and_passes_nothing_else(cpu, healthy, launcher):
    fed = Watched(launcher, lambda feeder: launcher.stop())
    run = DeviceRun(cpu, healthy, References(cpu.stack), fed)
    with pytest.raises(StoppedError):
        run.run(1)
    reached = [each.case for each in run.results() if each.detail != "the scan was interrupted"]
    assert reached == fed.given and 0 < len(reached) < len(healthy)
