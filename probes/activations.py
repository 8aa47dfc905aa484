"""Activation functions. A backend may build one from several ops, each rounded to the dtype."""

from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    NUMBERS,
    SIGNED,
    Kernel,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    Workaround,
    ascending,
    uniform,
)
from devcheck.catalogue.probe import Reference
from devcheck.ops.families.activations import GATED, SMOOTH

from ._axes import choices, only, ranges, singly, tall, torch_only
from ._kernels import REALS, SIGNED_NUMBERS, kernel
from ._pointwise import unary
from ._values import PAST_16_BITS, ROOM, WELL_PAST_16_BITS, every_range, spread

# Naive forms overflow somewhere in this range, at times only in a window less than 1 wide.
_SWEEP = Variant(
    "values=sweep", {"x": Tensor((7, 73), ascending(-128, 128))}, ("float32", "float16")
)
_TANH_GELU = 'gelu(x, "tanh")'
_APPROXIMATE: dict[str, Any] = {"torch": 'F.gelu(x, approximate="tanh")', "op": _TANH_GELU}
_TAKE_OUT = ("gelu", "softplus", "logsigmoid")


def _activation(
    name: str,
    *,
    rest: str = "",
    in_place: bool = True,
    variants: tuple[Variant, ...] = (),
    **fields: Any,
) -> Probe:
    """`F.name(x, rest)`."""
    usual: dict[str, Any] = {
        "torch": f"F.{name}(x{rest})",
        "op": f"{name}(x{rest})",
        "inplace": f"F.{name}(x{rest}, inplace=True)" if in_place else None,
        "out": f"F.{name}(x, out=out)" if name in _TAKE_OUT else None,
        "hard": spread(0.9),
        "special": False,
    }
    return unary(name, variants=[_SWEEP, *variants], **(usual | fields))


def _composite(name: str, reference: Reference) -> Probe:
    """torch builds it from other ops, so it has no record."""
    return _activation(
        name, op=None, reference=reference, tolerance=SMOOTH, in_place=False, full=True
    )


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
    wgsl_tolerance=GATED,
    variants=[
        Variant(
            "approximate=tanh",
            {"x": Tensor((7, 73), ascending(-16, 16))},
            replace={
                "op": _TANH_GELU,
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

# `selu` and `celu` reach the kernel's other arguments.
_SCALED_ELU = choices({}, "call=aten", {"torch": "torch.ops.aten.elu(x)", "op": "elu(x)"})

PROBES = [
    _activation(
        "relu", special=True, dtypes=NUMBERS, kernel=kernel("out = max(x, T(0));", SIGNED_NUMBERS)
    ),
    _activation(
        "relu6",
        op="hardtanh(x, 0, 6)",
        x=uniform(-4, 8),
        dtypes=(*FLOATS, *SIGNED),
        rare_dtypes=("uint8",),
    ),
    _activation(
        "hardtanh",
        dtypes=(*FLOATS, *SIGNED),
        choices=[
            only(
                choices(min_val=[0, 0.5], max_val=[0, -0.5]),
                lambda min_val=-1, max_val=1: min_val < max_val,
            )
        ],
    ),
    _activation(
        "leaky_relu",
        rest=", slope",
        arguments={"slope": 0.2},
        kernel=kernel("out = select(T(0.2) * x, x, x > T(0));", REALS, full=True),
    ),
    unary("sigmoid", variants=[_SWEEP], kernel=_gate_kernel("gate", Tolerance(ulps=8, scale=1))),
    _activation("silu", kernel=_gate_kernel("x * gate", GATED)),
    _activation(
        "gelu",
        in_place=False,
        variants=(
            Variant(
                "approximate=tanh",
                {"x": Tensor((7, 73), ascending(-16, 16))},
                FLOATS,
                strided=True,
                replace=_APPROXIMATE,
            ),
            torch_only(
                "approximate=tanh,values=range",
                {"x": Tensor((8, 24), every_range())},
                **_APPROXIMATE,
            ),
        ),
        kernel=_GELU_KERNEL,
    ),
    _activation("mish"),
    _activation(
        "elu", choices=[choices(scale=(), input_scale=()), singly(_SCALED_ELU), _SCALED_ELU]
    ),
    _activation("softplus", in_place=False, choices=[choices(beta=[2, -0.5], threshold=[0, -1.5])]),
    _activation("logsigmoid", op="log_sigmoid(x)", in_place=False),
    _activation("hardsigmoid"),
    _activation("hardswish", hard=spread(0.8)),
    _activation("selu", op="elu(x, 1.6732632423543772, 1.0507009873554805)", choices=(), full=True),
    _activation(
        "celu",
        rest=", alpha",
        arguments={"alpha": 2.0},
        choices=[choices(alpha=[0.5])],
        full=True,
    ),
    _composite("softsign", lambda x: x / (1 + abs(x))),
    _composite("tanhshrink", lambda x: x - np.tanh(x)),
    *(
        _activation(name, in_place=False, choices=[choices(lambd=[0, 2.5])], full=True)
        for name in ("hardshrink", "softshrink")
    ),
    _activation("threshold", rest=", 0.5, -2.0", full=True),
    Probe(
        "prelu",
        inputs={"x": Tensor((3, 5, 7)), "weight": Tensor((5,), uniform(0, 1))},
        torch="F.prelu(x, weight)",
        op="_prelu_kernel(x, weight[:, None])",
        backward=("x", "weight"),
        variants=[
            Variant("size=empty", {"x": (0, 5, 7)}),
            tall({"x": (PAST_16_BITS, 1, 1), "weight": (1,)}),
            Variant("size=large", {"x": (1, 1, PAST_16_BITS), "weight": (1,)}),
            Variant(
                "size=channels", {"x": (1, WELL_PAST_16_BITS, 1), "weight": (WELL_PAST_16_BITS,)}
            ),
            Variant("shape=tiled", {"x": (2, 8, 16), "weight": (8,)}),
            Variant("values=wide", {"x": spread(0.9)}, FLOATS),
            ranges({"x": (2, ROOM, 1), "weight": (ROOM,)}),
        ],
    ),
    Probe(
        "glu",
        inputs={"x": Tensor((7, 18))},
        torch="F.glu(x)",
        op="glu(x)",
        choices=[choices({"x": (4, 6, 10)}, dim=[0, 1])],
        backward=("x",),
        batched=("x",),
        variants=[
            Variant("size=empty", {"x": (0, 18)}),
            tall({"x": (PAST_16_BITS, 2)}),
            Variant("size=large", {"x": (1, 2 * PAST_16_BITS)}),
            ranges({"x": (12, 16)}),
            Variant("values=wide", {"x": spread(0.9)}, FLOATS),
        ],
    ),
]
