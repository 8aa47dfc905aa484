"""Tell a worker that is still compiling, or was stopped, from one that has hung."""

import contextlib
import re
import sys
import time
from pathlib import Path
from typing import NamedTuple

_SAMPLE_SECONDS = 0.3
# These compile inside the process, in what looks like a run: MIOpen does for each new shape.
_COMPILERS = re.compile(rb"/lib(amd_comgr|nvidia-ptxjitcompiler|igc)\.so")
# A compiler keeps touching new memory, with pauses of some seconds. A wait for the GPU does not.
_LONGEST_PAUSE_SECONDS = 15
_LEAST_NEW_PAGES = 64


class _Usage(NamedTuple):
    ticks: int
    new_pages: int


def is_compiling(pid: int, phase: str) -> bool:
    """A kernel that never ends spins its worker too, so in a run being busy is not enough."""
    if sys.platform != "linux":
        return phase == "build"
    before = _usage(pid)
    time.sleep(_SAMPLE_SECONDS)
    now = _usage(pid)
    busy = {each for each in now if each not in before or now[each].ticks != before[each].ticks}
    if pid not in now:
        return False
    if phase == "build":
        return bool(busy or len(now) > 1)
    return bool(busy - {pid}) or (pid in busy and _compiles_in_process(pid, now[pid]))


def is_stopped(pid: int) -> bool:
    """By a signal or a debugger. Only Linux says."""
    with contextlib.suppress(OSError, IndexError):
        return _fields(Path(f"/proc/{pid}/stat"))[0] in (b"T", b"t")
    return False


def _compiles_in_process(pid: int, start: _Usage) -> bool:
    try:
        if not _COMPILERS.search(Path(f"/proc/{pid}/maps").read_bytes()):
            return False
    except OSError:
        return False
    deadline = time.monotonic() + _LONGEST_PAUSE_SECONDS
    while (now := _usage(pid).get(pid)) and time.monotonic() < deadline:
        if now.new_pages - start.new_pages >= _LEAST_NEW_PAGES:
            return True
        time.sleep(_SAMPLE_SECONDS)
    return False


def _usage(session: int) -> dict[int, _Usage]:
    """Of the living processes in a worker's session: itself, and all that it started."""
    usage = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError, ValueError):
            fields = _fields(path)
            if int(fields[3]) == session and fields[0] != b"Z":
                ticks, page_faults = int(fields[11]) + int(fields[12]), int(fields[7])
                usage[int(path.parent.name)] = _Usage(ticks, page_faults)
    return usage


def _fields(stat: Path) -> list[bytes]:
    """From the state on: the name before it may hold anything."""
    return stat.read_bytes().rpartition(b")")[2].split()
