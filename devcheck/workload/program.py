"""Run a program with our hook in each of its Pythons, and see how it ends."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devcheck.files.paths import refuse_empty
from devcheck.model.errors import BadInputError
from devcheck.model.workload import Ending
from devcheck.tracer.journal import EVENTS_SUFFIX, SETTINGS_FILE, STOP_FILE
from devcheck.tracer.startup import traced_environment
from devcheck.workload.endings import any_python_started, deaths, left_running

_POLL_SECONDS = 0.05
# How long a program gets to end by itself before it is signalled.
_GRACE_SECONDS = 1.0
_ENDING_SIGNALS = [
    s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
]


@dataclass(frozen=True)
class Ended:
    ending: Ending
    exit_code: int
    # What cut it short that the command's exit code does not show.
    hidden: list[str]
    # Whether any Python loaded the hook.
    reached: bool


@contextlib.contextmanager
def private_folder(**settings: Any) -> Iterator[Path]:
    """Where the program's Pythons read their settings, and write their journals."""
    with tempfile.TemporaryDirectory(prefix="devcheck-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / SETTINGS_FILE).write_text(json.dumps(settings), encoding="utf-8")
        (folder / STOP_FILE).write_bytes(b"\0")
        yield folder


def run_program(
    command: Sequence[str],
    folder: Path,
    stop_after: float | None = None,
    meanwhile: Callable[[Path], None] = lambda folder: None,
) -> Ended:
    with _catching_signals() as received:
        program = _start(command, folder)
        ending, exit_code = _supervise(program, folder, stop_after, received, meanwhile)
        hidden: list[str] = []
        if ending == "stopped":
            # Asked first, since stopping kills.
            hidden = list(deaths(folder, program.pid))
            _stop(program, folder)
        elif ending == "finished":
            hidden = [*left_running(folder, program.pid), *deaths(folder, program.pid)]
    return Ended("failed" if hidden else ending, exit_code, hidden, any_python_started(folder))


def why_not_reached(command: Sequence[str]) -> str:
    return (
        f"{command[0]} started no Python that reads PYTHONPATH "
        "(the options -I, -E and -S turn that off, and a container does not inherit it)"
    )


def program_name(command: Sequence[str]) -> str:
    """The script or module. Other arguments may hold secrets, and are not kept."""
    for previous, word in zip(("", *command), command, strict=False):
        if previous == "-c":
            break
        if previous == "-m" or word.endswith(".py"):
            return os.path.basename(word)
    return os.path.basename(command[0])


def _start(command: Sequence[str], folder: Path) -> "subprocess.Popen[bytes]":
    refuse_empty("the command", command[0])
    try:
        variables = traced_environment(os.environ, str(folder))
        # Windows would look beside our own Python first, and so miss the active environment's.
        found = shutil.which(command[0]) if os.name == "nt" else None
        return subprocess.Popen([found or command[0], *command[1:]], env=variables, close_fds=False)
    except OSError as error:
        is_script = command[0].endswith(".py") and (os.name == "nt" or not shutil.which(command[0]))
        hint = f" (did you mean -- python {command[0]}?)" if is_script else ""
        raise BadInputError(f"cannot run {command[0]}: {error.strerror}{hint}") from None


@contextlib.contextmanager
def _catching_signals() -> Iterator[list[int]]:
    received: list[int] = []
    # One that is ignored, as under nohup, stays so for the program too.
    caught = [number for number in _ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    before = {n: signal.signal(n, lambda number, _: received.append(number)) for n in caught}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _supervise(
    program: "subprocess.Popen[bytes]",
    folder: Path,
    stop_after: float | None,
    received: list[int],
    meanwhile: Callable[[Path], None],
) -> tuple[Ending, int]:
    forwarded = 0
    began = None
    while not _ends_within(program, _POLL_SECONDS):
        meanwhile(folder)
        if len(received) > forwarded:
            _forward(program, received[forwarded])
            forwarded += 1
        if stop_after is None or received:
            continue
        if began is None and any(folder.glob(f"*{EVENTS_SUFFIX}")):
            began = time.monotonic()
        if began is not None and time.monotonic() - began >= stop_after:
            return "stopped", 0
    # A shell reports death by a signal in the same way.
    code = program.returncode if program.returncode >= 0 else 128 - program.returncode
    if received or code == 128 + signal.SIGINT:
        return "interrupted", code
    return "failed" if code else "finished", code


def _ends_within(program: "subprocess.Popen[bytes]", seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        program.wait(seconds)
    return program.returncode is not None


def _forward(program: "subprocess.Popen[bytes]", number: int) -> None:
    """Pass on a signal that was sent to devcheck alone. A second one would spoil a clean-up."""
    if number == signal.SIGINT and _terminal_signals_both():
        return
    if not _ends_within(program, _GRACE_SECONDS):
        program.send_signal(number)


def _terminal_signals_both() -> bool:
    if os.name == "nt":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _stop(program: "subprocess.Popen[bytes]", folder: Path) -> None:
    """Each traced process ends at its next op. A program that runs none is signalled."""
    with open(folder / STOP_FILE, "r+b") as flag:
        flag.write(b"\1")
    for end in (program.terminate, program.kill):
        if not _ends_within(program, 3 * _GRACE_SECONDS):
            end()
    program.wait()
