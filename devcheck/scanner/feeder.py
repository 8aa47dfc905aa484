"""The process that `feeders.py` starts, and talks to."""

import functools
import os
import pickle
import socket
import threading
from collections import deque
from collections.abc import Sequence
from typing import Any

from devcheck.catalogue.check import Check
from devcheck.model.device import Device
from devcheck.model.failure import Failure
from devcheck.runner.device_queue import DeviceQueue
from devcheck.runner.tuning import tune_process
from devcheck.runner.worker import Worker
from devcheck.scanner.checking import Checked, run_checks
from devcheck.scanner.options import ScanOptions
from devcheck.scanner.plan import make_plan
from devcheck.scanner.references import References
from devcheck.worker.channel import Channel

_REPORT_SECONDS = 0.1


class _Owner:
    """devcheck's own process, which owns the workers."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._sending = channel, threading.RLock()
        self.checked: deque[Checked] = deque()

    def hear(self) -> Any:
        return pickle.loads(self._channel.receive()[1][0])

    def say(self, word: str, what: Any = None) -> None:
        with self._sending:
            self._channel.send({"value": word}, [pickle.dumps(what)])

    def report(self) -> None:
        with self._sending:
            self.say("checked", [self.checked.popleft() for _ in range(len(self.checked))])

    def borrow_worker(self) -> Worker | Failure:
        self.say("open")
        descriptors = socket.recv_fds(self._channel.connection, 1, 1)[1]
        opened: int | Failure = self.hear()
        if isinstance(opened, Failure):
            return opened

        @functools.cache
        def end() -> Any:
            self.say("reap")
            return self.hear()

        connection = socket.socket(fileno=descriptors[0])
        return Worker(opened, connection, lambda: end()[1], lambda: end()[0], threading.Event())


def serve(channel: Channel) -> None:
    tune_process()
    owner = _Owner(channel)
    folder, level, seed = owner.hear()
    if folder != os.path.dirname(__file__):
        return
    plan = make_plan(ScanOptions(level=level, seed=seed))
    references = References(None)
    references.work_ahead(plan.checks["torch"], channel.has_message)
    while True:
        cases, device, version, timeout, breaker, builds = owner.hear()
        # Without the cases of the user's own probes, which are not loaded here.
        known = {check.id: check for check in plan.checks[device.runtime]}
        queue = DeviceQueue(owner.borrow_worker, timeout)
        queue.breaker, queue.builds = breaker, builds
        _feed(owner, [known[id] for id in cases if id in known], device, version, queue, references)
        queue.close(lambda worker: worker.channel.connection.close())
        owner.say("done", (queue.breaker, queue.builds))


def _feed(
    owner: _Owner,
    checks: Sequence[Check],
    device: Device,
    version: str,
    queue: DeviceQueue,
    references: References,
) -> None:
    done = threading.Event()

    def keep_reporting() -> None:
        while not done.wait(_REPORT_SECONDS):
            owner.report()

    reporter = threading.Thread(target=keep_reporting)
    reporter.start()
    # For the time in which the worker loads its libraries.
    threading.Thread(target=references.work_ahead, args=(checks, done.is_set)).start()
    for checked in run_checks(checks, device, version, queue, references):
        owner.checked.append(checked)
    done.set()
    reporter.join()
    owner.report()
