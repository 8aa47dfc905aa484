"""Joining, splitting, reordering and padding. All are exact."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    NUMBERS,
    Array,
    Choices,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    values,
    whole,
)

from ._axes import (
    MOVED,
    OTHER_MOVED,
    beside_core,
    choices,
    medium,
    only,
    ranges,
    tall,
    torch_only,
    wide_dtypes,
)
from ._kernels import kernel
from ._values import PAST_15_BITS, PAST_16_BITS, WIDE, spread, with_ladder
from .core.indexing import repeat

_BLOCK = (4, 5, 6)


def _moving(
    name: str,
    torch: str,
    op: str | None,
    shape: tuple[int, ...] = (7, 9),
    *,
    operands: str = "x",
    long: Any = lambda size: (2, size),
    dtypes: Sequence[str] = MOVED,
    hard: Any = WIDE,
    empty: bool = True,
    variants: Sequence[Variant] = (),
    **fields: Any,
) -> Probe:
    """Each letter of `operands` is an input of that shape. `long` gives a shape for a size."""

    def each(change: Any) -> Mapping[str, Any]:
        return dict.fromkeys(operands, change)

    shared = [
        *([Variant("size=empty", each((0, *shape[1:])))] if empty else []),
        tall(each((PAST_16_BITS, 3))) if len(shape) == 2 else medium(each(long(PAST_15_BITS))),
        Variant("size=large", each(long(PAST_16_BITS))),
        Variant(
            "values=wide", each(Tensor((*shape[:-1], 48), with_ladder(hard))), wide_dtypes(dtypes)
        ),
    ]
    usual: dict[str, Any] = {
        "backward": tuple(operands),
        "full_dtypes": OTHER_MOVED if dtypes is MOVED else (),
    }
    return Probe(
        name,
        each(Tensor(shape)),
        torch,
        op=op,
        dtypes=dtypes,
        variants=[*shared, *variants],
        **(usual | fields),
    )


def _call(torch: str, op: str, *, pairs: bool = True, **values: Sequence[Any]) -> Choices:
    """The op with names for what its probe writes out. Each starts from its first value."""
    start = {"x": _BLOCK, **{name: each[0] for name, each in values.items()}}
    others = {name: each[1:] for name, each in values.items()}
    return Choices(
        others, Variant("shape=block", start, replace={"torch": torch, "op": op}), pairs=pairs
    )


def _row(size: int) -> tuple[int, ...]:
    return 1, size


JOINS = [
    _moving(
        "cat",
        "torch.cat([x, y], dim)",
        "cat([x, y], dim)",
        operands="xy",
        long=_row,
        arguments={"dim": 1},
        out="torch.cat([x, y], dim, out=out)",
        choices=[choices({"x": _BLOCK, "y": _BLOCK}, dim=[-1, -2])],
        variants=[
            torch_only("dim=first", {"y": (2, 9), "dim": 0}),
            Variant("size=one-empty", {"x": (7, 0)}),
            Variant("shape=image", {"x": (2, 3, 4, 5), "y": (2, 2, 4, 5)}, strided=True),
            torch_only("other=float16", {"y": Tensor((7, 9), dtype="float16")}, ("float32",)),
            torch_only("tensors=one", {}, torch="torch.cat([x])", op="cat([x])", backward=()),
            # More than a kernel takes at once: 128 on CUDA, and 31 buffers on Metal.
            torch_only(
                "tensors=many",
                {"y": (7, 2)},
                torch="torch.cat([x, y, y] * 43, dim)",
                op="cat([x, y, y] * 43, dim)",
            ),
        ],
        kernel=kernel("if (i1 < x_n1) { out = x; } else { out = y[i0, i1 - x_n1]; }"),
    ),
    _moving(
        "stack",
        "torch.stack([x, y], dim)",
        "stack([x, y], dim)",
        operands="xy",
        long=_row,
        arguments={"dim": 2},
        out="torch.stack([x, y], dim, out=out)",
        choices=[choices(dim=[1, -1])],
        variants=[
            torch_only("dim=first", {"dim": 0}),
            Variant("size=scalar", {"x": (), "y": (), "dim": 0}),
        ],
    ),
    _moving(
        "repeat_interleave",
        "x.repeat_interleave(times, dim)",
        "repeat_interleave(times, x, dim)",
        long=_row,
        arguments={"times": 2, "dim": 1},
        choices=[
            choices(x=(), times=[0], dim=[0, -1, None]),
            choices(
                {"times": Tensor((9,), values(2, 0, 1), "int64")}, x=(), dim=(), output_size=[9]
            ),
        ],
        variants=[
            Variant(
                "times=tensor",
                {"times": Tensor((9,), values(2, 0, 1, 3), "int64")},
                strided=True,
                replace={"arguments": {"dim": 1}},
            )
        ],
    ),
    beside_core(
        repeat,
        choices(times=[(2, 0, 1)]),
        rare_dtypes=("int16", "int8", "complex64"),
        variants=[ranges({"x": (4, 6, 8)}), tall({"x": (PAST_16_BITS, 1, 1)})],
    ),
    _moving("tile", "x.tile(2, 2)", "repeat(x, (2, 2))", long=_row, full=True),
]


# Each view is copied on the device, since a backend may build it only when it is read.
VIEWS = [
    _moving(
        "transpose",
        "x.transpose(0, 1).contiguous()",
        "transpose(x, 0, 1)",
        choices=[
            _call(
                "x.transpose(dim0, dim1).contiguous()",
                "transpose(x, dim0, dim1)",
                dim0=[1, 0, -1],
                dim1=[2, 0, -2],
                pairs=pairs,
            )
            for pairs in (False, True)
        ],
        kernel=kernel("out = x[i1, i0];"),
    ),
    _moving(
        "permute",
        "x.permute(2, 0, 3, 1).contiguous()",
        "permute(x, (2, 0, 3, 1))",
        (2, 3, 4, 5),
        long=lambda size: (1, 2, 1, size),
        choices=[_call("x.permute(dims).contiguous()", "permute(x, dims)", dims=[(-1, 0, -2)])],
        variants=[torch_only("size=tall", {"x": (PAST_16_BITS, 1, 2, 1)}, ("float16",))],
        kernel=kernel("out = x[i1, i3, i0, i2];", full=True),
    ),
    _moving(
        "reshape",
        "x.reshape(x.shape[::-1]).clone()",
        "reshape(x, x.shape[::-1])",
        long=_row,
        choices=[_call("x.reshape(shape).clone()", "reshape(x, shape)", shape=[(3, -1)])],
    ),
    _moving("expand", "x.expand(2, -1, -1).contiguous()", "expand(x, (2, -1, -1))", long=_row),
    _moving(
        "slice",
        "x[:, 1::3].clone()",
        "slice(x, 1, 1, None, 3)",
        long=_row,
        choices=[
            _call(
                "x[:, start:end:step].clone()",
                "slice(x, 1, start, end, step)",
                start=[None, -3],
                end=[4, -1, 0],
                step=[1, 2],
            )
        ],
        kernel=kernel("out = x[i0, 1 + 3 * i1];", full=True),
    ),
    _moving(
        "split",
        "tuple(part.clone() for part in x.split([2, x.shape[1] - 2], 1))",
        "split_with_sizes(x, [2, x.shape[1] - 2], 1)",
        long=_row,
        choices=[
            _call(
                "tuple(part.clone() for part in x.split(sizes, dim))",
                "split_with_sizes(x, sizes, dim)",
                sizes=[(1, 0, 3)],
                dim=[0, -3],
            ),
            choices(
                {"length": 4, "dim": 1},
                replace={
                    "torch": "tuple(part.clone() for part in x.split(length, dim))",
                    "op": "split(x, length, dim)",
                },
            ),
        ],
    ),
    _moving(
        "diagonal",
        "x.diagonal(1).clone()",
        "diagonal(x, 1)",
        brief=True,
        choices=[
            _call(
                "x.diagonal(offset, dim1, dim2).clone()",
                "diagonal(x, offset, dim1, dim2)",
                offset=[0, -2],
                dim1=[0, -1],
                dim2=[1, -2],
            )
        ],
    ),
    _moving(
        "unfold",
        "x.unfold(1, 3, 2).contiguous()",
        "unfold(x, 1, 3, 2)",
        choices=[
            _call(
                "x.unfold(dim, length, step).contiguous()",
                "unfold(x, dim, length, step)",
                dim=[0, -1],
                length=[1, 4],
                step=[1, 3],
            )
        ],
        long=_row,
    ),
    _moving("flatten", "x.flatten().clone()", "reshape(x, [-1])", full=True),
    _moving("narrow", "x.narrow(1, 2, x.shape[1] - 2).clone()", "slice(x, 1, 2)", full=True),
    _moving(
        "select",
        "x[-1].clone()",
        "select(x, 0, -1)",
        empty=False,
        choices=[
            _call(
                "x.select(dim, index).clone()", "select(x, dim, index)", dim=[1, -1], index=[0, 2]
            )
        ],
    ),
    _moving(
        "unbind",
        "tuple(part.clone() for part in x.unbind(1))",
        "unbind(x, 1)",
        (7, 3),
        long=lambda size: (size, 2),
        full=True,
    ),
]


def _triangle(name: str, keep: str) -> Probe:
    return _moving(
        name,
        f"torch.{name}(x, diagonal)",
        f"{name}(x, diagonal)",
        arguments={"diagonal": 1},
        choices=[choices(), choices(diagonal=[11, -11])],
        kernel=kernel(f"out = select(T(0), x, i1 - i0 {keep} $diagonal);", full=name == "triu"),
        inplace=f"x.{name}_(diagonal)",
        out=f"torch.{name}(x, diagonal, out=out)",
        variants=[
            Variant("shape=batched", {"x": (3, 5, 5), "diagonal": -1}),
            # How causal masks are made. Multiplying by zero would leave NaN.
            torch_only("values=special", {"x": values(-np.inf)}, ("float32", "float16")),
        ],
    )


def _differences(
    x: Array, n: int = 1, dim: int = -1, prepend: Any = None, append: Any = None
) -> Any:
    parts = [each for each in (prepend, x, append) if each is not None]
    return np.diff(np.concatenate(parts, dim), n, dim) if n else x


# Differences of whole numbers are exact, however many are taken.
_JOINED = Tensor((5, 5, 5), whole(-9, 9))

REORDERINGS = [
    _moving(
        "flip",
        "x.flip(dim)",
        "flip(x, dim)",
        long=_row,
        arguments={"dim": 1},
        variants=[torch_only("dim=several", {"dim": (0, 1)})],
        choices=[choices({"x": _BLOCK}, dim=[(0,), (-1, 1)])],
        kernel=kernel("out = x[i0, x_n1 - 1 - i1];"),
    ),
    _moving(
        "roll",
        "x.roll(shift, dim)",
        "roll(x, shift, dim)",
        long=_row,
        arguments={"shift": 2, "dim": 1},
        variants=[torch_only("dim=several", {"shift": (-3, 11), "dim": (0, 1)})],
        choices=[
            choices({"x": _BLOCK}, shift=[0, -7], dim=[0, -1, ()]),
            choices({"x": _BLOCK, "dim": (-1, 1)}, shift=[(0, 2)], dim=()),
        ],
        kernel=kernel("out = x[i0, (i1 + x_n1 - $shift) % x_n1];", full=True),
    ),
    _moving(
        "rot90",
        "x.rot90()",
        "rot90(x)",
        full=True,
        choices=[choices({"x": _BLOCK}, k=[0, 2, -1], dims=[(-1, 1)])],
    ),
    _triangle("tril", "<="),
    _triangle("triu", ">="),
    _moving(
        "diag_embed",
        "torch.diag_embed(x)",
        None,
        reference=lambda x: np.where(np.eye(x.shape[1], dtype=bool), x[..., None], x.dtype.type(0)),
        long=lambda size: (size, 2),
        brief=True,
    ),
    _moving(
        "diff",
        "torch.diff(x)",
        None,
        reference=_differences,
        choices=[
            only(
                choices({"x": _JOINED}, n=[0, 2], dim=[0], prepend=[_JOINED], append=[_JOINED]),
                # Releases differ on whether they are joined on then.
                lambda n=1, prepend=None, append=None: n or not (prepend or append),
            )
        ],
        long=_row,
        tolerance=Tolerance(),
        hard=spread(0.9),
        dtypes=NUMBERS,
        rare_dtypes=("bool", "complex64"),
        out="torch.diff(x, out=out)",
    ),
    _moving(
        "pixel_shuffle",
        "F.pixel_shuffle(x, factor)",
        "pixel_shuffle(x, factor)",
        (2, 8, 3, 5),
        arguments={"factor": 2},
        choices=[choices({"x": (18, 3, 5)}, factor=[1, 3])],
        long=lambda size: (1, 4, 1, size // 4 + 1),
        variants=[
            tall({"x": (PAST_16_BITS, 4, 1, 1)}),
            Variant("size=wide", {"x": (1, 4, 1, PAST_16_BITS)}, ("float16",)),
        ],
    ),
    _moving(
        "pixel_unshuffle",
        "F.pixel_unshuffle(x, factor)",
        "pixel_unshuffle(x, factor)",
        (2, 3, 4, 6),
        arguments={"factor": 2},
        choices=[choices({"x": (2, 6, 9)}, factor=[1, 3])],
        long=lambda size: (1, 1, 2, size + 1),
        variants=[tall({"x": (PAST_16_BITS, 1, 2, 2)})],
    ),
]


_WIDTHS = ((0, 3, 2, 0, 0, 1), (-1, 2, 1, -1, 1, -1))


def _padding(name: str, mode: str, rank: int, **fields: Any) -> Probe:
    widths = (2, 1, 0, 3, 1, 1)[: 2 * rank]
    return _moving(
        name,
        f'F.pad(x, widths, "{mode}")',
        f"{name}(self=x, padding=widths)",
        (2, 3, *(3, 4, 5)[-rank:]),
        long=lambda size: (
            (1, 1, *(2, 4, size)[-rank:]) if rank == 1 else (1, 1, *(3, 4, size // 4 + 1)[-rank:])
        ),
        dtypes=FLOATS,
        arguments={"widths": widths},
        choices=[choices(widths=[each[: 2 * rank] for each in _WIDTHS])],
        **fields,
    )


PADDING = [
    _moving(
        "pad",
        "F.pad(x, (2, 1, 0, 1), value=1)",
        "constant_pad_nd(x, (2, 1, 0, 1), 1)",
        long=_row,
        variants=[
            torch_only(
                "value=-inf",
                {},
                FLOATS[:2],
                torch="F.pad(x, (2, 1), value=-math.inf)",
                op='constant_pad_nd(x, (2, 1), float("-inf"))',
            ),
            torch_only(
                "widths=negative",
                {},
                torch="F.pad(x, (-2, 1))",
                op="constant_pad_nd(x, (-2, 1))",
            ),
            torch_only(
                "mode=circular",
                {"x": (2, 3, 5)},
                torch='F.pad(x, (2, 1), "circular")',
                reference=lambda x: np.pad(x, ((0, 0), (0, 0), (2, 1)), "wrap"),
            ),
        ],
        choices=[
            _call(
                "F.pad(x, widths, value=value)",
                "constant_pad_nd(x, widths, value or 0)",
                widths=[(0, 0, 1, 2, 2, 1), (2, -1, -2, 1)],
                value=[None, 0, -1.5],
            ),
            choices(
                {"x": (2, 3, 4, 5)},
                "mode=circular,shape=image",
                {
                    "torch": 'F.pad(x, (0, 2, 3, -1), "circular")',
                    "op": None,
                    "reference": lambda x: np.pad(
                        x[:, :, :-1], ((0, 0), (0, 0), (3, 0), (0, 2)), "wrap"
                    ),
                },
            ),
        ],
        kernel=kernel(
            """
            out = T(1);
            if (i0 < x_n0 && i1 >= 2 && i1 < x_n1 + 2) { out = x[i0, i1 - 2]; }
            """
        ),
    ),
    *(
        _padding(f"{name}_pad{rank}d", mode, rank, brief=rank == 3)
        for name, mode in (("reflection", "reflect"), ("replication", "replicate"))
        for rank in (1, 2, 3)
    ),
]
