"""Reading and writing by index or by mask."""

from collections.abc import Mapping, Sequence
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

from ._axes import MOVED, OTHER_MOVED, medium, torch_only, wide_dtypes
from ._kernels import REALS, kernel
from ._values import MASK, PAST_15_BITS, PAST_16_BITS, WIDE, spread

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
    dtypes: Sequence[str] = MOVED,
    variants: Sequence[Variant] = (),
    **fields: Any,
) -> Probe:
    """`sized(size, count)` gives the inputs for `count` indices into a dimension of `size`."""

    def narrow(size: int) -> dict[str, Tensor]:
        return dict(sized(size, size, 1))

    shared = [
        Variant("size=empty", sized(7, 0, 5)),
        medium(narrow(PAST_15_BITS), dtypes),
        Variant("size=large", narrow(PAST_16_BITS)),
        Variant("values=wide", hard, wide_dtypes(dtypes)),
        # Rows that vector loads take whole.
        Variant("shape=tiled", sized(16, 8, 32)),
    ]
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


_INT32_INDEX = torch_only("index=int32", {"index": Tensor((6,), whole(0, 6), "int32")})

READS = [
    _indexing(
        "index_select",
        "torch.index_select(x, dim, index)",
        "index_select(x, dim, index)",
        _rows,
        arguments={"dim": 0},
        out="torch.index_select(x, dim, index, out=out)",
        variants=[torch_only("dim=last", {"x": (5, 7), "dim": 1}), _INT32_INDEX],
        kernel=kernel("out = x[index[i0], i1];"),
    ),
    _indexing(
        "gather",
        "torch.gather(x, dim, index)",
        "gather(x, dim, index)",
        _columns,
        arguments={"dim": 1},
        out="torch.gather(x, dim, index, out=out)",
        variants=[torch_only("dim=first", {"x": (7, 6), "dim": 0})],
        kernel=kernel("out = x[i0, index];"),
    ),
    _indexing(
        "embedding",
        "F.embedding(index, x)",
        "embedding(x, index)",
        _rows,
        dtypes=FLOATS,
        variants=[
            Variant("shape=batched", {"x": (50, 64), "index": _indices((3, 11), 50)}, strided=True),
            _INT32_INDEX,
        ],
        kernel=kernel("out = x[index[i0], i1];", REALS),
    ),
    _indexing("take", "torch.take(x, index)", "take(x, index)", _rows, full=True),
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
    ),
    _indexing(
        "nonzero",
        "torch.nonzero(x)",
        "nonzero(x)",
        lambda size, count, width: {"x": Tensor((size if count else 0, width), whole(-1, 1))},
        hard={"x": lambda dtype: values(0, 2**40 if dtype == "int64" else 256, 0, 0.25)},
        returns=("int64",),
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


def _accumulating(name: str, call: str, sized: Any, **fields: Any) -> Probe:
    return _indexing(
        name,
        f"x.{name}({call})",
        f"{name}(x, {call})",
        sized,
        hard={"x": spread(0.7), "source": spread(0.7)},
        dtypes=_ADDED,
        cpu_dtypes=(*_NARROW, "bool", "complex64"),
        inplace=f"x.{name}_({call})",
        out=f"torch.{name}(x, {call}, out=out)",
        backward=("x", "source"),
        **fields,
    )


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
        ],
        kernel=kernel("x[index[i0], i1] = source;", outputs=("x",), over="source", full=True),
    ),
    _indexing(
        "index_copy",
        "x.index_copy(0, index, source)",
        "index_copy(x, 0, index, source)",
        _written_rows,
        hard=_BOTH_WIDE,
        inplace="x.index_copy_(0, index, source)",
        backward=("x", "source"),
    ),
    _indexing(
        "index_fill",
        "x.index_fill(0, index, 1)",
        "index_fill(x, 0, index, 1)",
        _rows,
        inplace="x.index_fill_(0, index, 1)",
    ),
    _accumulating(
        "index_add",
        "0, index, source",
        _added_rows,
    ),
    _accumulating(
        "scatter_add",
        "1, index, source",
        _added_columns,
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
        'x.scatter_reduce(1, index, source, "amax")',
        'scatter_reduce(x, 1, index, source, "amax")',
        _added_columns,
        hard=_BOTH_WIDE,
        dtypes=_ADDED,
        cpu_dtypes=(*_NARROW, "bool"),
        inplace='x.scatter_reduce_(1, index, source, "amax")',
        backward=(),
        variants=[
            torch_only(
                "reduce=sum",
                {},
                torch='x.scatter_reduce(1, index, source, "sum")',
                op='scatter_reduce(x, 1, index, source, "sum")',
            )
        ],
    ),
    _indexing(
        "scatter.value",
        "x.scatter(1, index, 1)",
        "scatter(x, 1, index, 1)",
        _columns,
        inplace="x.scatter_(1, index, 1)",
    ),
    _indexing(
        "masked_scatter",
        "x.masked_scatter(mask, source)",
        "masked_scatter(x, mask, source)",
        lambda size, count, width: _masked(size, count, width) | {"source": Tensor((size, width))},
        hard=_BOTH_WIDE,
        inplace="x.masked_scatter_(mask, source)",
        backward=("x", "source"),
    ),
]


def _searched(size: int, count: int, width: int) -> dict[str, Tensor]:
    return {"x": Tensor((count, width), whole(-4, 4)), "edges": Tensor((size,), ascending(-3, 3))}


_WIDE_SEARCH = {"x": WIDE, "edges": ascending(-6e4, 6e4)}

SEARCHES = [
    _indexing(
        name,
        f"torch.{name}({operands})",
        f"{name}(edges, x)",
        _searched,
        hard=_WIDE_SEARCH,
        dtypes=_ADDED,
        cpu_dtypes=_NARROW,
        returns=("int64",),
        out=f"torch.{name}({operands}, out=out)",
        backward=(),
    )
    for name, operands in (("searchsorted", "edges, x"), ("bucketize", "x, edges"))
]
