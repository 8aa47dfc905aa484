"""What a scan is asked to do."""

import math
import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from devcheck.model.errors import BadInputError
from devcheck.model.report import Level
from devcheck.model.runtimes import Kind, Runtime
from devcheck.model.selector import Selector

_LONGEST_TIMEOUT = 7 * 24 * 3600
# A first import from a network disk can take minutes.
_IMPORT_TIMEOUTS = 5
_SHORTEST_IMPORT_TIMEOUT = 45.0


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
    spawn: bool = False
    progress: Progress = no_progress
    stop: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= _LONGEST_TIMEOUT:
            raise BadInputError(
                f"--timeout must be above 0 and at most {_LONGEST_TIMEOUT}, not {self.timeout:g}"
            )
        if self.level not in ("quick", "default", "full"):
            raise BadInputError(f"the level {self.level!r} is unknown: give quick, default or full")

    @property
    def import_timeout(self) -> float:
        return max(_IMPORT_TIMEOUTS * self.timeout, _SHORTEST_IMPORT_TIMEOUT)

    def wants(self, runtime: Runtime, kind: Kind | None = None) -> bool:
        return not self.devices or any(each.may_match(runtime, kind) for each in self.devices)


def usable_cores() -> int:
    """Those that this process may run on, and that its container's quota pays for."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores
