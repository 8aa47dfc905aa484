"""Reductions along a dimension, scans and softmax."""

import math
from typing import Any

from devcheck.authoring import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    Kernel,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    distinct,
    ending_in,
    magnitude,
    uniform,
    values,
    whole,
)
from devcheck.ops.dtypes import is_inexact, value_range
from devcheck.ops.families.attention import softmax_ulps

from ._along import COUNTABLE, INDEXED, UNTIED, along_dimension
from ._axes import COMPLEX64, WITH_BOOL, choices, long_integers, singly, torch_only
from ._kernels import REALS, across_lanes, invocation_per_row, workgroup_per_row
from ._values import CROWDED, LONG, NONZERO, ORDINARY, PAST_16_BITS, SPECIAL, spread


def _whole_tensor(name: str) -> list[Variant]:
    """`torch.name(x)`, which is often another kernel than the one for a dimension."""
    fields = {"torch": f"torch.{name}(x)", "op": f"{name}(x)"}
    return [
        Variant("dim=all", {"dim": None}, strided=True, replace=fields),
        Variant(
            "dim=all,size=large",
            {"dim": None, "x": Tensor((PAST_16_BITS,), COUNTABLE)},
            replace=fields,
        ),
    ]


_SCALAR = Variant("size=scalar", {"x": (), "dim": 0})
_NAN = torch_only("values=special", {"x": Tensor((7, 3), SPECIAL)}, ("float32",))
_SEVERAL = Variant("dim=several", {"x": (3, 7, 11), "dim": (0, 2)})

_SUM_KERNEL = workgroup_per_row(
    across_lanes("total", "Acc(0)", "Acc(x[i0, k])")
    + """
        if (lane == 0) { out = T(total); }
    """,
    also=("int32",),
)
_MEAN_KERNEL = invocation_per_row(
    """
    var total: Acc = Acc(0);
    for (var k: i32 = 0; k < x_n1; k++) { total += Acc(x[i0, k]); }
    out = T(total / Acc(x_n1));
    """,
    REALS,
)

SUMS = [
    along_dimension(
        "sum",
        widens=True,
        several=True,
        hard=spread(0.65),
        dtypes=(*WITH_BOOL, "complex64"),
        returns=("accumulated",),
        variants=[
            *_whole_tensor("sum"),
            _SEVERAL,
            _NAN,
            _SCALAR,
            Variant("size=no-terms", {"x": (7, 0)}),
            # The sum leaves 32 bits, though no term does.
            torch_only("values=carrying", {"x": whole(2**30, 2**31 - 1)}, ("int32", "int64")),
            long_integers({"x": LONG}),
        ],
        kernel=_SUM_KERNEL,
    ),
    along_dimension(
        "mean",
        widens=True,
        several=True,
        hard=spread(0.65),
        rare_dtypes=COMPLEX64,
        variants=[*_whole_tensor("mean"), _SEVERAL, _NAN, _SCALAR],
        kernel=_MEAN_KERNEL,
    ),
    along_dimension(
        "nansum",
        widens=True,
        x=values(1, math.nan, -2.5, 3, 0.25),
        hard=spread(0.65),
        full=True,
    ),
]


_SHIFTED = Variant("values=shifted", {"x": uniform(996, 1004)}, ("float32",))
_MOMENTS: dict[str, Any] = {
    "hard": spread(0.4),
    "many": values(1, -2, 3, 0.5, -4),
    "several": True,
    "more": [singly(choices({"correction": -1}, "correction=-1", correction=(), dim=()))],
}

MOMENTS = [
    along_dimension(
        "var",
        variants=[*_whole_tensor("var"), _SHIFTED],
        rare_dtypes=COMPLEX64,
        **_MOMENTS,
    ),
    along_dimension(
        "std",
        variants=[_SHIFTED],
        rare_dtypes=COMPLEX64,
        **_MOMENTS,
    ),
    along_dimension(
        "var_mean",
        out=None,
        **_MOMENTS,
    ),
    along_dimension(
        "linalg.vector_norm",
        op="linalg_vector_norm(x, order, dim)",
        hard=spread(0.4),
        arguments={"order": 2},
        torch="torch.linalg.vector_norm(x, order, dim)",
        out="torch.linalg.vector_norm(x, order, dim, out=out)",
        variants=[torch_only("order=1", {"order": 1}), _SEVERAL],
        widens=True,
        several=True,
        others={"order": [math.inf]},
        rare_dtypes=COMPLEX64,
        more=[
            singly(choices({"x": NONZERO}, order=[0, -1, 0.5, 3, -math.inf], dim=(), keepdim=())),
            *(
                singly(choices({"x": NONZERO, "order": n}, f"order={n}", order=(), dim=[0, None]))
                for n in (0, -1)
            ),
        ],
    ),
]


def _extreme_kernel(name: str) -> Kernel:
    best = across_lanes("best", "Acc(x[i0, 0])", "Acc(x[i0, k])", name + "({}, {})")
    statements = f"""{best}
        if (lane == 0) {{ out = T(best); }}
    """
    return workgroup_per_row(statements, full=name == "min")


def _position_kernel(name: str) -> Kernel:
    statements = f"""
        var best: i32 = 0;
        for (var k: i32 = 1; k < x_n1; k++) {{
            if (x[i0, k] {">" if name == "max" else "<"} x[i0, best]) {{ best = k; }}
        }}
        out = best;
    """
    return invocation_per_row(statements, full=name == "min")


def _extreme(name: str) -> list[Probe]:
    """max, amax and argmax, or their counterparts."""
    shared: dict[str, Any] = {"x": UNTIED, "many": values(1, -2, 3, 0, -4), "dtypes": NUMBERS}
    # The first of equal elements is the documented answer.
    tied = Variant("values=tied", {"x": whole(-2, 2)}, ("float32", "int64"))
    # Starting from zero shows only here.
    side = distinct(-240, -10) if name == "max" else distinct(10, 240)
    signed = torch_only("values=one-sign", {"x": side})
    return [
        along_dimension(
            name,
            torch=f"tuple(torch.{name}(x, dim))",
            out=None,
            returns=INDEXED,
            rare_dtypes=("bool",),
            variants=[*_whole_tensor(name), _NAN, signed],
            **shared,
        ),
        along_dimension(
            f"a{name}",
            kernel=_extreme_kernel(name),
            rare_dtypes=("bool",),
            variants=[_SEVERAL, _NAN, _SCALAR, signed],
            several=True,
            others={"dim": [0, [0, -1], []]},
            **shared,
        ),
        along_dimension(
            f"arg{name}",
            kernel=_position_kernel(name),
            returns=("int64",),
            backward=(),
            variants=[
                *_whole_tensor(f"arg{name}"),
                tied,
                signed,
                _NAN,
                long_integers({"x": CROWDED}),
            ],
            others={"dim": [0, -1, None]},
            **shared,
        ),
    ]


def _truth(name: str, usual: int, **fields: Any) -> Probe:
    """Most elements are `usual`, so that one alone decides."""
    return along_dimension(
        name,
        x=values(*[usual] * 52, 1 - usual),
        hard=lambda dtype: values(*[usual * _high_bit(dtype)] * 52, (1 - usual) * _high_bit(dtype)),
        long=ending_in(values(usual), 1 - usual),
        dtypes=("bool", *FLOATS, *SIGNED),
        rare_dtypes=COMPLEX64,
        backward=(),
        variants=[
            Variant(
                "dim=all",
                {},
                replace={"torch": f"torch.{name}(x)", "op": f"{name}(x)"},
            ),
            Variant("size=no-terms", {"x": (7, 0)}),
            # The one dtype that it keeps.
            torch_only("result=uint8", {}, ("uint8",), returns=("uint8",)),
        ],
        **fields,
    )


def _high_bit(dtype: str) -> float:
    return 0.25 if is_inexact(dtype) else (int(value_range(dtype)[1]) + 1) // 2


SELECTIONS = [
    *_extreme("max"),
    *_extreme("min"),
    along_dimension(
        "aminmax",
        torch="tuple(torch.aminmax(x, dim=dim))",
        others={"dim": [0, -1, None]},
        dtypes=(*FLOATS, "int64"),
        out=None,
        backward=(),
        full=True,
    ),
    _truth("any", 0),
    _truth("all", 1),
    along_dimension(
        "count_nonzero",
        x=whole(-1, 1),
        others={"dim": [-1, [0, -1], None]},
        variants=[long_integers({"x": values(0, -256, 2**55, 0, 2**16)})],
        dtypes=WITH_BOOL,
        rare_dtypes=COMPLEX64,
        returns=("int64",),
        out=None,
        backward=(),
    ),
]


def _running(name: str) -> Probe:
    return along_dimension(
        name,
        x=UNTIED,
        many=values(1, -2, 3, 0, -4),
        torch=f"tuple(torch.{name}(x, dim))",
        dtypes=(*FLOATS, "int64"),
        out=None,
        returns=INDEXED,
        full=True,
    )


# Each lane adds up a stretch of the row, then goes over it again from the sum of those before.
_SCAN_KERNEL = workgroup_per_row(
    """
    var<workgroup> stretches: array<Acc, 64>;
    let width: i32 = (x_n1 + 63) / 64;
    let end: i32 = min((lane + 1) * width, x_n1);
    var total: Acc = Acc(0);
    for (var k: i32 = lane * width; k < end; k++) { total += Acc(x[i0, k]); }
    stretches[lane] = total;
    workgroupBarrier();
    total = Acc(0);
    for (var k: i32 = 0; k < lane; k++) { total += stretches[k]; }
    for (var k: i32 = lane * width; k < end; k++) {
        total += Acc(x[i0, k]);
        out[i0, k] = T(total);
    }
    """
)

SCANS = [
    along_dimension(
        "cumsum",
        widens=True,
        hard=spread(0.65),
        # Every partial sum is a small whole number, so a long row is exact even in a half type.
        exact_when_long=True,
        long=ending_in(values(1, 2, -3, 5, -1, 0, -4), 50),
        dtypes=WITH_BOOL,
        returns=("accumulated",),
        rare_dtypes=COMPLEX64,
        inplace="x.cumsum_(dim)",
        variants=[
            _SCALAR,
            torch_only("values=carrying", {"x": whole(2**30, 2**31 - 1)}, ("int32", "int64")),
            long_integers({"x": LONG}),
        ],
        kernel=_SCAN_KERNEL,
    ),
    along_dimension(
        "cumprod",
        widens=True,
        x=magnitude(0.8, 1.25),
        hard=spread(0.025),
        exact_when_long=True,
        long=ending_in(values(1, -1, 1), 3, 5),
        dtypes=(*FLOATS, "int64"),
        rare_dtypes=(*INTEGERS[1:], "bool", *COMPLEX64),
        returns=("accumulated",),
        inplace="x.cumprod_(dim)",
        variants=[long_integers({"x": values(2**55 + 1, *[-1, 1] * 16)})],
    ),
    _running("cummax"),
    _running("cummin"),
    along_dimension(
        "logcumsumexp",
        hard=spread(0.9),
        dtypes=("float32", "float64"),
        full=True,
    ),
]


_LOGITS: dict[str, Any] = {
    "hard": spread(0.9),
    "long": ending_in(ORDINARY, 9),
    "variants": [
        # exp() of these overflows unless the largest is subtracted first.
        Variant("values=large", {"x": uniform(90, 130)}, ("float32", "float16")),
        # And of these is zero, unless the search for the largest starts below them.
        torch_only("values=negative", {"x": uniform(-240, -200)}),
        torch_only(
            "values=masked", {"x": values(1, -math.inf, 2.5, -math.inf, -3)}, ("float32", "float16")
        ),
    ],
}

_SOFTMAX_KERNEL = workgroup_per_row(
    across_lanes("top", "Acc(x[i0, 0])", "Acc(x[i0, k])", "max({}, {})")
    + across_lanes("total", "Acc(0)", "exp(Acc(x[i0, k]) - top)")
    + """
        for (var k: i32 = lane; k < x_n1; k += 64) {
            out[i0, k] = T(exp(Acc(x[i0, k]) - top) / total);
        }
    """,
    REALS,
    wgsl_tolerance=Tolerance(ulps=softmax_ulps),
)

SOFTMAX = [
    along_dimension("softmax", kernel=_SOFTMAX_KERNEL, widens=True, **_LOGITS),
    along_dimension("log_softmax", widens=True, **_LOGITS),
    along_dimension("logsumexp", others={"dim": [0, [0, -1]]}, several=True, **_LOGITS),
]
