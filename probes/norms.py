"""Normalisation layers. `layer_norm` is a core probe."""

import dataclasses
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

from ._axes import beside_core, choices, medium, ranges, ranks, singly, tall, torch_only
from ._kernels import (
    REALS,
    across_lanes,
    workgroup_per_row,
)
from ._values import PAST_15_BITS, PAST_16_BITS, POSITIVE, POSITIVE_RANGE, ROOM, spread
from .core.layers import layer_norm

_TRAINED = ("float32", "bfloat16")

_RUNNING = {"mean": Tensor((6,)), "variance": Tensor((6,), POSITIVE)}
_INFERENCE: dict[str, Any] = {"momentum": (), "cudnn_enabled": ()}
_HUGE = Variant("values=huge", {"x": magnitude(1e6, 1e15)}, ("float32",))
# Their variance is near `eps`, which other values hide.
_SMALL = torch_only("values=small", {"x": uniform(-4e-3, 4e-3)})
# A backend may take a zero for "use the default".
_NO_EPS = {"eps": 0.0, **_SMALL.changes}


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
        default_backward=_TRAINED,
        variants=[
            medium(long(PAST_15_BITS // 2 + 1)),
            Variant("size=large", long(PAST_16_BITS)),
            Variant("shape=tiled", {"x": (2, 6, 8, 8)}),
            Variant(
                "size=batch", {"x": (PAST_16_BITS, 1, 2), "weight": (1,), "bias": (1,), "groups": 1}
            ),
            Variant(
                "size=channels",
                {
                    "x": (1, PAST_16_BITS, 4),
                    "weight": (PAST_16_BITS,),
                    "bias": (PAST_16_BITS,),
                    "groups": 1,
                },
            ),
            *ranks((2, 6, 9), (2, 6, 2, 3, 5)),
            _SMALL,
            _large(),
            _HUGE,
            Variant("values=shifted", {"x": uniform(28, 36)}, ("float32",)),
            ranges({"x": (2, ROOM, 1, 5), "weight": (ROOM,), "bias": (ROOM,)}),
            *variants,
        ],
        **fields,
    )


def _channels(count: int) -> dict[str, tuple[int]]:
    return dict.fromkeys(("mean", "variance", "weight", "bias"), (count,))


def _length(x: Array, p: float | None = 2, dim: int | None = -1) -> Any:
    return np.linalg.norm(x, p, dim, keepdims=True)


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
        _SMALL,
        ranges(sized(3, ROOM)),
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
    beside_core(
        layer_norm,
        choices(
            {"shape": (12,)},
            replace={
                "torch": "F.layer_norm(x, shape, weight, bias, eps)",
                "op": "layer_norm(x, shape, weight, bias, eps)",
            },
            shape=[Variant("dims=several", dict.fromkeys(("shape", "weight", "bias"), (5, 12)))],
        ),
        inputs={
            "x": Tensor((3, 5, 12), layouts=("transposed",)),
            **dict.fromkeys(("weight", "bias"), Tensor((12,), layouts=())),
        },
        dtypes=_TRAINED,
        variants=[
            ranges({"x": (1, 3, ROOM), "weight": (ROOM,), "bias": (ROOM,)}),
            *ranks((5, 12), (2, 3, 5, 12)),
            _SMALL,
            torch_only("eps=0", _NO_EPS),
            torch_only("eps=1e-12,values=small", {"x": uniform(-4e-6, 4e-6), "eps": 1e-12}),
        ],
        backward=layer_norm.backward,
        default_backward=_TRAINED,
    ),
    _normalisation(
        "group_norm",
        "F.group_norm(x, groups, weight, bias)",
        "group_norm(x, groups, weight, bias)",
        [Variant("size=empty", {"x": (0, 6, 5, 7)})],
        arguments={"groups": 2},
        choices=[choices(groups=[1, 6]), singly(choices(_NO_EPS, "eps=0", eps=()))],
        batched=("x",),
    ),
    _normalisation(
        "instance_norm",
        "F.instance_norm(x, weight=weight, bias=bias)",
        "instance_norm(x, weight, bias)",
        choices=[
            choices(),
            singly(choices(_NO_EPS, "eps=0", eps=())),
            choices(
                _RUNNING,
                "use_input_stats=false",
                {
                    "torch": "F.instance_norm(x, mean, variance, weight, bias, False)",
                    "op": "batch_norm(x, weight, bias, mean, variance, False)[0]",
                },
                eps=(),
                **_INFERENCE,
            ),
        ],
        batched=("x",),
    ),
    _normalisation(
        "batch_norm.training",
        "F.batch_norm(x, None, None, weight, bias, training=True)",
        "batch_norm(x, weight, bias, None, None, True)",
        ranks((9, 6)),
        choices=[
            choices(
                {name: dataclasses.replace(each, written=True) for name, each in _RUNNING.items()},
                "statistics=running",
                {
                    "torch": "F.batch_norm(x, mean, variance, weight, bias, True), mean, variance",
                    "op": "batch_norm(x, weight, bias, mean, variance, True)",
                },
                weight=[None],
                bias=[None],
                cudnn_enabled=(),
            )
        ],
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
        choices=[choices(eps=[0.5], weight=[None], bias=[None], **_INFERENCE)],
        backward=("x", "weight", "bias"),
        default_backward=_TRAINED,
        batched=("x",),
        variants=[
            Variant("size=empty", {"x": (0, 6, 5, 7)}),
            Variant("shape=tiled", {"x": (2, 16, 8, 8), **_channels(16)}),
            *ranks((9, 6), (2, 6, 9), (2, 6, 2, 3, 5)),
            tall({"x": (PAST_16_BITS, 1, 1, 1), **_channels(1)}),
            Variant("size=channels", {"x": (2, PAST_16_BITS), **_channels(PAST_16_BITS)}),
            Variant("size=large", {"x": (1, 1, 1, PAST_16_BITS), **_channels(1)}),
            Variant("values=wide", {"x": spread(0.7)}, FLOATS),
            ranges(
                {
                    "x": (2, ROOM, 1, 1),
                    **_channels(ROOM),
                    "variance": Tensor((ROOM,), POSITIVE_RANGE),
                }
            ),
        ],
    ),
    Probe(
        "rms_norm",
        inputs={"x": Tensor((7, 33)), "weight": Tensor((33,))},
        arguments={"eps": 1e-6},
        torch="F.rms_norm(x, x.shape[-1:], weight, eps)",
        op="rms_norm(x, x.shape[-1:], weight, eps)",
        backward=("x", "weight"),
        default_backward=_TRAINED,
        choices=[
            choices(
                {"x": (3, 5, 33), "shape": (33,)},
                replace={
                    "torch": "F.rms_norm(x, shape, weight, eps)",
                    "op": "rms_norm(x, shape, weight, eps)",
                },
                shape=[Variant("dims=several", {"shape": (5, 33), "weight": (5, 33)})],
                eps=[0.5, None],
            )
        ],
        batched=("x",),
        variants=[*_row_sizes("weight"), torch_only("eps=0", _NO_EPS)],
        kernel=_RMS_KERNEL,
    ),
    Probe(
        "normalize",
        inputs={"x": Tensor((7, 33))},
        torch="F.normalize(x)",
        out="F.normalize(x, out=out)",
        reference=lambda x, p=2, dim=1, eps=0: x / np.maximum(_length(x, p, dim), eps),
        choices=[choices({"x": (3, 7, 11)}, p=[1, np.inf], dim=[0, -1], eps=[6.0])],
        tolerance=_SCALED,
        rare_dtypes=("complex64",),
        backward=("x",),
        batched=("x",),
        variants=_row_sizes(),
    ),
    Probe(
        "weight_norm",
        inputs={"x": Tensor((7, 33)), "gain": Tensor((7, 1))},
        arguments={"dim": 0},
        torch="torch._weight_norm(x, gain, dim)",
        reference=lambda x, gain, dim: x / _length(x, None, None if dim < 0 else 1 - dim) * gain,
        # -1 stands for no dimension.
        choices=[choices({"gain": (1, 33)}, dim=[1]), choices({"gain": ()}, dim=[-1])],
        tolerance=_SCALED,
        variants=[
            Variant("size=wide", {"x": (1, PAST_16_BITS), "gain": (1, 1)}),
            tall({"x": (PAST_16_BITS, 2), "gain": (PAST_16_BITS, 1)}),
            _large(("float32", *HALVES)),
            ranges({"x": (ROOM, 8), "gain": (ROOM, 1)}),
        ],
    ),
]
