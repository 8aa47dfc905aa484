"""How traced processes hand their records to `devcheck trace`, through a folder.

Each process appends JSON lines to a file of its own and counts calls in a mapped file beside it.
Nothing waits for the exit, so a crash, a kill or `os._exit` loses nothing.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import mmap
import os
from typing import Any

FOLDER_VARIABLE = "DEVCHECK_TRACE_FOLDER"
SETTINGS_FILE = "settings.json"
# One byte, which `devcheck trace` sets to end the program.
STOP_FILE = "stop"
# A process makes the first when it needs the ops' own fallbacks. `devcheck run` writes the second.
REQUEST_FILE, FALLBACKS_FILE = "request", "fallbacks.json"
EVENTS_SUFFIX = ".events"
COUNTS_SUFFIX = ".counts"
# A call with its values, under `devcheck run --check`.
SNAPSHOT_SUFFIX = ".snapshot"
# What a tensor holds: NaN, +inf, -inf.
NAN, ABOVE, BELOW = 1, 2, 4
MOST_SLOTS = 200_000
# Under `devcheck run`, this slot holds that of the op that is running. A crash leaves it there.
RUNNING = 0


def slot_of_unused(origin: int, flags: int) -> int:
    """Under --check it counts the tensors that hold these from that origin, and that no op used."""
    return origin * 8 + flags


class Journal:
    def __init__(self, folder: str) -> None:
        # Process ids are reused, and repeat across containers.
        self._stem = os.path.join(folder, f"{os.getpid()}-{os.urandom(4).hex()}")
        self._slots = itertools.count()
        try:
            with open(self._stem + COUNTS_SUFFIX, "w+b") as file:
                file.truncate(8 * MOST_SLOTS)
                counts = mmap.mmap(file.fileno(), 0)
            with open(os.path.join(folder, STOP_FILE), "rb") as file:
                self.stop = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except FileNotFoundError:
            # This process has outlived the trace.
            counts, self.stop = mmap.mmap(-1, 8 * MOST_SLOTS), mmap.mmap(-1, 1)
        self.counts = memoryview(counts).cast("Q")

    def new_slot(self) -> int | None:
        slot = next(self._slots)
        return slot if slot < MOST_SLOTS else None

    def write(self, event: str, **fields: Any) -> None:
        # Opened each time, since a program may close descriptors that it does not know.
        line = json.dumps({"event": event, **fields}).encode() + b"\n"
        with contextlib.suppress(FileNotFoundError), open(self._stem + EVENTS_SUFFIX, "ab", 0) as f:
            f.write(line)
