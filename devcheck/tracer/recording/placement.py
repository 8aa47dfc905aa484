"""Notes where a program insists on one kind of GPU, and where it picks float64 by the kind."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import sys
from collections.abc import Sequence
from types import FrameType
from typing import Any

import torch

from ..calls import tensors_in
from ..describe import DeviceOf
from ..devices.redirection import wrap
from ..journal import Journal
from ..sites import Location, caller, is_torch, is_users, locate, outer_frames
from . import source

_QUESTIONS = ("is_available", "is_built", "device_count", "current_accelerator")
_WIDE = (torch.float64, torch.complex128)
_MOST_NOTES = 200


class Placement:
    def __init__(self, folder: str, absent: Sequence[str] = ()) -> None:
        """`absent` are the kinds that the program is told are not available."""
        self._folder = folder
        self._absent = absent
        self._journal = Journal(folder)
        self._noted: set[tuple[Any, ...]] = set()
        self._hard_coded: set[str] = set()
        self._has_fixed_float64 = False
        self._asked = functools.cache(self._mark_asked)
        for name in ("cuda", "mps", "xpu", "accelerator"):
            for module in (getattr(torch, name, None), getattr(torch.backends, name, None)):
                for question in _QUESTIONS:
                    wrap(module, question, self._answer)
        # Whoever starts the program with `--device cuda` has made the choice.
        settings = [*sys.argv[1:], *(os.environ[name] for name in os.environ if "DEVICE" in name)]
        if any(re.fullmatch(r"([\w.-]+=)?(cuda|mps|xpu)(:\d+)?", each) for each in settings):
            self._asked("program")

    def _answer(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        asking = caller()
        if not is_torch(asking):
            self._asked("program" if is_users(asking) else "library")
        return original(*args, **kwargs)

    def _mark_asked(self, who: str) -> None:
        """In a file, since a parent may choose the device for its children."""
        with contextlib.suppress(OSError), open(os.path.join(self._folder, f"{who}.asked"), "w"):
            pass

    def _has_asked(self, who: str) -> bool:
        return os.path.exists(os.path.join(self._folder, f"{who}.asked"))

    def note(self, event: str, at: Location | None = None, **fields: str) -> None:
        at = at or locate()
        key = event, at.site, *fields.values()
        if key not in self._noted and sum(each[0] == event for each in self._noted) < _MOST_NOTES:
            self._noted.add(key)
            self._journal.write(event, location=at, **fields)

    def first_call(
        self, args: Any, kwargs: dict[str, Any], result: Any, device_of: DeviceOf, at: Location
    ) -> None:
        """Of each signature, once it has returned."""
        inputs, outputs = (
            [each for each in tensors_in(values) if device_of(each) not in ("cpu", "meta")]
            for values in ([*args, *kwargs.values()], result)
        )
        if not (inputs or outputs):
            return
        kind = device_of((outputs or inputs)[0])
        if not inputs or kind not in self._hard_coded:
            self.requested(kind, at)
        if any(each.dtype in _WIDE for each in (*inputs, *outputs)):
            self._float64(is_new=not any(each.dtype in _WIDE for each in inputs), at=at)

    def requested(self, kind: str, at: Location | None = None, how: str = "") -> None:
        if kind not in self._absent and self._has_asked("program"):
            return
        frames = [frame for frame in outer_frames() if not is_torch(frame)]
        if frames and source.is_attempt(frames[0]):
            self._asked("program" if is_users(frames[0]) else "library")
        elif self._is_hard_coded(kind, [frame for frame in frames if is_users(frame)], how):
            self._hard_coded.add(kind)
            self.note("misplacement", at, fault="hard-coded", device=kind, what=how)

    def _is_hard_coded(self, kind: str, users: list[FrameType], how: str) -> bool:
        naming = [frame for frame in users if source.names_device(frame, kind)]
        if kind in self._hard_coded and not how:
            # Later tensors may only follow the first, as in `device=x.device`.
            return bool(naming)
        if kind in self._absent:
            return True
        if any(map(source.tests_the_system, users)):
            return False
        if self._has_asked("library"):
            # Most ask as they are imported, which says nothing of who names the device here.
            return any(not source.is_guarded(frame) for frame in naming)
        return True

    def _float64(self, is_new: bool, at: Location) -> None:
        by_device = not self._has_fixed_float64
        if is_new:
            answers = (
                source.float64_depends_on_device(frame, whole_file=is_users(frame))
                for frame in outer_frames()
            )
            by_device = next((answer for answer in answers if answer is not None), False)
            self._has_fixed_float64 |= not by_device
        self.note("float64-by-device" if by_device else "float64-fixed", at)
