"""Find a fallback on the spot, for a call that the device has just refused."""

from __future__ import annotations

import functools
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import torch

from .. import calls
from ..calls import CPU, Call, Fallback, tensors_in
from ..kernels import has_kernel
from .fixes import first_that_serves, wrote_nothing

_HALVES = (torch.float16, torch.bfloat16)
_SINGLE = {torch.float64: torch.float32, torch.complex128: torch.complex64}
_NAMES_A_DTYPE = re.compile(r"dtype|float\d|int\d|complex|bool|half|double|for '\w+'$", re.I)
# The device is right to raise these, though the CPU does not.
_NO_FAULT = re.compile(r"memory|determinis|captur|generator|same device|device type", re.I)

Served = tuple[Fallback, Any, int]


class _Thread(threading.local):
    rescuing: tuple[Any, ...] = ()


class Rescuer:
    def __init__(
        self,
        own_fallbacks: Callable[[str], list[Fallback]],
        is_refusal: Callable[[Exception], bool],
        is_drivers: Callable[[Exception], bool],
        watching: Callable[[], AbstractContextManager[Any]],
    ) -> None:
        """Inside `watching`, the ops that a fallback calls are rescued in their turn."""
        self._own_fallbacks, self._is_refusal, self._watching = own_fallbacks, is_refusal, watching
        self._is_drivers = is_drivers
        self._thread = _Thread()
        self._last_served: dict[tuple[Any, ...], Fallback] = {}

    @property
    def is_at_work(self) -> bool:
        """In this thread. What is refused then is a fallback's call, and not the program's."""
        return bool(self._thread.rescuing)

    def rescue(self, call: Call, error: Exception) -> Served | None:
        if call.op in self._thread.rescuing or not call.is_plain or call.device.type == "meta":
            return None
        before, self._thread.rescuing = self._thread.rescuing, (*self._thread.rescuing, call.op)
        try:
            return None if call.schema.is_view else self._serve(call, error)
        finally:
            self._thread.rescuing = before

    def _serve(self, call: Call, error: Exception) -> Served | None:
        if not self._is_refusal(error):
            is_plain = type(error) is RuntimeError and call.schema.form == "plain"
            return first_that_serves(call, self._unchanged(call, error)) if is_plain else None
        if not wrote_nothing(call):
            return None
        kind = call.op, call.device, call.kwargs.get("dtype"), *(t.dtype for t in call.tensors)
        known = self._last_served.get(kind)
        served = known and first_that_serves(call, [known])
        if not served and self._is_valid(call, error):
            served = first_that_serves(call, self._candidates(call))
        if served:
            self._last_served[kind] = served[0]
        return served

    def _unchanged(self, call: Call, error: Exception) -> Iterator[Fallback]:
        """If the op itself takes a copy of the operands, the error was not the program's."""
        if call.is_strided:
            yield Fallback("contiguous", calls.contiguous)
        # On the CPU, tensors that the program forgot to move would be together too.
        devices = {tensor.device for tensor in call.tensors if tensor.dim()}
        if len(devices) == 1 and not self._is_drivers(error) and not _NO_FAULT.search(str(error)):
            yield Fallback("cpu", calls.on_cpu)

    def _candidates(self, call: Call) -> Iterator[Fallback]:
        """The best first: on the device and exact, then on the CPU, and then less precise."""
        narrow = Fallback("float32", calls.narrowed(_SINGLE), "float32")
        if _lacks(call.device, torch.float64):
            yield narrow
        if _lacks(call.device, torch.bfloat16):
            yield Fallback("float32", calls.narrowed({torch.bfloat16: torch.float32}))
        yield Fallback("contiguous", calls.contiguous)
        yield Fallback("float32", calls.in_dtype(torch.float32, *_HALVES))
        composed = [
            Fallback("out of place", calls.out_of_place),
            *self._own_fallbacks(call.name),
            Fallback("decomposition", _decomposed),
        ]
        yield from composed
        yield Fallback("cpu", calls.on_cpu)
        yield Fallback("float32", calls.in_dtype(torch.float32, torch.float64), "float32")
        for each in [*composed, Fallback("its parts", _in_parts), Fallback("cpu", calls.on_cpu)]:
            yield each._replace(compute=functools.partial(self._watched, each.compute))
        yield narrow

    def _watched(self, compute: Callable[[Call], Any], call: Call) -> Any:
        with self._watching():
            return compute(call)

    def _is_valid(self, call: Call, refusal: Exception) -> bool:
        """A call that no device takes, such as a softmax of integers, must go on failing."""
        on_the_cpu = call.device == CPU
        if on_the_cpu and "bool" in str(refusal).lower():
            return False
        if on_the_cpu and not isinstance(refusal, NotImplementedError) and self._is_malformed(call):
            return False
        if on_the_cpu and (not call.tensors or _is_inexact(call.dtype)):
            return True

        def copied(name: str, value: Any) -> Any:
            if isinstance(value, torch.Tensor):
                is_operand = value.dtype == call.dtype and name not in calls.POSITIONS
                wide = torch.float64 if on_the_cpu and is_operand else value.dtype
                return value.to(CPU, copy=True).to(torch.float32 if wide in _HALVES else wide)
            if isinstance(value, torch.Generator):
                return None
            return CPU if isinstance(value, torch.device) else value

        try:
            with torch.random.fork_rng(devices=[]):
                results = tensors_in([call.changed(copied).run()])
        except Exception as error:
            # The CPU lacks the op too, which says nothing of the call.
            return self._is_refusal(error) and (on_the_cpu or "Could not run" in str(error))
        # The CPU cannot vouch for itself, but an op of integers has a whole result.
        return not on_the_cpu or all(torch.equal(each, each.long().to(each)) for each in results)

    def _is_malformed(self, call: Call) -> bool:
        """It is refused for its shapes and dtypes alone, before any kernel is wanted."""
        try:
            call.changed(calls.without_data).run()
        except Exception as error:
            is_metas_own = isinstance(error, NotImplementedError) or "meta" in str(error).lower()
            return self._is_refusal(error) and not is_metas_own
        return False


def code_of(call: Call, error: Exception, by: str = "") -> str:
    """The code that a scan gives to such a failure."""
    if by == "contiguous":
        return "layout-unsupported"
    by_dtype = by == "float32" or (_NAMES_A_DTYPE.search(str(error)) and "aten::" not in str(error))
    return "dtype-unsupported" if by_dtype else "op-unsupported"


def _decomposed(call: Call) -> Any:
    from torch._decomp import decomposition_table

    if call.name in ("cumsum", "cumprod"):
        raise TypeError("its decomposition takes memory for the square of its length")
    if "attention" in call.name and any(tensor.requires_grad for tensor in call.tensors):
        raise TypeError("its decomposition gives other statistics than the backward kernel reads")
    result = decomposition_table[call.op](*call.args, **call.kwargs)
    if result is NotImplemented:
        raise TypeError("it has no decomposition for this call")
    if call.schema.form != "plain":
        return result
    if isinstance(result, tuple):
        return tuple(each if each is None else call.as_new(each) for each in result)
    return call.returning(result)


def _in_parts(call: Call) -> Any:
    """A kernel that all devices share, and that calls other ops."""
    keys = torch._C.DispatchKey
    shared = (keys.CompositeExplicitAutograd, keys.CompositeImplicitAutograd)
    key = next(key for key in shared if has_kernel(call.op, key))
    return call.op._op_dk(key, *call.args, **call.kwargs)


@functools.cache
def _lacks(device: Any, dtype: Any) -> bool:
    try:
        torch.empty(1, dtype=dtype, device=device)
    except (TypeError, RuntimeError):
        return True
    return False


def _is_inexact(dtype: Any) -> bool:
    return bool(dtype.is_floating_point or dtype.is_complex)
