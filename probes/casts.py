"""Converting between dtypes, and copying into memory that is already there."""

from typing import Any

from devcheck.authoring import (
    FLOATS,
    Domain,
    Kernel,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    magnitude,
    uniform,
    values,
    whole,
)
from devcheck.ops.dtypes import is_inexact, value_range

from ._axes import MASKING, MOVED, OTHER_MOVED, WITH_BOOL, choices, torch_only
from ._kernels import REALS, WORDS, kernel
from ._pointwise import SHAPE, pointwise, unary
from ._values import ORDINARY, SPECIAL, WIDE, ByDtype

_IMAGE = (2, 3, 4, 5)


def _castable(target: str) -> ByDtype:
    """As wide as both dtypes hold: out of range, a cast to an integer is undefined."""

    def domain(source: str) -> Domain:
        if target == "bool":
            return values(0, 1, 0.5 if is_inexact(source) else 2, 0, 64)
        most = min(value_range(source)[1], value_range(target)[1]) // 2
        if not is_inexact(source):
            return whole(0 if target == "uint8" else -int(most), max(int(most), 1))
        return uniform(0, most) if target == "uint8" else magnitude(0.01, most)

    return domain


def _cast(target: str) -> dict[str, Any]:
    return {
        "torch": f"x.to(torch.{target})",
        "op": "_to_copy(x)",
        "returns": (target,),
        # A cast by way of float32 rounds twice.
        "tolerance": Tolerance(),
    }


def _kernel_cast(
    target: str, spelled: str, sources: tuple[str, ...], *, full: bool = False
) -> Variant:
    cast = kernel(f"out = {spelled}(x);", sources, full=full)
    fields = {**_cast(target), "kernel": cast}
    return Variant(
        f"target={target}", {"x": _castable(target)}, sources, strided=True, replace=fields
    )


_CAST_KERNEL = Kernel(
    "out = f16(x);",
    variants=[
        _kernel_cast("int32", "i32", (*REALS, "int64")),
        _kernel_cast("float32", "f32", (*WORDS, "float16", "float64")),
        _kernel_cast("float64", "f64", ("float32", "float16", *WORDS), full=True),
    ],
)

to = pointwise(
    "to",
    **_cast("float16"),
    inputs={"x": ORDINARY},
    hard={"x": magnitude(1e-4, 6e4)},
    dtypes=("float32",),
    backward=("x",),
    batched=("x",),
    variants=[
        torch_only("values=special", {"x": SPECIAL}),
        # Rounding by adding to the bits turns NaN into a number.
        torch_only("target=bfloat16,values=special", {"x": SPECIAL}, **_cast("bfloat16")),
        torch_only("values=overflowing", {"x": magnitude(1e5, 1e30)}),
        *(
            Variant(
                f"target={target}",
                {"x": _castable(target)},
                [source for source in WITH_BOOL if source != target],
                replace=_cast(target),
            )
            for target in WITH_BOOL
        ),
    ],
    choices=[choices({"x": _IMAGE}, memory_format=["channels_last"], copy=[True])],
    kernel=_CAST_KERNEL,
)

copy = pointwise(
    "copy_",
    "x.copy_(source)",
    "copy(x, source)",
    inputs={"x": Tensor(SHAPE, written=True), "source": ORDINARY},
    hard={"source": WIDE},
    dtypes=MOVED,
    full_dtypes=OTHER_MOVED,
    variants=[
        Variant("shape=broadcast", {"source": (9,)}),
        Variant("source=scalar", {"source": 3.0}, ("float32",)),
        Variant(
            "source=host",
            {"source": Tensor(SHAPE, on_host=True)},
            strided=True,
            replace={"kernel": None},
        ),
        Variant(
            "target=host",
            {"x": Tensor(SHAPE, written=True, on_host=True)},
            strided=True,
            replace={"kernel": None},
        ),
        torch_only(
            "source=int64",
            {"source": Tensor(SHAPE, dtype="int64")},
            FLOATS,
            returns=("same",),
        ),
    ],
)


def _copy(name: str, **fields: Any) -> Probe:
    fields["choices"] = [choices({"x": _IMAGE}, memory_format=["channels_last"])]
    return unary(name, special=False, torch=f"x.{name}()", inplace=None, out=None, **fields)


PROBES = [
    _copy("clone", dtypes=MOVED, full_dtypes=OTHER_MOVED),
    _copy("contiguous", dtypes=MOVED, full_dtypes=OTHER_MOVED),
    pointwise(
        "fill_",
        "x.fill_(value)",
        "fill(x, value)",
        returns=("same",),
        inputs={"x": Tensor(SHAPE, written=True)},
        hard={},
        arguments={"value": 7},
        choices=[choices(value=[0, Tensor(())])],
        dtypes=MOVED,
        full_dtypes=OTHER_MOVED,
        variants=[
            torch_only("value=wide", {"value": -(2**53) - 1}, ("int64",)),
            MASKING,
            torch_only("value=precise", {"value": -1 / 3}, ("float32", "float64")),
        ],
    ),
    pointwise(
        "zero_",
        "x.zero_()",
        "zero(x)",
        inputs={"x": Tensor(SHAPE, whole(1, 9), written=True)},
        hard={"x": WIDE},
        dtypes=MOVED,
        full_dtypes=OTHER_MOVED,
    ),
]
