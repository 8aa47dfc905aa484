"""Tell a worker that is still compiling from one that has hung."""

import contextlib
import sys
import time
from pathlib import Path

_SAMPLE_SECONDS = 0.3


def is_compiling(pid: int, phase: str) -> bool:
    """A kernel that never ends spins its worker too, so in a run only a helper's work counts."""
    if sys.platform != "linux":
        return phase == "build"
    before = _processor_times(pid)
    time.sleep(_SAMPLE_SECONDS)
    now = _processor_times(pid)
    busy = {each for each, ticks in now.items() if ticks != before.get(each)}
    if pid not in now:
        return False
    return bool(busy or len(now) > 1) if phase == "build" else bool(busy - {pid})


def _processor_times(session: int) -> dict[int, int]:
    """Of the living processes in a worker's session: itself, and all that it started."""
    times = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError, ValueError):
            fields = path.read_bytes().rpartition(b")")[2].split()
            if int(fields[3]) == session and fields[0] != b"Z":
                times[int(path.parent.name)] = int(fields[11]) + int(fields[12])
    return times
