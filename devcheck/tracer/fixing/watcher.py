"""The dispatch mode that catches what a device refuses, and knows which op a crash was in."""

from __future__ import annotations

import functools
import math
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes, _get_current_dispatch_mode_stack

from ..calls import Call
from ..journal import RUNNING
from ..modes import Mode
from ..sites import UNKNOWN, Location, is_in_a_transform, is_ours, locate, locate_op
from . import new_lines
from .fixer import Fixer

# So many calls with nothing new among them, and a program has settled into its loop.
_SETTLED = 2000
_running_node = torch._C._current_autograd_node


class Watcher(Mode):
    def __init__(self, fixer: Fixer, may_leave: bool = False, must_return: bool = True) -> None:
        """A mode is slow, so one that may leave does so once the program has settled.

        It returns when the program reaches new code, if this Python can tell.
        """
        super().__init__()
        self._fixer, self._must_return = fixer, must_return
        self._may_leave = may_leave and (new_lines.CAN_TELL or not must_return)
        # One that has to stay settles too: it then locates only the first call from each place.
        self._locates_until = _SETTLED if may_leave and not self._may_leave else math.inf
        self._familiar = 0
        self._is_away = False
        self._thread = threading.get_ident()
        if self._may_leave:
            _keep_the_keys_true_after_inference()

    def dispatch(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        caller = sys._getframe(1).f_back
        if self._familiar >= self._locates_until:
            self._locates_until = 0
            place = caller and (id(caller.f_code), caller.f_lasti)
            return self.run_at(UNKNOWN, func, args, kwargs, place)
        # Locating a backward op is slow, unless its forward op has left a note.
        where = UNKNOWN if _running_node() else locate_op(caller, UNKNOWN)
        return self.run_at(where, func, args, kwargs)

    def run_at(
        self, where: Location, func: Any, args: Any, kwargs: dict[str, Any], place: Any = None
    ) -> Any:
        tally, key = self._fixer.tally, (id(func), place or where[:2])
        slot = tally.slots.get(key) or self._meet(key, Call(func, args, kwargs), where)
        self._familiar += 1
        is_settled = self._familiar >= _SETTLED and self._may_leave
        # A GPU's backward pass borrows the mode in another thread, which cannot leave it.
        if is_settled and sys.getprofile() is None and threading.get_ident() == self._thread:
            sys.setprofile(self._leave_between_ops)
        counts = tally.journal.counts
        counts[RUNNING] = slot
        try:
            return func(*args, **kwargs)
        except Exception as error:
            served = self._fixer.rescue(Call(func, args, kwargs), error)
            if served is None:
                raise
            return served[1]
        finally:
            counts[slot] += 1
            counts[RUNNING] = 0

    def __exit__(self, *exception: Any) -> None:
        if self._may_leave:
            new_lines.listen(None)
        if not self._is_away:
            super().__exit__(*exception)

    def _meet(self, key: tuple[Any, ...], call: Call, where: Location) -> int:
        tally, self._familiar = self._fixer.tally, 0
        slot = tally.journal.new_slot()
        if slot is None:
            return RUNNING
        tally.slots[key] = slot
        self._fixer.meet(call.device)
        fields = {"what": call.name, "device": call.device.type, "is_exact": where is not UNKNOWN}
        tally.journal.write("began", slot=slot, location=locate(), **fields)
        return slot

    def _leave_between_ops(self, frame: Any, event: str, argument: Any) -> None:
        """Inside an op or a backward pass, torch would put the mode back afterwards."""
        if _running_node() is not None or event != "c_return":
            return
        modes = _get_current_dispatch_mode_stack()
        if modes == [self] and not (is_ours(frame.f_code) or is_in_a_transform(frame)):
            sys.setprofile(None)
            self._may_leave = new_lines.listen(self._return) or not self._must_return
            if self._may_leave:
                self._fixer.go_unwatched()
                super().__exit__()
                self._is_away = True
        elif any(not isinstance(mode, Mode) for mode in modes):
            # The program has a mode of its own. Try again later.
            sys.setprofile(None)
            self._familiar = 0

    def _return(self, frame: FrameType) -> None:
        self._familiar = 0
        if not self._is_away or torch._C._len_torch_dispatch_stack():
            return
        if _running_node() is None and not is_in_a_transform(frame):
            self._is_away = False
            self.__enter__()


@functools.cache
def _keep_the_keys_true_after_inference() -> None:
    """Leaving inference mode restores the dispatch keys, though a mode has gone or come since."""
    original: Callable[..., Any] = torch.inference_mode.__exit__

    def leave(self: Any, *exception: Any) -> None:
        original(self, *exception)
        modes = _get_current_dispatch_mode_stack()
        if all(isinstance(mode, Mode) for mode in modes):
            # torch sets the keys as the first mode comes, and as the last one goes.
            with _disable_current_modes() if modes else Mode():
                pass

    torch.inference_mode.__exit__ = leave
