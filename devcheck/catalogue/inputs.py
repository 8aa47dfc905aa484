"""An operand's buffer: its values laid out by its strides, with guards everywhere else."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from devcheck.model.case import Operand
from devcheck.ops import domains, dtypes
from devcheck.ops.dtypes import Array

# Not zero, so that a read outside the operand changes the answer. float8 rounds it.
GUARD = 113
_TRAILING_GUARDS = 32
_SHARED = 1024


def operand_values(operand: Operand, seed: int) -> Array:
    """The values in the operand's dtype and shape. A dimension of stride 0 repeats one slice."""
    stored = tuple(
        min(size, 1) if stride == 0 else size
        for size, stride in zip(operand.shape, operand.strides, strict=True)
    )
    values = domains.generate(operand.domain, operand.dtype, stored, f"{seed}/{operand.name}")
    return values if stored == operand.shape else np.broadcast_to(values, operand.shape)


def buffer_length(operand: Operand) -> int:
    """In elements. A multiple of 8, since GPU APIs copy whole words."""
    reach = sum(
        max(n - 1, 0) * step for n, step in zip(operand.shape, operand.strides, strict=True)
    )
    return (operand.offset + reach + _TRAILING_GUARDS) // 8 * 8 + 8


def guarded_buffer(operand: Operand, values: Array) -> Array:
    buffer = np.empty(buffer_length(operand), dtypes.numpy_dtype(operand.dtype))
    buffer.fill(_guard(operand.dtype))
    operand_view(operand, buffer)[...] = values
    return buffer


def seeded_buffer(operand: Operand, seed: int) -> Array:
    """Read-only, since most cases have the same small operands as others."""
    is_small = math.prod(operand.shape) < _SHARED and max(operand.strides, default=0) < _SHARED
    return (_shared_buffer if is_small else _seeded_buffer)(operand, seed)


def _seeded_buffer(operand: Operand, seed: int) -> Array:
    buffer = guarded_buffer(operand, operand_values(operand, seed))
    buffer.flags.writeable = False
    return buffer


_shared_buffer = functools.lru_cache(maxsize=4096)(_seeded_buffer)


@functools.cache
def _guard(dtype: str) -> Array:
    return dtypes.narrow(np.array(GUARD), dtype)


def operand_view(operand: Operand, buffer: Array) -> Array:
    return strided_view(buffer, operand.shape, operand.strides, operand.offset)


def strided_view(
    buffer: Array, shape: Sequence[int], strides: Sequence[int], offset: int = 0
) -> Array:
    size = buffer.itemsize
    byte_strides = [stride * size for stride in strides]
    return np.ndarray(shape, buffer.dtype, buffer, offset * size, byte_strides)
