"""What `devcheck run` did in one process: how often, for how long, and where."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

from .journal import Journal
from .sites import caller, locate

# With no mode, the stack is new to `locate` each time, and reading it costs more than most calls.
# So the later calls from one instruction are only sampled.
_ALWAYS_LOCATED, _SAMPLED = 500, 61
_MOST_LOCATIONS = 200


class Tally:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._begin()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._begin)

    def _begin(self) -> None:
        self.journal = Journal(self.folder)
        self._entries: dict[tuple[str, ...], tuple[Any, Any, set[Any], Counter[Any]]] = {}
        self._written: set[tuple[str, ...]] = set()
        # Of the watcher: a slot for each op at each place in the code.
        self.slots: dict[tuple[Any, ...], int] = {}
        self.journal.new_slot()  # It is RUNNING.

    def once(self, event: str, **fields: str) -> None:
        """Write an event down, with its place, the first time for its `what` and `device`."""
        key = event, fields.get("what", ""), fields.get("device", "")
        if key not in self._written:
            self._written.add(key)
            self.journal.write(event, location=locate(sys._getframe(1)), **fields)

    def count(
        self, key: tuple[str, ...], nanoseconds: int = 0, more: Callable[[], Any] = dict
    ) -> None:
        """One call. The key and `more` give fields of `devcheck.model.replacement.Replacement`."""
        journal = self.journal
        if key not in self._entries:
            calls, time = journal.new_slot(), journal.new_slot()
            replacement = dict(zip(("origin", "what", "by", "device"), key), **more())
            journal.write("replacement", slot=calls, time_slot=time, replacement=replacement)
            self._entries[key] = calls, time, set(), Counter()
        calls, time, locations, callers = self._entries[key]
        journal.counts[calls] += 1
        journal.counts[time] += nanoseconds
        if len(locations) < _MOST_LOCATIONS:
            frame = caller()
            instruction = id(frame.f_code), frame.f_lasti
            callers[instruction] = number = callers[instruction] + 1
            if number <= _ALWAYS_LOCATED or not number % _SAMPLED:
                location = locate(frame)
                if location not in locations:
                    locations.add(location)
                    journal.write("replaced-at", slot=calls, location=location)
