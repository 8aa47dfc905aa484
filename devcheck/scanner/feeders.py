"""Processes that make, send and judge cases in our place: one Python cannot keep up with a GPU.

A feeder borrows a queue's workers, which stay ours to start and reap. What it leaves undone, for
whatever reason, the caller runs itself. `feeder.py` is its end.
"""

import contextlib
import os
import pickle
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from devcheck.runner.host import CAN_FORK
from devcheck.runner.launcher import Launcher
from devcheck.runner.worker import Worker
from devcheck.scanner.options import ScanOptions, spare_cores

if TYPE_CHECKING:
    from devcheck.model.device import Device
    from devcheck.runner.device_queue import DeviceQueue
    from devcheck.scanner.checking import Checked

# With fewer, a feeder's own start costs more than it saves.
_LEAST_CORES = 6
# For one card and the processor. They load the catalogue while torch is imported.
_STARTED_AHEAD = 2
# A feeder speaks many times a second, whatever its worker does.
_SILENCE_SECONDS = 20


class Feeders:
    def __init__(self, launcher: Launcher, options: ScanOptions) -> None:
        is_whole = options.level == "full" or not (options.level == "quick" or options.workloads)
        cores = spare_cores() if is_whole and not options.probes and CAN_FORK else 0
        self.count = cores if cores >= _LEAST_CORES else 0
        self._launcher, self._options = launcher, options
        self._free = threading.Semaphore(self.count)
        ahead = min(self.count, _STARTED_AHEAD) * options.wants("torch")
        self._idle = list(filter(None, (self._start() for _ in range(ahead))))

    def feed(
        self, cases: Sequence[str], device: "Device", version: str, queue: "DeviceQueue"
    ) -> Iterator["Checked"]:
        """Nothing, if no feeder is free."""
        if not self._free.acquire(blocking=False):
            return
        try:
            feeder: Worker | None = self._idle.pop(0)
        except IndexError:
            feeder = self._start()
        if feeder is not None:
            _tell(feeder, (cases, device, version, queue.timeout, queue.breaker, queue.builds))
            yield from _converse(feeder, queue)
        if feeder is not None and feeder.alive:
            self._idle.append(feeder)
            self._free.release()

    def _start(self) -> Worker | None:
        # It must import this very devcheck. Imports pass over entries that are not strings.
        path = os.pathsep.join(entry for entry in sys.path if isinstance(entry, str))
        variables = {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}
        try:
            feeder = self._launcher.spawn("devcheck.scanner.feeder", variables=variables)
        except OSError:
            return None
        _tell(feeder, (os.path.dirname(__file__), self._options.level, self._options.seed))
        return feeder


def _converse(feeder: Worker, queue: "DeviceQueue") -> Iterator["Checked"]:
    lent: Worker | None = None
    while (answer := feeder.wait(phase="run", timeout=_SILENCE_SECONDS)).failure is None:
        if answer.value == "checked":
            yield from pickle.loads(answer.blobs[0])
        elif answer.value == "open":
            lent = queue.lend()
            with contextlib.suppress(OSError):
                descriptors = [lent.channel.connection.fileno()] if lent else []
                socket.send_fds(feeder.channel.connection, [b"!"], descriptors)
            _tell(feeder, lent.pid if lent else queue.failure)
        elif answer.value == "reap" and lent is not None:
            _tell(feeder, (lent.kill(), lent.last_output()))
        elif answer.value == "done":
            queue.breaker, queue.builds = pickle.loads(answer.blobs[0])
            return
    feeder.kill()
    # It may be in the middle of a batch.
    if lent is not None:
        lent.kill()


def _tell(feeder: Worker, what: Any) -> None:
    if feeder.alive:
        feeder.send({}, [pickle.dumps(what)], phase="run", timeout=_SILENCE_SECONDS)
