"""Values and sizes that the families share."""

import functools
import math
from collections.abc import Callable

import numpy as np

from devcheck.authoring import Domain, distinct, ending_in, magnitude, uniform, values, whole
from devcheck.catalogue.probe import Values
from devcheck.ops.dtypes import is_inexact, smallest_normal, value_range
from devcheck.ops.parts import ORDINARY as ORDINARY

ByDtype = Callable[[str], Domain]

PAST_15_BITS = 2**15 + 1
PAST_16_BITS = 2**16 + 1
# Enough elements past the limit that a wrapped index shows, though some of them do not count.
WELL_PAST_16_BITS = PAST_16_BITS + 64

NONZERO = magnitude(0.5, 4)
POSITIVE = uniform(0.25, 4)
SPECIAL = values(math.inf, 1, -math.inf, 0, math.nan, -2, 3)
MASK = values(1, 0, 0, 1, 1, 0, 1, 0, 0, 0, 1)
# Steps of 1.5% through the range in which exponentials overflow, and kernels change method.
_LADDER = np.geomspace(10, 128, 172).round(3).tolist()
_EXTREMES = (3e6, -3e6, 2e4, -2e4, 300.5, -300.5, -30.25, -0.75, 5e-4, -5e-4)
# An operand of this many elements has room for them all.
ROOM = 192


@functools.cache
def ladder(turn: int = 0, first: tuple[float, ...] = (), times: float = 1) -> Domain:
    """Its steps out of order, after `first`. Each `turn` has another order."""
    steps = (_LADDER[(n * 37 + turn * 59) % len(_LADDER)] for n in range(len(_LADDER)))
    return values(*(each * times for each in (*first[turn:], *first[:turn], *steps)))


def every_range(turn: int = 0, times: float = 1) -> Domain:
    """A few values that are huge, negative or tiny, and then the ladder."""
    return ladder(turn, _EXTREMES, times)


@functools.cache
def spread(share: float) -> ByDtype:
    """Either sign, over this share of the dtype's exponents or bits.

    Shares that add up to less than 1 can be multiplied without overflow.
    """

    @functools.cache
    def domain(dtype: str) -> Domain:
        most = value_range(dtype)[1]
        if is_inexact(dtype):
            return magnitude(smallest_normal(dtype) ** share, most**share)
        limit = min(int(most**share), int(most))
        return whole(-limit, limit)

    return domain


@functools.cache
def positive_spread(share: float) -> ByDtype:
    @functools.cache
    def domain(dtype: str) -> Domain:
        return geometric(smallest_normal(dtype) ** share, value_range(dtype)[1] ** share)

    return domain


def geometric(low: float, high: float) -> Domain:
    return values(*np.geomspace(low, high, 127).tolist())


def by_kind(floats: Domain, integers: Domain) -> ByDtype:
    return lambda dtype: floats if is_inexact(dtype) else integers


@functools.cache
def with_ladder(hard: Values, step: int = 1) -> ByDtype:
    """In float32, values that span the ladder end with it. A `step` of -1 turns it round.

    bfloat16's end with one step, beside which a stray term shows: only they are also expanded.
    """

    @functools.cache
    def domain(dtype: str) -> Domain:
        given = hard if isinstance(hard, Domain) else hard(dtype)
        ends = [float(each) for each in given.values] or [given.low, given.high]
        spans = 0 < min(ends) <= _LADDER[0] and max(ends) >= _LADDER[-1]
        tail = {"float32": _LADDER[::step], "bfloat16": _LADDER[:1]}.get(dtype)
        return ending_in(given, *tail) if tail and spans else given

    return domain


def untied(count: int) -> ByDtype:
    """No two of `count` values are equal. Every dtype can hold 255 of them."""

    def domain(dtype: str) -> Domain:
        low = 0 if dtype == "uint8" else -(count // 2)
        # float64's have bits that float32 lacks.
        step = 1 / 7 if dtype == "float64" else 1 / 8 if is_inexact(dtype) else 1
        return distinct(low * step, (low + count - 1) * step)

    return domain


POSITIVE_RANGE = ladder(0, tuple(each for each in _EXTREMES if each > 0))
# Neighbours that any float would make equal.
CROWDED = values(*(2**55 + n * 89 % 251 for n in range(251)))
LONG = whole(-(2**55), 2**55)
# Nearly all that a dtype holds: a detour through a narrower one shows.
WIDE = spread(0.99)
UNIT = magnitude(1, 1)
# For sums of products. Each integer term counts, and a hundred of them still fit int8.
FACTORS = by_kind(ORDINARY, UNIT)
