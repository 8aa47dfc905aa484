"""Activation functions. A backend may build one from several ops, each rounded to the dtype."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    NUMBERS,
    SIGNED,
    Array,
    Kernel,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    Workaround,
    ascending,
    uniform,
)

from ._axes import tall
from ._kernels import REALS, SIGNED_NUMBERS, kernel
from ._pointwise import each_value, unary
from ._values import PAST_16_BITS, spread

# Naive forms overflow somewhere in this range, at times only in a window less than 1 wide.
_SWEEP = Variant(
    "values=sweep", {"x": Tensor((7, 73), ascending(-128, 128))}, ("float32", "float16")
)
# x times a gate between 0 and 1. The gate's error is absolute until it saturates.
_GATED = Tolerance(ulps=16, stored=2, scale=lambda x, result: abs(result) + np.minimum(abs(x), 8))
_SMOOTH = Tolerance(ulps=8, stored=2, scale=lambda result: abs(result) + 1)
_TAKE_OUT = ("gelu", "softplus", "logsigmoid")
_erf = each_value(math.erf)


def sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def _softplus(x: Array) -> Any:
    return np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))


def _tanh_gelu(x: Array) -> Any:
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def _elu(x: Array, alpha: float = 1) -> Any:
    return np.where(x > 0, x, alpha * np.expm1(x))


def _activation(
    name: str,
    function: Callable[[Array], Any],
    tolerance: Tolerance | None = None,
    *,
    rest: str = "",
    in_place: bool = True,
    instead: str | None = None,
    variants: tuple[Variant, ...] = (),
    **fields: Any,
) -> Probe:
    """`F.name(x, rest)`. `instead` is the same function in simpler ops."""
    usual: dict[str, Any] = {
        "torch": f"F.{name}(x{rest})",
        "inplace": f"F.{name}(x{rest}, inplace=True)" if in_place else None,
        "out": f"F.{name}(x, out=out)" if name in _TAKE_OUT else None,
        "hard": spread(0.9),
        "special": False,
        "workarounds": [Workaround("simpler ops", instead)] if instead else [],
    }
    return unary(name, function, tolerance, variants=[_SWEEP, *variants], **(usual | fields))


def _gate_kernel(result: str, tolerance: Tolerance) -> Kernel:
    """The sigmoid, in a form that cannot overflow."""
    statements = f"""
        let small: T = exp(-abs(x));
        let gate: T = select(small, T(1), x >= T(0)) / (T(1) + small);
        out = {result};
    """
    return kernel(statements, REALS, wgsl_tolerance=tolerance)


def _tanh_gelu_kernel(argument: str) -> Kernel:
    statements = f"""
        let inner: T = T(0.7978845608028654) * (x + T(0.044715) * x * x * x);
        out = T(0.5) * x * (T(1) + tanh({argument}));
    """
    # x / 2 times the error of tanh.
    bound = Tolerance(
        ulps=lambda x: 16 + 2 * abs(x + 0.044715 * x**3),
        scale=lambda x: abs(x),
        absolute=lambda x: 1e-5 * abs(x),
    )
    return kernel(statements, ("float32", "float64"), wgsl_tolerance=bound)


# WGSL has no erf. Abramowitz and Stegun's formula 7.1.26 is within 1.5e-7 of it.
_GELU_KERNEL = kernel(
    """
    let z: T = min(abs(x) * T(0.7071067811865476), T(6));
    let t: T = T(1) / (T(1) + T(0.3275911) * z);
    var series: T = T(1.421413741) + t * (T(-1.453152027) + t * T(1.061405429));
    series = t * (T(0.254829592) + t * (T(-0.284496736) + t * series));
    let tail: T = select(T(0), T(0.5) * series * exp(-z * z), z < T(6));
    out = x * select(tail, T(1) - tail, x >= T(0));
    """,
    REALS,
    opencl="out = T(0.5) * x * (T(1) + erf(x * T(0.7071067811865476)));",
    wgsl_tolerance=_GATED,
    variants=[
        Variant(
            "approximate=tanh",
            {"x": Tensor((7, 73), ascending(-16, 16))},
            replace={
                "reference": _tanh_gelu,
                "kernel": _tanh_gelu_kernel("inner"),
                "workarounds": [
                    Workaround(
                        "clamp first", kernel=_tanh_gelu_kernel("clamp(inner, T(-20), T(20))")
                    )
                ],
            },
        )
    ],
)

_TANH_GELU_BY_SIGMOID = Workaround(
    "simpler ops", "x * torch.sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x))"
)

PROBES = [
    _activation(
        "relu",
        lambda x: np.maximum(x, 0),
        instead="torch.where(x < 0, torch.zeros_like(x), x)",
        special=True,
        dtypes=NUMBERS,
        kernel=kernel("out = max(x, T(0));", SIGNED_NUMBERS),
    ),
    _activation(
        "relu6",
        lambda x: np.clip(x, 0, 6),
        x=uniform(-4, 8),
        dtypes=(*FLOATS, *SIGNED),
        instead="x.clamp(0, 6)",
    ),
    _activation(
        "hardtanh", lambda x: np.clip(x, -1, 1), dtypes=(*FLOATS, *SIGNED), instead="x.clamp(-1, 1)"
    ),
    _activation(
        "leaky_relu",
        lambda x: np.where(x > 0, x, 0.2 * x),
        Tolerance(ulps=1, stored=1),
        rest=", 0.2",
        instead="torch.where(x > 0, x, 0.2 * x)",
        kernel=kernel("out = select(T(0.2) * x, x, x > T(0));", REALS, full=True),
    ),
    unary(
        "sigmoid",
        sigmoid,
        Tolerance(ulps=8, stored=1, scale=1),
        variants=[_SWEEP],
        workarounds=[Workaround("tanh", "0.5 + 0.5 * torch.tanh(0.5 * x)")],
        kernel=_gate_kernel("gate", Tolerance(ulps=8, scale=1)),
    ),
    _activation(
        "silu",
        lambda x: x * sigmoid(x),
        _GATED,
        instead="x * torch.sigmoid(x)",
        kernel=_gate_kernel("x * gate", _GATED),
    ),
    _activation(
        "gelu",
        lambda x: x / 2 * (1 + _erf(x / math.sqrt(2))),
        _GATED,
        in_place=False,
        instead="0.5 * x * (1 + torch.erf(x / math.sqrt(2)))",
        variants=(
            Variant(
                "approximate=tanh",
                {"x": Tensor((7, 73), ascending(-16, 16))},
                FLOATS,
                strided=True,
                replace={
                    "torch": 'F.gelu(x, approximate="tanh")',
                    "reference": _tanh_gelu,
                    "workarounds": [_TANH_GELU_BY_SIGMOID],
                },
            ),
        ),
        kernel=_GELU_KERNEL,
    ),
    _activation(
        "mish", lambda x: x * np.tanh(_softplus(x)), _GATED, instead="x * torch.tanh(F.softplus(x))"
    ),
    _activation("elu", _elu, _SMOOTH, instead="torch.where(x > 0, x, torch.expm1(x))"),
    _activation(
        "softplus",
        # torch returns x itself above its threshold.
        lambda x: np.where(x > 20, x, _softplus(x)),
        _SMOOTH,
        in_place=False,
        instead="torch.where(x > 20, x, x.clamp(min=0) + torch.log1p(torch.exp(-x.abs())))",
    ),
    _activation(
        "logsigmoid",
        lambda x: -_softplus(-x),
        _SMOOTH,
        in_place=False,
        instead="-F.softplus(-x, threshold=40)",
    ),
    # Some backends hold the 1/6 as a float32 in every dtype.
    _activation(
        "hardsigmoid",
        lambda x: np.clip(x + 3, 0, 6) / 6,
        Tolerance(stored=2, scale=1, absolute=4e-7),
        instead="(x + 3).clamp(0, 6) / 6",
    ),
    _activation(
        "hardswish",
        lambda x: x * np.clip(x + 3, 0, 6) / 6,
        Tolerance(stored=2, scale=_GATED.scale, absolute=lambda result: 4e-7 * abs(result)),
        hard=spread(0.8),
        instead="x * ((x + 3).clamp(0, 6) / 6)",
    ),
    _activation(
        "selu", lambda x: 1.0507009873554805 * _elu(x, 1.6732632423543772), _SMOOTH, full=True
    ),
    _activation("celu", lambda x: 2 * _elu(x / 2), _SMOOTH, rest=", 2.0", full=True),
    _activation("softsign", lambda x: x / (1 + abs(x)), _SMOOTH, in_place=False, full=True),
    _activation("tanhshrink", lambda x: x - np.tanh(x), _SMOOTH, in_place=False, full=True),
    _activation("hardshrink", lambda x: x * (abs(x) > 0.5), in_place=False, full=True),
    _activation(
        "softshrink", lambda x: x - np.clip(x, -0.5, 0.5), Tolerance(), in_place=False, full=True
    ),
    _activation("threshold", lambda x: np.where(x > 0.5, x, -2), rest=", 0.5, -2.0", full=True),
    Probe(
        "prelu",
        inputs={"x": Tensor((3, 5, 7)), "weight": Tensor((5,), uniform(0, 1))},
        torch="F.prelu(x, weight)",
        reference=lambda x, weight: np.where(x > 0, x, x * weight[:, None]),
        tolerance=Tolerance(),
        backward=("x", "weight"),
        variants=[
            Variant("size=empty", {"x": (0, 5, 7)}),
            tall({"x": (PAST_16_BITS, 1, 1), "weight": (1,)}),
            Variant("size=large", {"x": (1, 1, PAST_16_BITS), "weight": (1,)}),
            Variant("values=wide", {"x": spread(0.9)}, FLOATS),
        ],
    ),
    Probe(
        "glu",
        inputs={"x": Tensor((7, 18))},
        torch="F.glu(x)",
        reference=lambda x: x[:, : x.shape[1] // 2] * sigmoid(x[:, x.shape[1] // 2 :]),
        tolerance=Tolerance(ulps=8, stored=1, scale=lambda x: abs(x[:, : x.shape[1] // 2])),
        backward=("x",),
        batched=("x",),
        workarounds=[Workaround("simpler ops", "a, b = x.chunk(2, -1)\na * torch.sigmoid(b)")],
        variants=[
            Variant("size=empty", {"x": (0, 18)}),
            tall({"x": (PAST_16_BITS, 2)}),
            Variant("size=large", {"x": (1, 2 * PAST_16_BITS)}),
            Variant("values=wide", {"x": spread(0.9)}, FLOATS),
        ],
    ),
]
