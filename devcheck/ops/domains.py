"""The values of an operand.

Reports store a domain and a seed in place of data, so a kind's values must never change.
"""

import functools
import hashlib
import math

import numpy as np

from devcheck.model.case import Domain
from devcheck.ops import dtypes
from devcheck.ops.dtypes import Array

# Larger operands repeat this many values, which keeps a reproducer short. It is a prime, so that
# no power-of-two mistake in an index lands on an equal value.
POOL = 509


def uniform(low: float, high: float) -> Domain:
    """Evenly spread. In an integer dtype, the whole numbers of that range that it holds."""
    return Domain("uniform", low, high)


def magnitude(low: float, high: float) -> Domain:
    """Either sign, with a size spread evenly over the exponents from `low` > 0 to `high`."""
    return Domain("magnitude", low, high)


def whole(low: int, high: int) -> Domain:
    """Whole numbers, both ends included, in any dtype. Sums of small ones are exact."""
    return Domain("whole", low, high)


def distinct(low: float, high: float) -> Domain:
    """Evenly spaced and shuffled: no ties, if the dtype can tell them apart."""
    return Domain("distinct", low, high)


def ascending(low: float, high: float) -> Domain:
    return Domain("ascending", low, high)


def values(*listed: float) -> Domain:
    """These, in row-major order, repeated to fill the shape."""
    return Domain("values", values=_storable(listed))


def positive_definite() -> Domain:
    """Symmetric matrices with eigenvalues between 1 and about 3."""
    return Domain("positive-definite")


def ending_in(domain: Domain, *tail: float) -> Domain:
    return Domain(domain.kind, domain.low, domain.high, domain.values, _storable(tail))


def generate(domain: Domain, dtype: str, shape: tuple[int, ...], key: str) -> Array:
    """Values in `dtype`. Equal arguments give equal values on every machine."""
    count = math.prod(shape)
    if count == 0:
        return np.zeros(shape, dtypes.numpy_dtype(dtype))
    if domain.kind == "positive-definite":
        return dtypes.narrow(_positive_definite(shape, key), dtype)
    if domain.kind in ("distinct", "ascending"):
        flat = _evenly_spaced(domain, dtype, count, key)
    else:
        pool = _pool(domain, dtype, key)
        flat = pool[:count] if count <= pool.size else np.tile(pool, count // pool.size + 1)[:count]
    if domain.tail:
        tail = _listed(domain.tail, dtype)[-count:]
        flat = np.concatenate([flat[: count - tail.size], tail])
    return flat.reshape(shape)


def ends(domain: Domain, dtype: str) -> tuple[float, float]:
    """Its low and its high end, within what the dtype holds."""
    least, most = dtypes.value_range(dtype)
    return min(max(domain.low, least), most), min(max(domain.high, least), most)


def random_fractions(key: str, count: int) -> Array:
    """Numbers in [0, 1) from a hash, which no NumPy release can change."""
    bits = np.frombuffer(hashlib.shake_128(key.encode()).digest(8 * count), "<u8")
    return np.asarray((bits >> np.uint64(11)).astype(np.float64) * 2.0**-53)


def _storable(numbers: tuple[float, ...]) -> tuple[int | float | str, ...]:
    return tuple(number if math.isfinite(number) else str(number) for number in numbers)


def _listed(numbers: tuple[int | float | str, ...], dtype: str) -> Array:
    parsed = [float(number) if isinstance(number, str) else number for number in numbers]
    return dtypes.narrow(np.array(parsed), dtype)


@functools.lru_cache(maxsize=4096)
def _pool(domain: Domain, dtype: str, key: str) -> Array:
    if domain.kind == "values":
        pool = _listed(domain.values, dtype)
    elif dtype in dtypes.COMPLEX:
        parts = _draw(domain, dtype, key) + 1j * _draw(domain, dtype, f"{key}/imaginary")
        pool = dtypes.narrow(parts, dtype)
    else:
        pool = dtypes.narrow(_draw(domain, dtype, key), dtype)
    pool.flags.writeable = False
    return pool


def _draw(domain: Domain, dtype: str, key: str) -> Array:
    fractions = random_fractions(key, POOL)
    low, high = ends(domain, dtype)
    if domain.kind == "magnitude" and dtype != "bool":
        sizes = np.exp(math.log(low) + fractions * (math.log(high) - math.log(low)))
        sizes = np.clip(sizes, low, high)
        if not dtypes.is_inexact(dtype):
            sizes = np.ceil(sizes)
        negative = (random_fractions(f"{key}/sign", POOL) < 0.5) & (
            dtypes.value_range(dtype)[0] < 0
        )
        return np.where(negative, -sizes, sizes)
    if domain.kind == "uniform" and dtypes.is_inexact(dtype):
        return np.asarray(low * (1 - fractions) + high * fractions)
    if dtype == "bool" and domain.kind == "magnitude":
        return np.ones(POOL)
    first = math.ceil(low)
    span = max(math.floor(high) - first, 0) + 1
    # Python's integers keep every bit of a wide range, which float64 would round away.
    bits = np.frombuffer(hashlib.shake_128(key.encode()).digest(8 * POOL), "<u8")
    return np.array([first + drawn % span for drawn in bits.tolist()])


@functools.lru_cache(maxsize=64)
def _evenly_spaced(domain: Domain, dtype: str, count: int, key: str) -> Array:
    least, most = dtypes.value_range(dtype)
    spaced = np.linspace(max(domain.low, least), min(domain.high, most), count)
    if domain.kind == "distinct":
        spaced = spaced[np.argsort(random_fractions(key, count), kind="stable")]
    spaced = dtypes.narrow(spaced if dtypes.is_inexact(dtype) else np.rint(spaced), dtype)
    spaced.flags.writeable = False
    return spaced


def _positive_definite(shape: tuple[int, ...], key: str) -> Array:
    factor = random_fractions(key, math.prod(shape)).reshape(shape) * 2 - 1
    size = shape[-1]
    product: Array = factor @ factor.swapaxes(-1, -2) / size + np.eye(size)
    return product
