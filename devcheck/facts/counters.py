"""Every GPU's counters: NVIDIA's through a worker that has NVML loaded, and AMD's from sysfs."""

import threading

import msgspec

from devcheck.facts.amd_counters import read_amd_counters
from devcheck.facts.root import Root
from devcheck.model.counters import Counters
from devcheck.runner.launcher import Launcher
from devcheck.runner.worker import Worker


class CounterReader:
    def __init__(self, launcher: Launcher, timeout: float) -> None:
        # Set once the first reading is taken. Until then, no GPU may be given work.
        self.started = threading.Event()
        # On the fullest card, by that reading.
        self.free_bytes = 0
        self._launcher, self._timeout = launcher, timeout
        self._amd: list[str] = []
        self._nvml: Worker | None = None
        self._turn = threading.Lock()

    def start(self, *, nvidia: bool, amd: list[str]) -> list[Counters]:
        """`amd` has the cards' addresses."""
        try:
            self._amd = amd
            self._nvml = self._spawn() if nvidia else None
            first = self.read()
            self.free_bytes = min((each.free_bytes or 0 for each in first), default=0)
            return first
        finally:
            self.started.set()

    def read(self, *, whole: bool = True) -> list[Counters]:
        """Not `whole`, it may have only what changes under load."""
        amd = (read_amd_counters(Root(), each, whole=whole) for each in self._amd)
        return [*self._read_nvidia(whole), *amd]

    def _spawn(self) -> Worker | None:
        try:
            worker = self._launcher.spawn("nvml_counters")
        except OSError:
            return None
        return None if worker.wait(phase="start", timeout=self._timeout).failure else worker

    def _read_nvidia(self, whole: bool) -> list[Counters]:
        with self._turn:
            if self._nvml is None:
                return []
            answer = self._nvml.call("read", {"whole": whole}, phase="run", timeout=self._timeout)
            if answer.failure:
                # The facts about NVML itself say why.
                self._nvml = None
            return msgspec.convert(answer.value or [], list[Counters])
