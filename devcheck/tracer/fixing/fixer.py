"""The fixes of one process under `devcheck run`, and its account of them."""

from __future__ import annotations

import contextlib
import functools
import json
import math
import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import torch

from .. import calls
from ..calls import Call, Fallback, schema_of
from ..journal import FALLBACKS_FILE, REQUEST_FILE
from ..kernels import COMPOSITES, backend_of, has_kernel, intercept
from ..tally import Tally
from . import fixes
from .fixes import Fix, Observer, device_name, is_expected, missing_dtype, type_of
from .rescue import Rescuer, Served, code_of

_LONGEST = 240
_MOST_SECONDS = 60


class Fixer(Observer):
    def __init__(
        self,
        tally: Tally,
        settings: dict[str, Any],
        watching: Callable[[], AbstractContextManager[Any]],
    ) -> None:
        self.tally, self._settings = tally, settings
        # Each hears of a call that a fix has replaced, and of its result.
        self.listeners: list[Callable[[Call, Any], None]] = []
        self._rescuer = Rescuer(self._own_fallbacks, self._is_refusal, self._is_drivers, watching)
        self._devices: set[Any] = set()
        self._rescued: set[tuple[Any, str]] = set()
        self._guarded: set[tuple[Any, str]] = set()
        self._guarded_gpus: set[str] = set()
        self._was_unwatched = False

    def install(self) -> None:
        chosen = self._settings.get("fixes")
        wanted: list[Fix] = _evaluate(chosen)["chosen_fixes"]() if chosen else []
        # torch.tensor() hides its copy from every mode, so this cannot wait for a refusal.
        if torch.backends.mps.is_built() and not self._settings.get("narrows_on_mps"):
            known = missing_dtype("mps", "float64", "float32", "MPS has no float64", ["float64"])
            wanted += [fix._replace(origin="refusal") for fix in known]
        for fix in wanted:
            if not fix.install(self):
                note = f"The fix for {fix.ops} was not applied: this torch cannot replace that op."
                self.tally.journal.write("note", text=note)

    def meet(self, device: Any) -> None:
        if device not in self._devices and device.type != "meta":
            self._devices.add(device)
            name = "" if device.type == "cpu" else device_name(device)
            self.tally.journal.write("device", device=device.type, text=name)

    def replaced(self, fix: Fix, call: Call, by: Fallback, result: Any, nanoseconds: int) -> None:
        self._count(fix.origin, call, by, nanoseconds, fix.code, fix.why)
        for listener in self.listeners:
            listener(call, result)

    def unserved(self, fix: Fix, call: Call) -> None:
        event = "refused" if fix.errors else "unserved"
        self.tally.once(event, what=call.name, device=fix.device, code=fix.code, text=fix.why)

    def rescue(self, call: Call, error: Exception) -> Served | None:
        if is_expected(error):
            return None
        served = self._rescuer.rescue(call, error)
        words = re.split(r"\n|(?<=\.) ", str(error), maxsplit=1)[0][:_LONGEST]
        if served:
            by, _, nanoseconds = served
            self._rescued.add((call.op, call.device.type))
            is_fault = by.name == "cpu" and not self._is_refusal(error)
            code = "op-raises" if is_fault else code_of(call, error, by.name)
            self._count("refusal", call, by, nanoseconds, code, words)
            for listener in self.listeners:
                listener(call, served[1])
        elif self._is_refusal(error) and not self._rescuer.is_at_work:
            code, device = code_of(call, error), call.device.type
            self.tally.once("refused", what=call.name, device=device, code=code, text=words)
        return served

    def go_unwatched(self) -> None:
        """Go on catching, with no mode, what was refused so far and what has no kernel."""
        if not self._was_unwatched:
            self._was_unwatched = True
            # With no location: after a profile hook, Python writes back the locals that it read.
            self.tally.journal.write("unwatched")
        for gpu in {device.type for device in self._devices} - {"cpu"} - self._guarded_gpus:
            self._guarded_gpus.add(gpu)
            for op in _without_a_kernel(backend_of(gpu)):
                self._guard_kernel(op, gpu)
        for op, device in self._rescued.copy():
            self._guard_kernel(op, device)

    def _guard_kernel(self, op: Any, device: str) -> None:
        if (op, device) not in self._guarded:
            self._guarded.add((op, device))
            intercept(op, backend_of(device), self._guard)

    def _guard(self, call: Call, run: Callable[[], Any]) -> Any:
        try:
            return run()
        except Exception as error:
            served = self.rescue(call, error)
            if served is None:
                raise
            return served[1]

    def _count(
        self, origin: str, call: Call, by: Fallback, nanoseconds: int, code: str, detail: str
    ) -> None:
        def more() -> dict[str, Any]:
            fields = {"code": code, "detail": detail, "precision": by.precision}
            if by.precision:
                asked = call.kwargs.get("dtype")
                wide = asked if asked in (torch.float64, torch.complex128) else call.dtype
                fields["instead_of"] = str(wide or torch.get_default_dtype()).removeprefix("torch.")
            return fields

        self.tally.count((origin, call.name, by.name, type_of(call.device)), nanoseconds, more)

    def _is_refusal(self, error: Exception) -> bool:
        refusal = self._settings["refusals"][0]
        said = isinstance(error, NotImplementedError) or re.search(refusal, str(error), re.I)
        return bool(said) and not self._is_drivers(error)

    def _is_drivers(self, error: Exception) -> bool:
        return bool(re.search(self._settings["refusals"][1], str(error)))

    def _own_fallbacks(self, name: str) -> list[Fallback]:
        source = _sources_of_fallbacks(self.tally.folder).get(name)
        return _evaluate(source)["FALLBACKS"] if source else []


@functools.cache
def _evaluate(source: str) -> dict[str, Any]:
    """Source that `devcheck.run.source` wrote from the op table, as it does for a shim."""
    names = {**vars(calls), **vars(fixes), "math": math, "F": torch.nn.functional}
    exec(compile(source, __file__, "exec"), names)
    return names


@functools.cache
def _sources_of_fallbacks(folder: str) -> dict[str, str]:
    """Loading the op table takes devcheck longer than all else, and most programs need none."""
    request, answer = Path(folder, REQUEST_FILE), Path(folder, FALLBACKS_FILE)
    deadline = time.monotonic() + _MOST_SECONDS
    # This process may have outlived the run.
    with contextlib.suppress(OSError):
        request.touch()
        while request.exists() and not answer.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        return dict(json.loads(answer.read_bytes()))
    return {}


def _without_a_kernel(backend: str) -> list[Any]:
    ops = []
    for qualified in torch._C._dispatch_get_all_op_names():
        namespace, _, rest = qualified.partition("::")
        name, _, overload = rest.partition(".")
        if namespace == "aten":
            with contextlib.suppress(AttributeError):
                ops.append(getattr(getattr(torch.ops.aten, name), overload or "default"))
    lacking = (op for op in ops if not any(has_kernel(op, k) for k in [backend, *COMPOSITES]))
    return [op for op in lacking if has_kernel(op, "CPU") and not schema_of(op).is_view]
