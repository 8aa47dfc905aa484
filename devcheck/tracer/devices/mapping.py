"""`devcheck run --map`: sends the devices that a program names to those that are there."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

from ..sites import caller, is_torch, is_users
from ..tally import Tally
from .autocast import has_autocast
from .redirection import CPU, Redirection, is_pinning, wrap
from .requests import TAKE_A_DEVICE_UNNAMED, Name, find_request, name_of
from .stand_ins import DEFAULT_CARD, install_stand_ins

_WATCHED = frozenset({*TAKE_A_DEVICE_UNNAMED, torch.Tensor.pin_memory, torch.Tensor.is_pinned})
_WIDE = (torch.float64, torch.complex128)


class Mapping(Redirection):
    def __init__(self, pairs: dict[str, str], tally: Tally) -> None:
        self._pairs: dict[Any, Any] = {name_of(old): name_of(new) for old, new in pairs.items()}
        self._tally = tally
        self._real: dict[Name, Any] = {}
        counts: dict[str, int] = {}
        for old in self._pairs:
            counts[old.kind] = max(counts.get(old.kind, 1), (old.number or 0) + 1)
        replaced = [kind for kind in counts if (self._to(Name(kind)) or Name(kind)).kind != kind]
        super().__init__(replaced, "cuda" if "cuda" in counts else None)
        self._can_pin = "cuda" not in replaced
        # A library would load the binaries of the toolkit that it is told.
        install_stand_ins(self, counts, functools.cache(self._card), sees_toolkit=is_users)
        self._follow_autocast()
        wrap(torch._utils, "_rebuild_tensor", _rebuild_tensor)

    def _to(self, name: Name) -> Name | None:
        exact: Name | None = self._pairs.get(Name(name.kind, name.number or 0))
        to: Name | None = exact or self._pairs.get(Name(name.kind))
        if to is None or to.kind == "cpu":
            return to and Name("cpu")
        if to.number is not None or name.number is None:
            return to
        # A Mac has one GPU. Of other kinds the program gets the one with the same number.
        return Name(to.kind, 0 if exact or to.kind == "mps" else name.number)

    def real(self, name: Name) -> Any:
        if name not in self._real:
            to = self._to(name)
            if to and (reason := _why_absent(to)):
                self._tally.journal.write("bad-input", text=f"--map {name}={to}: {reason}")
                # The program could catch an exception, and go on without a word.
                sys.stdout.flush()
                os._exit(2)
            with torch._C.DisableTorchFunction():
                # The program may also hold a device that it was given, and name that.
                is_given = any(name.kind == each.kind for each in self._pairs.values())
                to = to or (name if is_given else None)
                self._real[name] = to and torch.device(str(to))
        return self._real[name]

    def offers(self, kind: str) -> bool:
        return self.real(Name(kind)) is not None

    def used(self, name: Name, how: str = "") -> None:
        real = str(self.real(name))
        if real != str(name):
            self._tally.count(("map", f"torch.{name.kind}.{how}" if how else str(name), real))

    def call(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        # Every call of the program's comes by here.
        if func not in _WATCHED and "device" not in kwargs and "pin_memory" not in kwargs:
            return func(*args, **kwargs)
        if not self._can_pin and is_pinning(func, kwargs):
            return self.without_pinning(func, args, kwargs)
        request = find_request(func, args, kwargs, self.numbered)
        if request is None:
            return func(*args, **kwargs)
        is_spelled = func is torch.device and args and type(args[0]) is not int
        if is_spelled and is_torch(caller()):
            # torch keeps tables by device. What it makes for the program comes by here again.
            return func(*args, **kwargs)
        real = self.real(request.name)
        if real is None:
            return func(*args, **kwargs)
        self.used(request.name)
        return request.on(real)

    def generator(self, make: Any, name: Name) -> Any:
        self.used(name)
        return make(self.real(name))

    def restore(self, storage: Any, name: Name) -> Any:
        self.used(name)
        real = self.real(name)
        if real == CPU:
            return storage
        as_bytes = torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)
        return as_bytes.to(real).untyped_storage()

    def _card(self) -> dict[str, Any]:
        real = self.real(Name(self.replaced[0]))
        module: Any = getattr(torch, real.type, None)
        card = {**DEFAULT_CARD, "name": real.type, "tf32": False}
        if hasattr(module, "get_device_properties"):
            properties = module.get_device_properties(real)
            card.update(name=properties.name, total_memory=properties.total_memory)
        elif hasattr(module, "recommended_max_memory"):
            card.update(total_memory=module.recommended_max_memory())
        elif hasattr(os, "sysconf"):
            card.update(total_memory=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        try:
            # A fallback would hide the refusal.
            with torch._C.DisableTorchFunction(), _disable_current_modes():
                torch.empty(1, dtype=torch.bfloat16, device=real)
        except (RuntimeError, TypeError):
            # Programs take a capability of 8 to mean bfloat16.
            card.update(bfloat16=False, major=7, minor=5, architectures=["sm_75"])
        return card

    def _kind(self, device_type: Any) -> Any:
        name = name_of(device_type)
        return self.real(name).type if name and name.kind in self.replaced else device_type

    def _follow_autocast(self) -> None:
        def autocast(
            original: Any, self_: Any, device_type: str, dtype: Any = None, *a: Any, **k: Any
        ) -> None:
            kind = self._kind(device_type)
            if kind == device_type:
                original(self_, kind, dtype, *a, **k)
                return
            if k.get("enabled", True):
                self._tally.count(("map", f"autocast for {device_type}", kind))
            if kind == "cpu" and str(torch.__version__).startswith(("2.0.", "2.1.")):
                # It has no other.
                original(self_, kind, torch.bfloat16, *a, **k)
            elif has_autocast(kind):
                # A GPU's default. The CPU's is bfloat16.
                original(self_, kind, dtype or torch.float16, *a, **k)
            else:
                original(self_, "cpu", enabled=False)

        def scaler(original: Any, self_: Any, device: str = "cuda", *a: Any, **k: Any) -> None:
            original(self_, self._kind(device), *a, **k)

        def state(original: Any, device_type: str = "cuda") -> Any:
            kind = self._kind(device_type)
            return original(kind if has_autocast(kind) else "cpu")

        wrap(torch.autocast, "__init__", autocast)
        if hasattr(torch.amp, "GradScaler"):
            wrap(torch.amp.GradScaler, "__init__", scaler)
        elif "cuda" in self.replaced:
            # Before 2.3 it takes only CUDA tensors, so it is turned off.
            wrap(torch.cuda.amp.grad_scaler, "amp_definitely_not_available", lambda original: True)
        if hasattr(torch, "get_autocast_dtype"):
            wrap(torch, "is_autocast_enabled", state)
            wrap(torch, "get_autocast_dtype", state)
            wrap(torch, "get_autocast_gpu_dtype", lambda _: torch.get_autocast_dtype("cuda"))
            wrap(
                torch.amp.autocast_mode,
                "_cast",
                lambda original, value, kind, dtype: original(value, self._kind(kind), dtype),
            )


def _why_absent(device: Name) -> str | None:
    if device.kind == "cpu":
        return None
    module: Any = torch.backends.mps if device.kind == "mps" else getattr(torch, device.kind, None)
    if not hasattr(module, "is_available"):
        return f"torch {torch.__version__} knows no device called {device.kind}"
    if not module.is_available():
        return f"{device.kind} is not available to this torch; `devcheck scan` says why"
    counter = getattr(module, "device_count", lambda: 1)
    count = getattr(counter, "__wrapped__", counter)()
    if (device.number or 0) >= count:
        return f"there is no {device}: the last is {device.kind}:{count - 1}"
    return None


def _rebuild_tensor(original: Any, storage: Any, *args: Any, **kwargs: Any) -> Any:
    """Where float64 becomes float32, a checkpoint's bytes must be converted and not just reread."""
    device = storage._untyped_storage.device
    if storage.dtype not in _WIDE or device.type == "cpu":
        return original(storage, *args, **kwargs)
    if torch.empty(0, dtype=storage.dtype, device=device).dtype == storage.dtype:
        return original(storage, *args, **kwargs)
    on_host = torch.TypedStorage(
        wrap_storage=storage._untyped_storage.cpu(), dtype=storage.dtype, _internal=True
    )
    return original(on_host, *args, **kwargs).to(device)
