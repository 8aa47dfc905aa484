"""What became of each Python, since a shell or a pipe may hide that from `devcheck trace`.

A process leaves small files named after its id. Only an outermost Python's exit is judged: one
that another Python started is that one's to end, and its failure that one's to handle.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

OUTERMOST_VARIABLE = "DEVCHECK_TRACE_OUTERMOST"
# It has loaded the tracer. The file holds its script's name.
STARTED = ".started"
# No Python started it, and it has not replaced itself with another program.
OUTERMOST = ".outermost"
# It, or a process below it, ran an op.
RAN_OPS = ".ops"
# The program is not over while it runs.
AT_WORK = ".working"
# One byte, its exit code. A process that crashed or was killed has none.
EXITED = ".exited"


class Marks:
    def __init__(self, folder: str) -> None:
        self._folder, self._pid = folder, os.getpid()
        self._ran_ops_in: int | None = None
        self._write(STARTED, os.fsencode(_script_name()))
        self.outermost = os.environ.get(OUTERMOST_VARIABLE, "")
        if not os.path.exists(os.path.join(folder, self.outermost + OUTERMOST)):
            self.outermost = os.environ[OUTERMOST_VARIABLE] = str(self._pid)
            self._write(OUTERMOST)
            atexit.register(self._at_exit)
            self._wrap("_exit", self._exiting)
            self._wrap("execv", self._replacing)
            self._wrap("execve", self._replacing)

    def importing_torch(self) -> None:
        if self.outermost == str(os.getpid()):
            self._write(AT_WORK)

    def running_an_op(self) -> None:
        if self._ran_ops_in == os.getpid():
            return
        self._ran_ops_in = os.getpid()
        self._write(RAN_OPS, pid=self.outermost)
        # A pool's or a DataLoader's worker may idle on after a healthy program.
        multiprocessing = sys.modules.get("multiprocessing")
        if not (multiprocessing and multiprocessing.parent_process()):
            self._write(AT_WORK)

    def _path(self, mark: str, pid: str | None = None) -> str:
        return os.path.join(self._folder, f"{pid or os.getpid()}{mark}")

    def _write(self, mark: str, content: bytes = b"", pid: str | None = None) -> None:
        # The folder is gone if this process has outlived the trace.
        with contextlib.suppress(OSError), open(self._path(mark, pid), "wb") as file:
            file.write(content)

    def _wrap(self, name: str, around: Callable[..., Any]) -> None:
        original = getattr(os, name)

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if os.getpid() != self._pid:
                return original(*args, **kwargs)
            with around(*args, **kwargs):
                return original(*args, **kwargs)

        # pickle looks for it in `posix` or `nt`.
        for module in (os, sys.modules[os.name]):
            setattr(module, name, wrapper)

    @contextlib.contextmanager
    def _exiting(self, status: int) -> Iterator[None]:
        self._write(EXITED, bytes([status & 0xFF]))
        yield

    @contextlib.contextmanager
    def _replacing(self, *args: Any, **kwargs: Any) -> Iterator[None]:
        """The next Python, in this process or below it, is outermost in its place."""
        with contextlib.suppress(OSError):
            os.remove(self._path(OUTERMOST))
        try:
            yield
        finally:
            self._write(OUTERMOST)

    def _at_exit(self) -> None:
        if os.getpid() != self._pid:
            return
        try:
            _have_libc_write_the_exit_code(self._path(EXITED))
        except (ImportError, OSError, AttributeError, TypeError):
            # pytest and debuggers set this too, but from further up the stack.
            uncaught = getattr(sys, "last_traceback", None)
            self._write(EXITED, bytes([bool(uncaught and not uncaught.tb_frame.f_back)]))


def _script_name() -> str:
    arguments: list[str] = getattr(sys, "argv", [""])
    if arguments[0] == "-m" and hasattr(sys, "orig_argv"):
        return f"-m {sys.orig_argv[-len(arguments)]}"
    return os.path.basename(arguments[0])


def _have_libc_write_the_exit_code(path: str) -> None:
    """Python shows its exit code to no hook. glibc's exit() will call fputc(code, file)."""
    import ctypes

    libc = ctypes.CDLL(None)
    on_exit, libc.fopen.restype = libc.on_exit, ctypes.c_void_p
    if file := libc.fopen(os.fsencode(path), b"w"):
        on_exit(libc.fputc, ctypes.c_void_p(file))
