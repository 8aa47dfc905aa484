"""The standard streams, where they are closed or other code prints to them."""

import atexit
import contextlib
import os
import sys
from collections.abc import Iterator


def fill_closed_streams() -> list[int]:
    """A socket or a file that took one of their numbers would be mistaken for that stream."""
    filled = []
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        filled.append(descriptor)
    os.close(descriptor)
    return filled


@contextlib.contextmanager
def claim_stdout() -> Iterator[None]:
    """Around a program whose stdout is parsed. What is printed before or after goes to stderr."""
    # See stdout.pth, which catches what was not buffered too.
    if (set_aside := vars(sys).pop("_devcheck_stdout", None)) is not None:
        os.dup2(set_aside, 1)
        os.close(set_aside)
    fill_closed_streams()
    # print() takes None to mean stdout.
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    flush_to_stderr()
    try:
        yield
    finally:
        # The last handler to be registered runs first.
        atexit.register(os.dup2, 2, 1)


def flush_to_stderr() -> None:
    """Send there what others have left in stdout's buffer."""
    with stdout_to_stderr():
        pass


@contextlib.contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """By descriptor, so that it holds for libraries and child processes too."""
    stdout, inheritable = os.dup(1), os.get_inheritable(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        with contextlib.suppress(AttributeError, OSError):
            sys.stdout.flush()
        os.dup2(stdout, 1, inheritable)
        os.close(stdout)
