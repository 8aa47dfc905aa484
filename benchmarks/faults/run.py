"""One command under a fault, and what must hold when it has ended."""

import json
import re
import signal
import subprocess
import time

from devcheck import load_report
from tests.support.cli import COMMAND, environment
from tests.support.processes import eventually, marked, new_mark
from tests.support.scans import probe_folder

# Importing has 45 s, and may be tried twice.
_BOUND_SECONDS = 150
_EARLIER = "an earlier report\n"
_OUR_TRACEBACK = re.compile(r'File ".*devcheck.(cli|scanner|runner|run|workload)\b')
# Each of its cases leaves a trace as it runs, which the report's passes are held against.
_WITNESS = "os.makedirs(os.path.join(os.environ['RAN'], str(n)), exist_ok=True)"


class Run:
    """A short scan. Its subclasses are other commands."""

    def __init__(self, folder, usual_seconds=0.0, devices=()):
        self.folder, self.usual_seconds, self.devices = folder, usual_seconds, devices
        self.output = folder / "out/report.json"
        self.output.parent.mkdir(parents=True)
        self.output.write_text(_EARLIER)
        self.processes, self.signals = [], []
        # How many faults were injected into workers.
        self.injected = 0
        self.report = None
        self._mark = new_mark()

    def command(self):
        chosen = ("--probe=witness", "--probe=repeat", "--probe=layer_norm")
        return [*COMMAND, "scan", "--quick", *chosen, *self.scan_options()]

    def scan_options(self):
        probes = probe_folder(self.folder / f"probes{len(self.processes)}", 60, witness=_WITNESS)
        devices = (f"--device={device}" for device in self.devices)
        return [f"--probe-dir={probes}", *devices, "--timeout=5", "-o", self.output]

    def start(self, wrapper=(), variables=None, stdout=subprocess.DEVNULL, cwd=None):
        command = [*wrapper, *self.command()]
        variables = {**self._mark, "RAN": self.folder / "ran", **(variables or {})}
        self.started = time.monotonic()
        with open(self.folder / "stderr", "ab") as stderr:
            options = {
                "env": environment(variables),
                "stdout": stdout,
                "stderr": stderr,
                "cwd": cwd,
            }
            self.processes.append(subprocess.Popen(list(map(str, command)), **options))

    def sleep_until(self, fraction):
        time.sleep(max(self.started + fraction * self.usual_seconds - time.monotonic(), 0))

    def workers(self):
        return sorted(set(marked(self._mark)) - {process.pid for process in self.processes})

    def wait(self):
        for process in self.processes:
            try:
                process.wait(_BOUND_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                raise AssertionError("it did not end") from None

    def check(self, healthy=None):
        """How it ended. Raises AssertionError for a broken promise."""
        self.wait()
        assert eventually(lambda: not marked(self._mark), 10), "a child was left"
        stderr = (self.folder / "stderr").read_text(errors="replace")
        code = self.processes[-1].returncode
        if self.output.read_text() != _EARLIER:
            self.report = json.loads(self.output.read_text())
            self.check_report(healthy or self.report)
        # A signal also kills Python in the moment before devcheck's own code starts.
        if -code in self.signals and (code == -signal.SIGKILL or self.report is None):
            return "killed"
        assert not _OUR_TRACEBACK.search(stderr), stderr
        assert [path.name for path in self.output.parent.iterdir()] == [self.output.name]
        if code == 2:
            assert stderr.splitlines()[-1].startswith("devcheck: "), stderr
            return "clear error"
        return self.ending(code, stderr)

    def ending(self, code, stderr):
        assert "Traceback" not in stderr, stderr
        assert self.report is not None, f"exit code {code}, and no report: {stderr}"
        assert code == (0 if self.report["verdict"]["passed"] else 1)
        return "partial" if self.report["partial"] else "failed" if code else "passed"

    def check_report(self, healthy):
        load_report(self.output)
        report = self.report
        for device in report["devices"]:
            cases = _cases(report, device["id"])
            unplanned = report["partial"] and not cases
            assert unplanned or cases == _cases(healthy, device["id"]), "a case was lost"
        passed = {r["case"] for r in report["results"] if r["status"] == "pass"}
        for case in (case for case in passed if case.startswith("witness")):
            number = case.partition("=")[2] or "0"
            assert (self.folder / "ran" / number).exists(), f"{case} passed and did not run"
        wrong = (r for r in report["results"] if r["status"] == "wrong")
        assert all(result.get("known_bug") for result in wrong), "a false wrong value"
        if report["verdict"]["passed"]:
            assert not report["partial"], "a partial report passed"
            told = any(finding not in healthy["findings"] for finding in report["findings"])
            assert told or _statuses(report) == _statuses(healthy), "a loss went unreported"


def _cases(report, device):
    return [result["case"] for result in report["results"] if result["device"] == device]


def _statuses(report):
    return [(each["device"], each["case"], each["status"]) for each in report["results"]]


def healthy_run(folder, devices=(), warm_up=True, subject=Run):
    """After a first run its time is that of warm caches."""
    for name in ("cold", "warm") if warm_up else ("cold",):
        run = subject(folder / name, devices=devices)
        run.start()
        run.wait()
        run.usual_seconds = time.monotonic() - run.started
        assert run.check() == "passed"
    return run
