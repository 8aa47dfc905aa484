"""Which frameworks a scan examines, and how they share a GPU."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from devcheck.model.facts import Interpreter
from devcheck.model.runtimes import FRAMEWORKS, WITH_WORKERS, Runtime
from devcheck.scanner.options import ScanOptions


def examined_runtimes(options: ScanOptions, interpreter: Interpreter) -> list[Runtime]:
    """A framework that nothing names must be installed, and the scan must not be a short one."""
    is_short = options.level == "quick" or (options.workloads and options.level != "full")
    unasked = () if is_short else interpreter.frameworks
    return [
        runtime
        for runtime in WITH_WORKERS
        if options.wants(runtime)
        and (runtime not in FRAMEWORKS or runtime in unasked or options.names(runtime))
    ]


class GpuTurns:
    """Beside torch and Vulkan, one stack or library at a time is on the GPUs.

    A context takes half a gigabyte on a large card, and a default scan may hold 2 GB.
    """

    def __init__(
        self, counters_read: threading.Event, has_room: Callable[[], bool] = lambda: False
    ) -> None:
        self.counters_read, self.has_room = counters_read, has_room
        self._changed = threading.Condition()
        self._holders: list[str] = []

    @contextlib.contextmanager
    def take(self, holder: str) -> Iterator[None]:
        """One holder may take it many times at once, such as for each card."""
        # Some make a context just to list a GPU, and would be taken for its neighbours.
        self.counters_read.wait()
        with self._changed:
            self._changed.wait_for(lambda: self.has_room() or set(self._holders) <= {holder})
            self._holders.append(holder)
        try:
            yield
        finally:
            with self._changed:
                self._holders.remove(holder)
                self._changed.notify_all()
