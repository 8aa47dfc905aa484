"""Element types by torch's names, and what the judge needs to know of each."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

HALVES = ("float16", "bfloat16")
FLOATS = ("float32", *HALVES, "float64")
SIGNED = ("int64", "int32", "int16", "int8")
INTEGERS = (*SIGNED, "uint8")
COMPLEX = ("complex64", "complex128")
NUMBERS = (*FLOATS, *INTEGERS)
ALL = (*NUMBERS, "bool", *COMPLEX)

_REAL_PART = {"complex64": "float32", "complex128": "float64"}
# A bfloat16 is the upper half of a float32.
_HALF = np.uint32(16)


@functools.cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    """NumPy has no bfloat16, so we hold one as the float32 of the same value.

    The ml_dtypes package has the type, but takes half as long to import as torch does.
    """
    return np.dtype("float32" if name == "bfloat16" else name)


def is_inexact(name: str) -> bool:
    return name in FLOATS or name in COMPLEX


def real_part(name: str) -> str:
    return _REAL_PART.get(name, name)


def widest(name: str) -> str:
    """The dtype in which references see values of this one."""
    if name in COMPLEX:
        return "complex128"
    if name in FLOATS:
        return "float64"
    return name if name == "bool" else "int64"


@functools.cache
def epsilon(name: str) -> float:
    return 2.0**-7 if name == "bfloat16" else float(np.finfo(numpy_dtype(name)).eps)


@functools.cache
def smallest_normal(name: str) -> float:
    return float(np.finfo(numpy_dtype(name)).tiny)


@functools.cache
def value_range(name: str) -> tuple[float, float]:
    if name == "bool":
        return 0, 1
    if is_inexact(name):
        largest = (2 - epsilon(name)) * 2.0 ** (np.finfo(numpy_dtype(name)).maxexp - 1)
        return -largest, largest
    limits = np.iinfo(numpy_dtype(name))
    return int(limits.min), int(limits.max)


def widen(values: Array, name: str) -> Array:
    return _cast(values, widest(name))


def narrow(values: Array, name: str) -> Array:
    """Round to a float type, or wrap to an integer one, as a store on a device does."""
    with np.errstate(all="ignore"):
        narrowed = _cast(values, name)
        if name != "bfloat16":
            return narrowed
        bits = narrowed.view(np.uint32)
        nearest_even = (bits + np.uint32(0x7FFF) + (bits >> _HALF) % np.uint32(2)) >> _HALF << _HALF
        return np.where(np.isnan(narrowed), np.float32("nan"), nearest_even.view(np.float32))


def _cast(values: Array, name: str) -> Array:
    """NumPy would print a warning as it drops an imaginary part."""
    return (values if name in (*COMPLEX, "bool") else values.real).astype(numpy_dtype(name))


def pack(values: Array, name: str) -> Array:
    """Narrowed values with the bits that a device has for them."""
    return (values.view(np.uint32) >> _HALF).astype(np.uint16) if name == "bfloat16" else values


def unpack(data: bytes | bytearray, name: str) -> Array:
    if name != "bfloat16":
        return np.frombuffer(data, numpy_dtype(name))
    return (np.frombuffer(data, np.uint16).astype(np.uint32) << _HALF).view(np.float32)
