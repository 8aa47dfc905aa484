"""Normalisation layers. `layer_norm` is a core probe."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    HALVES,
    Array,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    magnitude,
    uniform,
)
from devcheck.ops.parts import roundings

from ._axes import medium, tall
from ._kernels import (
    REALS,
    across_lanes,
    workgroup_per_row,
)
from ._values import PAST_15_BITS, PAST_16_BITS, POSITIVE, spread

_HUGE = Variant("values=huge", {"x": magnitude(1e6, 1e15)}, ("float32",))


def _large(dtypes: Sequence[str] = FLOATS) -> Variant:
    """Their squares overflow float16."""
    return Variant("values=wide", {"x": magnitude(300, 3000)}, dtypes)


def _normalisation(
    name: str, torch: str, op: str, variants: Sequence[Variant] = (), **fields: Any
) -> Probe:
    def long(size: int) -> dict[str, Any]:
        return {"x": (1, 2, 1, size), "weight": (2,), "bias": (2,)}

    return Probe(
        name,
        inputs={"x": Tensor((2, 6, 5, 7)), "weight": Tensor((6,)), "bias": Tensor((6,))},
        torch=torch,
        op=op,
        backward=("x", "weight", "bias"),
        variants=[
            medium(long(PAST_15_BITS // 2 + 1)),
            Variant("size=large", long(PAST_16_BITS)),
            Variant("shape=tiled", {"x": (2, 6, 8, 8)}),
            _large(),
            _HUGE,
            Variant("values=shifted", {"x": uniform(28, 36)}, ("float32",)),
            *variants,
        ],
        **fields,
    )


def _channels(count: int) -> dict[str, tuple[int]]:
    return dict.fromkeys(("mean", "variance", "weight", "bias"), (count,))


def _length(x: Array) -> Any:
    return np.sqrt((x * x).sum(-1, keepdims=True))


_SCALED = Tolerance(ulps=lambda x: roundings(x.shape[-1]) + 8, stored=2)


def _row_sizes(*weights: str) -> list[Variant]:
    def sized(rows: int, length: int) -> dict[str, Any]:
        return {"x": (rows, length), **dict.fromkeys(weights, (length,))}

    return [
        Variant("size=empty", sized(0, 33)),
        # Rows that vector loads take whole.
        Variant("shape=tiled", sized(8, 64), ("float32", "float16")),
        medium(sized(1, PAST_15_BITS)),
        Variant("size=wide", sized(1, PAST_16_BITS)),
        Variant("size=tall", sized(PAST_16_BITS, 2), ("float32",)),
        _large(),
        _HUGE,
    ]


_RMS_KERNEL = workgroup_per_row(
    across_lanes("squares", "Acc(0)", "Acc(x[i0, k]) * Acc(x[i0, k])")
    + """
        let spread: Acc = inverseSqrt(squares / Acc(x_n1) + Acc($eps));
        for (var k: i32 = lane; k < x_n1; k += 64) {
            out[i0, k] = T(Acc(x[i0, k]) * spread * Acc(weight[k]));
        }
    """,
    REALS,
    wgsl_tolerance=_SCALED,
)

PROBES = [
    _normalisation(
        "group_norm",
        "F.group_norm(x, 2, weight, bias)",
        "group_norm(x, 2, weight, bias)",
        [Variant("size=empty", {"x": (0, 6, 5, 7)})],
        batched=("x",),
    ),
    _normalisation(
        "instance_norm",
        "F.instance_norm(x, weight=weight, bias=bias)",
        "instance_norm(x, weight, bias)",
        batched=("x",),
    ),
    _normalisation(
        "batch_norm.training",
        "F.batch_norm(x, None, None, weight, bias, training=True)",
        "batch_norm(x, weight, bias, None, None, True)",
    ),
    Probe(
        "batch_norm",
        inputs={
            "x": Tensor((2, 6, 5, 7)),
            "mean": Tensor((6,)),
            "variance": Tensor((6,), POSITIVE),
            "weight": Tensor((6,)),
            "bias": Tensor((6,)),
        },
        torch="F.batch_norm(x, mean, variance, weight, bias)",
        op="batch_norm(x, weight, bias, mean, variance, False)[0]",
        backward=("x", "weight", "bias"),
        batched=("x",),
        variants=[
            Variant("size=empty", {"x": (0, 6, 5, 7)}),
            Variant("shape=tiled", {"x": (2, 16, 8, 8), **_channels(16)}),
            tall({"x": (PAST_16_BITS, 1, 1, 1), **_channels(1)}),
            Variant("size=large", {"x": (1, 1, 1, PAST_16_BITS), **_channels(1)}),
            Variant("values=wide", {"x": spread(0.7)}, FLOATS),
        ],
    ),
    Probe(
        "rms_norm",
        inputs={"x": Tensor((7, 33)), "weight": Tensor((33,))},
        arguments={"eps": 1e-6},
        torch="F.rms_norm(x, x.shape[-1:], weight, eps)",
        op="rms_norm(x, x.shape[-1:], weight, eps)",
        backward=("x", "weight"),
        batched=("x",),
        variants=_row_sizes("weight"),
        kernel=_RMS_KERNEL,
    ),
    Probe(
        "normalize",
        inputs={"x": Tensor((7, 33))},
        torch="F.normalize(x)",
        out="F.normalize(x, out=out)",
        reference=lambda x: x / _length(x),
        tolerance=_SCALED,
        backward=("x",),
        batched=("x",),
        variants=_row_sizes(),
    ),
    Probe(
        "weight_norm",
        inputs={"x": Tensor((7, 33)), "gain": Tensor((7, 1))},
        torch="torch._weight_norm(x, gain, 0)",
        reference=lambda x, gain: x / _length(x) * gain,
        tolerance=_SCALED,
        variants=[
            Variant("size=wide", {"x": (1, PAST_16_BITS), "gain": (1, 1)}),
            _large(("float32", *HALVES)),
        ],
    ),
]
