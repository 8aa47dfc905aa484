"""Tell a thread when it reaches a line that is new to the process. Old lines cost nothing."""

from __future__ import annotations

import functools
import sys
import threading
from collections import Counter
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from ..kernels import hide_from_the_compiler
from ..sites import is_ours

# It came with Python 3.12.
_monitoring: Any = getattr(sys, "monitoring", None)
CAN_TELL = _monitoring is not None
# An outer loop, such as one over dtypes, may bring new calls in each of its first rounds.
_TIMES_NEW = 3
# Python sets the others aside for debuggers, coverage, profilers and optimisers.
_FREE_TOOLS = (4, 3)


class _Thread(threading.local):
    listener: Callable[[FrameType], None] | None = None


_thread = _Thread()
_times: Counter[tuple[str, int]] = Counter()


def listen(listener: Callable[[FrameType], None] | None) -> bool:
    """For this thread, with the line's frame. False if this Python cannot tell."""
    _thread.listener = listener
    return listener is not None and CAN_TELL and _start()


@functools.cache
def _start() -> bool:
    tool = next((n for n in _FREE_TOOLS if _monitoring.get_tool(n) is None), None)
    if tool is not None:
        hide_from_the_compiler(_at_a_line)
        _monitoring.use_tool_id(tool, "devcheck")
        _monitoring.register_callback(tool, _monitoring.events.LINE, _at_a_line)
        _monitoring.set_events(tool, _monitoring.events.LINE)
    return tool is not None


def _at_a_line(code: CodeType, number: int, is_ending: Any = sys.is_finalizing) -> Any:
    if is_ending():
        return None
    if is_ours(code):
        return _monitoring.DISABLE
    if _thread.listener:
        _thread.listener(sys._getframe(1))
    line = code.co_filename, number
    _times[line] += 1
    return _monitoring.DISABLE if _times[line] >= _TIMES_NEW else None
