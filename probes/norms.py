"""Normalisation layers. `layer_norm` is a core probe."""

from collections.abc import Callable, Sequence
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
    Workaround,
    magnitude,
    uniform,
)

from ._axes import medium, tall
from ._bounds import roundings
from ._kernels import (
    REALS,
    across_lanes,
    workgroup_per_row,
)
from ._values import PAST_15_BITS, PAST_16_BITS, POSITIVE, spread

_EPS = 1e-5
_HUGE = Variant("values=huge", {"x": magnitude(1e6, 1e15)}, ("float32",))

# Averages over the elements that are normalised together, keeping the shape broadcastable.
Mean = Callable[[Array], Any]


def _large(dtypes: Sequence[str] = FLOATS) -> Variant:
    """Their squares overflow float16."""
    return Variant("values=wide", {"x": magnitude(300, 3000)}, dtypes)


def _per_channel(values: Array) -> Array:
    return values[:, None, None]


def _normalisation(
    name: str, torch: str, mean: Mean, variants: Sequence[Variant] = (), **fields: Any
) -> Probe:
    def reference(x: Array, weight: Array, bias: Array) -> Any:
        centred = x - mean(x)
        return centred / np.sqrt(mean(centred**2) + _EPS) * _per_channel(weight) + _per_channel(
            bias
        )

    def scale(x: Array, weight: Array, bias: Array) -> Any:
        """The mean's rounding, and that of a variance which may be a difference of squares."""
        centred, squares = x - mean(x), mean(x * x)
        variance = mean(centred**2) + _EPS
        error = (abs(x) + np.sqrt(squares) + abs(centred) * squares / variance) / np.sqrt(variance)
        return error * abs(_per_channel(weight)) + abs(_per_channel(bias))

    def long(size: int) -> dict[str, Any]:
        return {"x": (1, 2, 1, size), "weight": (2,), "bias": (2,)}

    return Probe(
        name,
        inputs={"x": Tensor((2, 6, 5, 7)), "weight": Tensor((6,)), "bias": Tensor((6,))},
        torch=torch,
        reference=reference,
        # CUDA keeps the mean and the deviation in the dtype.
        tolerance=Tolerance(
            ulps=lambda x: roundings(x.size // x.shape[1]) + 8, stored=1, scale=scale
        ),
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


def _group_mean(x: Array) -> Any:
    count, channels, height, width = x.shape
    means = x.reshape(count, 2, channels // 2 * height * width).mean(2)
    return means.repeat(channels // 2, 1)[..., None, None]


def _inferred(x: Array, mean: Array, variance: Array, weight: Array, bias: Array) -> Any:
    gain = weight / np.sqrt(variance + _EPS)
    return (x - _per_channel(mean)) * _per_channel(gain) + _per_channel(bias)


def _channels(count: int) -> dict[str, tuple[int]]:
    return dict.fromkeys(("mean", "variance", "weight", "bias"), (count,))


def _root_mean_square(x: Array, eps: float) -> Any:
    return np.sqrt((x * x).mean(-1, keepdims=True) + eps)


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
        _group_mean,
        [Variant("size=empty", {"x": (0, 6, 5, 7)})],
        batched=("x",),
        workarounds=[
            Workaround(
                "mean and variance",
                """
                groups = x.reshape(len(x), 2, x.shape[1:].numel() // 2)
                wide = groups.to(torch.promote_types(x.dtype, torch.float32))
                centred = wide - wide.mean(-1, keepdim=True)
                scaled = centred * torch.rsqrt((centred * centred).mean(-1, keepdim=True) + 1e-5)
                (scaled.reshape(x.shape) * weight[:, None, None] + bias[:, None, None]).to(x.dtype)
                """,
            )
        ],
    ),
    _normalisation(
        "instance_norm",
        "F.instance_norm(x, weight=weight, bias=bias)",
        lambda x: x.mean((2, 3), keepdims=True),
        batched=("x",),
        workarounds=[Workaround("group_norm", "F.group_norm(x, x.shape[1], weight, bias)")],
    ),
    _normalisation(
        "batch_norm.training",
        "F.batch_norm(x, None, None, weight, bias, training=True)",
        lambda x: x.mean((0, 2, 3), keepdims=True),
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
        reference=_inferred,
        tolerance=Tolerance(
            ulps=8,
            stored=2,
            scale=lambda x, mean, variance, weight, bias: _inferred(
                abs(x), -abs(mean), variance, abs(weight), abs(bias)
            ),
        ),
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
        reference=lambda x, weight, eps: x / _root_mean_square(x, eps) * weight,
        tolerance=_SCALED,
        backward=("x", "weight"),
        batched=("x",),
        workarounds=[
            Workaround(
                "mean of squares",
                """
                wide = x.to(torch.promote_types(x.dtype, torch.float32))
                spread = torch.rsqrt((wide * wide).mean(-1, keepdim=True) + eps)
                (wide * spread * weight).to(x.dtype)
                """,
            )
        ],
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
