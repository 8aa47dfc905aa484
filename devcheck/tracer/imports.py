"""Act on a module once the program has imported it."""

from __future__ import annotations

import functools
import importlib.util
import sys
from collections.abc import Callable
from typing import Any

from . import threads


def after_import(
    name: str, action: Callable[[Any], None], before: Callable[[], None] = lambda: None
) -> None:
    if name in sys.modules:
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, action, before))


class _ImportWatcher:
    """Lets the other finders find the module, and acts once it has run."""

    def __init__(
        self, name: str, action: Callable[[Any], None], before: Callable[[], None]
    ) -> None:
        self._name = name
        self._action = action
        self._before = before
        self._asking = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self._name or self._asking:
            return None
        self._asking = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._asking = False
        if spec is not None and spec.loader is not None:
            spec.loader.exec_module = functools.partial(self._execute, spec.loader.exec_module)
        return spec

    def _execute(self, execute: Callable[[Any], None], module: Any) -> None:
        threads.stop_waiting()
        self._before()
        execute(module)
        if module.__name__ == self._name and self in sys.meta_path:
            sys.meta_path.remove(self)
            self._action(module)
