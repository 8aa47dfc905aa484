"""Under a low limit on open files, workers wait their turn."""

import contextlib
import errno
import os
import sys
import threading
import time
from collections.abc import Iterator

_LEAST, _AMPLE = 26, 1024
# A worker takes seven while it starts. The rest are for our own imports and reading.
_NEEDED = 12
_LONGEST_WAIT_SECONDS = 20.0


class Descriptors:
    """Raises OSError where too few can be had."""

    def __init__(self, stopping: threading.Event) -> None:
        self._limit, self._stopping = _limit(), stopping
        self._longest_wait = _LONGEST_WAIT_SECONDS
        self._lock = threading.Lock()
        if self._limit < _LEAST:
            raise self._too_few()

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        with self._lock:
            deadline = time.monotonic() + self._longest_wait
            while self._limit < _AMPLE and len(os.listdir("/dev/fd")) + _NEEDED > self._limit:
                if time.monotonic() > deadline or self._stopping.wait(0.01):
                    # Waiting did not help, so those who come next do not wait.
                    self._longest_wait = 0
                    raise self._too_few()
            yield

    def _too_few(self) -> OSError:
        return OSError(
            errno.EMFILE, f"the limit of {self._limit} open files is too low (ulimit -n)"
        )


def has_ample_descriptors() -> bool:
    return _limit() >= _AMPLE


def _limit() -> int:
    if sys.platform == "win32":
        return _AMPLE
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return _AMPLE if limit == resource.RLIM_INFINITY else limit
