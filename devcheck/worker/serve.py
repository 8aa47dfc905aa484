"""A worker's main loop: import one runtime, then answer calls, run jobs or fork."""

from __future__ import annotations

import contextlib
import faulthandler
import gc
import importlib
import os
import signal
import socket
import sys
import time
import traceback
from types import ModuleType
from typing import Any, Callable, NoReturn

from .channel import Channel, ChannelClosedError, Message
from .jobs import describe_exception, run_jobs

_PR_SET_PDEATHSIG = 1


def main(module_name: str, descriptor: int, parent: int) -> NoReturn:
    name = module_name if "." in module_name else f"{__package__}.{module_name}"

    def import_and_serve() -> None:
        _die_with(parent)
        _crash_quietly()
        # It tells which of the library's modules was loading. Later it would bury a driver's words.
        faulthandler.enable()
        channel = _open_channel(descriptor)
        channel.send_phase("import")
        # An import makes little garbage, and looking for it takes a tenth of torch's.
        gc.disable()
        try:
            module = importlib.import_module(name)
        except Exception as error:
            channel.send({"raised": describe_exception(error)})
            return
        gc.freeze()
        gc.enable()
        faulthandler.disable()
        _skip_exit_handlers()
        channel.send({"value": None})
        if hasattr(module, "serve"):
            module.serve(channel)
        else:
            _serve(channel, module)

    _run_and_exit(import_and_serve)


def _run_and_exit(work: Callable[[], None]) -> NoReturn:
    """Leave without the interpreter's teardown, in which drivers hang and crash."""
    status = 0
    try:
        work()
    except ChannelClosedError:
        status = 1
    except SystemExit as request:
        status = request.code if isinstance(request.code, int) else int(request.code is not None)
    except BaseException:
        traceback.print_exc()
        status = 1
    finally:
        with contextlib.suppress(Exception):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)


def _open_channel(descriptor: int) -> Channel:
    connection = socket.socket(fileno=descriptor)
    # It is not, if the program that calls devcheck has set a default timeout for sockets.
    connection.setblocking(True)
    # A compiler that a driver starts must not keep the channel open after we die.
    connection.set_inheritable(False)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=connection.close)
    return Channel(connection)


def _serve(channel: Channel, module: ModuleType) -> None:
    while True:
        request, blobs = channel.receive()
        if "call" in request:
            _answer(channel, module, request)
        elif "jobs" in request:
            run_jobs(channel, module, request["jobs"], blobs)
        elif "fork" in request:
            channel.send({"value": _fork(channel, module)})
        elif "reap" in request:
            channel.send({"value": _reap(request["reap"])})
        else:
            channel.send({"value": "goodbye"})
            return


def _answer(channel: Channel, module: ModuleType, request: Message) -> None:
    for name, value in request["variables"].items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    try:
        # "loads.burn.run" is not the runtime's own, and is imported when it is first called.
        home, _, function = request["call"].rpartition(".")
        owner = importlib.import_module(f"{__package__}.{home}") if home else module
        answer: Any = getattr(owner, function)(**request["arguments"])
        channel.send({"value": answer})
    except Exception as error:
        channel.send({"raised": describe_exception(error)})


def _fork(channel: Channel, module: ModuleType) -> int:
    """Start a copy of this process, which has imported the runtime and done nothing with it."""
    channel.send({"value": "send the descriptors"})
    _, (descriptor, output), _, _ = socket.recv_fds(channel.connection, 1, 2)
    parent = os.getpid()
    # Where devcheck's caller ignores this signal, no exit code could be had.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    child = os.fork()
    if child == 0:

        def serve_as_child() -> None:
            os.setsid()
            _die_with(parent)
            os.dup2(output, 1)
            os.dup2(output, 2)
            os.close(output)
            _serve(_open_channel(descriptor), module)

        _run_and_exit(serve_as_child)
    os.close(descriptor)
    os.close(output)
    return child


def _reap(child: int) -> int | None:
    """The exit code of a child that was told to die; None if it is stuck in the kernel."""
    deadline = time.monotonic() + 2
    while time.monotonic() < deadline:
        reaped, status = os.waitpid(child, os.WNOHANG)
        if reaped:
            return os.waitstatus_to_exitcode(status)
        time.sleep(0.002)
    return None


def _die_with(parent: int) -> None:
    """Elsewhere a worker outlives a killed devcheck only until it next uses its channel."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        try:
            os.kill(parent, 0)
        except ProcessLookupError:
            os._exit(1)


def _skip_exit_handlers() -> None:
    """A driver's exit() would deadlock in the Vulkan loader's destructor, and read as a hang."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            libc = ctypes.CDLL(None)
            libc.on_exit(libc._exit, None)


def _crash_quietly() -> None:
    """With no core dump, and no dialog box, which would make a crash look like a hang."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.SetErrorMode(msvcrt.SEM_FAILCRITICALERRORS | msvcrt.SEM_NOGPFAULTERRORBOX)
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
