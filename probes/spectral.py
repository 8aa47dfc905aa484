"""Fourier transforms, and the complex numbers of spectra and rotary embeddings."""

import math
from typing import Any

import numpy as np

from devcheck.authoring import COMPLEX, Array, Choices, Probe, Tensor, Tolerance, Variant, uniform

from ._axes import choices, ranges
from ._pointwise import SHAPE, pointwise
from ._values import ORDINARY, PAST_16_BITS, POSITIVE, POSITIVE_RANGE, WIDE, ladder, spread

_REAL = ("float32", "float64")
# Past 2^16 with small factors only: a prime length takes a slow plan to make.
_LONG = 5 * 2**14


def _options(name: str) -> Choices:
    """The first and last bins of a real signal are real, so `irfft` has zeros there."""
    is_inverse = name == "irfft"
    signal = "F.pad(x, (1, 1, 1, 1))" if is_inverse else "x"

    def reference(x: Array, n: Any = None, dim: int = -1, norm: Any = None) -> Any:
        return getattr(np.fft, name)(np.pad(x, int(is_inverse)), n, dim, norm)

    return choices(
        {"x": (5, 7) if is_inverse else (8, 12)},
        replace={
            "torch": f"torch.fft.{name}({signal}, n, dim, norm)",
            "op": None,
            "reference": reference,
            "tolerance": Tolerance(ulps=128, scale=lambda result: abs(result).max()),
            "arguments": {"n": None, "dim": -1, "norm": None},
        },
        n=[5, 20],
        dim=[0],
        norm=["forward", "ortho"],
    )


def _transform(name: str, dtypes: tuple[str, ...], op: str | None, **fields: Any) -> Probe:
    # One bin fewer gives a signal whose length has only small factors.
    short = int(name == "irfft")
    usual: dict[str, Any] = {"torch": f"torch.fft.{name}(x)"}
    if name in ("fft", "ifft", "rfft", "irfft"):
        usual["choices"] = [_options(name)]
    if name in ("fft", "rfft"):
        usual["out"] = f"torch.fft.{name}(x, out=out)"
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
            *[Variant("size=batch", {"x": (PAST_16_BITS, 2)})] * (name in ("rfft", "fft")),
            Variant("values=wide", {"x": spread(0.6)}),
            *[ranges({"x": (3, 60)}, ladder)] * (name == "rfft"),
        ],
        **(usual | fields),
    )


def _frames(x: Array, window: Array) -> Any:
    size = len(window)
    mirrored = np.pad(x, ((0, 0), (size // 2, size // 2)), "reflect")
    return np.lib.stride_tricks.sliding_window_view(mirrored, size, 1)[:, :: size // 2] * window


def _spectrogram(
    x: Array,
    window: Any,
    hop_length: int = 15,
    win_length: int = 60,
    center: bool = True,
    pad_mode: Any = "reflect",
    normalized: bool = False,
    onesided: bool = True,
) -> Any:
    window = np.pad(np.ones(win_length) if window is None else window, (60 - win_length) // 2)
    padded = np.pad(x, ((0, 0), (30 * center,) * 2), pad_mode)
    frames = np.lib.stride_tricks.sliding_window_view(padded, 60, 1)[:, ::hop_length] * window
    spectra = (np.fft.rfft if onesided else np.fft.fft)(
        frames, norm="ortho" if normalized else None
    )
    return spectra.swapaxes(1, 2)


_FRAMINGS = choices(
    {},
    "n_fft=60",
    replace={
        "torch": "torch.stft(x, 60, window=window, return_complex=True)",
        "reference": _spectrogram,
        "tolerance": Tolerance(ulps=128, scale=lambda result: abs(result).max()),
    },
    window=[None, Variant("win_length=40", {"window": (40,), "win_length": 40})],
    hop_length=[25],
    center=[False],
    pad_mode=["constant"],
    normalized=[True],
    onesided=[False],
)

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
    _transform("fft", COMPLEX, "_fft_c2c(x, [1], 0, True)", rare_dtypes=_REAL[:1]),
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
        choices=[_FRAMINGS],
        variants=[
            Variant("size=large", {"x": (1, _LONG)}),
            ranges({"x": (2, 211), "window": (60,)}),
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
        ranged={"x": POSITIVE_RANGE, "angle": ladder(1, (5e-4,))},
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
