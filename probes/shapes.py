"""Joining, splitting, reordering and padding. All are exact."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    NUMBERS,
    Array,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    Workaround,
    values,
)
from devcheck.catalogue.probe import Reference

from ._axes import MOVED, OTHER_MOVED, medium, tall, torch_only, wide_dtypes
from ._kernels import kernel
from ._values import PAST_15_BITS, PAST_16_BITS, WIDE, spread, with_ladder


def _moving(
    name: str,
    torch: str,
    reference: Reference,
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
        reference,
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
        lambda x, y, dim: np.concatenate([x, y], dim),
        operands="xy",
        long=_row,
        arguments={"dim": 1},
        out="torch.cat([x, y], dim, out=out)",
        workarounds=[
            Workaround(
                "slice assignment",
                """
                shape = list(x.shape)
                shape[dim] += y.shape[dim]
                joined = x.new_empty(shape)
                joined.narrow(dim, 0, x.shape[dim])[...] = x
                joined.narrow(dim, x.shape[dim], y.shape[dim])[...] = y
                joined
                """,
            )
        ],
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
        lambda x, y, dim: np.stack([x, y], dim),
        operands="xy",
        long=_row,
        arguments={"dim": 2},
        out="torch.stack([x, y], dim, out=out)",
        workarounds=[Workaround("cat", "torch.cat([x.unsqueeze(dim), y.unsqueeze(dim)], dim)")],
        variants=[
            torch_only("dim=first", {"dim": 0}),
            Variant("size=scalar", {"x": (), "y": (), "dim": 0}),
        ],
    ),
    _moving(
        "repeat_interleave",
        "x.repeat_interleave(times, 1)",
        lambda x, times: x.repeat(times, 1),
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
    _moving("tile", "x.tile(2, 2)", lambda x: np.tile(x, (2, 2)), long=_row, full=True),
]


# Each view is copied on the device, since a backend may build it only when it is read.
VIEWS = [
    _moving(
        "transpose",
        "x.transpose(0, 1).contiguous()",
        lambda x: x.T,
        kernel=kernel("out = x[i1, i0];"),
    ),
    _moving(
        "permute",
        "x.permute(2, 0, 3, 1).contiguous()",
        lambda x: x.transpose(2, 0, 3, 1),
        (2, 3, 4, 5),
        long=lambda size: (1, 2, 1, size),
        kernel=kernel("out = x[i1, i3, i0, i2];", full=True),
    ),
    _moving(
        "reshape", "x.reshape(x.shape[::-1]).clone()", lambda x: x.reshape(x.shape[::-1]), long=_row
    ),
    _moving("expand", "x.expand(2, -1, -1).contiguous()", lambda x: np.stack([x, x]), long=_row),
    _moving(
        "slice",
        "x[:, 1::3].clone()",
        lambda x: x[:, 1::3],
        long=_row,
        kernel=kernel("out = x[i0, 1 + 3 * i1];", full=True),
    ),
    _moving(
        "split",
        "tuple(part.clone() for part in x.split([2, x.shape[1] - 2], 1))",
        lambda x: (x[:, :2], x[:, 2:]),
        long=_row,
    ),
    _moving("diagonal", "x.diagonal(1).clone()", lambda x: x.diagonal(1), full=True),
    _moving(
        "unfold",
        "x.unfold(1, 3, 2).contiguous()",
        lambda x: np.lib.stride_tricks.sliding_window_view(x, 3, 1)[:, ::2],
        long=_row,
    ),
    _moving("flatten", "x.flatten().clone()", lambda x: x.reshape(-1), full=True),
    _moving("narrow", "x.narrow(1, 2, x.shape[1] - 2).clone()", lambda x: x[:, 2:], full=True),
    _moving("select", "x[-1].clone()", lambda x: x[-1], empty=False),
    _moving(
        "unbind",
        "tuple(part.clone() for part in x.unbind(1))",
        lambda x: tuple(x.T),
        (7, 3),
        long=lambda size: (size, 2),
        full=True,
    ),
]


def _shuffled(x: Array) -> Array:
    count, channels, height, width = x.shape
    blocks = x.reshape(count, channels // 4, 2, 2, height, width).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(count, channels // 4, 2 * height, 2 * width)


def _unshuffled(x: Array) -> Array:
    count, channels, height, width = x.shape
    blocks = x.reshape(count, channels, height // 2, 2, width // 2, 2).transpose(0, 1, 3, 5, 2, 4)
    return blocks.reshape(count, 4 * channels, height // 2, width // 2)


def _triangle(name: str, function: Any, keep: str) -> Probe:
    return _moving(
        name,
        f"torch.{name}(x, diagonal)",
        lambda x, diagonal: function(x, diagonal),
        arguments={"diagonal": 1},
        kernel=kernel(f"out = select(T(0), x, i1 - i0 {keep} $diagonal);", full=name == "triu"),
        inplace=f"x.{name}_(diagonal)",
        out=f"torch.{name}(x, diagonal, out=out)",
        workarounds=[
            Workaround(
                "where",
                f"""
                rows, columns = (torch.arange(size, device=device) for size in x.shape[-2:])
                torch.where(columns - rows.unsqueeze(1) {keep} diagonal, x, torch.zeros_like(x))
                """,
            )
        ],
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
        lambda x, dim: np.flip(x, dim),
        long=_row,
        arguments={"dim": 1},
        variants=[torch_only("dim=several", {"dim": (0, 1)})],
        kernel=kernel("out = x[i0, x_n1 - 1 - i1];"),
    ),
    _moving(
        "roll",
        "x.roll(shift, dim)",
        lambda x, shift, dim: np.roll(x, shift, dim),
        long=_row,
        arguments={"shift": 2, "dim": 1},
        workarounds=[Workaround("cat", "torch.cat([x[:, -shift:], x[:, :-shift]], 1)")],
        variants=[torch_only("dim=several", {"shift": (-3, 11), "dim": (0, 1)}, workarounds=())],
        kernel=kernel("out = x[i0, (i1 + x_n1 - $shift) % x_n1];", full=True),
    ),
    _moving("rot90", "x.rot90()", lambda x: np.rot90(x), full=True),
    _triangle("tril", np.tril, "<="),
    _triangle("triu", np.triu, ">="),
    _moving(
        "diag_embed",
        "torch.diag_embed(x)",
        lambda x: np.where(np.eye(x.shape[1], dtype=bool), x[..., None], x.dtype.type(0)),
        long=lambda size: (size, 2),
        full=True,
    ),
    _moving(
        "diff",
        "torch.diff(x)",
        lambda x: np.diff(x),
        long=_row,
        tolerance=Tolerance(),
        hard=spread(0.9),
        dtypes=NUMBERS,
        cpu_dtypes=("bool", "complex64"),
    ),
    _moving(
        "pixel_shuffle",
        "F.pixel_shuffle(x, 2)",
        _shuffled,
        (2, 8, 3, 5),
        long=lambda size: (1, 4, 1, size // 4 + 1),
    ),
    _moving(
        "pixel_unshuffle",
        "F.pixel_unshuffle(x, 2)",
        _unshuffled,
        (2, 3, 4, 6),
        long=lambda size: (1, 1, 2, size // 2 + 2),
    ),
]


def _padding(name: str, mode: str, numpy_mode: Any, rank: int, **fields: Any) -> Probe:
    widths = (2, 1, 0, 3, 1, 1)[: 2 * rank]
    pairs = [(0, 0), (0, 0), *reversed(list(zip(widths[::2], widths[1::2], strict=True)))]
    return _moving(
        name,
        f'F.pad(x, {widths}, "{mode}")',
        lambda x: np.pad(x, pairs, numpy_mode),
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
        lambda x: np.pad(x, ((0, 1), (2, 1)), constant_values=1),
        long=_row,
        workarounds=[
            Workaround(
                "slice assignment",
                """
                padded = x.new_ones(x.shape[0] + 1, x.shape[1] + 3)
                padded[:-1, 2:-1] = x
                padded
                """,
            )
        ],
        variants=[
            torch_only(
                "widths=negative",
                {},
                torch="F.pad(x, (-2, 1))",
                reference=lambda x: np.pad(x[:, 2:], ((0, 0), (0, 1))),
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
        _padding(f"{name}_pad{rank}d", mode, numpy_mode, rank, full=rank == 3)
        for name, mode, numpy_mode in (
            ("reflection", "reflect", "reflect"),
            ("replication", "replicate", "edge"),
        )
        for rank in (1, 2, 3)
    ),
]
