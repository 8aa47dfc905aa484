"""Resizing signals and images. The probes bear the names that `F.interpolate` dispatches to."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from devcheck.authoring import FLOATS, Array, Probe, Tensor, Tolerance, Variant, uniform

from ._axes import medium, torch_only
from ._kernels import REALS, kernel
from ._values import PAST_15_BITS, PAST_16_BITS, spread


def _resizing(mode: str, rank: int, variants: Sequence[Variant] = (), **fields: Any) -> Probe:
    exact = mode == "nearest"
    sizes, ones = (3, 5, 7)[-rank:], (1,) * (rank - 1)

    def long(size: int) -> dict[str, Any]:
        return {"x": (1, 1, *ones, size), "size": (*ones, 2 * size)}

    shared = [
        # No common factor with the input, so that no coordinate falls on the edge of a pixel.
        Variant("scale=uneven", {"size": (4, 8, 11)[-rank:]}),
        Variant("scale=down", {"size": (2, 3, 4)[-rank:]}),
        *([] if exact else [Variant("align=true", {"align": True})]),
        Variant("size=empty", {"x": (0, 3, *sizes)}),
        medium({"x": (1, PAST_15_BITS // 4 + 1, *ones, 4), "size": (*ones, 8)}),
        Variant("size=large", long(PAST_16_BITS), ("float32",)),
        Variant("values=wide", {"x": spread(0.8)}, FLOATS),
    ]
    return Probe(
        f"upsample_{mode}{rank}d",
        inputs={"x": Tensor((2, 3, *sizes))},
        arguments={"size": tuple(2 * size for size in sizes), "align": False},
        torch=f'F.interpolate(x, size, mode="{mode}"{"" if exact else ", align_corners=align"})',
        op=f"upsample_{mode}{rank}d(self=x, output_size=size, align_corners=align)",
        backward=("x",),
        batched=("x",),
        variants=[*shared, *variants],
        **fields,
    )


_ANTIALIASED = torch_only(
    "antialias=true",
    {"size": (2, 3)},
    ("float32",),
    torch='F.interpolate(x, size, mode="bilinear", antialias=True)',
    op="_upsample_bilinear2d_aa(self=x, output_size=size)",
)


def _affine_grid(theta: Array, height: int, width: int) -> Any:
    down, across = ((2 * np.arange(size) + 1) / size - 1 for size in (height, width))
    points = np.stack(np.broadcast_arrays(across, down[:, None], 1.0), -1)
    return points @ theta.swapaxes(1, 2)[:, None]


_NEAREST_KERNEL = kernel(
    "out = x[i0, i1, i2 * x_n2 / out_n2, i3 * x_n3 / out_n3];",
    REALS,
    # In one long row, those products would leave 32 bits.
    variants=[Variant("size=large", {"x": (1, 1, 257, 256), "size": (257, 257)})],
)


PROBES = [
    # As optical flow warps an image. The core probe has the default options.
    Probe(
        "grid_sample.border",
        inputs={"image": Tensor((2, 3, 5, 6)), "grid": Tensor((2, 4, 7, 2), uniform(-1.25, 1.25))},
        torch='F.grid_sample(image, grid, padding_mode="border", align_corners=True)',
        op="grid_sampler_2d(image, grid, 0, 1, True)",
        backward=("image",),
        batched=("image", "grid"),
        variants=[
            Variant(
                "size=batch", {"image": (PAST_16_BITS, 1, 1, 2), "grid": (PAST_16_BITS, 1, 1, 2)}
            ),
            Variant("values=wide", {"image": spread(0.5)}),
        ],
    ),
    _resizing("nearest", 1),
    _resizing("nearest", 2, kernel=_NEAREST_KERNEL),
    _resizing("nearest", 3, full=True),
    _resizing("linear", 1),
    _resizing("bilinear", 2, [_ANTIALIASED]),
    _resizing("trilinear", 3, full=True),
    _resizing("bicubic", 2),
    Probe(
        "affine_grid",
        inputs={"theta": Tensor((3, 2, 3))},
        arguments={"height": 5, "width": 7},
        torch="F.affine_grid(theta, (len(theta), 1, height, width), align_corners=False)",
        reference=_affine_grid,
        tolerance=Tolerance(ulps=8, stored=4, scale=lambda theta: abs(theta).sum(2)[:, None, None]),
        backward=("theta",),
        variants=[
            Variant("size=large", {"theta": (1, 2, 3), "height": 257, "width": 256}),
            Variant("values=wide", {"theta": spread(0.8)}, FLOATS),
        ],
    ),
]
