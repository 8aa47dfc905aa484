"""The dtypes of `model.dtypes` in NumPy, and the groups that probes run in."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from devcheck.model.dtypes import DTYPES

Array = NDArray[Any]

HALVES = ("float16", "bfloat16")
FLOATS = ("float32", *HALVES, "float64")
SIGNED = ("int64", "int32", "int16", "int8")
INTEGERS = (*SIGNED, "uint8")
COMPLEX = ("complex64", "complex128")
NUMBERS = (*FLOATS, *INTEGERS)
ALL = (*NUMBERS, "bool", *COMPLEX)


@functools.cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    """NumPy has no bfloat16, so we hold one as the float32 of the same value.

    The ml_dtypes package has the type, but takes half as long to import as torch does.
    """
    return np.dtype("float32" if _limits(name) else _cut_from(name) or name)


@functools.cache
def is_inexact(name: str) -> bool:
    return _kind(name) in ("float", "complex")


@functools.cache
def real_part(name: str) -> str:
    return f"float{DTYPES[name].bits}" if _kind(name) == "complex" else name


@functools.cache
def widest(name: str) -> str:
    """The dtype in which references see values of this one."""
    return {"complex": "complex128", "float": "float64", "bool": "bool"}.get(_kind(name), "int64")


@functools.cache
def epsilon(name: str) -> float:
    return 2.0 ** (1 - DTYPES[name].precision)


@functools.cache
def smallest_normal(name: str) -> float:
    return float((_limits(name) or [np.finfo(numpy_dtype(name)).tiny])[0])


@functools.cache
def value_range(name: str) -> tuple[float, float]:
    if name == "bool":
        return 0, 1
    if own := _limits(name):
        return -own[1], own[1]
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
        if _limits(name):
            return _decoded(_encoded(narrowed, name), name)
        if not _cut_from(name):
            return narrowed
        word, cut = _upper_bits(name)
        bits, one = narrowed.view(word), word(1)
        nearest_even = (bits + ((one << cut - one) - one) + (bits >> cut & one)) >> cut << cut
        return np.where(np.isnan(narrowed), narrowed, nearest_even.view(narrowed.dtype))


def pack(values: Array, name: str) -> Array:
    """Narrowed values with the bits that a device has for them."""
    if _limits(name):
        return _encoded(values, name)
    if not _cut_from(name):
        return values
    word, cut = _upper_bits(name)
    return np.asarray(values.view(word) >> cut, f"uint{DTYPES[name].bits}")


def unpack(data: bytes | bytearray, name: str) -> Array:
    if _limits(name):
        return _decoded(np.frombuffer(data, np.uint8), name)
    if not _cut_from(name):
        return np.frombuffer(data, numpy_dtype(name))
    word, cut = _upper_bits(name)
    bits: Array = np.frombuffer(data, f"uint{DTYPES[name].bits}").astype(word) << cut
    return bits.view(numpy_dtype(name))


def _kind(name: str) -> str:
    return DTYPES[name].kind if name in DTYPES else ""


def _cut_from(name: str) -> str | None:
    return DTYPES[name].cut_from if name in DTYPES else None


def _limits(name: str) -> tuple[float, float] | None:
    return DTYPES[name].limits if name in DTYPES else None


@functools.cache
def _byte_values(name: str) -> Array:
    """What each byte stands for. Where no value is past the largest, NaN takes the place of -0."""
    least, most = smallest_normal(name), value_range(name)[1]
    exponents, fractions = np.divmod(np.arange(128), round(1 / epsilon(name)))
    sizes = (
        least * ((exponents > 0) + fractions * epsilon(name)) * 2.0 ** np.maximum(exponents - 1, 0)
    )
    table = np.concatenate([sizes, -sizes]).astype(np.float32)
    table[abs(table) > most if sizes[-1] > most else 128] = np.nan
    return table


def _encoded(values: Array, name: str) -> Array:
    """The nearest byte, or of two the even one. Releases differ on what overflows; here, NaN."""
    table = _byte_values(name)
    sizes = table[:128][np.isfinite(table[:128])]
    edges = (sizes + np.append(sizes[1:], 2 * sizes[-1] - sizes[-2])) / 2
    below, above = (np.searchsorted(edges, abs(values), side) for side in ("left", "right"))
    codes = np.where(below % 2, above, below)
    signed = codes + 128 * ((values < 0) & (codes > 0))
    return np.where(codes < len(sizes), signed, np.isnan(table).argmax()).astype(np.uint8)


def _decoded(codes: Array, name: str) -> Array:
    return np.asarray(_byte_values(name)[codes])


def _upper_bits(name: str) -> tuple[Any, Any]:
    """The unsigned type of the float that holds it, and how many of that one's bits it lacks."""
    width = 8 * numpy_dtype(name).itemsize
    word = np.dtype(f"uint{width}").type
    return word, word(width - DTYPES[name].bits)


def _cast(values: Array, name: str) -> Array:
    """NumPy would print a warning as it drops an imaginary part."""
    return (values if _kind(name) in ("complex", "bool") else values.real).astype(numpy_dtype(name))
