"""Comparing, choosing, and logic on booleans and bits. All are exact."""

from typing import Any

import numpy as np

from devcheck.model.case import Domain
from devcheck.ops.domains import values, whole
from devcheck.ops.dtypes import Array
from devcheck.ops.parts import VALUE, binary, unary
from devcheck.ops.record import Op, OpFallback

_TRUTHS = whole(0, 2)
_SHIFTS = whole(0, 3)


def around_scalars(**given: Any) -> Domain:
    """Whole numbers that hit the scalar, or miss it by more than its rounding to the dtype."""
    scalars = [value for value in given.values() if type(value) in (int, float)]
    near = [int(s) + step for s in scalars if abs(s) < 100 and s == int(s) for step in (0, 1, -1)]
    clear = [n for n in (2, 0, 3, 1, -2, 0, -1) if not any(0 < abs(n - s) < 0.1 for s in scalars)]
    return values(*near, *clear) if scalars else whole(-2, 2)


def clamp(self: Array, min: Any = None, max: Any = None) -> Any:
    raised = self if min is None else np.maximum(self, min)
    return raised if max is None else np.minimum(raised, max)


def _finite(self: Array, nan: Any = None, posinf: Any = None, neginf: Any = None) -> Any:
    """The limits that stand in by default are never needed: a replay's inputs are finite."""
    return np.nan_to_num(self, nan=nan or 0, posinf=posinf, neginf=neginf)


_COMPARISONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}

OPS = [
    *(binary(name, compare, inputs=around_scalars) for name, compare in _COMPARISONS.items()),
    *(
        unary(test.__name__, test)
        for test in (np.isnan, np.isinf, np.isfinite, np.isposinf, np.isneginf, np.signbit)
    ),
    *(binary(f.__name__, f) for f in (np.maximum, np.minimum, np.fmax, np.fmin)),
    *(binary(f.__name__, f) for f in (np.bitwise_and, np.bitwise_or, np.bitwise_xor)),
    *(
        binary(f.__name__, f, inputs=_TRUTHS)
        for f in (np.logical_and, np.logical_or, np.logical_xor)
    ),
    unary("logical_not", np.logical_not, inputs=_TRUTHS),
    unary("bitwise_not", np.invert),
    binary("bitwise_left_shift __lshift__ __ilshift__", np.left_shift, inputs=_SHIFTS),
    binary("bitwise_right_shift __rshift__ __irshift__", np.right_shift, inputs=_SHIFTS),
    Op("where", lambda condition, self, other: np.where(condition, self, other)),
    Op(
        "masked_fill",
        lambda self, mask, value: np.where(mask, np.asarray(value).astype(self.dtype), self),
        fallbacks=[OpFallback("where", f"torch.where(mask, {VALUE}, self)")],
    ),
    Op(
        "clamp clamp_min clamp_max",
        clamp,
        fallbacks=[
            OpFallback(
                "where",
                """
                raised = self if min is None else torch.where(self < min, min, self)
                raised if max is None else torch.where(raised > max, max, raised)
                """,
            )
        ],
    ),
    Op("nan_to_num", _finite),
    Op("equal", lambda self, other: np.array_equal(self, other)),
]
