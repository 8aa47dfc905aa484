"""Apply a fallback to those calls of an op that need it.

`devcheck shim` copies this module, so it needs only torch.
"""

from __future__ import annotations

import contextlib
import functools
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch

from ..calls import CPU, Call, Fallback, Schema, narrowed, schema_of
from ..kernels import backend_of, guarded, intercept, is_composite, overloads

# The catalogue's ordinary cases are smaller than this, and its large ones far larger.
_LARGE = 1024
# The ops through which a program asks for a dtype.
_TAKE_A_DTYPE = """
    _to_copy arange linspace logspace eye scalar_tensor normal rand randn zeros ones full
    rand_like randn_like empty_like zeros_like ones_like full_like new_empty new_zeros new_ones
    new_full sum mean prod cumsum cumprod linalg_vector_norm hann_window hamming_window
"""


class _Thread(threading.local):
    # The fixes that this thread is inside of. To them, their own op is the device's.
    inside: tuple[Fix, ...] = ()


_thread = _Thread()


class Observer:
    """Hears of what the fixes do."""

    def applies_on(self, fix: Fix, device: Any) -> bool:
        return True

    def replaced(self, fix: Fix, call: Call, by: Fallback, result: Any, nanoseconds: int) -> None:
        pass

    def unserved(self, fix: Fix, call: Call) -> None:
        warnings.warn(f"no fallback serves this call of {call.op}: {fix.why}", stacklevel=2)


class Fix(NamedTuple):
    # The names of aten ops, and the type of device that fails them.
    ops: str
    device: str
    # What the scan saw: its rule's code, and the failure.
    code: str
    why: str
    # The first that serves a call is taken.
    fallbacks: Sequence[Fallback]
    # With these, the device's kernel is tried first, and replaced if its error holds one of them.
    errors: Sequence[str] = ()
    # Calls like those that passed in the scan are left alone.
    spared_dtypes: Sequence[Any] = ()
    # All that failed was one of: strided, offset; large, empty; out, inplace, backward.
    only: Sequence[Sequence[str]] = ()
    # Where it was learnt that the device needs it.
    origin: str = "report"

    def install(self, observer: Observer) -> bool:
        """False if torch lets none of its ops be replaced."""
        backend, serve = backend_of(self.device), functools.partial(self._serve, observer)
        forms = next((group for group in self.only if set(group) <= {"out", "inplace"}), ())
        # `matmul` comes down to `mm` or `bmm`, of which one may work.
        names = [name for name in self.ops.split() if _has_its_own_kernel(name, backend)]
        ops = overloads(" ".join(names) or self.ops)
        installed = False
        for op in (op for op in ops if not forms or schema_of(op).form in forms):
            installed |= intercept(op, backend, serve)
            if self._replaces_the_gradient(schema_of(op).form) or is_composite(op, backend):
                intercept(op, backend, serve, above_autograd=True)
        return installed

    def _replaces_the_gradient(self, form: str) -> bool:
        """The op's own backward pass may share its fault, and the scan verified the fallback's."""
        if self.code == "dtype-unsupported" and not any("backward" in each for each in self.only):
            return False
        return form == "plain" or (form == "inplace" and not self.errors)

    def expects(self, error: Exception) -> bool:
        return any(words in str(error) for words in self.errors)

    def _serve(self, observer: Observer, call: Call, run: Callable[[], Any]) -> Any:
        outer = _thread.inside
        if self in outer or not (self._suits(call) and observer.applies_on(self, call.device)):
            return run()
        _thread.inside = (*outer, self)
        try:
            if self.errors:
                try:
                    return run()
                except Exception as error:
                    if not (self.expects(error) and wrote_nothing(call)):
                        raise
            served = first_that_serves(call, self.fallbacks)
            if served is None:
                observer.unserved(self, call)
                return run()
            observer.replaced(self, call, *served)
            return served[1]
        finally:
            _thread.inside = outer

    def _suits(self, call: Call) -> bool:
        if type_of(call.device) != self.device or not call.is_plain:
            return False
        if self.only and not all(any(_MEETS[each](call) for each in group) for group in self.only):
            return False
        return not (self.spared_dtypes and self._spares(call))

    def _spares(self, call: Call) -> bool:
        return call.dtype in self.spared_dtypes and call.other_dtypes.issubset(self.spared_dtypes)


_MEETS: dict[str, Callable[[Call], bool]] = {
    "strided": lambda call: call.is_strided,
    "offset": lambda call: any(
        t.layout == torch.strided and t.storage_offset() for t in call.tensors
    ),
    "large": lambda call: any(tensor.numel() >= _LARGE for tensor in call.tensors),
    "empty": lambda call: any(tensor.numel() == 0 for tensor in call.tensors),
    "out": lambda call: call.schema.form == "out",
    "inplace": lambda call: call.schema.form == "inplace",
    "backward": lambda call: call.needs_gradient,
    "download": lambda call: (
        call.kwargs.get("device") == CPU and call.kwargs.get("dtype") == torch.float64
    ),
}


def missing_dtype(device: str, dtype: str, instead: str, why: str, errors: list[str]) -> list[Fix]:
    """For a device that holds no tensor of this dtype."""
    missing, other = getattr(torch, dtype), getattr(torch, instead)
    loses = torch.finfo(other).bits < torch.finfo(missing).bits
    narrow = narrowed({missing: other})
    code, fallback = "dtype-unsupported", Fallback(instead, narrow, instead if loses else None)
    fixes = [Fix(_TAKE_A_DTYPE, device, code, why, [fallback], errors)]
    if dtype == "float64":
        # Asked to widen on the way to the host, as a gradient is, MPS may give zeros.
        on_host = [Fallback("widening on the CPU", narrow)]
        fixes.append(Fix("_to_copy", device, code, why, on_host, only=[["download"]]))
    return fixes


def first_that_serves(
    call: Call, fallbacks: Iterable[Fallback]
) -> tuple[Fallback, Any, int] | None:
    """With its result, and the nanoseconds that it took."""
    # Autocast has cast an op's operands already, but it may have left a composite's to its parts.
    has_parts = _has_parts(call.schema, call.device)
    casting = contextlib.nullcontext if has_parts else torch._C._DisableAutocast
    for fallback in fallbacks:
        started = time.perf_counter_ns()
        try:
            result = guarded(casting, fallback.compute, call)
        except Exception as error:
            if type(error).__bases__ == (Exception,) and type(error).__module__ != "builtins":
                # It is no error. A checkpoint ends its second pass so, from a saved tensor's hook.
                raise
            continue
        return fallback, result, time.perf_counter_ns() - started
    return None


@functools.cache
def _has_parts(schema: Schema, device: Any) -> bool:
    return is_composite(schema.op, backend_of(device.type))


@functools.cache
def type_of(device: Any) -> str:
    """torch spells it out anew each time."""
    return str(device.type)


def is_expected(error: Exception) -> bool:
    """Whether a fix that this thread is inside of will catch it."""
    return any(fix.expects(error) for fix in _thread.inside)


def wrote_nothing(call: Call) -> bool:
    """Of a call that failed. One that updates a list may have got part of the way."""
    if not (call.name.startswith("_foreach_") and call.schema.form != "plain"):
        return True
    args = [value[:1] if isinstance(value, (list, tuple)) else value for value in call.args]
    try:
        call.op([args[0][0].clone()], *args[1:], **call.kwargs)
    except Exception:
        return True
    return False


def _has_its_own_kernel(name: str, backend: str) -> bool:
    return any(
        schema_of(op).form == "plain" and not is_composite(op, backend) for op in overloads(name)
    )


def device_name(device: Any) -> str:
    """Of a GPU, as a scan gives it."""
    if device.type == "mps":
        return str(getattr(torch.backends.mps, "get_name", lambda: "Apple GPU")())
    module = getattr(torch, device.type, None)
    with contextlib.suppress(Exception):
        return str(module.get_device_properties(device.index or 0).name)  # type: ignore[union-attr]
    with contextlib.suppress(Exception):
        return str(module.get_device_name(device.index or 0))  # type: ignore[union-attr]
    return f"{device.type} device"
