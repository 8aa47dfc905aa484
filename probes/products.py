"""Matrix products and their relatives. The bound is that of a dot product, summed in any order."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    INTEGERS,
    Array,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    uniform,
    whole,
)
from devcheck.catalogue.layouts import WITH_CROPPED
from devcheck.ops.parts import ROUNDED, roundings

from ._axes import (
    COMPLEX64,
    beside_core,
    choices,
    integer_products,
    medium,
    ranges,
    ranks,
    torch_only,
)
from ._values import FACTORS, PAST_15_BITS, PAST_16_BITS, ROOM, ladder, spread
from .core.layers import matmul

Shapes = Callable[[int, int, int], Mapping[str, tuple[int, ...]]]

# Sums of products of these are exact in float32, so one stray or missing term shows.
_SMALL = whole(-2, 2)
_DECODING = ("mm", "bmm", "addmm", "linear")


def _is_ordinary_size(variant: Variant) -> bool:
    if not variant.axis.startswith("size="):
        return False
    shapes = (getattr(change, "shape", change) for change in variant.changes.values())
    return all(0 < size < PAST_15_BITS for shape in shapes for size in shape)


def _product(
    name: str,
    torch: str,
    op: str,
    shapes: Shapes,
    *,
    variants: Sequence[Variant] = (),
    **fields: Any,
) -> Probe:
    """`shapes(rows, depth, columns)` has the inputs: `x`, `y` and perhaps `bias`."""

    def exact(*sizes: int) -> dict[str, Tensor]:
        return {each: Tensor(shape, _SMALL) for each, shape in shapes(*sizes).items()}

    inputs = {
        each: Tensor(shape, FACTORS, layouts=WITH_CROPPED)
        for each, shape in shapes(9, 17, 13).items()
    }
    side = 16 if all(math.prod(each) >= ROOM for each in shapes(16, 16, 16).values()) else ROOM
    rounded = {"tolerance": ROUNDED, "kernel": None}
    shared = [
        # Sizes that tensor cores take.
        Variant("shape=tiled", shapes(32, 64, 48), ("float32", "float16", "bfloat16")),
        # Decoding one token takes a kernel of its own.
        Variant("shape=row", shapes(1, 64, 48), ("float16",), full=name not in _DECODING),
        Variant("size=empty", shapes(0, 17, 13)),
        Variant("size=no-terms", shapes(9, 0, 13)),
        medium(shapes(2, 1, PAST_15_BITS)),
        Variant("size=wide", shapes(2, 1, PAST_16_BITS)),
        Variant("size=tall", shapes(PAST_16_BITS, 1, 2)),
        Variant("size=deep", exact(2, PAST_16_BITS, 2), ("float32",), replace=rounded),
        # Apple's GPUs have read past the operands only with 16 rows and columns or more.
        Variant(
            "size=deep-tiled",
            exact(16, PAST_15_BITS, 16),
            ("float32",),
            full=name != "bmm",
            replace=rounded,
        ),
        Variant("values=wide", {"x": spread(0.6)}, FLOATS),
        torch_only("values=wide-weights", dict.fromkeys(list(inputs)[1:], spread(0.2))),
        *integer_products(inputs),
        ranges(shapes(side, side, side), ladder),
    ]
    # A product of vectors lacks some of the three sizes.
    shared = [each for each in shared if not _is_ordinary_size(each)]
    usual: dict[str, Any] = {
        "backward": tuple(inputs),
        "full_dtypes": COMPLEX64,
        "cpu_dtypes": INTEGERS,
        "rare_dtypes": COMPLEX64,
    }
    return Probe(
        name,
        inputs,
        torch,
        op=op,
        variants=[*shared, *variants],
        **(usual | fields),
    )


def _matrices(rows: int, depth: int, columns: int) -> dict[str, tuple[int, ...]]:
    return {"x": (rows, depth), "y": (depth, columns)}


def _batches(rows: int, depth: int, columns: int) -> dict[str, tuple[int, ...]]:
    count = 1 if max(rows, depth, columns) > 64 else 3
    return {"x": (count, rows, depth), "y": (count, depth, columns)}


def _with_bias(shapes: Shapes) -> Shapes:
    return lambda rows, depth, columns: {**shapes(rows, depth, columns), "bias": (rows, columns)}


_MANY = Variant("size=batch", {"x": (PAST_16_BITS, 1, 2), "y": (PAST_16_BITS, 2, 1)}, ("float32",))
_MANY_WITH_BIAS = Variant("size=batch", {**_MANY.changes, "bias": (PAST_16_BITS, 1, 1)})


def _scaled(name: str, shapes: Shapes, **fields: Any) -> Probe:
    call = "x, y, beta=beta, alpha=alpha"

    def in_place(layout: str) -> Variant:
        """As adapters are merged into a weight."""
        sized = _with_bias(shapes)(9, 17, 13)
        changes = {each: Tensor(shape, layouts=()) for each, shape in sized.items()}
        changes["bias"] = Tensor(sized["bias"], written=True, layouts=(layout,))
        fields = {"torch": f"bias.{name}_({call})", "op": f"{name}(bias, {call})"}
        return Variant("form=inplace", changes, strided=True, replace=fields)

    return _product(
        name,
        f"torch.{name}(bias, {call})",
        f"{name}(bias, {call})",
        _with_bias(shapes),
        out=f"torch.{name}(bias, {call}, out=out)",
        arguments={"beta": 3, "alpha": 2},
        choices=[
            choices(alpha=[0, -1.5], beta=[0, -0.5]),
            # A layer's bias, which libraries add on the way.
            choices({"bias": (13,), "alpha": 1, "beta": 1}, "bias=row", alpha=(), beta=[-0.5]),
        ],
        variants=[
            # How attention scores are made: the bias is uninitialised, and must be ignored.
            torch_only(
                "beta=0",
                {},
                FLOATS,
                torch=f'torch.{name}(bias * float("nan"), x, y, beta=0, alpha=0.125)',
                op=f"{name}(bias, x, y, 0, 0.125)",
            ),
            torch_only("bias=scalar", {"bias": ()}),
            *(map(in_place, ("transposed", "cropped")) if name == "addmm" else [_MANY_WITH_BIAS]),
        ],
        **fields,
    )


PRODUCTS = [
    beside_core(
        matmul,
        variants=[
            ranges({"a": (16, 16), "b": (16, 16)}),
            Variant("shape=broadcast", {"a": (2, 1, 5, 8), "b": (3, 8, 6)}),
            Variant("shape=vector-first", {"a": (8,), "b": (3, 8, 6)}),
            Variant("shape=vector-last", {"a": (3, 5, 8), "b": (8,)}),
        ],
    ),
    _product(
        "mm",
        "torch.mm(x, y)",
        "mm(x, y)",
        _matrices,
        out="torch.mm(x, y, out=out)",
        batched=("x",),
    ),
    _product(
        "bmm",
        "torch.bmm(x, y)",
        "bmm(x, y)",
        _batches,
        out="torch.bmm(x, y, out=out)",
        batched=("x", "y"),
        variants=[_MANY],
    ),
    _scaled("addmm", _matrices),
    _scaled("baddbmm", _batches),
    _product(
        "linear",
        "F.linear(x, y, bias)",
        "linear(x, y, bias)",
        lambda rows, depth, columns: {
            "x": (rows, depth),
            "y": (columns, depth),
            "bias": (columns,),
        },
        batched=("x",),
        out="F.linear(x, y, bias, out=out)",
        choices=[
            choices(x=ranks((17,), (3, 5, 17), (2, 3, 5, 17))),
        ],
        variants=[
            Variant("shape=batched", {"x": (3, 5, 17)}, strided=True),
            torch_only(
                "bias=none", {"bias": None}, FLOATS, torch="F.linear(x, y)", op="linear(x, y)"
            ),
        ],
    ),
    _product(
        "einsum",
        'torch.einsum("bik,bkj->bji", x, y)',
        'einsum("bik,bkj->bji", [x, y])',
        _batches,
        batched=("x", "y"),
        variants=[_MANY],
    ),
    _product(
        "mv",
        "torch.mv(x, y)",
        "mv(x, y)",
        lambda rows, depth, columns: {"x": (rows, depth), "y": (depth,)},
        out="torch.mv(x, y, out=out)",
    ),
    _product(
        "dot",
        "torch.dot(x, y)",
        "dot(x, y)",
        lambda rows, depth, columns: {"x": (depth,), "y": (depth,)},
    ),
    _product(
        "outer",
        "torch.outer(x, y)",
        'einsum("i,j->ij", [x, y])',
        lambda rows, depth, columns: {"x": (rows,), "y": (columns,)},
        out="torch.outer(x, y, out=out)",
        dtypes=(*FLOATS, "int64"),
        rare_dtypes=(*INTEGERS, "bool", *COMPLEX64),
        cpu_dtypes=(),
    ),
    _product(
        "addmv",
        "torch.addmv(bias, x, y)",
        "addmv(bias, x, y)",
        lambda rows, depth, columns: {"x": (rows, depth), "y": (depth,), "bias": (rows,)},
        choices=[choices(alpha=[0, -1.5], beta=[0, -0.5])],
        full=True,
    ),
    _product("tensordot", "torch.tensordot(x, y, 1)", "matmul(x, y)", _matrices, full=True),
    _product("inner", "torch.inner(x, y.T)", "matmul(x, y)", _matrices, full=True),
]


def _distances(x: Array, y: Array, p: float = 2) -> Any:
    return np.linalg.norm(x[:, None] - y, p, -1)


def _cosines(x: Array, y: Array, dim: int = 1, eps: float = 0) -> Any:
    lengths = (np.maximum(np.linalg.norm(each, axis=dim), eps) for each in (x, y))
    return (x * y).sum(dim) / math.prod(lengths)


DISTANCES = [
    Probe(
        "cdist",
        inputs={"x": Tensor((7, 17)), "y": Tensor((5, 17))},
        torch="torch.cdist(x, y)",
        reference=_distances,
        # Many rows go through a matrix product, which cancels in the squares.
        tolerance=Tolerance(
            ulps=lambda x: roundings(x.shape[1]),
            scale=lambda x, y, result: ((x * x).sum(1)[:, None] + (y * y).sum(1)) / result,
            stored=1,
        ),
        dtypes=("float32", "float64"),
        choices=[
            choices(replace={"tolerance": Tolerance(ulps=64)}, p=[0, 0.5, 1, 3, math.inf]),
            choices(compute_mode=["use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"]),
        ],
        backward=("x", "y"),
        batched=("x",),
        variants=[
            Variant("shape=many", {"x": (27, 17)}),
            Variant("size=empty", {"x": (0, 17)}),
            Variant("size=large", {"x": (1, PAST_16_BITS), "y": (2, PAST_16_BITS)}),
            Variant("size=tall", {"x": (PAST_16_BITS, 2), "y": Tensor((1, 2), uniform(5, 9))}),
            Variant("values=wide", {"x": spread(0.4)}),
            ranges({"x": (12, 16), "y": (12, 16)}),
        ],
    ),
    Probe(
        "cosine_similarity",
        inputs={"x": Tensor((7, 17)), "y": Tensor((7, 17))},
        torch="F.cosine_similarity(x, y)",
        reference=_cosines,
        # It is above every length, since releases differ on one that lies between two.
        choices=[
            choices({"x": (3, 17, 5), "y": (3, 17, 5)}, dim=[0, -1], eps=[32.0]),
            # Their lengths are below the usual `eps`.
            choices({"x": uniform(-1e-9, 1e-9), "eps": 0.0}, "eps=0", dim=[0, -1]),
        ],
        tolerance=Tolerance(ulps=lambda x: 2 * roundings(x.shape[1]), stored=3, scale=1),
        backward=("x", "y"),
        batched=("x", "y"),
        variants=[
            Variant("size=empty", {"x": (0, 17), "y": (0, 17)}),
            Variant("size=large", {"x": (1, PAST_16_BITS), "y": (1, PAST_16_BITS)}, ("float32",)),
            Variant("size=tall", {"x": (PAST_16_BITS, 2), "y": (PAST_16_BITS, 2)}, ("float32",)),
            Variant("values=wide", {"x": spread(0.3)}, ("float32", "bfloat16")),
            ranges({"x": (12, 16), "y": (12, 16)}),
        ],
    ),
]
