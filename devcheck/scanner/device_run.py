"""All of one device's checks: beside the other devices first, then the doubtful ones alone."""

import dataclasses
import textwrap
import threading
from collections.abc import Iterable, Sequence

from devcheck.catalogue.check import Check
from devcheck.catalogue.prepare import Prepared
from devcheck.model.case import Program
from devcheck.model.failure_kinds import may_be_transient
from devcheck.model.measurement import Measurement
from devcheck.model.result import BROKEN, Result, failed
from devcheck.model.runtimes import RUNTIMES
from devcheck.runner.circuit_breaker import CircuitBreaker
from devcheck.runner.device_queue import DeviceQueue
from devcheck.runner.worker import Worker
from devcheck.scanner.checking import Checked, run_checks
from devcheck.scanner.discovery import Target
from devcheck.scanner.feeders import Feeders
from devcheck.scanner.options import usable_cores
from devcheck.scanner.references import References, element_count
from devcheck.scanner.results import bare_result
from devcheck.scanner.threads import side_by_side
from devcheck.scanner.trials import try_fallbacks

# Fewer cases than this are not worth a further worker, or a feeder.
_LEAST_SHARE = 150
_MOST_BUILD_THREADS = 8
# Cases of more elements run on one device at a time, which bounds our own memory.
_HEAVY = 1 << 21
_heavy_turn = threading.Lock()
_finishing = threading.Lock()


class DeviceRun:
    def __init__(
        self,
        target: Target,
        checks: Sequence[Check],
        references: References,
        feeders: Feeders | None,
    ) -> None:
        self.device = target.device
        self.target = target
        self._options = target.stack.options
        self._takes_opencl_c = RUNTIMES[self.device.runtime].language == "opencl-c"
        peers = target.stack.peers(target)
        checks = [check for check in checks if not check.kinds or self.device.kind in check.kinds]
        self._checks = [_among_peers(c, peers) for c in checks if c.devices <= len(peers) + 1]
        # One who chose the probes is told why some cannot run.
        chosen = checks if self._options.probes or self._options.policy_probes else []
        self._too_few = [
            bare_result(self.device, c, "skipped", f"it needs {c.devices} devices of one kind")
            for c in chosen
            if c.devices > len(peers) + 1
        ]
        self._by_id = {check.id: check for check in self._checks}
        self._measured: dict[Check, Sequence[Measurement]] = {}
        self._references, self._feeders = references, feeders
        self._version = target.stack.stack.version or ""
        self._results: dict[Check, Result] = {}
        # Those skipped because of what an earlier case did.
        self._passed_over: set[Check] = set()
        self._at_work = 0

    def keep_only(self, probes: Sequence[str], why: str) -> None:
        """The other probes' cases are reported as skipped."""
        others = (check for check in self._checks if check.probe not in probes)
        self._too_few += [bare_result(self.device, check, "skipped", why) for check in others]
        self._checks = [check for check in self._checks if check.probe in probes]

    def run(self, most_workers: int) -> None:
        """The shares of workers that cannot open the device go to one that can."""
        shares = self._shares(most_workers)
        queues = [DeviceQueue(self.target.open, self._options.timeout) for _ in shares]
        opened = side_by_side(DeviceQueue.open, queues)
        first = queues[opened.index(any(opened))]
        work: dict[DeviceQueue, list[Check]] = {}
        for queue, share in zip(queues, shares, strict=True):
            work.setdefault(first if queue.failure else queue, []).extend(share)
        self._at_work = len(work)
        side_by_side(lambda queue: self._run_share(queue, work[queue]), list(work))

    @property
    def is_in_doubt(self) -> bool:
        """A busy device, no memory or a deadline may have been our own doing."""
        failure = self.device.failure
        return any(map(self._is_doubtful, self._results)) or bool(
            failure and may_be_transient(failure)
        )

    def retry_alone(self) -> None:
        doubtful = [check for check in self._results if self._is_doubtful(check)]
        failure = self.device.failure
        queue = DeviceQueue(self.target.open, self._options.timeout)
        # Hangs that lay far apart come one after another now, which says nothing of the device.
        queue.breaker = CircuitBreaker(device_works=failure is None)
        trial = doubtful[:1] if failure else []
        self._run(queue, trial)
        # For a device that was given up, one more hang is proof enough.
        if failure and (queue.failure or any(self._results[c].status == "timeout" for c in trial)):
            queue.close()
            return
        self.device.failure = None
        again = {*doubtful, *self._passed_over}.difference(trial)
        rest = [check for check in self._checks if check in again or check not in self._results]
        self._run(queue, rest)
        self._finish(queue, [*trial, *rest])

    def results(self) -> list[Result]:
        """One for every check, whether or not it was reached."""
        failure = self.device.failure
        why = f"the device cannot be used: {failure}" if failure else "the scan was interrupted"
        return [
            self._results.get(check) or bare_result(self.device, check, "skipped", why)
            for check in self._checks
        ] + self._too_few

    def measurements(self) -> list[Measurement]:
        return [each for check in self._checks for each in self._measured.get(check, ())]

    def _shares(self, most: int) -> list[list[Check]]:
        """By whole probes. One that compiles for half a minute gets a further worker."""
        count = min(most, len(self._checks) // _LEAST_SHARE)
        if count < 2:
            return [self._checks]
        probes = dict.fromkeys(check.probe for check in self._checks)
        share_of = {probe: place % count for place, probe in enumerate(probes)}
        shares: dict[int | str, list[Check]] = {}
        for check in self._checks:
            compiles = "torch.compile" in (check.torch or "")
            shares.setdefault(check.probe if compiles else share_of[check.probe], []).append(check)
        return list(shares.values())

    def _run_share(self, queue: DeviceQueue, checks: Sequence[Check]) -> None:
        if self._takes_opencl_c:
            queue.builds.foreseen = self._programs(checks)
        if RUNTIMES[self.device.runtime].compiles_ahead:
            queue.builds.threads = min(usable_cores(), _MOST_BUILD_THREADS)
        heavy = {check: None for check in checks if element_count(check) > _HEAVY}
        light = [check for check in checks if check not in heavy]
        fed = [check.id for check in light if check.reference is not None and check.devices == 1]
        if self._feeders is not None and len(fed) >= _LEAST_SHARE:
            self._record(self._feeders.feed(fed, self.device, self._version, queue))
        self._run(queue, [check for check in light if check not in self._results])
        if heavy:
            with _heavy_turn:
                self._run(queue, list(heavy))
        self._finish(queue, [c for c in checks if c in self._results and not self._is_doubtful(c)])

    def _programs(self, checks: Sequence[Check]) -> list[Program]:
        """From one case of each kernel in each dtype: its other cases have the same source."""
        firsts = {(id(check.kernel), check.dtype): check for check in reversed(checks)}
        made = map(self._references.get, firsts.values())
        return [each.job.program for each in made if isinstance(each, Prepared)]

    def _is_doubtful(self, check: Check) -> bool:
        result = self._results[check]
        return result.status in BROKEN and bool(result.failure and may_be_transient(result.failure))

    def _run(self, queue: DeviceQueue, checks: Sequence[Check]) -> None:
        self._record(run_checks(checks, self.device, self._version, queue, self._references))

    def _record(self, checked: Iterable[Checked]) -> None:
        for result, passed_over, measurements in checked:
            check = self._by_id[result.case]
            earlier = self._results.get(check)
            if passed_over:
                self._passed_over.add(check)
                result = earlier or result
            elif earlier is not None and earlier.failure is not None and result.status == "pass":
                result.intermittent, result.failure = True, earlier.failure
            if measurements:
                self._measured[check] = measurements
            self._results[check] = result
            self._options.progress(self.device.id, len(self._results), len(self._checks))

    def _finish(self, queue: DeviceQueue, checks: Sequence[Check]) -> None:
        self.device.failure = queue.failure or self.device.failure
        done = [(check, self._results[check]) for check in checks if check in self._results]
        failing = [(check, result) for check, result in done if failed(result)]
        if failing and queue.failure is None:
            try_fallbacks(self.target, queue, self._references, failing)
        with _finishing:
            self._at_work -= 1
            is_last = self._at_work <= 0
        queue.close(self.target.keep if is_last and self._options.loads else Worker.close)


def _among_peers(check: Check, peers: Sequence[int]) -> Check:
    """The program itself names the other devices, so that its reproducer does."""
    if check.devices == 1:
        return check
    others = (f"torch.device(device.type, {index})" for index in peers[: check.devices - 1])
    body = textwrap.dedent(check.torch or "").strip()
    return dataclasses.replace(check, torch=f"devices = [device, {', '.join(others)}]\n{body}")
