"""The dispatch mode that shows each call to the watch. No failure here stops the program."""

from __future__ import annotations

import atexit
import functools
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

from ..calls import any_requires_grad
from ..fixing.watcher import Watcher
from ..modes import LocatingMode
from ..sites import UNKNOWN, Location, locate, locate_op
from .calls import Op
from .watch import Watch

_is_grad_enabled = torch.is_grad_enabled


class _Thread(threading.local):
    # The op that the mode is running, and whether a fix has replaced it.
    op: Op | None = None
    is_replaced = False


_thread = _Thread()
# In place of an op, while the check runs ops of its own.
_OURS: Any = object()


class Checker:
    """What one process's threads share."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.ops: dict[int, Op] = {}
        self._begin()
        # While a CUDA graph is recorded, kernels do not run and nothing may wait for the GPU.
        self.captures = 0
        atexit.register(self._end)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._begin)
        # The children of multiprocessing end so.
        os._exit = _preceded_by(self._end, os._exit)
        graph = torch.cuda.CUDAGraph
        graph.capture_begin = _preceded_by(self._pause, graph.capture_begin)
        graph.capture_end = _preceded_by(self._resume, graph.capture_end)

    def _begin(self) -> None:
        # A forked child must leave the device's tensors alone, even by freeing them.
        self._inherited = getattr(self, "watch", None)
        self._lock = threading.RLock()
        self.watch = Watch(self._folder)

    def op(self, func: Any) -> Op:
        return self.ops.get(id(func)) or self.ops.setdefault(id(func), Op(func))

    def safely(self, op: Op | None, step: Callable[..., Any], *arguments: Any) -> Any:
        _thread.op = _OURS
        try:
            with self._lock:
                return step(*arguments)
        except Exception as error:
            what = op.base if op else "the last calls"
            self.watch.pass_over(what, f"the check itself raised {type(error).__name__}")
            return None
        finally:
            _thread.op = None

    def run(self, op: Op, location: Location, run: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        watch = self.watch
        call = None if op.is_pure else self.safely(op, watch.before, op, location, args, kwargs)
        _thread.op, _thread.is_replaced = op, False
        try:
            result = run(location, op.func, args, kwargs)
        finally:
            _thread.op = None
        if op.is_pure:
            self.safely(
                op, watch.after_pure, op, location, (args, kwargs), result, _thread.is_replaced
            )
        elif call is not None:
            self.safely(op, watch.after, call, (args, kwargs), result, _thread.is_replaced)
        return result

    def replaced(self, call: Any, result: Any) -> None:
        """A fix has computed a call. Above autograd, the mode has watched the fix's own ops."""
        op, running, given = self.op(call.op), _thread.op, (call.args, call.kwargs)
        if running is None and op.is_pure and not self.captures:
            with _disable_current_modes(), torch.no_grad():
                whole = self.safely(op, self.watch.before, op, locate(), *given)
                self.safely(op, self.watch.after, whole, given, result, True, False)
        elif running is not None and running is not _OURS and running.base == op.base:
            _thread.is_replaced = True

    def _read(self) -> None:
        with _disable_current_modes():
            self.safely(None, self.watch.read)

    def _end(self) -> None:
        if "torch._inductor.compile_fx" in sys.modules:
            self.watch.pass_over("torch.compile", "the kernels that it writes are not ops")
        # A thread that is stuck in the driver must not keep the process from ending.
        if self._lock.acquire(timeout=5):
            try:
                self._read()
            finally:
                self._lock.release()

    def _pause(self) -> None:
        self._read()
        self.watch.pass_over("CUDA graphs", "their kernels run without torch")
        self.captures += 1

    def _resume(self) -> None:
        self.captures = max(self.captures - 1, 0)


def _preceded_by(first: Callable[[], None], function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def both(*args: Any, **kwargs: Any) -> Any:
        first()
        return function(*args, **kwargs)

    return both


class CheckingMode(LocatingMode):
    def __init__(self, checker: Checker, inner: Watcher) -> None:
        """It calls the inner mode itself, which is quicker than a stack of two."""
        super().__init__()
        self._checker, self._run = checker, inner.run_at

    def dispatch(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        checker = self._checker
        if self.awaiting_node:
            self.locate_nodes()
        op = checker.ops.get(id(func)) or checker.op(func)
        has_node = _is_grad_enabled() and any_requires_grad(*args)
        if has_node or not op.is_ignored:
            self.location = locate_op(sys._getframe(1).f_back, self.location)
        if op.is_ignored or checker.captures:
            if op.reshapes:
                checker.safely(op, checker.watch.before_reshaping)
            # These have no kernel that a device might refuse.
            result = (
                func._op(*args, **kwargs) if op.is_view else self._run(UNKNOWN, func, args, kwargs)
            )
        else:
            result = checker.run(op, self.location, self._run, args, kwargs)
        if has_node:
            self.await_node(result, bool(op.written))
        return result

    def dispatch_higher_order(
        self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        self._checker.watch.pass_over(func.name(), "it is a higher-order op")
        return func(*args, **kwargs)
