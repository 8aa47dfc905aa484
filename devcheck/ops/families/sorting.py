"""Extremes, sorting, searching and counting. All are exact."""

import math
from typing import Any

import numpy as np

from devcheck.model.case import Domain
from devcheck.ops.domains import ascending, distinct, values, whole
from devcheck.ops.dtypes import Array
from devcheck.ops.families.indexing import along
from devcheck.ops.parts import axes, over_dims
from devcheck.ops.record import Function, Op, OpFallback

_FEW = whole(-2, 2)
_SEARCHED = values(-5, 0, 4, 1, -2, 3, 5)


def untied(tensor: Any) -> Domain:
    reach = 4 if "float" in tensor.dtype else max(math.prod(tensor.shape), 4)
    return distinct(-reach, reach)


def _extremes(name: str, pick: Function, position: Function, pairwise: np.ufunc) -> list[Op]:
    """max, amax, argmax and cummax, or their counterparts."""

    def extreme(self: Array, dim: Any = None, keepdim: bool = False, other: Any = None) -> Any:
        if other is not None:
            return pairwise(self, other)
        if dim is None:
            return pick(self)
        return tuple(f(self, axes(self, dim), keepdims=keepdim) for f in (pick, position))

    def running(self: Array, dim: int) -> tuple[Array, ...]:
        """Of equal elements, torch gives the last one's position."""
        line = np.moveaxis(np.atleast_1d(self), dim, -1)
        best = pairwise.accumulate(line, -1)
        positions = np.maximum.accumulate((line == best) * np.arange(line.shape[-1]), -1)
        return tuple(np.moveaxis(each, -1, dim).reshape(self.shape) for each in (best, positions))

    both = f"self.a{name}(dim, keepdim), self.arg{name}(dim, keepdim)"
    apart = OpFallback(
        f"a{name}", f"self.a{name}() if dim is None else ({both})", lambda other: other is None
    )
    together = OpFallback(name, f"self.{name}(dim, keepdim).indices", lambda dim: dim is not None)
    return [
        Op(name, extreme, inputs=untied, fallbacks=[apart]),
        Op(f"a{name}", over_dims(pick)),
        Op(f"arg{name}", over_dims(position), inputs=untied, fallbacks=[together]),
        Op(f"cum{name}", running, inputs=untied),
    ]


def _sort(self: Array, dim: int = -1, descending: bool = False, stable: Any = None) -> Any:
    line = np.atleast_1d(self)
    order = np.argsort(line * -1 if descending else line, dim, kind="stable")
    return np.take_along_axis(line, order, dim).reshape(self.shape), order.reshape(self.shape)


def _topk(self: Array, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    return tuple(each[along(each, dim, slice(k))] for each in _sort(self, dim, largest))


def _kth_value(self: Array, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    where = along(self, dim, slice(k - 1, k) if keepdim else k - 1)
    return tuple(each[where] for each in _sort(self, dim))


def _median(self: Array, dim: int | None = None, keepdim: bool = False) -> Any:
    if dim is None:
        return _median(self.ravel(), 0)[0]
    return _kth_value(self, (np.atleast_1d(self).shape[dim] + 1) // 2, dim, keepdim)


def _search(
    sorted_sequence: Array,
    self: Any,
    out_int32: bool = False,
    right: bool = False,
    side: Any = None,
    sorter: Any = None,
) -> Any:
    if sorted_sequence.ndim > 1:
        sorters = [None] * len(self) if sorter is None else sorter
        rows = zip(sorted_sequence, self, sorters, strict=True)
        return np.array([_search(edges, row, False, right, side, by) for edges, row, by in rows])
    return np.searchsorted(sorted_sequence, self, side or ("right" if right else "left"), sorter)


def _unique(
    self: Array, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False
) -> Any:
    return np.unique(self, return_inverse=True, return_counts=True)


_TOP_BY_SORT = "tuple(each.narrow(dim, 0, k) for each in self.sort(dim, largest))"
_EACH_EXTREME = """
    dims = tuple(range(self.dim())) if dim is None else dim
    self.amin(dims, keepdim), self.amax(dims, keepdim)
"""
_COMPARE_WITH_EACH = """
    tested = torch.as_tensor(test_elements, device=elements.device).reshape(-1)
    (elements.unsqueeze(-1) == tested).any(-1) != invert
"""

OPS = [
    *_extremes("max", np.max, np.argmax, np.maximum),
    *_extremes("min", np.min, np.argmin, np.minimum),
    Op(
        "aminmax",
        lambda self, dim=None, keepdim=False: tuple(
            over_dims(function)(self, dim, keepdim) for function in (np.min, np.max)
        ),
        fallbacks=[OpFallback("amin and amax", _EACH_EXTREME)],
    ),
    Op("sort", _sort, inputs=untied),
    Op(
        "topk",
        _topk,
        inputs=untied,
        fallbacks=[OpFallback("sort", _TOP_BY_SORT, lambda self: self.ndim)],
    ),
    Op("kthvalue", _kth_value, inputs=untied),
    Op("median", _median, inputs=untied),
    Op(
        "searchsorted bucketize",
        _search,
        aliases={"boundaries": "sorted_sequence"},
        inputs={"sorted_sequence": ascending(-4, 4), "self": _SEARCHED},
        holds=lambda sorted_sequence, sorter=None: len(sorted_sequence.shape) == 1 and not sorter,
    ),
    Op(
        "isin",
        lambda elements, test_elements, invert=False: np.isin(
            elements, test_elements, invert=invert
        ),
        aliases={"element": "elements", "test_element": "test_elements"},
        inputs=_FEW,
        fallbacks=[
            OpFallback(
                "compare with each",
                _COMPARE_WITH_EACH,
                lambda elements: isinstance(elements, np.ndarray),
            )
        ],
    ),
    Op("_unique2", _unique, inputs=_FEW),
    Op(
        "bincount",
        lambda self, weights=None, minlength=0: np.bincount(self, weights, minlength),
        inputs={"self": whole(0, 9), "weights": _FEW},
    ),
]
