"""How the Pythons behind a shell or a wrapper ended, from the marks that they left."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from devcheck.facts.commands import output_of
from devcheck.facts.root import Root
from devcheck.tracer.marks import AT_WORK, EXITED, OUTERMOST, RAN_OPS, STARTED

# How long a Python in the background gets to start, and then to end or to reach for torch.
_START_SECONDS, _SETTLE_SECONDS = 1.0, 3.0


def any_python_started(folder: Path) -> bool:
    return bool(_marked(folder, STARTED))


def deaths(folder: Path, command_pid: int) -> Iterator[str]:
    """The command's own exit code tells of the command itself."""
    for pid in sorted(_of_the_program(folder) & _marked(folder, OUTERMOST) - {command_pid}):
        # Asked first: a process writes its code before it is gone.
        running = _is_running(pid)
        code = _read(folder, pid, EXITED)
        if not code and not running:
            yield f"{_name(folder, pid)} crashed or was killed"
        elif any(code):
            yield f"{_name(folder, pid)} exited with code {code[0]}"


def left_running(folder: Path, command_pid: int) -> Iterator[str]:
    """Call it when the command has returned."""
    if command_pid not in _marked(folder, RAN_OPS):
        time.sleep(_START_SECONDS)
    deadline = time.monotonic() + _SETTLE_SECONDS
    while time.monotonic() < deadline and any(map(_is_running, _marked(folder, STARTED, AT_WORK))):
        time.sleep(0.05)
    for pid in sorted(filter(_is_running, _of_the_program(folder) | _marked(folder, AT_WORK))):
        yield f"{_name(folder, pid)} was still running when the command returned"


def _of_the_program(folder: Path) -> set[int]:
    """A Python that ran no op is a helper, unless none ran any."""
    return _marked(folder, RAN_OPS) or _marked(folder, STARTED)


def _marked(folder: Path, *marks: str) -> set[int]:
    return {int(path.stem) for mark in marks for path in folder.glob(f"*{mark}")}


def _read(folder: Path, pid: int, mark: str) -> bytes:
    path = folder / f"{pid}{mark}"
    return path.read_bytes() if path.exists() else b""


def _name(folder: Path, pid: int) -> str:
    if pid not in _marked(folder, STARTED):
        return "a forked Python"
    return f"python {os.fsdecode(_read(folder, pid, STARTED))}".strip()


def _is_running(pid: int) -> bool:
    if sys.platform == "win32":
        # There, signal 0 is Ctrl-C.
        return f'"{pid}"' in output_of("tasklist", "/fo", "csv", "/fi", f"pid eq {pid}")
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    # In a container, there may be nobody to reap an orphan.
    return "\nState:\tZ" not in (Root().read(f"/proc/{pid}/status") or "")
