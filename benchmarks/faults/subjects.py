"""The commands that the campaign harms."""

import os
import sys

from benchmarks.faults.run import Run
from devcheck.workload.file import load_workload
from tests.support.cli import COMMAND

# It takes itself for a large machine, so that it starts feeders and shares devices out.
_ON_MANY_CORES = """
from devcheck.scanner import options
options.usable_cores = lambda: 8
from devcheck.cli import main
main()
"""
_PROGRAM = """
import os, torch
model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Tanh())
for batch in torch.utils.data.DataLoader(torch.ones(300, 8), num_workers=1, timeout=20):
    model(batch).sum().backward()
os.makedirs(os.environ["RAN"], exist_ok=True)
"""


class WholeScan(Run):
    """Every default case on torch's CPU, with feeders."""

    def command(self):
        return [sys.executable, "-c", _ON_MANY_CORES, "scan", "--device=cpu", *self.scan_options()]


class Loads(Run):
    """Measurements, a burn and a library."""

    def command(self):
        return [*super().command(), "--device=cpu", "--burn=3", "--library=sympy"]

    def check_report(self, healthy):
        super().check_report(healthy)
        health = self.report["health"]
        assert not [f for f in self.report["findings"] if f["cause"] == "hardware-fault"], "blamed"
        if self.report["verdict"]["passed"] and self.report["findings"] == healthy["findings"]:
            assert health.keys() == healthy["health"].keys(), "a load was lost"
            assert self.report["libraries"][0]["imported"], "a library passed unimported"


class Frameworks(Run):
    """Those of DEVCHECK_TEST_FRAMEWORKS_PYTHON."""

    def command(self):
        python = os.environ["DEVCHECK_TEST_FRAMEWORKS_PYTHON"]
        devices = ("--device=jax", "--device=onnxruntime")
        return [*COMMAND, "scan", f"--python={python}", *devices, *self.scan_options()]


class Program(Run):
    """A program with a child of its own. Its exit code passes through."""

    words = ("run", "--check")

    def command(self):
        return [*COMMAND, *self.words, "-o", self.output, "--", sys.executable, "-c", _PROGRAM]

    def check_report(self, healthy):
        for finding in self.report["findings"]:
            assert finding["cause"] != "numeric-overflow", "a false overflow"
            assert finding["code"] != "wrong-on-real-values", "a false wrong value"
        assert self.has_run or not self.report["verdict"]["passed"], "it passed and did not end"

    @property
    def has_run(self):
        return (self.folder / "ran").exists()

    def ending(self, code, stderr):
        assert code or (self.has_run and self.report), f"exit code 0 with work undone: {stderr}"
        assert self.report or "devcheck: " in stderr, f"exit code {code}, and no word: {stderr}"
        return "failed" if code else "passed"


class TracedProgram(Program):
    words = ("trace",)

    def check_report(self, healthy):
        load_workload(self.output)


SUBJECTS = {
    "scan": Run,
    "whole": WholeScan,
    "loads": Loads,
    "frameworks": Frameworks,
    "run": Program,
    "trace": TracedProgram,
}
