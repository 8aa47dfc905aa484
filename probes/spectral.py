"""Fourier transforms, and the complex numbers of spectra and rotary embeddings."""

import math
from typing import Any

import numpy as np

from devcheck.authoring import COMPLEX, Array, Probe, Tensor, Tolerance, Variant, uniform

from ._pointwise import SHAPE, pointwise
from ._values import ORDINARY, POSITIVE, WIDE, spread

_REAL = ("float32", "float64")
# Past 2^16 with small factors only: a prime length takes a slow plan to make.
_LONG = 5 * 2**14


def _transform(name: str, dtypes: tuple[str, ...], op: str | None, **fields: Any) -> Probe:
    # One bin fewer gives a signal whose length has only small factors.
    short = int(name == "irfft")
    usual: dict[str, Any] = {"torch": f"torch.fft.{name}(x)"}
    return Probe(
        f"fft.{name}",
        inputs={"x": Tensor((3, 60 - short))},
        op=op,
        dtypes=dtypes[:1],
        full_dtypes=dtypes[1:],
        backward=("x",),
        variants=[
            Variant("size=odd", {"x": (3, 45 + short)}),
            Variant("size=large", {"x": (1, _LONG - short)}),
            Variant("values=wide", {"x": spread(0.6)}),
        ],
        **(usual | fields),
    )


def _frames(x: Array, window: Array) -> Any:
    size = len(window)
    mirrored = np.pad(x, ((0, 0), (size // 2, size // 2)), "reflect")
    return np.lib.stride_tricks.sliding_window_view(mirrored, size, 1)[:, :: size // 2] * window


TRANSFORMS = [
    _transform("rfft", _REAL, "_fft_r2c(x, [1], 0, True)"),
    _transform(
        "irfft",
        COMPLEX,
        None,
        # The first and last bins of a real signal are real; libraries differ on any others.
        torch="torch.fft.irfft(F.pad(x, (1, 1)))",
        reference=lambda x: np.fft.irfft(np.pad(x, ((0, 0), (1, 1)))),
        tolerance=Tolerance(
            ulps=lambda x: 4 * math.log2(x.size) + 8, scale=lambda x: abs(x).mean(1, keepdims=True)
        ),
    ),
    _transform("fft", COMPLEX, "_fft_c2c(x, [1], 0, True)"),
    _transform("ifft", COMPLEX, "_fft_c2c(x, [1], 2, False)", full=True),
    _transform("fft2", COMPLEX, "_fft_c2c(x, [0, 1], 0, True)", full=True),
    _transform("ifft2", COMPLEX, "_fft_c2c(x, [0, 1], 2, False)", full=True),
    _transform("rfft2", _REAL, "_fft_r2c(x, [0, 1], 0, True)", full=True),
    _transform("fftn", COMPLEX, "_fft_c2c(x, [0, 1], 0, True)", full=True),
    _transform("fftshift", _REAL, "roll(x, [size // 2 for size in x.shape], [0, 1])", full=True),
    Probe(
        "stft",
        inputs={"x": Tensor((2, 211)), "window": Tensor((60,), uniform(0, 1))},
        torch="torch.stft(x, len(window), len(window) // 2, window=window, return_complex=True)",
        reference=lambda x, window: np.fft.rfft(_frames(x, window)).swapaxes(1, 2),
        tolerance=Tolerance(
            ulps=40, scale=lambda x, window: abs(_frames(x, window)).sum(2)[:, None]
        ),
        dtypes=_REAL[:1],
        full_dtypes=_REAL[1:],
        backward=("x",),
        variants=[
            Variant("size=large", {"x": (1, _LONG)}),
            Variant("values=wide", {"x": spread(0.6)}),
        ],
    ),
    Probe(
        "istft",
        inputs={"x": Tensor((2, 240)), "window": Tensor((60,), uniform(0.5, 1))},
        torch="""
            spectrum = torch.stft(x, 60, 15, window=window, return_complex=True)
            torch.istft(spectrum, 60, 15, window=window, length=x.shape[1])
        """,
        reference=lambda x: x,
        tolerance=Tolerance(ulps=256, scale=lambda x: abs(x).max()),
        dtypes=_REAL,
        full=True,
    ),
]


COMPLEX_NUMBERS = [
    pointwise(
        "polar",
        "torch.polar(x, angle)",
        "polar(x, angle)",
        inputs={"x": POSITIVE, "angle": uniform(-3, 3)},
        hard={"angle": uniform(-1e4, 1e4)},
        out="torch.polar(x, angle, out=out)",
        dtypes=_REAL,
    ),
    pointwise(
        "complex",
        "torch.complex(x, y)",
        "complex(x, y)",
        inputs={"x": ORDINARY, "y": ORDINARY},
        hard={"x": WIDE, "y": WIDE},
        out="torch.complex(x, y, out=out)",
        dtypes=_REAL,
    ),
    pointwise(
        "view_as_real",
        "torch.view_as_real(x).clone()",
        "view_as_real(x)",
        inputs={"x": ORDINARY},
        hard={"x": WIDE},
        dtypes=COMPLEX,
    ),
    Probe(
        "view_as_complex",
        inputs={"x": Tensor((*SHAPE, 2), layouts=("expanded",))},
        torch="torch.view_as_complex(x).clone()",
        op="view_as_complex(x)",
        dtypes=_REAL,
        full=True,
    ),
]
