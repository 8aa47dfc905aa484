"""Reading and writing by index or by mask."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from devcheck.authoring import (
    FLOATS,
    Probe,
    Tensor,
    Variant,
    ascending,
    distinct,
    ending_in,
    values,
    whole,
)

from ._axes import (
    MASKING,
    MOVED,
    OTHER_MOVED,
    beside_core,
    choices,
    long_integers,
    medium,
    only,
    ranges,
    tall,
    torch_only,
    wide_dtypes,
)
from ._kernels import REALS, kernel
from ._values import (
    CROWDED,
    LONG,
    MASK,
    PAST_15_BITS,
    PAST_16_BITS,
    WELL_PAST_16_BITS,
    WIDE,
    every_range,
    spread,
)
from .core.indexing import index, scatter

_ADDED = (*FLOATS, "int64", "int32")
_NARROW = ("int16", "int8", "uint8")
# Sums of these are exact, so the order of atomic additions does not show.
_SMALL = whole(-8, 8)


def _indices(shape: tuple[int, ...], size: int) -> Tensor:
    """Into a dimension of this size, with repeats, and always its last element."""
    return Tensor(shape, ending_in(whole(0, size - 1), size // 2, size - 1), "int64")


def _unique_indices(count: int, size: int) -> Tensor:
    return Tensor((count,), distinct(0, size - 1), "int64")


def _indexing(
    name: str,
    torch: str,
    op: str,
    sized: Any,
    *,
    hard: Mapping[str, Any] = {"x": WIDE},
    ranged: Variant | None = None,
    dtypes: Sequence[str] = MOVED,
    flat: bool = False,
    variants: Sequence[Variant] = (),
    **fields: Any,
) -> Probe:
    """`sized(size, count)` gives the inputs for `count` indices into a dimension of `size`.

    `flat` says that it takes them in one dimension too.
    """

    def narrow(size: int) -> dict[str, Tensor]:
        return dict(sized(size, size, 1))

    shared = [
        Variant("size=empty", sized(7, 0, 5)),
        medium(narrow(PAST_15_BITS), dtypes),
        Variant("size=large", narrow(WELL_PAST_16_BITS)),
        Variant("values=wide", hard, wide_dtypes(dtypes)),
        # Rows that vector loads take whole.
        Variant("shape=tiled", sized(16, 8, 32)),
    ]
    if flat:
        vectors = {
            n: replace(t, shape=(math.prod(t.shape),)) for n, t in narrow(WELL_PAST_16_BITS).items()
        }
        shared.append(torch_only("size=flat", {**vectors, "dim": 0}))
    if "float32" in dtypes:
        roomy = sized(16, 8, 32)
        shared.append(ranged or ranges(roomy | {name: roomy[name].shape for name in hard}))
    usual: dict[str, Any] = {
        "backward": ("x",),
        "full_dtypes": OTHER_MOVED if dtypes is MOVED else (),
    }
    return Probe(
        name,
        sized(7, 6, 5),
        torch,
        op=op,
        dtypes=dtypes,
        variants=[*shared, *variants],
        **(usual | fields),
    )


def _rows(size: int, count: int, width: int) -> dict[str, Tensor]:
    return {"x": Tensor((size, width)), "index": _indices((count,), size)}


def _columns(size: int, count: int, width: int) -> dict[str, Tensor]:
    return {"x": Tensor((width, size)), "index": _indices((width, count), size)}


def _masked(size: int, count: int, width: int) -> dict[str, Tensor]:
    shape = (size if count else 0, width)
    return {"x": Tensor(shape), "mask": Tensor(shape, MASK, "bool")}


# Any of its dimensions can be indexed alike.
_CUBE = (7, 7, 7)
_PLACES = _indices((5, 6, 4), 7)
_SCALAR_INDEX = torch_only("index=scalar", {"index": Tensor((), values(4), "int64")})
_INT32_INDEX = torch_only("index=int32", {"index": Tensor((6,), whole(0, 6), "int32")})

READS = [
    beside_core(
        index,
        rare_dtypes=("int16", "int8", "complex64"),
        variants=[
            # A slice between two indices sends their dimension to the front.
            torch_only(
                "indices=apart",
                {"x": (7, 3, 8)},
                torch="x[rows, :, rows]",
                op="index(x, [rows, None, rows])",
            ),
            torch_only("indices=scalar", {"rows": Tensor((), values(-3), "int64")}),
            torch_only("indices=int32", {"rows": Tensor((8,), whole(-7, 6), "int32")}),
        ],
    ),
    _indexing(
        "index_select",
        "torch.index_select(x, dim, index)",
        "index_select(x, dim, index)",
        _rows,
        arguments={"dim": 0},
        out="torch.index_select(x, dim, index, out=out)",
        variants=[torch_only("dim=last", {"x": (5, 7), "dim": 1}), _INT32_INDEX, _SCALAR_INDEX],
        choices=[choices({"x": _CUBE}, dim=[-2])],
        kernel=kernel("out = x[index[i0], i1];"),
    ),
    _indexing(
        "gather",
        "torch.gather(x, dim, index)",
        "gather(x, dim, index)",
        _columns,
        arguments={"dim": 1},
        flat=True,
        out="torch.gather(x, dim, index, out=out)",
        variants=[torch_only("dim=first", {"x": (7, 6), "dim": 0})],
        choices=[choices({"x": _CUBE, "index": _PLACES}, dim=[-1, -2])],
        kernel=kernel("out = x[i0, index];"),
    ),
    _indexing(
        "embedding",
        "F.embedding(index, x)",
        "embedding(x, index)",
        _rows,
        dtypes=FLOATS,
        # Quantised tables.
        rare_dtypes=("int8", "uint8"),
        variants=[
            Variant("shape=batched", {"x": (50, 64), "index": _indices((3, 11), 50)}, strided=True),
            _INT32_INDEX,
            _SCALAR_INDEX,
            long_integers({"x": LONG}),
        ],
        # They show only in the gradient.
        default_backward=("float32",),
        choices=[
            choices(padding_idx=[0, 3], scale_grad_by_freq=()),
            choices(padding_idx=[3], scale_grad_by_freq=[True]),
        ],
        kernel=kernel("out = x[index[i0], i1];", REALS),
    ),
    _indexing("take", "torch.take(x, index)", "take(x, index)", _rows, brief=True),
    _indexing(
        "take_along_dim",
        "torch.take_along_dim(x, index, 1)",
        "gather(x, 1, index)",
        _columns,
        full=True,
    ),
    _indexing(
        "masked_select",
        "torch.masked_select(x, mask)",
        "masked_select(x, mask)",
        _masked,
        flat=True,
        out="torch.masked_select(x, mask, out=out)",
        variants=[Variant("size=scalar", {"x": (), "mask": ()})],
    ),
    _indexing(
        "nonzero",
        "torch.nonzero(x)",
        "nonzero(x)",
        lambda size, count, width: {"x": Tensor((size if count else 0, width), whole(-1, 1))},
        hard={"x": lambda dtype: values(0, 2**40 if dtype == "int64" else 256, 0, 0.25)},
        variants=[
            long_integers({"x": values(0, -256, 2**55, 0, 2**16)}),
            Variant("size=scalar", {"x": Tensor((), values(2))}),
        ],
        returns=("int64",),
        flat=True,
        out="torch.nonzero(x, out=out)",
        backward=(),
    ),
    _indexing(
        "one_hot",
        "F.one_hot(x, classes)",
        "one_hot(x, classes)",
        lambda size, count, width: {"x": Tensor((count,), whole(0, 2))},
        arguments={"classes": 3},
        hard={"x": Tensor((2,), values(PAST_16_BITS - 1, 300)), "classes": PAST_16_BITS},
        dtypes=("int64",),
        variants=[Variant("size=scalar", {"x": ()})],
        choices=[
            choices(replace={"op": "one_hot(x, x.max().item() + 1)"}, classes=[-1]),
        ],
        backward=(),
    ),
]


def _written_rows(size: int, count: int, width: int) -> dict[str, Tensor]:
    """No row is named twice: which write wins would be unspecified."""
    return {
        "x": Tensor((size, width)),
        "index": _unique_indices(count, size),
        "source": Tensor((count, width)),
    }


def _added_rows(size: int, count: int, width: int) -> dict[str, Tensor]:
    # Few terms for each row, so that a half type holds their sum.
    return {
        "x": Tensor((size, width), _SMALL),
        "index": _indices((min(count, 2000),), size),
        "source": Tensor((min(count, 2000), width), _SMALL),
    }


def _added_columns(size: int, count: int, width: int) -> dict[str, Tensor]:
    shape = (width, min(count, 2000))
    return {
        "x": Tensor((width, size), _SMALL),
        "index": _indices(shape, size),
        "source": Tensor(shape, _SMALL),
    }


def _accumulating(name: str, dim: int, sized: Any, **fields: Any) -> Probe:
    call = "dim, index, source"
    return _indexing(
        name,
        f"x.{name}({call})",
        f"{name}(x, {call})",
        sized,
        arguments={"dim": dim},
        hard={"x": spread(0.7), "source": spread(0.7)},
        dtypes=_ADDED,
        rare_dtypes=(*_NARROW, "bool", "complex64"),
        flat=True,
        variants=[long_integers({"x": LONG, "source": LONG})],
        inplace=f"x.{name}_({call})",
        out=f"torch.{name}(x, {call}, out=out)",
        backward=("x", "source"),
        **fields,
    )


# A source may be larger than its index.
_SCATTERED = {"x": _CUBE, "index": _PLACES, "source": _CUBE}
# Along no dimension does it name an element twice.
_ONCE_EACH = Tensor((3, 2, 3), values(4, 0, 6, 2, 5), "int64")
_BOTH_WIDE = {"x": WIDE, "source": WIDE}

WRITES = [
    _indexing(
        "index_put",
        "x.index_put((index,), source)",
        "index_put(x, [index], source)",
        _written_rows,
        hard=_BOTH_WIDE,
        inplace="x[index] = source",
        backward=("x", "source"),
        variants=[
            torch_only("indices=negative", {"index": distinct(-7, -1)}),
            torch_only(
                "indices=mask",
                {"index": Tensor((7, 5), MASK, "bool"), "source": ()},
            ),
            torch_only(
                "accumulate=true",
                _added_rows(7, 12, 5),
                ("float32", "float16", "int64"),
                torch="x.index_put((index,), source, accumulate=True)",
                op="index_put(x, [index], source, True)",
            ),
            # Counting, in place.
            Variant(
                "accumulate=true,source=scalar",
                {
                    "x": Tensor((7, 5), _SMALL, written=True),
                    "index": replace(_indices((12,), 7), layouts=()),
                    "source": Tensor((), values(3)),
                },
                strided=True,
                replace={
                    "torch": "x.index_put_((index,), source, True)",
                    "op": "index_put(x, [index], source, True)",
                },
            ),
        ],
        choices=[
            choices(
                {"x": Tensor(_CUBE, _SMALL), "source": Tensor((6, 1), _SMALL)},
                "indices=several",
                {
                    "torch": "x.index_put((index, index), source)",
                    "op": "index_put(x, [index, index], source)",
                },
                unsafe=(),
            )
        ],
        kernel=kernel("x[index[i0], i1] = source;", outputs=("x",), over="source", full=True),
    ),
    _indexing(
        "index_copy",
        "x.index_copy(dim, index, source)",
        "index_copy(x, dim, index, source)",
        _written_rows,
        hard=_BOTH_WIDE,
        arguments={"dim": 0},
        choices=[
            choices({"x": _CUBE, "index": _unique_indices(7, 7), "source": _CUBE}, dim=[1, -1])
        ],
        inplace="x.index_copy_(dim, index, source)",
        backward=("x", "source"),
    ),
    _indexing(
        "index_fill",
        "x.index_fill(dim, index, value)",
        "index_fill(x, dim, index, value)",
        _rows,
        arguments={"dim": 0, "value": 1},
        choices=[choices({"x": _CUBE}, dim=[-2], value=[0, -1.5])],
        variants=[MASKING, _SCALAR_INDEX],
        inplace="x.index_fill_(dim, index, value)",
    ),
    _accumulating(
        "index_add",
        0,
        _added_rows,
        choices=[
            choices(
                {"x": _CUBE, "index": _indices((7,), 7), "source": _CUBE},
                dim=[1, -1],
                alpha=[0, -1.5],
            )
        ],
    ),
    _accumulating(
        "scatter_add",
        1,
        _added_columns,
        choices=[choices(_SCATTERED)],
        kernel=kernel(
            "atomicAdd(&x[i0, index], source);",
            ("int32", "uint32"),
            outputs=("x",),
            over="source",
            atomic=("x",),
        ),
    ),
    _indexing(
        "scatter_reduce",
        "x.scatter_reduce(dim, index, source, reduce)",
        "scatter_reduce(x, dim, index, source, reduce)",
        _added_columns,
        arguments={"dim": 1, "reduce": "amax"},
        choices=[choices(_SCATTERED, reduce=["sum", "prod", "mean", "amin"])],
        hard=_BOTH_WIDE,
        dtypes=_ADDED,
        rare_dtypes=_NARROW,
        cpu_dtypes=("bool",),
        flat=True,
        inplace="x.scatter_reduce_(dim, index, source, reduce)",
        backward=(),
        variants=[torch_only("reduce=sum", {"reduce": "sum"})],
    ),
    _indexing(
        "scatter.value",
        "x.scatter(dim, index, value)",
        "scatter(x, dim, index, value)",
        _columns,
        arguments={"dim": 1, "value": 1},
        choices=[
            choices(
                {"x": Tensor(_CUBE, _SMALL), "index": _PLACES, "value": 2},
                value=[0, -1.5],
                reduce=["add", "multiply"],
            )
        ],
        variants=[MASKING],
        inplace="x.scatter_(dim, index, value)",
    ),
    beside_core(
        scatter,
        choices(
            {"x": _CUBE, "index": _ONCE_EACH, "src": _CUBE, "dim": 1},
            replace={"torch": "x.scatter(dim, index, src)", "op": "scatter(x, dim, index, src)"},
        ),
        rare_dtypes=("int16", "int8", "complex64"),
        variants=[
            ranges({"x": (4, 48), "src": (4, 48)}),
            tall(
                {
                    "x": (WELL_PAST_16_BITS, 2),
                    "index": _indices((WELL_PAST_16_BITS, 1), 2),
                    "src": (WELL_PAST_16_BITS, 1),
                }
            ),
        ],
    ),
    _indexing(
        "masked_scatter",
        "x.masked_scatter(mask, source)",
        "masked_scatter(x, mask, source)",
        lambda size, count, width: _masked(size, count, width) | {"source": Tensor((size, width))},
        hard=_BOTH_WIDE,
        flat=True,
        variants=[Variant("size=scalar", {"x": (), "mask": ()})],
        inplace="x.masked_scatter_(mask, source)",
        backward=("x", "source"),
    ),
]


def _searched(size: int, count: int, width: int) -> dict[str, Tensor]:
    return {"x": Tensor((count, width), whole(-4, 4)), "edges": Tensor((size,), ascending(-3, 3))}


_STEPS = sorted(map(float, every_range().values))
_WIDE_SEARCH = {"x": WIDE, "edges": ascending(-6e4, 6e4)}

_SHORT = Variant("out_int32=true", {"out_int32": True}, replace={"returns": ("int32",)})
_EDGES = [
    Variant("edges=rows", {"edges": Tensor((6, 7), ascending(-20.5, 20.5))}),
    Variant(
        "sorter=given",
        {
            "edges": Tensor((5,), values(3, -2, 0, 1, -3)),
            "sorter": Tensor((5,), values(4, 1, 2, 3, 0), "int64"),
        },
    ),
]


def _one_side(right: bool = False, side: str | None = None) -> bool:
    return not (right and side == "left")


SEARCHES = [
    _indexing(
        name,
        f"torch.{name}({operands})",
        f"{name}(edges, x)",
        _searched,
        hard=_WIDE_SEARCH,
        ranged=ranges({"x": (6, 32), "edges": Tensor((len(_STEPS),), values(*_STEPS))}),
        variants=[
            long_integers({"x": CROWDED, "edges": values(*sorted(map(int, CROWDED.values[:7])))}),
            torch_only("other=scalar", {"x": 1}),
            torch_only("size=scalar", {"x": ()}),
            torch_only("size=no-edges", {"edges": (0,)}),
        ],
        dtypes=_ADDED,
        rare_dtypes=_NARROW,
        returns=("int64",),
        out=f"torch.{name}({operands}, out=out)",
        choices=[only(choices(out_int32=[_SHORT], **more), _one_side)],
        backward=(),
    )
    for name, operands, more in (
        ("searchsorted", "edges, x", {"side": ["left", "right"], "edges": _EDGES}),
        ("bucketize", "x, edges", dict[str, Any]()),
    )
]
