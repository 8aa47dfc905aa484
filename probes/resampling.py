"""Resizing signals and images. The probes bear the names that `F.interpolate` dispatches to."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from devcheck.authoring import FLOATS, Array, Probe, Tensor, Tolerance, Variant, uniform, values
from devcheck.catalogue.choices import label

from ._axes import choices, medium, ranges, tall, torch_only
from ._kernels import REALS, kernel
from ._values import PAST_15_BITS, PAST_16_BITS, ladder, spread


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
        ranges({"x": (4, 7, *sizes)}, ladder),
    ]

    def by_factors(*factors: float) -> Variant:
        given = dict(
            zip(("scales_d", "scales_h", "scales_w")[-rank:], factors[-rank:], strict=True)
        )
        size = [int(side * factor) for side, factor in zip(sizes, given.values(), strict=True)]
        scales = "".join(f", {name}={factor}" for name, factor in given.items())
        return Variant(
            f"scale_factor={label(factors[-rank:])}",
            {"size": size},
            replace={
                "torch": torch.replace("size", f"scale_factor={factors[-rank:]}"),
                "op": f"{op[:-1]}{scales})",
            },
        )

    torch = f'F.interpolate(x, size, mode="{mode}"{"" if exact else ", align_corners=align"})'
    op = f"upsample_{mode}{rank}d(self=x, output_size=size, align_corners=align)"
    # The factors are not the ratios of the sizes, and put no coordinate on the edge of a pixel.
    others = [by_factors(1.3, 0.7, 1.9), Variant("scale=point", {"size": (1, 4, 1)[-rank:]})]
    return Probe(
        f"upsample_{mode}{rank}d",
        inputs={"x": Tensor((2, 3, *sizes))},
        arguments={"size": tuple(2 * size for size in sizes), "align": False},
        torch=torch,
        op=op,
        choices=[
            choices(size=others, align=[True] * (not exact)),
            # As a decoder doubles an image, which has kernels of its own.
            choices(size=[by_factors(2.0, 2.0, 2.0)] * (rank == 2), align=()),
        ],
        backward=("x",),
        batched=("x",),
        variants=[*shared, *variants],
        **fields,
    )


def _antialiased(mode: str) -> Variant:
    return torch_only(
        "antialias=true",
        {"size": (2, 3)},
        ("float32",),
        torch=f'F.interpolate(x, size, mode="{mode}", antialias=True)',
        op=f"_upsample_{mode}2d_aa(self=x, output_size=size)",
    )


def _affine_grid(theta: Array, height: int, width: int, align: bool) -> Any:
    down, across = (np.linspace(-1, 1, n) * (1 if align else 1 - 1 / n) for n in (height, width))
    points = np.stack(np.broadcast_arrays(across, down[:, None], 1.0), -1)
    return points @ theta.swapaxes(1, 2)[:, None]


_NEAREST_KERNEL = kernel(
    "out = x[i0, i1, i2 * x_n2 / out_n2, i3 * x_n3 / out_n3];",
    REALS,
    # In one long row, those products would leave 32 bits.
    variants=[Variant("size=large", {"x": (1, 1, 257, 256), "size": (257, 257)})],
)

# Rows that vector loads take whole.
_TILED = torch_only("shape=tiled", {"x": (2, 8, 4, 8), "size": (8, 16)})
_MODES, _PADDINGS = ("bilinear", "nearest", "bicubic"), ("zeros", "border", "reflection")
_NUMBERED = f"{_MODES}.index(mode), {_PADDINGS}.index(padding)"
_SAMPLINGS = choices(
    {
        # However the corners are aligned, none is near halfway between two pixels of the image.
        "grid": values(-1.45, 0.29, -0.53, 1.12, 0.86, -0.09, -1.1, 0.51, 1.53, -0.88, 0.12),
        "mode": "bilinear",
        "padding": "border",
        "align": True,
    },
    replace={
        "torch": "F.grid_sample(image, grid, mode, padding, align)",
        "op": f"grid_sampler_2d(image, grid, {_NUMBERED}, align)",
    },
    mode=_MODES[1:],
    padding=_PADDINGS[::2],
    align=[False],
)

PROBES = [
    # As optical flow warps an image. The core probe has the default options.
    Probe(
        "grid_sample.border",
        inputs={"image": Tensor((2, 3, 5, 6)), "grid": Tensor((2, 4, 7, 2), uniform(-1.25, 1.25))},
        torch='F.grid_sample(image, grid, padding_mode="border", align_corners=True)',
        op="grid_sampler_2d(image, grid, 0, 1, True)",
        choices=[_SAMPLINGS],
        backward=("image",),
        batched=("image", "grid"),
        variants=[
            Variant(
                "size=batch", {"image": (PAST_16_BITS, 1, 1, 2), "grid": (PAST_16_BITS, 1, 1, 2)}
            ),
            Variant("size=wide", {"image": (1, 1, 2, PAST_16_BITS), "grid": (1, 4, 7, 2)}),
            Variant("values=wide", {"image": spread(0.5)}),
            ranges({"image": Tensor((2, 3, 5, 8), ladder()), "grid": (2, 8, 7, 2)}),
        ],
    ),
    _resizing("nearest", 1, [tall({"x": (PAST_16_BITS, 1, 1), "size": (2,)})]),
    # Images and masks are resized as bytes.
    _resizing("nearest", 2, [_TILED], kernel=_NEAREST_KERNEL, rare_dtypes=("uint8",)),
    _resizing("nearest", 3, brief=True),
    _resizing("linear", 1),
    _resizing("bilinear", 2, [_antialiased("bilinear"), _TILED]),
    _resizing("trilinear", 3, brief=True),
    _resizing("bicubic", 2, [_antialiased("bicubic")]),
    Probe(
        "affine_grid",
        inputs={"theta": Tensor((3, 2, 3))},
        arguments={"height": 5, "width": 7, "align": False},
        choices=[choices(align=[True])],
        torch="F.affine_grid(theta, (len(theta), 1, height, width), align_corners=align)",
        reference=_affine_grid,
        tolerance=Tolerance(ulps=8, stored=4, scale=lambda theta: abs(theta).sum(2)[:, None, None]),
        backward=("theta",),
        variants=[
            Variant("size=large", {"theta": (1, 2, 3), "height": 257, "width": 256}),
            Variant("size=batch", {"theta": (PAST_16_BITS, 2, 3), "height": 2, "width": 2}),
            Variant("values=wide", {"theta": spread(0.8)}, FLOATS),
            ranges({"theta": (32, 2, 3)}),
        ],
    ),
]
