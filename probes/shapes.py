"""Joining, splitting, reordering and padding. All are exact."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    NUMBERS,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    values,
)

from ._axes import MOVED, OTHER_MOVED, medium, tall, torch_only, wide_dtypes
from ._kernels import kernel
from ._values import PAST_15_BITS, PAST_16_BITS, WIDE, spread, with_ladder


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
        variants=[
            torch_only("dim=first", {"y": (2, 9), "dim": 0}),
            Variant("size=one-empty", {"x": (7, 0)}),
            Variant("shape=image", {"x": (2, 3, 4, 5), "y": (2, 2, 4, 5)}, strided=True),
            torch_only("other=float16", {"y": Tensor((7, 9), dtype="float16")}, ("float32",)),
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
        variants=[
            torch_only("dim=first", {"dim": 0}),
            Variant("size=scalar", {"x": (), "y": (), "dim": 0}),
        ],
    ),
    _moving(
        "repeat_interleave",
        "x.repeat_interleave(times, 1)",
        "repeat_interleave(times, x, 1)",
        long=_row,
        arguments={"times": 2},
        variants=[
            Variant(
                "times=tensor",
                {"times": Tensor((9,), values(2, 0, 1, 3), "int64")},
                strided=True,
                replace={"arguments": {}},
            )
        ],
    ),
    _moving("tile", "x.tile(2, 2)", "repeat(x, (2, 2))", long=_row, full=True),
]


# Each view is copied on the device, since a backend may build it only when it is read.
VIEWS = [
    _moving(
        "transpose",
        "x.transpose(0, 1).contiguous()",
        "transpose(x, 0, 1)",
        kernel=kernel("out = x[i1, i0];"),
    ),
    _moving(
        "permute",
        "x.permute(2, 0, 3, 1).contiguous()",
        "permute(x, (2, 0, 3, 1))",
        (2, 3, 4, 5),
        long=lambda size: (1, 2, 1, size),
        kernel=kernel("out = x[i1, i3, i0, i2];", full=True),
    ),
    _moving("reshape", "x.reshape(x.shape[::-1]).clone()", "reshape(x, x.shape[::-1])", long=_row),
    _moving("expand", "x.expand(2, -1, -1).contiguous()", "expand(x, (2, -1, -1))", long=_row),
    _moving(
        "slice",
        "x[:, 1::3].clone()",
        "slice(x, 1, 1, None, 3)",
        long=_row,
        kernel=kernel("out = x[i0, 1 + 3 * i1];", full=True),
    ),
    _moving(
        "split",
        "tuple(part.clone() for part in x.split([2, x.shape[1] - 2], 1))",
        "split_with_sizes(x, [2, x.shape[1] - 2], 1)",
        long=_row,
    ),
    _moving("diagonal", "x.diagonal(1).clone()", "diagonal(x, 1)", full=True),
    _moving(
        "unfold",
        "x.unfold(1, 3, 2).contiguous()",
        "unfold(x, 1, 3, 2)",
        long=_row,
    ),
    _moving("flatten", "x.flatten().clone()", "reshape(x, [-1])", full=True),
    _moving("narrow", "x.narrow(1, 2, x.shape[1] - 2).clone()", "slice(x, 1, 2)", full=True),
    _moving("select", "x[-1].clone()", "select(x, 0, -1)", empty=False),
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
        kernel=kernel(f"out = select(T(0), x, i1 - i0 {keep} $diagonal);", full=name == "triu"),
        inplace=f"x.{name}_(diagonal)",
        out=f"torch.{name}(x, diagonal, out=out)",
        variants=[
            Variant("shape=batched", {"x": (3, 5, 5), "diagonal": -1}),
            # How causal masks are made. Multiplying by zero would leave NaN.
            torch_only("values=special", {"x": values(-np.inf)}, ("float32", "float16")),
        ],
    )


REORDERINGS = [
    _moving(
        "flip",
        "x.flip(dim)",
        "flip(x, dim)",
        long=_row,
        arguments={"dim": 1},
        variants=[torch_only("dim=several", {"dim": (0, 1)})],
        kernel=kernel("out = x[i0, x_n1 - 1 - i1];"),
    ),
    _moving(
        "roll",
        "x.roll(shift, dim)",
        "roll(x, shift, dim)",
        long=_row,
        arguments={"shift": 2, "dim": 1},
        variants=[torch_only("dim=several", {"shift": (-3, 11), "dim": (0, 1)})],
        kernel=kernel("out = x[i0, (i1 + x_n1 - $shift) % x_n1];", full=True),
    ),
    _moving("rot90", "x.rot90()", "rot90(x)", full=True),
    _triangle("tril", "<="),
    _triangle("triu", ">="),
    _moving(
        "diag_embed",
        "torch.diag_embed(x)",
        None,
        reference=lambda x: np.where(np.eye(x.shape[1], dtype=bool), x[..., None], x.dtype.type(0)),
        long=lambda size: (size, 2),
        full=True,
    ),
    _moving(
        "diff",
        "torch.diff(x)",
        None,
        reference=lambda x: np.diff(x),
        long=_row,
        tolerance=Tolerance(),
        hard=spread(0.9),
        dtypes=NUMBERS,
        cpu_dtypes=("bool", "complex64"),
    ),
    _moving(
        "pixel_shuffle",
        "F.pixel_shuffle(x, 2)",
        "pixel_shuffle(x, 2)",
        (2, 8, 3, 5),
        long=lambda size: (1, 4, 1, size // 4 + 1),
    ),
    _moving(
        "pixel_unshuffle",
        "F.pixel_unshuffle(x, 2)",
        "pixel_unshuffle(x, 2)",
        (2, 3, 4, 6),
        long=lambda size: (1, 1, 2, size // 2 + 2),
    ),
]


def _padding(name: str, mode: str, rank: int, **fields: Any) -> Probe:
    widths = (2, 1, 0, 3, 1, 1)[: 2 * rank]
    return _moving(
        name,
        f'F.pad(x, {widths}, "{mode}")',
        f"{name}(self=x, padding={widths})",
        (2, 3, *(3, 4, 5)[-rank:]),
        long=lambda size: (
            (1, 1, *(2, 4, size)[-rank:]) if rank == 1 else (1, 1, *(3, 4, size // 4 + 1)[-rank:])
        ),
        dtypes=FLOATS,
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
        kernel=kernel(
            """
            out = T(1);
            if (i0 < x_n0 && i1 >= 2 && i1 < x_n1 + 2) { out = x[i0, i1 - 2]; }
            """
        ),
    ),
    *(
        _padding(f"{name}_pad{rank}d", mode, rank, full=rank == 3)
        for name, mode in (("reflection", "reflect"), ("replication", "replicate"))
        for rank in (1, 2, 3)
    ),
]
