"""The parts of starting and ending a worker that differ from one system to the next."""

import contextlib
import socket
import subprocess
import sys

import pytest

from devcheck.runner.launcher import Launcher
from devcheck.runner.worker import describe_death
from tests.support.plants import at_startup
from tests.support.platforms import WINDOWS


def test_what_a_worker_starts_ends_with_it(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server, Launcher() as launcher:
        helper = f"import socket; socket.create_connection({server.getsockname()}).recv(1)"
        start = (
            f"import subprocess, sys; subprocess.Popen([sys.executable, '-I', '-c', {helper!r}])"
        )
        worker = launcher.spawn("interpreter", sys.executable, at_startup(tmp_path, start))
        server.settimeout(60)
        with server.accept()[0] as connection:
            connection.settimeout(60)
            worker.kill()
            with contextlib.suppress(ConnectionResetError):
                assert connection.recv(1) == b""


def test_a_callers_default_timeout_for_sockets_does_not_reach_a_worker():
    socket.setdefaulttimeout(60)
    try:
        with Launcher() as launcher:
            worker = launcher.spawn("interpreter")
            assert worker.wait(phase="start", timeout=60).failure is None
            # Asked nothing, it waits.
            assert worker.wait(phase="run", timeout=0.2).failure.kind == "timeout"
    finally:
        socket.setdefaulttimeout(None)


def test_a_workers_last_words_keep_every_letter(tmp_path):
    dying = """
        import socket, sys
        def die(*arguments, **options):
            print("模型 é", file=sys.stderr)
            sys.exit(3)
        socket.socket = die
    """
    with Launcher() as launcher:
        variables = at_startup(tmp_path, dying)
        failure = launcher.ask("interpreter", "describe", variables=variables).failure
    assert (failure.exit_code, failure.stderr) == (3, "模型 é")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (0xC0000005, "died of ACCESS_VIOLATION"),
        (0xC0000374, "died of HEAP_CORRUPTION"),
        (0xC0000096, "died of exception 0xC0000096"),
        (3, "exited with code 3"),
    ],
)
def test_windows_exit_codes_are_named(code, words):
    assert words in describe_death(code, "run").message


def test_an_abort_during_an_import_is_named(tmp_path):
    aborting = """
        import importlib, os
        real = importlib.import_module
        importlib.import_module = lambda name, *rest: (
            os.abort() if name.endswith(".interpreter") else real(name, *rest)
        )
    """
    with Launcher() as launcher:
        variables = at_startup(tmp_path, aborting)
        failure = launcher.ask("interpreter", "describe", variables=variables).failure
    assert (failure.phase, failure.signal) == ("import", "SIGABRT")


def test_ctrl_break_or_a_hang_up_asks_to_stop():
    name = "SIGBREAK" if WINDOWS else "SIGHUP"
    program = f"""
import signal
from devcheck.cli.signals import stop_on_signal
signal.signal(signal.{name}, signal.SIG_DFL)
stop = stop_on_signal()
signal.raise_signal(signal.{name})
assert stop.is_set()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
