"""Sets a process up for `devcheck run`, once it has imported torch."""

from __future__ import annotations

import atexit
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

import torch

from . import threads
from .fixing.fixer import Fixer
from .fixing.watcher import Watcher
from .marks import Marks
from .tally import Tally


def attach(folder: str, settings: dict[str, Any], marks: Marks) -> None:
    marks.running_an_op()
    tally = Tally(folder)
    tally.journal.write("torch", version=str(torch.__version__))
    atexit.register(lambda: _note_an_uncaught_error(tally, getattr(sys, "last_value", None)))
    _follow_errors_in_threads(tally)
    fixer: Fixer = Fixer(tally, settings, lambda: Watcher(fixer))
    fixer.install()
    # A scan has said what else the device refuses, so with its fixes the watch need not return.
    may_leave, must_return = not settings["keep_watching"], "fixes" not in settings
    # Each makes one thread's mode. A later mode sees a call before an earlier one does.
    modes: list[Callable[[], Any]] = [lambda: Watcher(fixer, may_leave, must_return)]
    if settings["map"]:
        from .devices.mapping import Mapping

        modes.append(Mapping(settings["map"], tally).mode)
    if settings["check"]:
        from .check.mode import Checker, CheckingMode

        checker = Checker(folder)
        fixer.listeners.append(checker.replaced)
        modes[0] = lambda: CheckingMode(checker, Watcher(fixer))
    threads.enter_everywhere(lambda: [make() for make in modes])


def _follow_errors_in_threads(tally: Tally) -> None:
    original = threading.excepthook

    def hook(arguments: Any) -> None:
        _note_an_uncaught_error(tally, arguments.exc_value)
        original(arguments)

    threading.excepthook = hook


def _note_an_uncaught_error(tally: Tally, error: BaseException | None) -> None:
    if isinstance(error, Exception):
        lines = traceback.format_exception(type(error), error, error.__traceback__)
        tally.journal.write("uncaught", text="".join(lines))
