"""Run a plan on every device that the stacks find."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import nullcontext

from devcheck.model.device import Device
from devcheck.model.measurement import Measurement
from devcheck.model.result import Result, failed
from devcheck.model.runtimes import FRAMEWORKS, Runtime
from devcheck.scanner.device_run import DeviceRun
from devcheck.scanner.discovery import StackSession, Target
from devcheck.scanner.feeders import Feeders
from devcheck.scanner.frameworks import GpuTurns
from devcheck.scanner.options import ScanOptions, spare_cores, usable_cores
from devcheck.scanner.partitions import first_of_its_card
from devcheck.scanner.plan import make_plan
from devcheck.scanner.references import References

_CORES_PER_SHARE = 3
_MOST_SHARES = 4


class Probing:
    def __init__(
        self,
        options: ScanOptions,
        torch: StackSession | None,
        runtimes: Sequence[Runtime],
        feeders: Feeders,
        turns: GpuTurns,
    ) -> None:
        self.plan = make_plan(options, runtimes)
        self.references = References(torch)
        self._feeders, self._turns = feeders, turns
        self._runs: dict[str, DeviceRun] = {}
        # Two at least, so that one device that hangs does not hold up the rest.
        self._cores = threading.Semaphore(max(usable_cores(), 2))
        self._spare_cores = spare_cores()

    def run(self, target: Target) -> None:
        device = target.device
        feeders = self._feeders if self._needs_feeders(target) else None
        run = DeviceRun(target, self.plan.checks[device.runtime], self.references, feeders)
        if first := first_of_its_card(device, target.stack.devices, target.stack.options):
            why = f"it is left to {first.id}, a like partition of this card; --full runs it on all"
            run.keep_only(self.plan.scope.core_probes[device.runtime], why)
        self._runs[device.id] = run
        takes_turn = device.runtime in FRAMEWORKS or device.runtime == "opencl"
        takes_turn &= not device.software
        with self._turns.take(device.runtime) if takes_turn else nullcontext(), self._cores:
            run.run(self._most_workers(target))
            # The next needs its memory, and no load runs on a framework.
            if takes_turn or device.runtime in FRAMEWORKS:
                target.close()

    def _needs_feeders(self, target: Target) -> bool:
        """This process keeps up with the few kernels of one card."""
        runtime, is_full = target.device.runtime, self.plan.scope.level == "full"
        has_many = is_full or runtime == "torch" or len(target.stack.peers(target)) > 1
        return has_many and runtime not in FRAMEWORKS

    def _most_workers(self, target: Target) -> int:
        """A worker loads or compiles one kernel at a time, so spare cores get more of them."""
        device = target.device
        cores = self._spare_cores // _CORES_PER_SHARE
        if device.software and device.runtime == "opencl":
            return min(cores, _MOST_SHARES)
        if self.plan.scope.level != "full" or not (device.software or self._turns.has_room()):
            return 1
        most = _MOST_SHARES if device.runtime == "torch" else 2
        return min(cores // (1 + len(target.stack.peers(target))), most)

    def retry_alone(self) -> None:
        for run in [run for run in self._runs.values() if run.is_in_doubt]:
            for target in self.targets(run.device for run in self._runs.values()):
                target.close()
            run.retry_alone()

    def targets(self, devices: Iterable[Device]) -> list[Target]:
        return [self._runs[device.id].target for device in devices if device.id in self._runs]

    def results(self, devices: Sequence[Device]) -> list[Result]:
        runs = [self._runs[device.id] for device in devices if device.id in self._runs]
        results = [result for run in runs for result in run.results()]
        _note_where_failures_pass(results)
        return results

    def measurements(self, devices: Sequence[Device]) -> list[Measurement]:
        runs = [self._runs[device.id] for device in devices if device.id in self._runs]
        return [each for run in runs for each in run.measurements()]


def _note_where_failures_pass(results: Sequence[Result]) -> None:
    failing = [result for result in results if failed(result)]
    passes: dict[str, list[str]] = {result.case: [] for result in failing}
    for result in results:
        if result.status == "pass" and result.case in passes:
            passes[result.case].append(result.device)
    for result in failing:
        result.passes_on = passes[result.case]
