"""GPUs have more kernels for 16-bit floats than the CPU. Under --on-cpu those run in float32."""

from __future__ import annotations

import re
from typing import Any

import torch
from torch.utils._pytree import tree_map

from ..calls import tensors_in

_HALVES = (torch.float16, torch.bfloat16)
_WHOLE = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
_LACKS_THE_DTYPE = re.compile(r"not implemented for '\w+'|[Uu]nsupported dtype")


def retry_in_float32(
    error: RuntimeError, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Raises the error again unless only the CPU would have had it."""
    # A mixture of experts counts its tokens so, on CUDA.
    lacking = _WHOLE if "histc" in str(func) else _HALVES
    half = next((each.dtype for each in tensors_in(args) if each.dtype in lacking), None)
    is_mixed_norm = "batch_norm" in str(func) and "scalar type" in str(error)
    if half is None or not (is_mixed_norm or _LACKS_THE_DTYPE.search(str(error))):
        raise error
    widened: dict[int, tuple[Any, Any]] = {}

    def widen(value: Any) -> Any:
        if not (isinstance(value, torch.Tensor) and value.dtype in lacking):
            return torch.float32 if value is half else value
        wide = value.float()
        widened[id(wide)] = wide, value
        return wide

    def narrow(value: Any) -> Any:
        if id(value) in widened:
            return widened[id(value)][1]
        return value.to(half) if getattr(value, "dtype", None) == torch.float32 else value

    wide_args, wide_kwargs = tree_map(widen, (args, kwargs))
    result = func(*wide_args, **wide_kwargs)
    if hasattr(func, "_schema") and func._schema.is_mutable:
        for wide, given in widened.values():
            if not torch.equal(wide, given.float()):
                given.copy_(wide)
    return tree_map(narrow, result)
