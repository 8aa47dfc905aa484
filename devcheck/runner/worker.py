"""Our end of one worker process."""

import contextlib
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from devcheck.model.failure import Failure
from devcheck.runner.compiling import is_compiling, is_stopped
from devcheck.runner.output_tail import last_lines
from devcheck.worker.channel import Channel, ChannelClosedError, Message

Variables = Mapping[str, str | None]

# The exit code of a process that we ended.
_KILLED = signal.SIGTERM if sys.platform == "win32" else -signal.SIGKILL
# How long a worker that is still compiling may go on.
_BUILD_TIMEOUTS, _SHORTEST_BUILD_LIMIT = 10, 180
# We wake this long after a deadline only if we were paused, as a whole job or container may be.
_PAUSED_SECONDS = 2
_WINDOWS_FAULTS = {
    0x80000003: "BREAKPOINT",
    0xC0000005: "ACCESS_VIOLATION",
    0xC0000006: "IN_PAGE_ERROR",
    0xC000001D: "ILLEGAL_INSTRUCTION",
    0xC0000094: "INTEGER_DIVIDE_BY_ZERO",
    0xC00000FD: "STACK_OVERFLOW",
    0xC0000135: "DLL_NOT_FOUND",
    0xC0000139: "ENTRYPOINT_NOT_FOUND",
    0xC0000142: "DLL_INIT_FAILED",
    0xC0000374: "HEAP_CORRUPTION",
    0xC0000409: "FAIL_FAST",
    0xE06D7363: "an uncaught C++ exception",
}
_FIRST_WINDOWS_ERROR = 0xC0000000


class StoppedError(Exception):
    """The scan was interrupted, so a worker's death says nothing about its work."""


@dataclass(frozen=True)
class Answer:
    """A value, or the reason why there is none."""

    value: Any = None
    failure: Failure | None = None
    blobs: Sequence[bytearray] = field(default=(), repr=False)


class Worker:
    def __init__(
        self,
        pid: int,
        connection: socket.socket,
        output: Callable[[], str],
        reap: Callable[[], int | None],
        stopping: threading.Event,
    ) -> None:
        """Of the killed process, `output` gives the last words and `reap` the exit code."""
        self.pid = pid
        self.channel = Channel(connection)
        self.alive = True
        self._output = output
        self._reap = reap
        self._stopping = stopping
        self._ending = threading.Lock()
        self._exit_code: int | None = None

    def call(
        self,
        function: str,
        arguments: Mapping[str, Any],
        *,
        phase: str,
        timeout: float,
        variables: Variables | None = None,
    ) -> Answer:
        """Call a function of the worker's runtime module, after setting these variables."""
        request = {"call": function, "arguments": arguments, "variables": dict(variables or {})}
        return self.request(request, phase=phase, timeout=timeout)

    def request(
        self, message: Message, blobs: Sequence[Any] = (), *, phase: str, timeout: float
    ) -> Answer:
        refused = self.send(message, blobs, phase=phase, timeout=timeout)
        return refused or self.wait(phase=phase, timeout=timeout)

    def send(
        self, message: Message, blobs: Sequence[Any], *, phase: str, timeout: float
    ) -> Answer | None:
        """None once it is sent; else how the worker was lost."""
        try:
            self.channel.send(message, blobs, timeout)
        except (TimeoutError, ChannelClosedError) as error:
            return self._lost(error, phase, timeout)
        return None

    def wait(self, *, phase: str, timeout: float) -> Answer:
        """The next answer. A death or the deadline belongs to the phase last reported."""
        started, allowed = time.monotonic(), timeout
        limit = max(_BUILD_TIMEOUTS * timeout, _SHORTEST_BUILD_LIMIT)
        while True:
            deadline = max(started + allowed, time.monotonic())
            try:
                message, blobs = self.channel.receive(deadline)
            except (TimeoutError, ChannelClosedError) as error:
                is_late = isinstance(error, TimeoutError) and allowed < limit
                if is_late and time.monotonic() > deadline + _PAUSED_SECONDS:
                    started = time.monotonic() - allowed
                elif not (is_late and is_compiling(self.pid, phase)):
                    return self._lost(error, phase, allowed)
                allowed += timeout
                continue
            if "phase" not in message:
                break
            phase = message["phase"]
        if "value" in message:
            return Answer(message["value"], blobs=blobs)
        if message.get("poisoned"):
            self.kill()
        raised = message["raised"]
        failure = Failure("error", phase, raised["message"], raised["exception"])
        failure.stderr = last_lines(raised["traceback"]) if phase == "import" else ""
        return Answer(failure=failure)

    def last_output(self) -> str:
        """Ends the worker, and gives the end of what it printed."""
        self.close()
        return self._output()

    def close(self) -> None:
        if self.alive:
            with contextlib.suppress(StoppedError):
                self.request({"goodbye": True}, phase="teardown", timeout=2)
        self.kill()

    def kill(self) -> int | None:
        """End the process and all that it started. Gives its exit code, if that can be had."""
        with self._ending:
            if self.alive:
                self.signal_death()
                self.alive = False
                self.channel.connection.close()
                self._exit_code = self._reap()
        return self._exit_code

    def signal_death(self) -> None:
        """Safe from any thread; it also wakes the thread that waits for this worker."""
        if not self.alive:
            return
        with contextlib.suppress(OSError):
            os.kill(self.pid, abs(_KILLED))
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        with contextlib.suppress(OSError):
            self.channel.connection.shutdown(socket.SHUT_RDWR)

    def _lost(self, error: Exception, phase: str, timeout: float) -> Answer:
        stopped = isinstance(error, TimeoutError) and is_stopped(self.pid)
        exit_code = self.kill()
        if self._stopping.is_set():
            raise StoppedError
        stderr = self._output()
        if stopped:
            message = "the process was stopped from outside"
            failure = Failure("timeout", phase, message, signal="SIGSTOP")
        # It may have died long ago, and left a child that keeps the channel open.
        elif isinstance(error, TimeoutError) and exit_code in (_KILLED, None):
            failure = Failure("timeout", phase, f"no answer within {timeout:g} s")
        else:
            failure = describe_death(exit_code, phase, stderr)
        failure.stderr = stderr
        return Answer(failure=failure)


def describe_death(exit_code: int | None, phase: str, stderr: str = "") -> Failure:
    if exit_code is None:
        return Failure("crash", phase, "the process was lost")
    name = _WINDOWS_FAULTS.get(exit_code)
    if name is None and exit_code >= _FIRST_WINDOWS_ERROR:
        name = f"exception 0x{exit_code:08X}"
    # On Windows, an abort() that faulthandler has seen ends with this code.
    if exit_code == 3 and "Fatal Python error: Aborted" in stderr:
        name = "SIGABRT"
    if exit_code < 0:
        names = {member.value: member.name for member in signal.Signals}
        name = names.get(-exit_code, f"signal {-exit_code}")
    if name is not None:
        return Failure("crash", phase, f"the process died of {name}", signal=name)
    message = f"the process exited with code {exit_code} before it had finished"
    return Failure("crash", phase, message, exit_code=exit_code)
