"""Convolutions, and the unfolding that they are built from."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    INTEGERS,
    Array,
    Choices,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    values,
    whole,
)
from devcheck.ops.families.convolution import Windows, convolution
from devcheck.ops.parts import roundings

from ._axes import (
    COMPLEX64,
    GPUS,
    choices,
    integer_products,
    medium,
    only,
    ranges,
    tall,
    torch_only,
)
from ._kernels import REALS, kernel
from ._values import FACTORS, PAST_15_BITS, PAST_16_BITS, ROOM, WIDE, ladder, spread

_SIZES = (4, 7, 9)


def _alike(rank: int, **sizes: int) -> dict[str, tuple[int, ...]]:
    return {name: (size,) * rank for name, size in sizes.items()}


def _uneven(rank: int, *sizes: int) -> list[tuple[int, ...]]:
    return [sizes[-rank:]]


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


def _ranges(rank: int, channels: tuple[int, int]) -> Variant:
    x = (2, 4, *[(24,), (3, 8), (2, 2, 8)][rank - 1])
    return ranges({"x": x, "weight": (*channels, *[2] * rank), "bias": (ROOM,)}, ladder)


def _geometry(rank: int) -> Choices:
    """An even window, which "same" must pad unevenly."""
    window = (2, 3, 4)[-rank:]
    op = "convolution(x, weight, bias, stride, padding, dilation, False, [0], groups)"
    return only(
        choices(
            {"weight": (6, 4, *window), **_alike(rank, stride=1, padding=1, dilation=1)},
            replace={"op": op},
            bias=[None],
            stride=_uneven(rank, 2, 1, 3),
            padding=[*_uneven(rank, 1, 2, 0), "same", "valid"],
            dilation=_uneven(rank, 3, 1, 2),
            groups=[Variant("groups=2", {"weight": (6, 2, *window), "groups": 2})],
        ),
        lambda padding, stride: padding != "same" or max(stride) == 1,
    )


def _transposed_geometry(rank: int) -> Choices:
    options = "stride, padding, output_padding, groups, dilation"
    op = "convolution(x, weight, bias, stride, padding, dilation, True, output_padding, groups)"
    window = (2, 3, 4)[-rank:]
    return choices(
        {
            "weight": (4, 6, *window),
            "groups": 1,
            **_alike(rank, stride=2, padding=1, dilation=1, output_padding=0),
        },
        replace={
            "torch": f"F.conv_transpose{rank}d(x, weight, bias, {options})",
            "op": op,
        },
        bias=[None],
        stride=_uneven(rank, 2, 1, 3),
        padding=_uneven(rank, 1, 2, 0),
        output_padding=_uneven(rank, 1, 0, 1),
        dilation=_uneven(rank, 3, 1, 2),
        groups=[Variant("groups=2", {"weight": (4, 3, *window), "groups": 2})],
    )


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
        choices=[_geometry(rank)],
        default_backward=("float32", "float16") if rank == 2 else ("float32",),
        cpu_dtypes=INTEGERS,
        rare_dtypes=COMPLEX64,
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
            _ranges(rank, (ROOM, 4)),
            *variants,
        ],
        **fields,
    )


def _transposed_convolution(rank: int, variants: Sequence[Variant] = (), **fields: Any) -> Probe:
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
        choices=[_transposed_geometry(rank)],
        default_backward=("float32",),
        cpu_dtypes=("int64",),
        rare_dtypes=COMPLEX64,
        backward=("x", "weight", "bias"),
        batched=("x",),
        # oneDNN takes a quarter of a second to generate code for one long row.
        variants=[*_shared(rank, rows=64), _ranges(rank, (4, ROOM)), *variants],
        **fields,
    )


def _layer(x: tuple[int, ...], weight: tuple[int, ...], **arguments: int) -> dict[str, Any]:
    return {"x": x, "weight": weight, "bias": weight[:1], **arguments}


# Layers for which libraries have kernels of their own.
_OWN_KERNELS = {
    "kernel=1,stride=2": _layer((2, 16, 7, 9), (8, 16, 1, 1), padding=0, stride=2),
    "kernel=patches": _layer((2, 3, 9, 12), (8, 3, 4, 4), padding=0, stride=4),
    "groups=depthwise,stride=2": _layer((2, 4, 7, 9), (8, 1, 5, 5), groups=4, stride=2),
    "padding=past-kernel": {"padding": 4},
}


def _constant_convolution(x: Array, weight: Array, bias: Array) -> Any:
    one = convolution(x[:1, :1], weight[:1, :1], None, 1, 1, 1, False, 0, 1) * x.shape[1]
    return np.broadcast_to(one + bias[:, None, None], (len(x), len(weight), *one.shape[2:]))


def _magnitudes(
    x: Array, weight: Array, bias: Array, stride: Any, padding: Any, dilation: Any, groups: int
) -> Any:
    return convolution(abs(x), abs(weight), abs(bias), stride, padding, dilation, False, 0, groups)


def _batch(rank: int) -> Variant:
    ones = (1,) * (rank + 1)
    return Variant("size=batch", _layer((PAST_16_BITS, *ones), (1, *ones), padding=0), ("float32",))


def _upsampling(window: tuple[int, ...], stride: int, padding: int) -> Variant:
    """As a vocoder or a U-Net has it, with a window that is a multiple of the stride."""
    changes = {"weight": (4, 6, *window), "stride": stride, "padding": padding}
    return Variant(f"kernel={window[0]},stride={stride}", changes)


_VIDEO_PATCHES = Variant(
    "kernel=patches", _layer((5, 3, 2, 2, 2), (8, 3, 2, 2, 2), stride=2, padding=0)
)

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
            # A state-space model's causal layer.
            Variant(
                "groups=depthwise,padding=3",
                _layer((2, 8, 16), (8, 1, 4), groups=8, padding=3),
                ("float32", "bfloat16"),
            ),
            # A speech model's first layer.
            Variant("kernel=8,stride=5", _layer((2, 1, 64), (16, 1, 8), stride=5, padding=0)),
            Variant("kernel=1", _layer((2, 16, 9), (8, 16, 1), padding=0)),
            Variant("kernel=long", _layer((1, 1, 1024), (2, 1, 499)), full=True),
        ],
    ),
    _convolution(
        2,
        [
            Variant("kernel=1", _layer((2, 16, 7, 9), (8, 16, 1, 1), padding=0)),
            # A vision transformer's first layer, with overlap.
            Variant("kernel=16", _layer((2, 1, 36, 26), (24, 1, 16, 16), stride=10, padding=0)),
            *(torch_only(axis, changes) for axis, changes in _OWN_KERNELS.items()),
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
    _convolution(3, [_batch(3), _VIDEO_PATCHES]),
    _transposed_convolution(1, [_batch(1), _upsampling((16,), 8, 4)]),
    _transposed_convolution(2, [_batch(2), _upsampling((2, 2), 2, 0)]),
    _transposed_convolution(3, brief=True),
]


def _unfolded(x: Array, window: Any, dilation: Any, padding: Any, stride: Any) -> Array:
    met = Windows(window, stride, padding, dilation).patches(x)
    return met.reshape(len(x), x.shape[1] * math.prod(window), math.prod(met.shape[3:]))


def _folded(x: Array, size: Any, window: Any, dilation: Any, padding: Any, stride: Any) -> Any:
    windows = Windows(window, stride, padding, dilation)
    counts = windows.positions(size)
    columns = x.reshape(len(x), x.shape[1] // math.prod(window), *window, *counts)
    result = windows.padded(np.zeros((*columns.shape[:2], *size)))
    for (_, row, column), pixels in windows.taps(counts):
        result[pixels] += columns[:, :, row, column]
    return result[windows.inside(size)]


def _fold(axis: str, **changes: Any) -> Variant:
    """Its input has a column for each position of the window."""
    given = {"window": (2, 3), "dilation": 1, "padding": 0, "stride": 1, **changes}
    columns = math.prod(Windows(**given).positions((4, 6)).tolist())
    return Variant(axis, {"x": (2, 12, columns), **given})


UNFOLDING = [
    Probe(
        "im2col",
        inputs={"x": Tensor((2, 3, 7, 9))},
        arguments={"window": (2, 3), "dilation": 1, "padding": 1, "stride": 2},
        torch="F.unfold(x, window, dilation, padding, stride)",
        choices=[choices(window=[(3, 3)], dilation=[(2, 1)], padding=[(0, 2)], stride=[(1, 3)])],
        reference=_unfolded,
        backward=("x",),
        batched=("x",),
        variants=[
            Variant("size=empty", {"x": (0, 3, 7, 9)}),
            Variant("size=large", {"x": (1, 1, 1, PAST_16_BITS)}),
            Variant("values=wide", {"x": WIDE}, FLOATS),
            ranges({"x": (2, 3, 7, 9)}),
        ],
    ),
    Probe(
        "col2im",
        # Sums of small whole numbers are exact.
        inputs={"x": Tensor((2, 12, 15), whole(-9, 9))},
        arguments={"size": (4, 6), "window": (2, 2), "dilation": 1, "padding": 0, "stride": 1},
        torch="F.fold(x, size, window, dilation, padding, stride)",
        choices=[
            choices(
                window=[
                    _fold("dilation=2x1,padding=0x2", dilation=(2, 1), padding=(0, 2)),
                    _fold("dilation=1x2,stride=2x1", dilation=(1, 2), stride=(2, 1)),
                    _fold("padding=1x0,stride=1x3", padding=(1, 0), stride=(1, 3)),
                ]
            )
        ],
        reference=_folded,
        backward=("x",),
        batched=("x",),
        variants=[
            Variant("size=empty", {"x": (0, 12, 15)}),
            Variant("shape=tiled", {"x": (2, 16, 64), "size": (9, 9)}),
            Variant("size=large", {"x": (1, 4, PAST_15_BITS), "size": (2, PAST_15_BITS + 1)}),
            tall({"x": (PAST_16_BITS, 1, 1), "size": (1, 1), "window": (1, 1)}),
            Variant(
                "size=wide",
                {"x": (1, 1, PAST_16_BITS), "size": (1, PAST_16_BITS), "window": (1, 1)},
            ),
            torch_only("values=wide", {"x": whole(-(2**21), 2**21)}, ("float32",)),
            ranges({"x": (2, 12, 15)}, ladder, tolerance=Tolerance(ulps=4)),
        ],
    ),
]
