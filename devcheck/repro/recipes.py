"""Functions that a program carries, as they stand here, in place of a long list of values.

They mirror `devcheck.ops.domains`, whose POOL is 509, with the standard library of Python
3.9. `values.py` compares what they give with the case's very values.
"""

# Python 3.9's zip has no `strict`.
# ruff: noqa: B905

import hashlib
import math


def uniform(low: float, high: float, count: int, seed: str) -> list[float]:
    bits = memoryview(hashlib.shake_128(seed.encode()).digest(8 * 509)).cast("Q")
    fractions = [(bits[i % 509] >> 11) / 2**53 for i in range(count)]
    return [low * (1 - fraction) + high * fraction for fraction in fractions]


def integers(low: int, high: int, count: int, seed: str) -> list[int]:
    bits = memoryview(hashlib.shake_128(seed.encode()).digest(8 * 509)).cast("Q")
    return [low + bits[i % 509] % (high - low + 1) for i in range(count)]


def magnitudes(low: float, high: float, count: int, seed: str) -> list[float]:
    start, span = math.log(low), math.log(high) - math.log(low)
    pairs = zip(uniform(0, 1, count, seed), uniform(-1, 1, count, seed + "/sign"))
    return [math.copysign(math.exp(start + share * span), sign) for share, sign in pairs]


def spaced(low: float, high: float, count: int) -> list[float]:
    return [i * ((high - low) / (count - 1)) + low for i in range(count - 1)] + [high]


def shuffled(values: list[float], seed: str) -> list[float]:
    bits = memoryview(hashlib.shake_128(seed.encode()).digest(8 * len(values))).cast("Q")
    return [value for _, value in sorted(zip(bits, values))]
