"""Comparing, choosing, and logic on booleans and bits. All are exact."""

from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    Array,
    Choices,
    Domain,
    Kernel,
    Probe,
    Tensor,
    Variant,
    Workaround,
    ending_in,
    values,
    whole,
)
from devcheck.catalogue.layouts import WITH_CROPPED
from devcheck.ops.dtypes import epsilon, is_inexact, value_range

from ._axes import COMPLEX64, MOVED, WITH_BOOL, choices, long_integers, only, singly, torch_only
from ._kernels import WORDS, kernel
from ._pointwise import SHAPE, binary, pointwise, unary
from ._values import LONG, MASK, ORDINARY, SPECIAL, WIDE, ByDtype, by_kind, spread

# Few enough that many pairs are equal.
_FEW = whole(-2, 2)
_BITS = ("int64", "int32", "int16", "int8", "uint8", "bool")
_TRUTHS = ("bool", *FLOATS, *INTEGERS)
_SPECIAL_IF_ANY = by_kind(SPECIAL, ORDINARY)
_CONDITION = Tensor(SHAPE, MASK, "bool")


def _neighbours(*steps: int) -> ByDtype:
    """Extreme values that differ in their last bit, which a narrower type would make equal."""

    def domain(dtype: str) -> Domain:
        if is_inexact(dtype):
            size = 2.0 ** (14 if dtype == "float16" else 100)
            sizes = (size, 1 / size)
            near = [each * (1 + step * epsilon(dtype)) for each in sizes for step in steps]
        else:
            near = [int(value_range(dtype)[1]) - 4 + step for step in steps]
        return values(*near, *(value if dtype.startswith("u") else -value for value in near))

    return domain


_CLOSE = (_neighbours(0, 1, 2), _neighbours(1, 0, 2, 1, 0))


def _comparison(name: str, **fields: Any) -> Probe:
    """The last answer is false, so that a stray term shows."""
    return binary(
        name,
        x=ending_in(_FEW, 1),
        y=ending_in(_FEW, {"ne": 1, "gt": 2, "ge": 2}.get(name, 0)),
        hard=_CLOSE,
        ranged={},
        scalar=1,
        dtypes=WITH_BOOL,
        backward=(),
        **fields,
    )


def _wide_and_special(dtype: str) -> Domain:
    """Were all of them finite, a misread one would get the same answer."""
    return ending_in(WIDE(dtype), np.inf, np.nan, -np.inf) if is_inexact(dtype) else WIDE(dtype)


def _classification(name: str, **fields: Any) -> Probe:
    """The last answer is false, so that a stray term shows."""
    floats = ending_in(SPECIAL, np.inf if name == "isfinite" else 1)
    return unary(
        name,
        x=Tensor(SHAPE, by_kind(floats, ORDINARY), layouts=WITH_CROPPED),
        hard=_wide_and_special,
        special=False,
        dtypes=WITH_BOOL,
        inplace=None,
        out=None,
        backward=(),
        **fields,
    )


def _extreme(name: str, **fields: Any) -> Probe:
    return binary(name, scalar=None, dtypes=WITH_BOOL, inplace=None, **fields)


def _extreme_kernel(function: str) -> Kernel:
    """With the smallest int32 too, from a buffer and as a literal, which is hard to spell."""
    limits = (-(2**31), 2**31 - 1, -1, 0)

    def against(literal: str) -> Kernel:
        return Kernel(f"out = {function}(x, {literal});", dtypes=("int32",))

    variants = [
        Variant("values=extreme", {"x": values(*limits), "y": values(*limits, 1)}, ("int32",)),
        Variant(
            "other=smallest",
            {"x": values(*limits), "y": None},
            replace={
                "op": f"{function}imum(x, {limits[0]})",
                "kernel": against("i32(-2147483648)"),
                "workarounds": [Workaround("bitcast", kernel=against("bitcast<i32>(0x80000000u)"))],
            },
        ),
    ]
    return kernel(f"out = {function}(x, y);", also=("int32",), variants=variants)


COMPARISONS = [
    _comparison("eq", rare_dtypes=COMPLEX64, kernel=kernel("out = i32(x == y);")),
    _comparison("ne", rare_dtypes=COMPLEX64, kernel=kernel("out = i32(x != y);", full=True)),
    _comparison("lt", kernel=kernel("out = i32(x < y);", also=("int32",))),
    _comparison("le", kernel=kernel("out = i32(x <= y);", full=True)),
    _comparison("gt", kernel=kernel("out = i32(x > y);", full=True)),
    _comparison("ge", kernel=kernel("out = i32(x >= y);", full=True)),
    _classification("isnan", rare_dtypes=COMPLEX64),
    _classification("isinf", rare_dtypes=COMPLEX64),
    _classification("isfinite", rare_dtypes=COMPLEX64),
    _classification("isposinf", full=True),
    _classification("isneginf", full=True),
    _classification("signbit", full=True),
]


def _made_finite(x: Array, nan: Any = None, posinf: Any = None, neginf: Any = None) -> Any:
    return np.nan_to_num(x.astype(np.float32), nan=nan or 0, posinf=posinf, neginf=neginf)


_REPLACEMENTS = choices(
    {},
    "values=special",
    replace={"torch": "torch.nan_to_num(x)", "op": None, "reference": _made_finite},
    nan=[0.0, -1.5],
    posinf=[-1.5, 0.0],
    neginf=[0.0, 2.5],
)
_ONE_REPLACEMENT = Choices(
    {"nan": [Variant(f"{name}=-1.5", {name: -1.5}) for name in ("nan", "posinf", "neginf")]},
    _REPLACEMENTS.base,
)


def _one_limit(given: str, absent: str) -> Variant:
    return Variant(f"{given}=tensor,{absent}=none", {given: Tensor((9,)), absent: None})


CHOICES = [
    _extreme("maximum", kernel=_extreme_kernel("max")),
    _extreme("minimum", kernel=_extreme_kernel("min")),
    _extreme("fmax", full=True),
    _extreme("fmin", full=True),
    pointwise(
        "where",
        "torch.where(condition, x, y)",
        "where(condition, x, y)",
        inputs={"x": ORDINARY, "y": ORDINARY, "condition": _CONDITION},
        hard={"x": WIDE, "y": WIDE},
        dtypes=MOVED,
        out="torch.where(condition, x, y, out=out)",
        backward=("x", "y"),
        batched=("x", "y", "condition"),
        variants=[
            Variant("shape=broadcast", {"x": (3, 7, 1), "y": (9,)}),
            Variant("other=scalar", {"y": -np.inf}),
            torch_only("values=special", {"x": SPECIAL}, ("float32",)),
        ],
        choices=[choices(x=[2.5], y=[0.0, 1.5])],
        kernel=kernel("out = select(y, x, condition != 0);"),
    ),
    pointwise(
        "masked_fill",
        "x.masked_fill(mask, value)",
        "masked_fill(x, mask, value)",
        inputs={"x": ORDINARY, "mask": _CONDITION},
        hard={"x": WIDE},
        arguments={"value": 1},
        dtypes=MOVED,
        inplace="x.masked_fill_(mask, value)",
        backward=("x",),
        batched=("x", "mask"),
        variants=[
            Variant("shape=broadcast", {"x": (3, 7, 9)}),
            torch_only("value=-inf", {"value": -np.inf}, FLOATS),
            # As attention masks are filled.
            torch_only("value=lowest", {"value": value_range("float32")[0]}),
        ],
        choices=[choices(value=[0, -1.5, Tensor(())])],
        kernel=kernel("out = select(x, T($value), mask != 0);", full=True),
    ),
    pointwise(
        "clamp",
        "torch.clamp(x, low, high)",
        "clamp(x, low, high)",
        inputs={"x": ORDINARY},
        hard={"x": WIDE},
        arguments={"low": 1, "high": 3},
        dtypes=NUMBERS,
        rare_dtypes=("bool",),
        inplace="x.clamp_(low, high)",
        out="torch.clamp(x, low, high, out=out)",
        backward=("x",),
        batched=("x",),
        variants=[
            torch_only("limits=negative", {"low": -3, "high": -1}, ("float32", "int32")),
            torch_only(
                "limits=wide",
                {"x": spread(0.7), "low": -(2**40), "high": 2**40},
                ("float32", "int64"),
            ),
            torch_only("values=special", {"x": SPECIAL}, ("float32",)),
            torch_only("limits=infinite", {"low": -np.inf, "high": np.inf}, FLOATS[:2]),
            long_integers({"x": LONG, "low": -(2**54), "high": 2**54}),
            Variant(
                "limits=tensors",
                {"low": Tensor(SHAPE, whole(-3, 0)), "high": Tensor(SHAPE, whole(0, 3))},
                strided=True,
                replace={"arguments": {}},
            ),
        ],
        # Where the limits cross, the upper one wins.
        choices=[
            only(
                choices(low=[None, 0, -2.5], high=[None, 0, -0.5]),
                lambda low=1, high=3: (low, high) != (None, None),
            ),
            choices(low=[_one_limit("low", "high"), _one_limit("high", "low")], high=()),
        ],
        kernel=kernel("out = clamp(x, T($low), T($high));"),
    ),
    *(
        unary(
            name,
            op=f"{name}(x, {name[-3:]}=limit)",
            arguments={"limit": 1},
            choices=[choices(limit=[0, -1.5])],
            dtypes=NUMBERS,
            rare_dtypes=("bool",),
            torch=f"torch.{name}(x, limit)",
            inplace=f"x.{name}_(limit)",
            out=f"torch.{name}(x, limit, out=out)",
        )
        for name in ("clamp_min", "clamp_max")
    ),
    unary(
        "nan_to_num",
        op="nan_to_num(x, 5, 6, -7)",
        x=_SPECIAL_IF_ANY,
        special=False,
        dtypes=WITH_BOOL,
        torch="torch.nan_to_num(x, 5.0, 6.0, -7.0)",
        inplace="x.nan_to_num_(5.0, 6.0, -7.0)",
        out="torch.nan_to_num(x, 5.0, 6.0, -7.0, out=out)",
        choices=[singly(_REPLACEMENTS), _ONE_REPLACEMENT, _REPLACEMENTS],
    ),
]


def _logical(name: str, **fields: Any) -> Probe:
    return binary(
        name,
        x=ending_in(whole(-1, 1), 0),
        y=ending_in(whole(-1, 1), 0),
        hard=(_high_bit, whole(0, 1)),
        special=False,
        scalar=None,
        dtypes=_TRUTHS,
        cpu_dtypes=COMPLEX64,
        backward=(),
        **fields,
    )


def _high_bit(dtype: str) -> Domain:
    """True, though nothing is left of it in a narrower type."""
    return (
        values(0, 2.0**-12, -256)
        if is_inexact(dtype)
        else values(0, 2**40 if dtype == "int64" else 2**20, -256)
    )


def _bitwise(name: str, **fields: Any) -> Probe:
    usual: dict[str, Any] = {"x": whole(-100, 100), "y": whole(-100, 100), "dtypes": _BITS}
    return binary(name, special=False, backward=(), **(usual | fields))


LOGIC = [
    _logical("logical_and"),
    _logical("logical_or"),
    _logical("logical_xor", full=True),
    unary(
        "logical_not",
        x=ending_in(whole(-1, 1), 1),
        hard=_high_bit,
        special=False,
        dtypes=_TRUTHS,
        rare_dtypes=COMPLEX64,
        backward=(),
    ),
    _bitwise("bitwise_and", kernel=kernel("out = x & y;", WORDS)),
    _bitwise("bitwise_or", kernel=kernel("out = x | y;", WORDS, full=True)),
    _bitwise("bitwise_xor", kernel=kernel("out = x ^ y;", WORDS)),
    unary(
        "bitwise_not",
        x=whole(-100, 100),
        special=False,
        dtypes=_BITS,
        backward=(),
        kernel=kernel("out = ~x;", WORDS, full=True),
    ),
    _bitwise(
        "bitwise_left_shift",
        x=whole(0, 7),
        y=whole(0, 4),
        hard=(whole(0, 7), lambda dtype: whole(0, 59 if dtype == "int64" else 27)),
        dtypes=INTEGERS,
        scalars=(0,),
        variants=[long_integers({"x": LONG})],
        kernel=kernel("out = x << u32(y);", WORDS),
    ),
    _bitwise(
        "bitwise_right_shift",
        y=whole(0, 6),
        hard=(WIDE, lambda dtype: whole(0, 62 if dtype == "int64" else 30)),
        dtypes=INTEGERS,
        scalars=(0,),
        kernel=kernel("out = x >> u32(y);", WORDS),
    ),
]
