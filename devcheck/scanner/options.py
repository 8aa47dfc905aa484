"""What a scan is asked to do."""

import functools
import math
import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from devcheck.facts.limits import cpu_quota, spare_memory
from devcheck.facts.root import Root
from devcheck.model.errors import BadInputError
from devcheck.model.report import Level, Report
from devcheck.model.runtimes import Kind, Runtime
from devcheck.model.selector import Selector
from devcheck.runner.descriptors import has_ample_descriptors
from devcheck.scanner.rendezvous import Rendezvous

if TYPE_CHECKING:
    from devcheck.gate.policy import Requirement

_LONGEST_TIMEOUT = 7 * 24 * 3600
_LONGEST_BURN = 24 * 3600
# A first import from a network disk can take minutes.
_IMPORT_TIMEOUTS = 5
_SHORTEST_IMPORT_TIMEOUT = 45.0
_BYTES_PER_SPARE_CORE = 1 << 30


class Progress(Protocol):
    def __call__(self, label: str, done: int, total: int, /) -> None:
        """Called from many threads: for a stack as it is loaded, then for each of its devices."""


def no_progress(label: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class ScanOptions:
    level: Level = "default"
    devices: tuple[Selector, ...] = ()
    probes: tuple[str, ...] = ()
    # These run whatever the level and `probes`.
    policy_probes: tuple[str, ...] = ()
    probe_folders: tuple[Path, ...] = ()
    timeout: float = 60
    seed: int = 0
    python: str | None = None
    libtorch: Path | None = None
    binary: Path | None = None
    project: Path | None = None
    workloads: tuple[Path, ...] = ()
    whole_shapes: bool = False
    # Those that --library or a policy requires.
    libraries: tuple[str, ...] = ()
    spawn: bool = False
    burn: float | None = None
    cluster: Rendezvous | None = None
    # What the gate will ask for: devices, measurements whatever the level, and earlier speeds.
    required: tuple[Selector, ...] = ()
    floors: tuple["Requirement", ...] = ()
    baseline: Report | None = None
    progress: Progress = no_progress
    stop: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= _LONGEST_TIMEOUT:
            raise BadInputError(
                f"--timeout must be above 0 and at most {_LONGEST_TIMEOUT}, not {self.timeout:g}"
            )
        if self.burn is not None and not 0 < self.burn <= _LONGEST_BURN:
            raise BadInputError(
                f"--burn must be above 0 and at most {_LONGEST_BURN} seconds, not {self.burn:g}"
            )
        if (self.burn or self.cluster) and not self.wants("torch"):
            flag = "--burn" if self.burn else "--cluster"
            raise BadInputError(f"{flag} runs through torch, whose devices --device leaves out")
        if self.level not in ("quick", "default", "full"):
            raise BadInputError(f"the level {self.level!r} is unknown: give quick, default or full")

    @property
    def import_timeout(self) -> float:
        return max(_IMPORT_TIMEOUTS * self.timeout, _SHORTEST_IMPORT_TIMEOUT)

    @property
    def measures(self) -> bool:
        """A scan that was narrowed to some ops is about those."""
        narrowed = self.probes or (self.workloads and self.level != "full")
        return bool(self.floors) or not (self.level == "quick" or narrowed)

    @property
    def loads(self) -> bool:
        return bool(self.measures or self.burn or self.cluster)

    def wants(self, runtime: Runtime, kind: Kind | None = None) -> bool:
        return not self.devices or any(each.may_match(runtime, kind) for each in self.devices)

    def names(self, runtime: Runtime, kind: Kind | None = None) -> bool:
        """For a framework: whether a selector or a requirement asks for it."""
        return any(each.may_match(runtime, kind) for each in (*self.devices, *self.required))


@functools.cache
def usable_cores() -> int:
    """Those that this process may run on, and that its container's quota pays for."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    return min(cores, math.ceil(cpu_quota(Root()) or cores))


def spare_cores() -> int:
    """Those for processes that only save time, which must not starve the rest of anything."""
    affordable = spare_memory(Root()) // _BYTES_PER_SPARE_CORE if has_ample_descriptors() else 0
    return min(usable_cores(), affordable)
