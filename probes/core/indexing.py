"""Reading and writing by index, and repeating."""

from devcheck.authoring import (
    Kernel,
    Probe,
    Tensor,
    Variant,
    distinct,
    ending_in,
    values,
    whole,
)

from .memory import KERNEL_DTYPES, wide_values

_DTYPES = ("float32", "float16", "bfloat16", "float64", "int64", "int32", "uint8", "bool")
_MORE_KERNEL_DTYPES = ("float16", "float64", "int64", "uint32")
_WIDE = Variant("values=wide", {"x": wide_values}, dtypes=("float32", "float64", "int64", "int32"))


def _kernel(wgsl: str) -> Kernel:
    return Kernel(wgsl, dtypes=KERNEL_DTYPES, full_dtypes=_MORE_KERNEL_DTYPES)


index = Probe(
    "index.Tensor",
    core=True,
    inputs={"x": Tensor((7, 5)), "rows": Tensor((6,), values(3, -1, 0, 3, -7, 5), "int64")},
    torch="x[rows]",
    op="index(x, [rows])",
    dtypes=_DTYPES,
    backward=("x",),
    kernel=_kernel("out[i0, i1] = x[(rows[i0] + x_n0) % x_n0, i1];"),
    variants=[
        Variant(
            "indices=several",
            {"columns": Tensor((6,), values(-5, 4, 4, -2, 1, 0), "int64")},
            strided=True,
            replace={
                "torch": "x[rows, columns]",
                "op": "index(x, [rows, columns])",
                "kernel": _kernel(
                    "out[i0] = x[(rows[i0] + x_n0) % x_n0, (columns[i0] + x_n1) % x_n1];"
                ),
            },
        ),
        Variant(
            "indices=mask",
            {"rows": None, "mask": Tensor((7, 5), values(1, 0, 0, 1, 1, 0, 1, 0), "bool")},
            strided=True,
            replace={
                "torch": "x[mask]",
                "op": "index(x, [mask != 0])",
                "kernel": _kernel(
                    """
                    var seen: i32 = 0;
                    for (var k: i32 = 0; k < mask_n0 * mask_n1; k++) {
                        if (mask[k / mask_n1, k % mask_n1] != 0) {
                            if (seen == i0) { out[i0] = x[k / mask_n1, k % mask_n1]; }
                            seen++;
                        }
                    }
                    """
                ),
            },
        ),
        Variant(
            "indices=columns",
            {"rows": Tensor((2, 3), values(-5, 4, 4, -2, 1, 0), "int64")},
            replace={
                "torch": "x[:, rows]",
                "op": "index(x, [None, rows])",
            },
        ),
        Variant("size=empty", {"rows": (0,)}),
        Variant(
            "size=large",
            {
                "x": (65537, 1),
                "rows": Tensor((65537,), ending_in(whole(-65537, 65536), 32768, 65536), "int64"),
            },
        ),
        _WIDE,
    ],
)

repeat = Probe(
    "repeat",
    core=True,
    # Some frameworks can repeat only a dimension of size 1, so the default is a larger one.
    inputs={"x": Tensor((4, 2, 2))},
    arguments={"times": (1, 1, 2)},
    torch="x.repeat(times)",
    op="repeat(x, times)",
    dtypes=_DTYPES,
    backward=("x",),
    kernel=_kernel("out[i0, i1, i2] = x[i0 % x_n0, i1 % x_n1, i2 % x_n2];"),
    variants=[
        Variant("dims=size-one", {"x": (4, 1, 2), "times": (1, 3, 1)}, strided=True),
        Variant("dims=all", {"x": (3, 1, 5), "times": (2, 3, 2)}),
        Variant("dims=new", {"x": (3, 5), "times": (2, 1, 1)}, replace={"kernel": None}),
        Variant("size=empty", {"x": (0, 2, 2)}),
        Variant("size=large", {"x": (1, 1, 65537), "times": (1, 2, 1)}),
        _WIDE,
    ],
)


scatter = Probe(
    "scatter",
    core=True,
    inputs={
        "x": Tensor((4, 7)),
        # No row names a column twice: which write wins would be unspecified.
        "index": Tensor((4, 3), values(6, 0, 3, 1, 5, 2, 4, 6, 0, 2, 3, 1), "int64"),
        "src": Tensor((4, 3)),
    },
    torch="x.scatter(1, index, src)",
    inplace="x.scatter_(1, index, src)",
    out="torch.scatter(x, 1, index, src, out=out)",
    op="scatter(x, 1, index, src)",
    dtypes=_DTYPES,
    backward=("x", "src"),
    kernel=Kernel(
        "x[i0, index[i0, i1]] = src[i0, i1];",
        outputs=("x",),
        over="src",
        dtypes=KERNEL_DTYPES,
        full_dtypes=_MORE_KERNEL_DTYPES,
    ),
    variants=[
        Variant("size=empty", {"index": (4, 0), "src": (4, 0)}),
        Variant(
            "size=large",
            {
                "x": (1, 65537),
                "index": Tensor((1, 300), distinct(0, 65536), "int64"),
                "src": (1, 300),
            },
        ),
        Variant("values=wide", {"src": wide_values}, dtypes=_WIDE.dtypes),
    ],
)
