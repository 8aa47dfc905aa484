"""Arithmetic and the elementary functions. A kernel has its own language's bounds."""

import dataclasses
import math
from typing import Any

import numpy as np

from devcheck.authoring import (
    COMPLEX,
    FLOATS,
    NUMBERS,
    SIGNED,
    Array,
    Domain,
    Kernel,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    Workaround,
    ascending,
    magnitude,
    uniform,
    values,
    whole,
)
from devcheck.ops.dtypes import is_inexact, value_range

from ._axes import COMPLEX64, choices, integer_products, long_integers, torch_only
from ._kernels import REALS, SIGNED_NUMBERS, WORDS, kernel
from ._pointwise import SHAPE, binary, pointwise, unary
from ._values import (
    LONG,
    MASK,
    NONZERO,
    ORDINARY,
    POSITIVE,
    WIDE,
    by_kind,
    every_range,
    positive_spread,
    spread,
)

_SWEEP = Variant("values=sweep", {"x": Tensor((7, 73), ascending(-128, 128))})
_MIXED = [
    torch_only(f"other={other}", {"y": Tensor(SHAPE, whole(1, 9), other)}, ("float32",))
    for other in ("float16", "int64")
] + [torch_only("other=bool", {"y": Tensor(SHAPE, MASK, "bool")}, ("float32",))]
_HALFWAY = Variant("values=halfway", {"x": values(0.5, 1.5, 2.5, -0.5, -1.5, -2.5, 0.49, 7)})
_ROUNDINGS = [
    torch_only(
        f"rounding={mode}",
        {"x": by_kind(values(7.5, -7.5, 0.5, -12.5, 15.5), whole(-99, 99)), "y": values(2, -3, 5)},
        ("float32", "int64", "int32"),
        torch=f'torch.div(x, y, rounding_mode="{mode}")',
        op=f'div(x, y, "{mode}")',
    )
    for mode in ("floor", "trunc")
]
_SCALED = [
    choices(alpha=[0, -1.5], y=[Variant(f"other={n}", {"y": n}) for n in (0, -2)]),
    choices({"y": (7, 1), "alpha": 2.5}, "other=column,alpha=2.5", alpha=()),
    choices({"y": 3, "alpha": -1.5}, "other=3,alpha=-1.5", alpha=()),
]
# No value is near half of a last place, where the rounding of a product would decide.
_DECIMALS = choices(
    {"x": values(1.2345, -27.1828, 314.159, -0.0772, 16.18, 0.618), "decimals": 0},
    "values=decimal",
    {
        "op": None,
        "reference": lambda x, decimals: np.round(x, decimals),
        "tolerance": Tolerance(ulps=16),
    },
    decimals=[2, -1],
)


def _below_overflow(dtype: str) -> Domain:
    limit = 0.97 * math.log(value_range(dtype)[1])
    return uniform(-limit, limit)


def _angles(dtype: str) -> Domain:
    return magnitude(1e-4, 6e4 if dtype == "float16" else 1e5)


def _built_in(
    call: str, opencl_ulps: float, wgsl: Tolerance, *, double: bool = False, **fields: Any
) -> Kernel:
    """A function that both languages have, each held to its own specification."""
    return kernel(
        f"out = {call};",
        REALS,
        also=("float64",) if double else (),
        tolerance=Tolerance(ulps=opencl_ulps),
        wgsl_tolerance=wgsl,
        **fields,
    )


ARITHMETIC = [
    binary(
        "add",
        hard=(spread(0.9), spread(0.9)),
        dtypes=(*NUMBERS, "bool", "complex64"),
        full_dtypes=("complex128",),
        variants=[
            *_MIXED,
            torch_only("other=host", {"y": Tensor((), on_host=True)}),
            torch_only(
                "alpha=3",
                {},
                ("float32", "int64"),
                torch="torch.add(x, y, alpha=3)",
                op="add(x, y, 3)",
            ),
        ],
        choices=_SCALED,
        kernel=kernel("out = x + y;", also=("int32", "float16")),
    ),
    binary(
        "sub",
        hard=(spread(0.9), spread(0.9)),
        dtypes=NUMBERS,
        full_dtypes=COMPLEX,
        rare_dtypes=COMPLEX64,
        variants=[torch_only("order=reversed", {}, torch="1 - x", op="rsub(x, 1)", backward=())],
        choices=_SCALED,
        kernel=kernel("out = x - y;"),
    ),
    binary(
        "mul",
        hard=(spread(0.7), spread(0.25)),
        dtypes=(*NUMBERS, "bool", "complex64"),
        full_dtypes=("complex128",),
        variants=[*_MIXED, *integer_products("xy")],
        kernel=kernel("out = x * y;", also=("int64",)),
    ),
    binary(
        "div",
        y=NONZERO,
        hard=(spread(0.7), magnitude(0.1, 10)),
        dtypes=NUMBERS,
        full_dtypes=COMPLEX64,
        rare_dtypes=COMPLEX64,
        ranged={},
        variants=_ROUNDINGS,
        choices=[
            choices(rounding_mode=_ROUNDINGS, y=[Variant(f"other={n}", {"y": n})]) for n in (-3, 2)
        ],
        kernel=_built_in("x / y", 2.5, Tolerance(ulps=2.5)),
    ),
    unary(
        "neg",
        dtypes=(*FLOATS, *SIGNED),
        rare_dtypes=("uint8",),
        cpu_dtypes=COMPLEX64,
        kernel=kernel("out = -x;", SIGNED_NUMBERS, full=True),
    ),
    unary("abs", dtypes=NUMBERS, kernel=kernel("out = abs(x);")),
    unary(
        "sign",
        special=False,
        dtypes=NUMBERS,
        kernel=kernel("out = sign(x);", REALS),
    ),
    unary(
        "square",
        hard=spread(0.49),
        variants=[long_integers({"x": whole(2**31, 2**31 + 2**29)})],
        cpu_dtypes=COMPLEX64,
        dtypes=NUMBERS,
        kernel=kernel("out = x * x;", full=True),
    ),
    unary(
        "reciprocal",
        x=NONZERO,
        hard=spread(0.9),
        rare_dtypes=COMPLEX64,
        kernel=_built_in("T(1) / x", 2.5, Tolerance(ulps=2.5), full=True),
    ),
    unary(
        "sqrt",
        x=POSITIVE,
        hard=positive_spread(0.99),
        cpu_dtypes=COMPLEX64,
        kernel=_built_in("sqrt(x)", 3, Tolerance(ulps=4.5), double=True),
    ),
    unary(
        "rsqrt",
        x=POSITIVE,
        hard=positive_spread(0.99),
        kernel=_built_in("inverseSqrt(x)", 2, Tolerance(ulps=2)),
    ),
    unary("floor", dtypes=NUMBERS, kernel=kernel("out = floor(x);", REALS)),
    unary("ceil", dtypes=NUMBERS, kernel=kernel("out = ceil(x);", REALS, full=True)),
    unary("trunc", dtypes=NUMBERS, kernel=kernel("out = trunc(x);", REALS, full=True)),
    unary(
        "round",
        dtypes=NUMBERS,
        variants=[_HALFWAY],
        choices=[_DECIMALS],
        kernel=kernel("out = round(x);", REALS),
    ),
    unary("frac", special=False),
]


def _dividends(dtype: str) -> Domain:
    """Never near a multiple of a whole divisor, where the quotient's rounding would decide."""
    return values(*(k * 13 % 31 - 15.5 for k in range(31))) if is_inexact(dtype) else whole(-99, 99)


def _wide_dividends(dtype: str) -> Domain:
    if dtype in ("float32", "float64"):
        return values(*((-1) ** k * (k * k * 97 + 0.5) for k in range(31)))
    return _dividends(dtype) if is_inexact(dtype) else WIDE(dtype)


def _divisors(dtype: str) -> Domain:
    return values(2, 3, 7, 5, 4) if dtype.startswith("u") else values(2, -3, 7, -2, 5, 3, -7)


_WIDE_DIVISORS = torch_only(
    "values=wide-divisors", {"x": WIDE, "y": values(2**55 + 1, -(2**33) - 7, 2**17 + 1)}, ("int64",)
)


def _whole_division(name: str, **fields: Any) -> Probe:
    return binary(
        name,
        x=_dividends,
        y=_divisors,
        hard=(_wide_dividends, _divisors),
        variants=[_WIDE_DIVISORS],
        scalars=(-2,),
        # Every quotient is far from a whole number, and every remainder exact.
        ranged={"x": every_range(times=1.25), "y": every_range()},
        special=False,
        dtypes=NUMBERS,
        **fields,
    )


def _division_kernel(statements: str, **fields: Any) -> Kernel:
    extremes = values(-(2**31), 2**31 - 1, -1, -7, 7, -8, 0)
    variants = [Variant("values=extreme", {"x": extremes}, ("int32",))]
    return kernel(statements, (*WORDS, *REALS), variants=variants, **fields)


# `%` keeps the dividend's sign in both languages; torch's remainder has the divisor's.
_FLOORED = """
    let rest: T = {};
    out = select(rest, rest + y, rest != T(0) && (rest < T(0)) != (y < T(0)));
"""
_FLOORED_QUOTIENT = """
    let quotient: T = trunc(x / y);
    out = select(quotient, quotient - T(1), quotient * y != x && (x < T(0)) != (y < T(0)));
"""
_BY_DIVISION = "x - y * trunc(x / y)"

DIVISIONS = [
    _whole_division(
        "remainder",
        workarounds=[
            Workaround(
                "divide, multiply and subtract", kernel=Kernel(_FLOORED.format(_BY_DIVISION))
            ),
        ],
        kernel=_division_kernel(_FLOORED.format("fmod(x, y)"), also=("float32",)),
    ),
    _whole_division(
        "fmod",
        workarounds=[
            Workaround("divide, multiply and subtract", kernel=Kernel(f"out = {_BY_DIVISION};")),
        ],
        kernel=_division_kernel("out = fmod(x, y);", also=("float32",)),
    ),
    _whole_division(
        "floor_divide",
        backward=(),
        kernel=_division_kernel(_FLOORED_QUOTIENT),
    ),
]


def _near_one(x: Array, dtype: str) -> Any:
    return ((x >= 0.5) & (x <= 2)) * (2.0**-7 if dtype == "float16" else 2.0**-21)


_WGSL_LOGARITHM = Tolerance(ulps=3, absolute=_near_one)
# Inherited from exp2(y * log2(x)).
_WGSL_POWER = Tolerance(ulps=lambda x, y: 3 + 5 * abs(y * np.log2(abs(x))) + 6 * abs(y))
# A negative base is outside the domain of WGSL's pow, so there the kernel restores the sign.
_SIGNED_POWER_KERNEL = kernel(
    "out = pow(abs(x), y) * select(T(1), T(-1), x < T(0) && (i32(y) & 1) == 1);",
    REALS,
    opencl="out = pow(x, y);",
    tolerance=Tolerance(ulps=16),
    wgsl_tolerance=_WGSL_POWER,
)
_POWER_KERNEL = _built_in(
    "pow(x, y)",
    16,
    _WGSL_POWER,
    variants=[
        Variant(
            "values=negative",
            {"x": NONZERO, "y": whole(-3, 4)},
            replace={"kernel": _SIGNED_POWER_KERNEL},
        )
    ],
)
# x = n ln 2 + r, with ln 2 in two parts so that r is exact. It needs only + * and /.
_EXPONENTIAL_SERIES = Kernel(
    """
    let n: T = floor(x * T(1.4426950408889634) + T(0.5));
    let r: T = fma(-n, T(1.4286068203094173e-6), fma(-n, T(0.693145751953125), x));
    var total: T = T(1);
    for (var k: i32 = 13; k > 0; k--) { total = T(1) + total * r / T(k); }
    for (var k: i32 = 0; k < i32(abs(n)); k++) { total *= select(T(2), T(0.5), n < T(0)); }
    out = total;
    """
)

POWERS = [
    binary(
        "pow",
        x=by_kind(POSITIVE, whole(-5, 5)),
        y=by_kind(uniform(-3, 3), whole(0, 3)),
        hard=(
            lambda dtype: (positive_spread if is_inexact(dtype) else spread)(0.3)(dtype),
            by_kind(uniform(-3, 3), whole(0, 3)),
        ),
        special=False,
        scalars=(0, 1, -2),
        dtypes=(*FLOATS, "int64", "int32"),
        rare_dtypes=("int16", "int8", "uint8"),
        variants=[
            torch_only(
                "values=negative",
                {"x": NONZERO, "y": whole(-3, 4)},
                FLOATS,
            ),
            *(
                Variant(f"exponent={power}", {"y": power}, ("float32",))
                for power in (2, 0.5, -0.5, -1, 1.75)
            ),
            long_integers({"x": values(2**55 + 1, -1, -(2**40)), "y": values(1, 2**55 + 1, 0)}),
            Variant("base=scalar", {"x": 10000.0, "y": uniform(-1, 1)}, ("float32",)),
        ],
        kernel=_POWER_KERNEL,
    ),
    unary(
        "exp",
        hard=_below_overflow,
        ranged={},
        cpu_dtypes=COMPLEX64,
        variants=[torch_only("values=saturating", {"x": magnitude(1e3, 6e4)})],
        kernel=_built_in("exp(x)", 3, Tolerance(ulps=lambda x: 3 + 2 * abs(x)), double=True),
        workarounds=[Workaround("Taylor series", kernel=_EXPONENTIAL_SERIES)],
    ),
    unary(
        "expm1",
        hard=_below_overflow,
        ranged={},
    ),
    unary(
        "log",
        x=POSITIVE,
        hard=positive_spread(0.99),
        cpu_dtypes=COMPLEX64,
        kernel=_built_in("log(x)", 3, _WGSL_LOGARITHM),
    ),
    unary(
        "log2",
        x=POSITIVE,
        hard=positive_spread(0.99),
        kernel=_built_in("log2(x)", 3, _WGSL_LOGARITHM, full=True),
    ),
    unary("log10", x=POSITIVE, hard=positive_spread(0.99)),
    unary("log1p", x=uniform(-0.75, 4), hard=positive_spread(0.99)),
    binary(
        "logaddexp",
        hard=(spread(0.9), spread(0.9)),
        special=False,
        scalar=None,
        inplace=None,
    ),
]

_WGSL_ARCTANGENT = Tolerance(ulps=lambda dtype: 5 if dtype == "float16" else 4096)


def _periodic_kernel(name: str) -> Kernel:
    """WGSL bounds it from -pi to pi, and OpenCL everywhere."""
    wgsl = Tolerance(absolute=lambda dtype: 2.0**-7 if dtype == "float16" else 2.0**-11)
    call = f"{name}(x)"
    beyond_pi = dataclasses.replace(_built_in(call, 4, wgsl), wgsl=None, opencl=f"out = {call};")
    variants = [
        Variant("values=sweep", {"x": Tensor((7, 73), ascending(-3.14, 3.14))}),
        Variant(
            "values=wide", {"x": Tensor((7, 73), _angles)}, REALS, replace={"kernel": beyond_pi}
        ),
    ]
    return _built_in(call, 4, wgsl, double=name == "sin", variants=variants)


def _tanh_kernel(argument: str) -> Kernel:
    """WGSL inherits its bound from sinh(x) / cosh(x), so there is one while cosh(x) is finite."""

    def limit(dtype: str) -> float:
        return 10 if dtype == "float16" else 85

    def sweep(dtype: str) -> Domain:
        return ascending(-limit(dtype), limit(dtype))

    return _built_in(
        f"tanh({argument})",
        5,
        Tolerance(ulps=lambda x: 11 + 4 * abs(x), scale=1, absolute=1e-5),
        double=True,
        variants=[
            Variant("values=sweep", {"x": Tensor((7, 73), sweep)}),
            Variant("values=wide", {"x": lambda dtype: magnitude(1e-3, limit(dtype))}, REALS),
        ],
    )


TRIGONOMETRY = [
    unary(
        "sin",
        x=uniform(-3, 3),
        hard=_angles,
        kernel=_periodic_kernel("sin"),
    ),
    unary("cos", x=uniform(-3, 3), hard=_angles, kernel=_periodic_kernel("cos")),
    unary(
        "tan",
        x=uniform(-1.4, 1.4),
        hard=magnitude(1e-3, 100),
    ),
    unary(
        "tanh",
        variants=[_SWEEP],
        kernel=_tanh_kernel("x"),
        workarounds=[
            Workaround(
                "clamp first",
                kernel=_tanh_kernel("clamp(x, T(-20), T(20))"),
            )
        ],
    ),
    unary("atan", kernel=_built_in("atan(x)", 5, _WGSL_ARCTANGENT, full=True)),
    binary(
        "atan2",
        x=NONZERO,
        y=NONZERO,
        hard=(spread(0.45), spread(0.45)),
        special=False,
        scalar=None,
        kernel=_built_in("atan2(x, y)", 6, _WGSL_ARCTANGENT),
    ),
    unary(
        "erf",
        variants=[_SWEEP],
        kernel=kernel(None, REALS, opencl="out = erf(x);", full=True, tolerance=Tolerance(ulps=16)),
    ),
]


def _fused(name: str, divisor: Domain, **fields: Any) -> Probe:
    """The steps of Adam."""

    return pointwise(
        name,
        f"torch.{name}(x, y, z, value=value)",
        f"{name}(x, y, z, value)",
        inputs={"x": ORDINARY, "y": ORDINARY, "z": divisor},
        hard={"x": spread(0.9), "y": spread(0.6), "z": spread(0.3)},
        arguments={"value": -0.375},
        choices=[choices(value=[0, 1, 2.5])],
        cpu_dtypes=COMPLEX64,
        inplace=f"x.{name}_(y, z, value=value)",
        out=f"torch.{name}(x, y, z, value=value, out=out)",
        backward=("x", "y", "z"),
        batched=("x", "y", "z"),
        **fields,
    )


FUSED = [
    _fused(
        "addcmul",
        ORDINARY,
        variants=[
            long_integers(
                {"x": LONG, "y": values(2**55 + 1, -1), "z": values(-1, 2**55 + 1), "value": 3}
            ),
            torch_only("value=3", {"value": 3}, SIGNED[1:]),
        ],
        kernel=kernel("out = fma($value * y, z, x);", REALS),
    ),
    _fused("addcdiv", NONZERO),
    pointwise(
        "lerp",
        "torch.lerp(x, y, weight)",
        "lerp(x, y, weight)",
        inputs={"x": ORDINARY, "y": ORDINARY, "weight": uniform(0, 1)},
        hard={"x": spread(0.9), "y": spread(0.9)},
        ranged={},
        rare_dtypes=COMPLEX64,
        inplace="x.lerp_(y, weight)",
        out="torch.lerp(x, y, weight, out=out)",
        backward=("x", "y", "weight"),
        batched=("x", "y", "weight"),
        variants=[Variant("weight=scalar", {"weight": 0.125})],
        choices=[choices(weight=[0, 1, -0.5, 1.5])],
    ),
]
