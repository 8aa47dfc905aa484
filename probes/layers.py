"""The layers of recommenders, graph networks, segmenters and video models."""

from typing import Any

import numpy as np

from devcheck.authoring import Array, Probe, Tensor, Tolerance, Variant, uniform, values
from devcheck.ops.call import parse_call

from ._brief import SINGLE, brief, indices, once
from ._values import MASK, PAST_16_BITS

_BAG_MODES = ("sum", "mean", "max")
_BAGS = {
    "x": Tensor((7, 9), values(*(n * 89 % 251 / 32 - 4 for n in range(251)))),
    "index": indices((12,), 7),
    # The second bag is empty.
    "offsets": Tensor((4,), values(0, 3, 3, 8), "int64", layouts=()),
}
_WEIGHTED = {
    "torch": 'F.embedding_bag(index, x, offsets, mode="sum", per_sample_weights=shares)',
    "op": "embedding_bag(x, index, offsets, per_sample_weights=shares)[0]",
}
_LENGTHS = (2, 1, 3)


def _segments(x: Array) -> Any:
    return np.add.reduceat(x, np.cumsum([0, *_LENGTHS[:-1]]))


GATHERING = [
    brief(
        "embedding_bag",
        "F.embedding_bag(index, x, offsets, mode=mode)",
        f"embedding_bag(x, index, offsets, mode={_BAG_MODES}.index(mode))[0]",
        _BAGS,
        modes={"mode": _BAG_MODES},
        backward=("x",),
        variants=[Variant("weights=given", {"shares": Tensor((12,))}, replace=_WEIGHTED)],
    ),
    brief(
        "embedding_renorm_",
        "torch.embedding_renorm_(x, index, 6.0, 2.0)",
        "embedding_renorm(x, index, 6, 2)",
        # So many that, on any seed, some row is over the norm.
        {"x": Tensor((7, 9), written=True), "index": indices((12,), 7)},
        SINGLE,
    ),
    brief(
        "index_reduce",
        "x.index_reduce(1, index, source, reduce, include_self=include_self)",
        "index_reduce(x, 1, index, source, reduce, include_self)",
        {"x": (7, 9), "index": indices((12,), 9), "source": (7, 12)},
        modes={"reduce": ("mean", "prod", "amax", "amin"), "include_self": (True, False)},
    ),
    brief(
        "segment_reduce",
        f'torch.segment_reduce(x, "sum", lengths=torch.tensor({_LENGTHS}, device=device))',
        None,
        {"x": (sum(_LENGTHS), 9)},
        large={"x": (sum(_LENGTHS), PAST_16_BITS // 6 + 1)},
        reference=_segments,
        tolerance=Tolerance(ulps=4, stored=2, scale=lambda x: _segments(abs(x))),
    ),
    brief(
        "put",
        "x.put(index, source, accumulate)",
        "put(x, index, source, accumulate)",
        {
            "x": (7, 9),
            "index": Tensor((4,), values(62, 0, -9, 17), "int64", layouts=("sliced",)),
            "source": (4,),
        },
        modes={"accumulate": (False, True)},
    ),
]


def _nearest_exact(rank: int) -> Probe:
    # No coordinate falls on the edge of a pixel.
    sides, size = (3, 5, 7)[-rank:], (4, 8, 4)[-rank:]
    return brief(
        f"upsample_nearest_exact{rank}d",
        f'F.interpolate(x, {size}, mode="nearest-exact")',
        f"_upsample_nearest_exact{rank}d(self=x, output_size={size})",
        {"x": (7, 2, *sides)},
        backward=("x",),
        full=rank == 3,
    )


def _unpooling(rank: int) -> Probe:
    shape, size = (7, 2, *(1, 2, 2)[-rank:]), (2, 4, 4)[-rank:]
    places = Tensor(shape, values(5, 2, 8, 15, 0, 7, 13, 10), "int64")
    stride_and_padding = ", (2, 2, 2), (0, 0, 0)" * (rank == 3)
    return brief(
        f"max_unpool{rank}d",
        # torch's Python function imports sympy, which is slow.
        f"torch.ops.aten.max_unpool{rank}d(x, index, {size}{stride_and_padding})",
        f"max_unpool{rank}d(x, index, {size})",
        {"x": shape, "index": places},
        backward=("x",),
    )


def _fractional_pooling(rank: int) -> Probe:
    window, size = (2,) * rank, (3, 4, 3)[-rank:]
    shifts = Tensor((3, 2, rank), values(0.3, 0.7, 0.45, 0.9, 0.1), layouts=())
    return brief(
        f"fractional_max_pool{rank}d",
        f"F.fractional_max_pool{rank}d(x, {window}, {size}, _random_samples=shifts)",
        f"fractional_max_pool{rank}d(x, {window}, {size}, shifts)[0]",
        {"x": (3, 2, *(7, 10, 7)[-rank:]), "shifts": shifts},
        SINGLE,
        large={"x": (3, 2, *((23, 23, 23) if rank == 3 else (106, 105)))},
    )


IMAGES = [
    *map(_nearest_exact, (1, 2, 3)),
    brief(
        "grid_sample.volume",
        "F.grid_sample(x, grid, padding_mode=padding, align_corners=align)",
        'grid_sampler_3d(x, grid, 0, ("zeros", "border").index(padding), align)',
        {"x": (7, 2, 3, 4, 5), "grid": Tensor((7, 2, 3, 2, 3), uniform(-1.25, 1.25))},
        modes={"padding": ("zeros", "border"), "align": (False, True)},
        backward=("x",),
    ),
    *map(_unpooling, (2, 3)),
    *map(_fractional_pooling, (2, 3)),
    brief(
        "channel_shuffle", "F.channel_shuffle(x, 2)", "channel_shuffle(x, 2)", {"x": (7, 6, 2, 3)}
    ),
]


def _multilabel_margin(x: Array) -> Any:
    return np.maximum(1 - x[:, :2, None] + x[:, None, 2:], 0).sum((1, 2)) / x.shape[1]


_SUMMED = Tolerance(ulps=32, stored=2, scale=lambda x: abs(x).max() + 1)
_NORMED = parse_call("batch_norm(x, weight, bias, None, None, True)")
_CHANNELS = {"x": (7, 3, 5), "weight": (3,), "bias": (3,)}

OTHERS = [
    brief(
        "nll_loss2d",
        'F.nll_loss(x, target, reduction="none")',
        "nll_loss2d_forward(x, target, reduction=0)[0]",
        {"x": (7, 5, 3, 4), "target": indices((7, 3, 4), 5)},
        backward=("x",),
    ),
    brief(
        "multi_margin_loss",
        'F.multi_margin_loss(x, target, p, reduction="none")',
        "multi_margin_loss(x, target, p, reduction=0)",
        {"x": (7, 9), "target": indices((7,), 9)},
        SINGLE,
        modes={"p": (1, 2)},
    ),
    brief(
        "multilabel_margin_loss",
        """
        target = torch.tensor([1, 0] + [-1] * 7, device=device).repeat(len(x), 1)
        F.multilabel_margin_loss(x, target, reduction="none")
        """,
        dtypes=SINGLE,
        reference=_multilabel_margin,
        tolerance=_SUMMED,
    ),
    brief(
        "rrelu",
        "F.rrelu(x, 0.125, 0.375)",
        dtypes=SINGLE,
        reference=lambda x: np.where(x > 0, x, x / 4),
    ),
    brief(
        "bilinear",
        "F.bilinear(x, y, weight)",
        "_trilinear(x, weight, y, [1, 3], [0], [1, 2], [2, 3])",
        {"x": (7, 9), "y": (7, 4), "weight": (3, 9, 4)},
    ),
    brief(
        "native_dropout_backward",
        "torch.ops.aten.native_dropout_backward(x, mask, 1.25)",
        "native_dropout_backward(x, mask, 1.25)",
        {"x": (7, 9), "mask": Tensor((7, 9), MASK, "bool")},
    ),
    # As exported models call it.
    *(
        once(
            name,
            f"torch.ops.aten.{name}(x, weight, bias, bias * 0, bias * 0 + 1, {rest})[0]",
            None,
            _CHANNELS,
            reference=_NORMED.reference,
            tolerance=_NORMED.bounds,
        )
        for name, rest in [
            ("_native_batch_norm_legit", "True, 0.1, 1e-5"),
            ("_batch_norm_with_update", "0.1, 1e-5"),
        ]
    ),
]
