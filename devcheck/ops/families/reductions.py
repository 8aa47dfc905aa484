"""Sums, moments, norms and scans along dimensions."""

import math
from typing import Any

import numpy as np

from devcheck.ops.domains import magnitude, uniform, whole
from devcheck.ops.dtypes import HALVES, Array
from devcheck.ops.parts import Dims, at_least_one, axes, length, over_dims, roundings
from devcheck.ops.record import Function, Op, OpFallback
from devcheck.ops.tolerance import Tolerance

# On one side of zero, so that a total stands well above its own rounding.
_SUMMED = {"self": uniform(-0.5, 1)}
_NEAR_ONE = {"self": magnitude(0.98, 1.02)}


def _average(terms: Array, axis: Any, keepdims: bool, lost: float = 0) -> Any:
    """Unlike NumPy's mean, it prints no warning where there are too few terms."""
    return terms.sum(axis, keepdims=keepdims) / np.maximum(length(terms, axis) - lost, 0)


_mean = over_dims(_average)


def _summed(self: Array, dim: Dims, sizes: Any) -> Tolerance:
    """For a sum in any order."""
    return Tolerance(ulps=roundings(length(self, dim)), scale=sizes, stored=1)


def _total(names: str, function: Function, **fields: Any) -> Op:
    reference = over_dims(function)
    return Op(
        names,
        reference,
        lambda self, dim, keepdim: _summed(self, dim, reference(abs(self), dim, keepdim)),
        inputs=_SUMMED,
        complex=True,
        **fields,
    )


def _variance(self: Array, dim: Dims = None, correction: Any = None, keepdim: bool = False) -> Any:
    lost = 1 if correction is None else correction
    return _average(abs(self - _mean(self, dim, True)) ** 2, axes(self, dim), keepdim, lost)


def _deviation(self: Array, dim: Dims = None, correction: Any = None, keepdim: bool = False) -> Any:
    return np.sqrt(_variance(self, dim, correction, keepdim))


def _moments(self: Array, dim: Dims = None, correction: Any = None, keepdim: bool = False) -> Any:
    return _variance(self, dim, correction, keepdim), _mean(self, dim, keepdim)


def _deviation_bound(self: Array, dim: Dims, keepdim: bool, factor: Any = 1) -> Tolerance:
    return _summed(self, dim, 3 * np.sqrt(_mean(abs(self) ** 2, dim, keepdim)) * factor)


def _variance_bound(self: Array, dim: Dims, correction: Any, keepdim: bool) -> Tolerance:
    """That of Welford's algorithm and of two passes: the mean's rounding, times the spread."""
    least = 1e-6 * _mean(abs(self), dim, keepdim)
    return _deviation_bound(self, dim, keepdim, _deviation(self, dim, correction, keepdim) + least)


def _norm(self: Array, ord: float = 2, dim: Dims = None, keepdim: bool = False) -> Any:
    sizes, over = np.abs(self), {"axis": axes(self, dim), "keepdims": keepdim}
    if math.isinf(ord):
        return sizes.max(**over) if ord > 0 else sizes.min(**over)
    return (sizes**ord).sum(**over) ** (1 / ord) if ord else (sizes != 0).sum(**over) * 1.0


def _scan(function: Function) -> Function:
    return lambda self, dim: function(np.atleast_1d(self), dim).reshape(self.shape)


def _half_steps(self: Array, dim: int, dtype: str) -> float:
    """CUDA keeps a half type's running total in that type, within each of its blocks."""
    return min(roundings(length(self, dim)) / 2, 16) if dtype in HALVES else 0


def _product_bound(self: Array, dim: Dims) -> Tolerance:
    """CUDA multiplies in the operand's own dtype, and every step rounds."""
    return Tolerance(ulps=roundings(length(self, dim)), stored=roundings(length(self, dim)) / 2)


_cumsum = _scan(np.cumsum)
_SHIFTED_SUMS = """
    wide = torch.promote_types(self.dtype, torch.float32)
    is_whole = not (self.is_floating_point() or self.is_complex())
    sums, step = self.to(torch.int64 if is_whole else wide).movedim(dim, 0), 1
    while step < len(sums):
        sums, step = torch.cat([sums[:step], sums[step:] + sums[:-step]]), step * 2
    sums.movedim(0, dim).to(torch.int64 if is_whole else self.dtype)
"""
_SHIFTED_PRODUCTS = _SHIFTED_SUMS.replace("] + ", "] * ").replace("sums", "products")

OPS = [
    _total("sum", np.sum),
    _total("nansum", np.nansum),
    _total(
        "mean",
        _average,
        fallbacks=[
            OpFallback(
                "sum",
                """
                total = self.sum(dim, keepdim, dtype=torch.promote_types(self.dtype, torch.float32))
                (total / (self.numel() // max(total.numel(), 1))).to(self.dtype)
                """,
            )
        ],
    ),
    Op("trace", lambda self: np.trace(self), lambda self: _summed(self, 0, np.trace(abs(self)))),
    Op("var", _variance, _variance_bound),
    Op("std", _deviation, _deviation_bound),
    Op(
        "var_mean",
        _moments,
        lambda self, dim, correction, keepdim: (
            _variance_bound(self, dim, correction, keepdim),
            _summed(self, dim, _mean(abs(self), dim, keepdim)),
        ),
    ),
    Op(
        "linalg_vector_norm norm",
        _norm,
        lambda self, ord, dim: Tolerance(
            ulps=roundings(length(self, dim)) + 32, stored=1 if ord in (1, 2) else 4
        ),
        aliases={"p": "ord"},
        complex=True,
    ),
    Op("prod", over_dims(np.prod), _product_bound, inputs=_NEAR_ONE),
    Op(
        "cumprod",
        _scan(np.cumprod),
        _product_bound,
        inputs=_NEAR_ONE,
        fallbacks=[OpFallback("shifted products", _SHIFTED_PRODUCTS, lambda self: self.ndim)],
    ),
    Op(
        "cumsum",
        _cumsum,
        lambda self, dim, dtype: Tolerance(
            roundings(length(self, dim)), _cumsum(abs(self), dim), _half_steps(self, dim, dtype)
        ),
        fallbacks=[OpFallback("shifted sums", _SHIFTED_SUMS, lambda self: self.ndim)],
        complex=True,
    ),
    Op(
        "logcumsumexp",
        _scan(np.logaddexp.accumulate),
        lambda self, dim, dtype: Tolerance(
            4 * roundings(length(self, dim)), at_least_one, _half_steps(self, dim, dtype)
        ),
    ),
    Op("any _is_any_true", over_dims(np.any), inputs=whole(0, 2)),
    Op("all _is_all_true", over_dims(np.all), inputs=whole(0, 2)),
    Op(
        "count_nonzero",
        lambda self, dim=None: np.count_nonzero(self, axes(self, dim)),
        inputs=whole(-2, 2),
    ),
]
