"""Starts every child process of a scan, and sees to it that none outlives the scan."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from devcheck.files.paths import working_folder
from devcheck.files.streams import fill_closed_streams
from devcheck.model.failure import Failure
from devcheck.runner.descriptors import Descriptors
from devcheck.runner.job_object import confine
from devcheck.runner.output_tail import OutputTail
from devcheck.runner.worker import Answer, StoppedError, Variables, Worker

_BOOT = Path(__file__).resolve().parent.parent / "worker" / "boot.py"
# Started with -I, devcheck keeps an application's PYTHONPATH from its own workers.
_OWN_PYTHON = [sys.executable, "-I"] if sys.flags.isolated else [sys.executable]
# A short --timeout is meant for drivers, not for an interpreter whose start-up is slow.
_SHORTEST_START_TIMEOUT = 30

# Gets the child's ends of its channel and of its output. Gives its pid, and a way to reap it.
Start = Callable[[socket.socket, int], tuple[int, Callable[[], int | None]]]


class Launcher:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._workers: list[Worker] = []
        self._lock = threading.Lock()
        self._descriptors = Descriptors(self.stopping)
        self._filled_streams = fill_closed_streams()
        # Linux ends a worker when the thread that started it ends, so one thread starts them all.
        self._starter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="devcheck-launcher")

    def __enter__(self) -> "Launcher":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        for worker in reversed(self._workers):
            worker.kill()
        self._starter.shutdown()
        for descriptor in self._filled_streams:
            os.close(descriptor)

    def stop(self) -> None:
        """Kill every worker and start no more. Threads that use one get StoppedError."""
        with self._lock:
            self.stopping.set()
            for worker in self._workers:
                worker.signal_death()

    def ask(
        self,
        module: str,
        function: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        python: str | None = None,
        variables: Variables | None = None,
        timeout: float = 60,
    ) -> Answer:
        """Call a function of `devcheck/worker/<module>.py` in a new process."""
        try:
            worker = self.spawn(module, python, variables)
        except OSError as error:
            return Answer(failure=start_failure(error))
        try:
            imported = worker.wait(phase="start", timeout=max(timeout, _SHORTEST_START_TIMEOUT))
            if imported.failure is not None:
                return imported
            return worker.call(function, arguments or {}, phase="run", timeout=timeout)
        finally:
            worker.close()

    def spawn(
        self, module: str, python: str | None = None, variables: Variables | None = None
    ) -> Worker:
        """A new interpreter. Its first answer says whether the module could be imported."""
        merged = {**os.environ, **(variables or {})}
        environment = {name: value for name, value in merged.items() if value is not None}

        def start(channel: socket.socket, output: int) -> tuple[int, Callable[[], int | None]]:
            command = [*([python] if python else _OWN_PYTHON), str(_BOOT), module]
            started = self._starter.submit(_start_process, command, environment, channel, output)
            process = started.result()
            end_descendants = confine(process.pid)
            return process.pid, lambda: _reap(process, end_descendants)

        return self.adopt(start)

    def adopt(self, start: Start) -> Worker:
        if self.stopping.is_set():
            raise StoppedError
        with contextlib.ExitStack() as stack:
            with self._descriptors.turn():
                ours, theirs, output = stack.enter_context(_plumbing())
            pid, reap = start(theirs, output.write_end)
        worker = Worker(pid, ours, output.text, reap, self.stopping)
        with self._lock:
            self._workers = [*(each for each in self._workers if each.alive), worker]
            if self.stopping.is_set():
                worker.signal_death()
        return worker


def start_failure(error: OSError) -> Failure:
    message = f"cannot start a process: {error.strerror or error}"
    return Failure("error", "start", message, type(error).__name__)


@contextlib.contextmanager
def _plumbing() -> Iterator[tuple[socket.socket, socket.socket, OutputTail]]:
    """Closes the child's ends afterwards, and ours too if it did not start."""
    ours, theirs = socket.socketpair()
    with theirs, contextlib.ExitStack() as on_failure:
        on_failure.enter_context(ours)
        output = OutputTail()
        try:
            yield ours, theirs, output
        finally:
            os.close(output.write_end)
        on_failure.pop_all()


def _start_process(
    command: list[str], environment: dict[str, str], channel: socket.socket, output: int
) -> "subprocess.Popen[bytes]":
    # A group of its own keeps Ctrl-C from it, and lets us kill all that it starts.
    options: dict[str, Any]
    if sys.platform == "win32":
        channel.set_inheritable(True)
        options = {
            "startupinfo": subprocess.STARTUPINFO(
                lpAttributeList={"handle_list": [channel.fileno()]}
            ),
            # Ctrl-Break reaches every group on a console, so it gets a hidden one of its own.
            "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW,
        }
    else:
        options = {"pass_fds": [channel.fileno()], "start_new_session": True}
    return subprocess.Popen(
        [*command, str(channel.fileno()), str(os.getpid())],
        env=environment,
        # In a deleted folder, torch's own libraries cannot be loaded.
        cwd=None if working_folder() else os.sep,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        **options,
    )


def _reap(process: "subprocess.Popen[bytes]", end_descendants: Callable[[], object]) -> int | None:
    try:
        return process.wait(timeout=2)
    except subprocess.TimeoutExpired:
        return None
    finally:
        end_descendants()
