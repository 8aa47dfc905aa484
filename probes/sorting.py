"""Sorting, ranking and counting. Where an index is returned, no two values are equal."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from devcheck.authoring import (
    NUMBERS,
    Array,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    ending_in,
    values,
    whole,
)

from ._along import INDEXED, UNTIED, along_dimension
from ._axes import medium, torch_only, wide_dtypes
from ._values import PAST_15_BITS, PAST_16_BITS, WIDE

_RARELY_COUNTED = ("float16", "bfloat16", "float64", "int16", "int8", "uint8")
_PAIRS = values(1, -2, 3, 0, -4)


def _ranking(name: str, torch: str, op: str, **fields: Any) -> Probe:
    return along_dimension(
        name, torch=torch, op=op, x=UNTIED, many=_PAIRS, out=None, dtypes=NUMBERS, **fields
    )


RANKINGS = [
    _ranking(
        "sort",
        "tuple(torch.sort(x, dim=dim, stable=True))",
        "sort(x, dim)",
        returns=INDEXED,
        cpu_dtypes=("bool",),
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
        "torch.argsort(x, dim=dim, stable=True)",
        "sort(x, dim)[1]",
        cpu_dtypes=("bool",),
        returns=("int64",),
        backward=(),
    ),
    # Which of equal values is named is unspecified, so indices are judged by what they point at.
    _ranking(
        "topk",
        "top = torch.topk(x, 2, dim)\ntop.values, x.cpu().take_along_dim(top.indices.cpu(), dim)",
        "topk(x, 2, dim)[0, 0]",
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
    _ranking("median", "torch.median(x, dim).values", "median(x, dim)[0]"),
    _ranking("kthvalue", "torch.kthvalue(x, 2, dim).values", "kthvalue(x, 2, dim)[0]", full=True),
    _ranking("msort", "torch.msort(x)", "sort(x, 0)[0]", backward=(), full=True),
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
            Variant("values=wide", {"x": hard}, wide_dtypes(dtypes)),
            *variants,
        ],
        **fields,
    )


def _runs(x: Array) -> tuple[Array, Array]:
    starts = np.flatnonzero(np.concatenate([[True], x[1:] != x[:-1]])[: x.size])
    return x[starts], np.diff(starts, append=x.size)


COUNTS = [
    _counting(
        "unique",
        "torch.unique(x, return_inverse=True, return_counts=True)",
        "_unique2(x)",
        whole(-9, 9),
        WIDE,
        ("int64", "int32", "float32"),
        cpu_dtypes=(*_RARELY_COUNTED, "bool"),
        returns=(None, "int64", "int64"),
    ),
    _counting(
        "unique_consecutive",
        "torch.unique_consecutive(x, return_counts=True)",
        None,
        whole(-1, 1),
        WIDE,
        ("int64", "int32", "float32"),
        cpu_dtypes=(*_RARELY_COUNTED, "bool"),
        returns=INDEXED,
        reference=_runs,
    ),
    _counting(
        "bincount",
        "torch.bincount(x, minlength=12)",
        "bincount(x, minlength=12)",
        whole(0, 9),
        ending_in(whole(0, 9), PAST_16_BITS),
        ("int64", "int32"),
        cpu_dtypes=("int16", "int8", "uint8"),
        returns=("int64",),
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
        [Variant("other=scalar", {"wanted": 3})],
        cpu_dtypes=_RARELY_COUNTED,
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
