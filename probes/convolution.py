"""Convolutions, and the unfolding that they are built from."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    INTEGERS,
    Array,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    values,
    whole,
)
from devcheck.ops.families.convolution import Windows, convolution
from devcheck.ops.parts import roundings

from ._axes import GPUS, integer_products, medium, torch_only
from ._kernels import REALS, kernel
from ._values import FACTORS, PAST_15_BITS, PAST_16_BITS, WIDE, spread

_SIZES = (4, 7, 9)


def _shared(rank: int, rows: int = 1) -> list[Variant]:
    def long(size: int, rows: int) -> dict[str, Any]:
        ones = (1,) * (rank + 1)
        return {
            "x": (rows, *ones[1:], size // rows + 2),
            "weight": (*ones, 3),
            "bias": (1,),
            "padding": 0,
        }

    return [
        Variant("size=empty", {"x": (0, 4, *_SIZES[-rank:])}),
        medium(long(PAST_15_BITS, 1)),
        Variant("size=large", long(PAST_16_BITS, rows)),
        Variant("values=wide", {"x": spread(0.5)}, FLOATS),
        torch_only("values=wide-weights", {"weight": spread(0.2), "bias": spread(0.2)}),
        *integer_products(("x", "weight", "bias")),
    ]


def _convolution(rank: int, variants: Sequence[Variant] = (), **fields: Any) -> Probe:
    call = f"F.conv{rank}d(x, weight, bias, stride, padding, dilation, groups)"
    kernel = (3,) * rank
    return Probe(
        f"conv{rank}d",
        inputs={
            "x": Tensor((2, 4, *_SIZES[-rank:]), FACTORS),
            "weight": Tensor((6, 4, *kernel), FACTORS),
            "bias": Tensor((6,), FACTORS),
        },
        arguments={"stride": 1, "padding": 1, "dilation": 1, "groups": 1},
        torch=call,
        op="convolution(x, weight, bias, [stride], [padding], [dilation], False, [0], groups)",
        cpu_dtypes=(*INTEGERS, "complex64"),
        backward=("x", "weight", "bias"),
        batched=("x",),
        variants=[
            Variant("stride=2", {"stride": 2, "padding": 0}),
            Variant("dilation=2", {"dilation": 2, "padding": 2}, full=rank == 3),
            Variant("groups=2", {"weight": (6, 2, *kernel), "groups": 2}, full=rank != 2),
            Variant(
                "groups=depthwise",
                {"weight": (4, 1, *kernel), "bias": (4,), "groups": 4},
                full=rank == 3,
            ),
            *_shared(rank),
            *variants,
        ],
        **fields,
    )


def _transposed_convolution(rank: int, **fields: Any) -> Probe:
    call = f"F.conv_transpose{rank}d(x, weight, bias, stride, padding)"
    return Probe(
        f"conv_transpose{rank}d",
        inputs={
            "x": Tensor((2, 4, *_SIZES[-rank:]), FACTORS),
            "weight": Tensor((4, 6, *[3] * rank), FACTORS),
            "bias": Tensor((6,), FACTORS),
        },
        arguments={"stride": 2, "padding": 1},
        torch=call,
        op="convolution(x, weight, bias, [stride], [padding], [1], True, [0], 1)",
        cpu_dtypes=("int64", "complex64"),
        backward=("x", "weight", "bias"),
        batched=("x",),
        # oneDNN takes a quarter of a second to generate code for one long row.
        variants=_shared(rank, rows=64),
        **fields,
    )


def _layer(x: tuple[int, ...], weight: tuple[int, ...], **arguments: int) -> dict[str, Any]:
    return {"x": x, "weight": weight, "bias": weight[:1], **arguments}


def _constant_convolution(x: Array, weight: Array, bias: Array) -> Any:
    one = convolution(x[:1, :1], weight[:1, :1], None, 1, 1, 1, False, 0, 1) * x.shape[1]
    return np.broadcast_to(one + bias[:, None, None], (len(x), len(weight), *one.shape[2:]))


def _magnitudes(
    x: Array, weight: Array, bias: Array, stride: Any, padding: Any, dilation: Any, groups: int
) -> Any:
    return convolution(abs(x), abs(weight), abs(bias), stride, padding, dilation, False, 0, groups)


_DIRECT_KERNEL = kernel(
    """
    let first: i32 = i1 / (weight_n0 / $groups) * weight_n1;
    var total: Acc = Acc(bias[i1]);
    for (var channel: i32 = 0; channel < weight_n1; channel++) {
        for (var tap: i32 = 0; tap < weight_n2 * weight_n3; tap++) {
            let down: i32 = tap / weight_n3;
            let across: i32 = tap % weight_n3;
            let row: i32 = i2 * $stride - $padding + down * $dilation;
            let column: i32 = i3 * $stride - $padding + across * $dilation;
            if (row >= 0 && row < x_n2 && column >= 0 && column < x_n3) {
                let pixel: Acc = Acc(x[i0, first + channel, row, column]);
                total += pixel * Acc(weight[i1, channel, down, across]);
            }
        }
    }
    out = T(total);
    """,
    REALS,
    tolerance=Tolerance(ulps=lambda weight: roundings(weight[0].size), scale=_magnitudes),
    # That one is for the algorithms of vendors' libraries.
    variants=[Variant("shape=tiled", dtypes=())],
)

CONVOLUTIONS = [
    _convolution(
        1,
        [
            Variant(
                "size=channels", _layer((1, 1, 2), (PAST_16_BITS, 1, 1), padding=0), ("float32",)
            ),
            Variant("kernel=long", _layer((1, 1, 1024), (2, 1, 499)), full=True),
        ],
    ),
    _convolution(
        2,
        [
            Variant("kernel=1", _layer((2, 16, 7, 9), (8, 16, 1, 1), padding=0)),
            # A vision transformer's first layer, with overlap.
            Variant("kernel=16", _layer((2, 1, 36, 26), (24, 1, 16, 16), stride=10, padding=0)),
            # Enough channels for tensor cores, Winograd and GEMM solvers.
            Variant("shape=tiled", _layer((1, 16, 32, 32), (32, 16, 3, 3)), ("float32", "float16")),
            # The depth of a diffusion model's layer, on a small image.
            torch_only("shape=deep", _layer((1, 640, 4, 4), (8, 640, 3, 3)), ("float16",)),
            Variant(
                "size=batch",
                _layer((PAST_16_BITS, 1, 1, 2), (1, 1, 1, 2), padding=0),
                ("float32",),
            ),
            # A diffusion model's layer, which has given blocks of NaN where smaller ones pass.
            Variant(
                "shape=diffusion",
                {
                    "x": Tensor((2, 640, 64, 64), values(0.5), layouts=()),
                    "weight": Tensor((640, 640, 3, 3), values(2**-6), layouts=()),
                    "bias": Tensor((640,), layouts=()),
                },
                ("float16",),
                full=True,
                replace={"reference": _constant_convolution, "kinds": GPUS, "kernel": None},
            ),
        ],
        kernel=_DIRECT_KERNEL,
    ),
    _convolution(3),
    _transposed_convolution(1),
    _transposed_convolution(2),
    _transposed_convolution(3, full=True),
]


def _unfolded(x: Array) -> Array:
    met = Windows((2, 3), 2, 1).patches(x)
    return met.reshape(len(x), x.shape[1] * 6, math.prod(met.shape[3:]))


def _folded(x: Array, size: tuple[int, int]) -> Array:
    counts = (size[0] - 1, size[1] - 1)
    columns = x.reshape(len(x), x.shape[1] // 4, 2, 2, *counts)
    result = np.zeros((*columns.shape[:2], *size))
    for (_, row, column), pixels in Windows((2, 2), 1, 0).taps(counts):
        result[pixels] += columns[:, :, row, column]
    return result


UNFOLDING = [
    Probe(
        "im2col",
        inputs={"x": Tensor((2, 3, 7, 9))},
        torch="F.unfold(x, (2, 3), padding=1, stride=2)",
        reference=_unfolded,
        backward=("x",),
        batched=("x",),
        variants=[
            Variant("size=empty", {"x": (0, 3, 7, 9)}),
            Variant("size=large", {"x": (1, 1, 1, PAST_16_BITS)}),
            Variant("values=wide", {"x": WIDE}, FLOATS),
        ],
    ),
    Probe(
        "col2im",
        # Sums of small whole numbers are exact.
        inputs={"x": Tensor((2, 12, 15), whole(-9, 9))},
        arguments={"size": (4, 6)},
        torch="F.fold(x, size, 2)",
        reference=_folded,
        backward=("x",),
        batched=("x",),
        variants=[
            Variant("size=empty", {"x": (0, 12, 15)}),
            Variant("shape=tiled", {"x": (2, 16, 64), "size": (9, 9)}),
            Variant("size=large", {"x": (1, 4, PAST_15_BITS), "size": (2, PAST_15_BITS + 1)}),
            torch_only("values=wide", {"x": whole(-(2**21), 2**21)}, ("float32",)),
        ],
    ),
]
