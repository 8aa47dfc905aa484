"""Sorting, ranking and counting. Where an index is returned, no two values are equal."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from devcheck.authoring import (
    NUMBERS,
    Array,
    Choices,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    distinct,
    ending_in,
    values,
    whole,
)

from ._along import IMAGE, INDEXED, UNTIED, along_dimension
from ._axes import choices, long_integers, medium, torch_only, wide_dtypes
from ._values import CROWDED, PAST_15_BITS, PAST_16_BITS, WIDE

_RARELY_COUNTED = ("float16", "bfloat16", "float64", "int16", "int8", "uint8")
# With no ties, the order is the same either way.
_UNSTABLE = {"stable": [False]}
_TIED = choices({"x": whole(-2, 2)}, "values=tied", dim=(), stable=())
_WEIGHTED = Variant(
    "weights=given",
    {"weights": Tensor((63,), whole(-4, 4), "float32")},
    replace={"returns": ("float32",)},
)
_PAIRS = values(1, -2, 3, 0, -4)

# Where any order is right, the CPU brings them into one.
_TOP = """
    top, places = torch.topk(x, k, dim, largest, sorted)
    if not sorted:
        top, order = top.cpu().sort(dim, largest)
        places = places.cpu().gather(dim, order)
    top, places
"""
_TOP_CALL = {"torch": _TOP, "op": "topk(x, k, dim, largest)", "returns": INDEXED}


def _ranking(name: str, torch: str, op: str, **fields: Any) -> Probe:
    return along_dimension(
        name, torch=torch, op=op, x=UNTIED, many=_PAIRS, out=None, dtypes=NUMBERS, **fields
    )


RANKINGS = [
    _ranking(
        "sort",
        "tuple(torch.sort(x, dim=dim, stable=stable))",
        "sort(x, dim)",
        arguments={"stable": True},
        others=_UNSTABLE,
        more=[_TIED],
        returns=INDEXED,
        rare_dtypes=("bool",),
        variants=[
            torch_only(
                "order=descending",
                {},
                torch="tuple(torch.sort(x, dim, descending=True))",
                op="sort(x, dim, True)",
            )
        ],
    ),
    _ranking(
        "argsort",
        "torch.argsort(x, dim=dim, stable=stable)",
        "sort(x, dim)[1]",
        arguments={"stable": True},
        others=_UNSTABLE,
        more=[_TIED],
        rare_dtypes=("bool",),
        returns=("int64",),
        backward=(),
        variants=[long_integers({"x": CROWDED})],
    ),
    # Which of equal values is named is unspecified, so indices are judged by what they point at.
    _ranking(
        "topk",
        "top = torch.topk(x, 2, dim)\ntop.values, x.cpu().take_along_dim(top.indices.cpu(), dim)",
        "topk(x, 2, dim)[0, 0]",
        choices=[
            choices(
                {"x": (5, 5, 5), "k": 2},
                replace=_TOP_CALL,
                k=[0, 5],
                sorted=[False],
            ),
            choices(
                {"x": IMAGE, "k": 1},
                "k=1",
                _TOP_CALL,
                dim=(),
                sorted=(),
            ),
            choices(
                {"x": IMAGE, "k": 3, "sorted": False},
                "k=3,sorted=false",
                _TOP_CALL,
                dim=(),
                sorted=(),
            ),
        ],
        arguments={"largest": True, "sorted": True},
        variants=[
            torch_only(
                "k=many",
                {},
                torch="tuple(torch.topk(x, 20, dim, largest=False))",
                op="topk(x, 20, dim, False)",
                returns=INDEXED,
            )
        ],
    ),
    _ranking(
        "median",
        "torch.median(x, dim).values",
        "median(x, dim)[0]",
        variants=[torch_only("dim=all", {"x": (6, 9)}, torch="x.median()", op="median(x)")],
    ),
    _ranking("kthvalue", "torch.kthvalue(x, 2, dim).values", "kthvalue(x, 2, dim)[0]", full=True),
    _ranking("msort", "torch.msort(x)", "sort(x, 0)[0]", backward=(), choices=(), full=True),
    Probe(
        "quantile",
        inputs={"x": Tensor((7, 33), UNTIED)},
        torch="torch.quantile(x, 0.7, 1)",
        reference=lambda x: np.quantile(x, 0.7, 1),
        # The rank is rounded, which moves the answer by as much of the range.
        tolerance=Tolerance(ulps=2 * 33, scale=lambda x: abs(x).max()),
        dtypes=("float32", "float64"),
        backward=("x",),
        full=True,
    ),
]


def _counting(
    name: str,
    torch: str,
    op: str | None,
    x: Any,
    hard: Any,
    dtypes: Sequence[str],
    others: Any = None,
    variants: Sequence[Variant] = (),
    **fields: Any,
) -> Probe:
    return Probe(
        name,
        inputs={"x": Tensor((63,), x), **(others or {})},
        torch=torch,
        op=op,
        dtypes=dtypes,
        variants=[
            Variant("size=empty", {"x": (0,)}),
            medium({"x": (PAST_15_BITS,)}, dtypes),
            Variant("size=large", {"x": (PAST_16_BITS,)}),
            Variant("values=wide", {"x": Tensor((64,), hard)}, wide_dtypes(dtypes)),
            *variants,
        ],
        **fields,
    )


def _as_asked(
    found: Any, places: Any, counts: Any, return_inverse: bool, return_counts: bool
) -> Any:
    return found, *[places] * return_inverse, *[counts] * return_counts


def _distinct(x: Array, return_inverse: bool, return_counts: bool, dim: Any = None) -> Any:
    found, places, counts = np.unique(x, False, True, True, dim)
    places = places.reshape(x.shape if dim is None else -1)
    return _as_asked(found, places, counts, return_inverse, return_counts)


def _runs(
    x: Array, return_inverse: bool = False, return_counts: bool = True, dim: Any = None
) -> Any:
    items = x.reshape(-1) if dim is None else np.moveaxis(x, dim, 0)
    differs = (items[1:] != items[:-1]).any(tuple(range(1, items.ndim)))
    is_start = np.concatenate([[True], differs])[: len(items)]
    starts, places = np.flatnonzero(is_start), np.cumsum(is_start) - 1
    counts = np.diff(starts, append=len(items))
    places = places.reshape(x.shape if dim is None else -1)
    return _as_asked(x.take(starts, dim), places, counts, return_inverse, return_counts)


def _asking(name: str, reference: Any) -> Choices:
    """Both rows and columns repeat, some of them side by side."""
    x = Tensor((4, 4), values(2, 2, 1, 2, 2, 2, 1, 2, 0, 0, 3, 0, 2, 2, 1, 2))
    return choices(
        {"x": x, "return_inverse": False, "return_counts": False},
        "shape=matrix",
        {"torch": f"torch.{name}(x)", "op": None, "reference": reference},
        dim=[0, -1],
        return_inverse=[True],
        return_counts=[True],
    )


COUNTS = [
    _counting(
        "unique",
        "torch.unique(x, return_inverse=True, return_counts=True)",
        "_unique2(x)",
        whole(-9, 9),
        WIDE,
        ("int64", "int32", "float32"),
        rare_dtypes=(*_RARELY_COUNTED, "bool"),
        returns=(None, "int64", "int64"),
        choices=[_asking("unique", _distinct)],
        variants=[
            Variant("size=scalar", {"x": ()}),
            torch_only(
                "sorted=false",
                {},
                torch="torch.unique(x, sorted=False).cpu().sort().values",
                op="_unique2(x)[0]",
            ),
        ],
    ),
    _counting(
        "unique_consecutive",
        "torch.unique_consecutive(x, return_counts=True)",
        None,
        whole(-1, 1),
        WIDE,
        ("int64", "int32", "float32"),
        rare_dtypes=(*_RARELY_COUNTED, "bool"),
        returns=INDEXED,
        reference=_runs,
        variants=[Variant("size=scalar", {"x": ()})],
        choices=[_asking("unique_consecutive", _runs)],
    ),
    _counting(
        "bincount",
        "torch.bincount(x, minlength=minlength)",
        "bincount(x, minlength=minlength)",
        whole(0, 9),
        ending_in(whole(0, 9), PAST_16_BITS),
        ("int64", "int32"),
        rare_dtypes=("int16", "int8", "uint8"),
        returns=("int64",),
        arguments={"minlength": 12},
        choices=[choices(minlength=[0], weights=[_WEIGHTED])],
    ),
    _counting(
        "isin",
        "torch.isin(x, wanted)",
        "isin(x, wanted)",
        whole(-9, 9),
        # Equal to wanted values in their low bits.
        values(3, 3 + 2**16, 3 + 2**24, -2, -2 - 2**30),
        ("int64", "int32", "float32"),
        {"wanted": Tensor((4,), values(3, -2, 0, 8))},
        [
            Variant("other=scalar", {"wanted": 3}),
            Variant("size=scalar", {"x": (), "wanted": ()}),
            Variant("size=none-wanted", {"wanted": (0,)}),
        ],
        rare_dtypes=_RARELY_COUNTED,
        out="torch.isin(x, wanted, out=out)",
        choices=[
            choices(
                {"x": distinct(-31, 31)},
                assume_unique=[True],
                # Many are found by sorting.
                wanted=[Variant("other=many", {"wanted": Tensor((41,), distinct(-60, 60))}), -2],
            )
        ],
    ),
    _counting(
        "histc",
        "torch.histc(x, 5, -9.5, 10.5)",
        None,
        whole(-9, 9),
        whole(-30, 30),
        ("float32", "float64"),
        reference=lambda x: np.histogram(x, 5, (-9.5, 10.5))[0] * 1.0,
        full=True,
    ),
]
