"""Pooling over fixed and adaptive windows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    INTEGERS,
    Choices,
    Kernel,
    Probe,
    Tensor,
    Variant,
    uniform,
    whole,
)

from ._axes import choices, medium, ranges, torch_only
from ._kernels import REALS, kernel
from ._values import PAST_15_BITS, PAST_16_BITS, ladder, spread, untied


def _pooling(
    name: str,
    rank: int,
    call: str,
    op: str,
    variants: Sequence[Variant] = (),
    **fields: Any,
) -> Probe:
    sizes = (2, 6, 9)[-rank:]
    shape = (2, 2, *sizes) if rank < 3 else (1, 2, *sizes)
    return Probe(
        f"{name}{rank}d",
        # With ties, the gradient of a maximum could go to either element.
        inputs={"x": Tensor(shape, untied(int(np.prod(shape))))},
        torch=f"F.{name}{rank}d({call})",
        op=op,
        backward=("x",),
        default_backward=("float32", "float16") if rank == 2 else ("float32",),
        batched=("x",),
        variants=[
            Variant("size=empty", {"x": (0, 2, *sizes)}),
            medium({"x": Tensor((1, PAST_15_BITS // 3**rank + 1, *[3] * rank))}),
            Variant(
                "size=large", {"x": Tensor((*[1] * (rank + 1), PAST_16_BITS + 1))}, ("float32",)
            ),
            torch_only("size=batch", {"x": Tensor((PAST_16_BITS, *[1] * rank, 3))}, ("float32",)),
            Variant("values=wide", {"x": Tensor((*shape[:-1], 24), spread(0.6))}, FLOATS),
            # Padding with zeros, or starting from zero, shows only here.
            Variant("values=negative", {"x": uniform(-9, -1)}),
            ranges({"x": (1, 8, *[3] * (rank - 1), 24)}, ladder),
            *variants,
        ],
        **fields,
    )


def _adaptive_pooling(name: str, rank: int, prefix: str = "", **fields: Any) -> Probe:
    op = f"{prefix}{name}{rank}d(self=x, output_size=[size] * {rank})"
    variants = [Variant("output=1", {"size": 1}), Variant("output=uneven", {"size": 4})]
    uneven = choices(
        {"output": (2, 4, 3)[-rank:]},
        replace={
            "torch": f"F.{name}{rank}d(x, output)",
            "op": f"{prefix}{name}{rank}d(self=x, output_size=output)",
        },
        output=[(1, 2, 3)[-rank:], (2, 12, 18)[-rank:]],
    )
    return _pooling(
        name, rank, "x, size", op, variants, arguments={"size": 3}, choices=[uneven], **fields
    )


def _windows(name: str, rank: int, **more: Sequence[Any]) -> list[Choices]:
    """With `ceil_mode`, each of these has a last window that hangs over the edge."""
    shape = (1, 2, *(4, 7, 10)[-rank:]) if rank < 3 else (1, 1, 4, 7, 9)
    together: dict[str, Any] = {
        **{
            each: (size,) * rank
            for each, size in (("kernel_size", 3), ("stride", 2), ("padding", 1))
        },
        "ceil_mode": True,
        **{each: given[0] for each, given in more.items() if each != "divisor_override"},
    }
    return [
        choices(
            {"x": Tensor(shape, untied(int(np.prod(shape)))), "kernel_size": (3,) * rank},
            "shape=uneven",
            {"torch": f"F.{name}{rank}d(x)", "op": f"{name}{rank}d(self=x)"},
            kernel_size=[(3, 2, 4)[-rank:]],
            stride=[(2, 1, 4)[-rank:]],
            padding=[(1, 0, 1)[-rank:]],
            ceil_mode=[True],
            **more,
        ),
        # All at once: the last window then holds pixels, padding and what lies beyond.
        choices(
            {"x": Tensor(shape, untied(int(np.prod(shape)))), **together},
            "options=all",
            {"torch": f"F.{name}{rank}d(x)", "op": f"{name}{rank}d(self=x)"},
            **dict.fromkeys([*together, *more], ()),
        ),
    ]


_LONG = torch_only("values=long", {"x": whole(-(2**58), 2**58)}, ("int64",))
_WITH_INDICES = torch_only(
    "indices=true",
    {},
    torch="F.max_pool2d(x, 3, 2, 1, return_indices=True)",
    op="max_pool2d_with_indices(x, 3, 2, 1)",
)


def _window_kernel(start: str, step: str, end: str, **fields: Any) -> Kernel:
    statements = f"""
        var folded: Acc = {start};
        for (var row: i32 = max(2 * i2 - 1, 0); row < min(2 * i2 + 2, x_n2); row++) {{
            for (var column: i32 = max(2 * i3 - 1, 0); column < min(2 * i3 + 2, x_n3); column++) {{
                let pixel: Acc = Acc(x[i0, i1, row, column]);
                folded = {step};
            }}
        }}
        out = T({end});
    """
    return kernel(statements, REALS, **fields)


_MAX_KERNEL = _window_kernel("Acc(x[i0, i1, 2 * i2, 2 * i3])", "max(folded, pixel)", "folded")
_AVERAGE_KERNEL = _window_kernel("Acc(0)", "folded + pixel", "folded / Acc(9)", full=True)

PROBES = [
    *(
        _pooling(
            "max_pool",
            rank,
            "x, 3, 2, 1",
            f"max_pool{rank}d(x, 3, 2, 1)",
            variants=[_WITH_INDICES, _LONG] if rank == 2 else [],
            choices=_windows("max_pool", rank, dilation=[(1, 3, 2)[-rank:]]),
            cpu_dtypes=INTEGERS if rank == 2 else (),
            kernel=_MAX_KERNEL if rank == 2 else None,
            brief=rank == 3,
        )
        for rank in (1, 2, 3)
    ),
    *(
        _pooling(
            "avg_pool",
            rank,
            "x, 3, 2, 1",
            f"avg_pool{rank}d(self=x, kernel_size=[3], stride=[2], padding=[1])",
            [_LONG],
            choices=_windows(
                "avg_pool", rank, count_include_pad=[False], divisor_override=[5] * (rank > 1)
            ),
            cpu_dtypes=("int64",),
            kernel=_AVERAGE_KERNEL if rank == 2 else None,
        )
        for rank in (1, 2)
    ),
    # It refuses a window that is larger than the unpadded input.
    _pooling(
        "avg_pool",
        3,
        "x, (1, 1, 3), 2",
        "avg_pool3d(self=x, kernel_size=[1, 1, 3], stride=[2])",
        choices=_windows("avg_pool", 3, count_include_pad=[False], divisor_override=[5]),
        full=True,
    ),
    *(_adaptive_pooling("adaptive_avg_pool", rank, "_", brief=rank == 3) for rank in (1, 2, 3)),
    *(_adaptive_pooling("adaptive_max_pool", rank, brief=rank != 2) for rank in (1, 2, 3)),
]
