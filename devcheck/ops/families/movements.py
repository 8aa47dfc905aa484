"""Ops that only make, copy, view, join or reorder values."""

import math
from typing import Any

import numpy as np

from devcheck.model.case import Domain
from devcheck.ops.domains import uniform
from devcheck.ops.dtypes import Array
from devcheck.ops.families.indexing import along, assigned
from devcheck.ops.parts import is_rounded, unary
from devcheck.ops.record import Function, Op, OpFallback
from devcheck.ops.tolerance import Tolerance


def _slice(self: Array, dim: int = 0, start: Any = None, end: Any = None, step: int = 1) -> Any:
    return self[along(self, dim, slice(start, end, step))]


def _squeeze(self: Array, dim: Any = None) -> Array:
    chosen = range(self.ndim) if dim is None else np.atleast_1d(dim)
    return self.squeeze(tuple(d for d in chosen if self.shape[d] == 1)) if self.ndim else self


def _expand(self: Array, size: Any) -> Array:
    own = (1,) * (len(size) - self.ndim) + self.shape
    return np.broadcast_to(self, [m if n < 0 else n for n, m in zip(size, own, strict=True)])


def _split(self: Array, split_size: int, dim: int = 0) -> tuple[Array, ...]:
    return tuple(np.split(self, range(split_size, self.shape[dim], max(split_size, 1)), dim))


def _cat(tensors: list[Array], dim: int = 0) -> Array:
    return np.concatenate([each for each in tensors if each.shape != (0,)] or tensors[:1], dim)


def _pad(self: Array, pad: Any, value: Any = 0) -> Any:
    pairs = [(0, 0)] * (self.ndim - len(pad) // 2) + [*zip(pad[::2], pad[1::2], strict=True)][::-1]
    padded = np.pad(self, np.maximum(pairs, 0), constant_values=value)
    kept = zip(np.maximum(np.negative(pairs), 0), padded.shape, strict=True)
    return padded[tuple(slice(first, size - last) for (first, last), size in kept)]


def _unfold(self: Array, dimension: int, size: int, step: int) -> Any:
    windows = np.lib.stride_tricks.sliding_window_view(self, size, dimension)
    return windows[along(self, dimension, slice(None, None, step))]


def _pixel_shuffle(self: Array, upscale_factor: int) -> Array:
    *batch, channels, height, width = self.shape
    n = upscale_factor
    blocks = np.moveaxis(
        self.reshape(*batch, channels // n**2, n, n, height, width), (-4, -3), (-3, -1)
    )
    return blocks.reshape(*batch, channels // n**2, height * n, width * n)


def _pixel_unshuffle(self: Array, downscale_factor: int) -> Array:
    *batch, channels, height, width = self.shape
    n = downscale_factor
    blocks = self.reshape(*batch, channels, height // n, n, width // n, n)
    blocks = np.moveaxis(blocks, (-3, -1), (-4, -3))
    return blocks.reshape(*batch, channels * n**2, height // n, width // n)


def _castable(**given: Any) -> Domain | None:
    """A negative float has no defined value as an unsigned integer."""
    targets = [given.get("dtype"), given.get("self")]
    names = {getattr(t, "name", None) or getattr(t, "dtype", None) for t in targets}
    return uniform(0, 100) if "uint8" in names else None


def _arange(end: Any, start: Any = 0, step: Any = 1) -> Any:
    return start + step * np.arange(max(math.ceil((end - start) / step), 0))


def _arange_bound(start: Any, end: Any, step: Any) -> Tolerance:
    """CPUs round the start of each vector before they add to it."""
    cancels = start * step < 0 and (is_rounded(start) or is_rounded(4 * step))
    return Tolerance(
        ulps=is_rounded(4 * step), stored=1, scale=abs(start) + abs(end) if cancels else None
    )


def _triangle(function: Function, keep: str) -> Op:
    source = f"""
        rows, columns = (torch.arange(size, device=self.device) for size in self.shape[-2:])
        torch.where(columns - rows.unsqueeze(1) {keep} diagonal, self, torch.zeros_like(self))
    """
    return Op(
        function.__name__,
        lambda self, diagonal=0: function(self, diagonal),
        fallbacks=[OpFallback("where", source)],
    )


def _each_repeat(name: str, *steps: str) -> OpFallback:
    lines = [
        "self = self.reshape((1,) * (len(repeats) - self.dim()) + tuple(self.shape))",
        "for dim, count in enumerate(repeats):",
        *(f"    {step}" for step in steps),
        "self",
    ]
    return OpFallback(name, "\n".join(lines))


_REPEATS = [
    _each_repeat("cat", "self = torch.cat([self] * count or [self.narrow(dim, 0, 0)], dim)"),
    _each_repeat(
        "slice assignment",
        "size = self.shape[dim]",
        "grown = self.new_empty((*self.shape[:dim], size * count, *self.shape[dim + 1 :]))",
        "for copy in range(count):",
        "    grown.narrow(dim, copy * size, size)[...] = self",
        "self = grown",
    ),
]
_CAT_BY_SLICES = """
    parts = [each for each in tensors if each.shape != (0,)] or tensors[:1]
    shape, dtype, start = list(parts[0].shape), tensors[0].dtype, 0
    shape[dim] = sum(each.shape[dim] for each in parts)
    for each in tensors:
        dtype = torch.promote_types(dtype, each.dtype)
    joined = parts[0].new_empty(shape, dtype=dtype)
    for each in parts:
        joined.narrow(dim, start, each.shape[dim])[...] = each
        start += each.shape[dim]
    joined
"""
_PAD_BY_SLICES = """
    for dim, before, after in zip(range(-1, -self.dim() - 1, -1), pad[::2], pad[1::2]):
        self = self.narrow(dim, max(-before, 0), self.shape[dim] + min(before, 0) + min(after, 0))
        shape = list(self.shape)
        shape[dim] += max(before, 0) + max(after, 0)
        padded = self.new_full(shape, value)
        padded.narrow(dim, max(before, 0), self.shape[dim])[...] = self
        self = padded
    self
"""
_FLIP_BY_INDEX = """
    flipped = self.clone()
    for dim in [dims] if isinstance(dims, int) else dims:
        backwards = torch.arange(self.shape[dim] - 1, -1, -1, device=self.device)
        flipped = flipped.index_select(dim, backwards)
    flipped
"""
_ROLL_BY_CAT = """
    shifts, dims = ([each] if isinstance(each, int) else each for each in (shifts, dims))
    rolled = self if dims else self.reshape(-1)
    for shift, dim in zip(shifts, dims or [0]):
        size = rolled.shape[dim]
        stay = size - shift % max(size, 1)
        rolled = torch.cat(rolled.split([stay, size - stay], dim)[::-1], dim)
    rolled.reshape(self.shape)
"""

OPS = [
    unary("clone contiguous lift_fresh_copy", np.asarray),
    unary("_to_copy", np.asarray, inputs=_castable),
    Op("copy", lambda self, src: np.broadcast_to(src, self.shape), inputs=_castable),
    Op(
        "view _unsafe_view reshape",
        lambda self, size: self.reshape(size),
        aliases={"shape": "size"},
        inputs=_castable,
    ),
    unary("t", np.transpose),
    Op("transpose", lambda self, dim0, dim1: self.swapaxes(dim0, dim1) if self.ndim else self),
    Op("permute", lambda self, dims: self.transpose(dims)),
    Op("squeeze", _squeeze),
    Op("unsqueeze", lambda self, dim: np.expand_dims(self, dim)),
    Op("expand", _expand),
    Op("select", lambda self, dim, index: self.take(index, dim)),
    Op("slice", _slice),
    Op("diagonal", lambda self, offset=0, dim1=0, dim2=1: self.diagonal(offset, dim1, dim2)),
    Op("unbind", lambda self, dim=0: tuple(np.moveaxis(self, dim, 0))),
    Op("split unsafe_split", _split),
    Op(
        "split_with_sizes",
        lambda self, split_sizes, dim=0: tuple(np.split(self, np.cumsum(split_sizes)[:-1], dim)),
    ),
    Op("unfold", _unfold, holds=lambda self: self.shape),
    Op(
        "select_backward",
        lambda grad_output, input_sizes, dim, index: assigned(
            zeros := np.zeros(input_sizes), along(zeros, dim, index), grad_output
        ),
    ),
    Op(
        "slice_backward",
        lambda grad_output, input_sizes, dim, start, end, step: assigned(
            zeros := np.zeros(input_sizes), along(zeros, dim, slice(start, end, step)), grad_output
        ),
    ),
    Op("cat", _cat, fallbacks=[OpFallback("slice assignment", _CAT_BY_SLICES)]),
    Op(
        "stack",
        lambda tensors, dim=0: np.stack(tensors, dim),
        fallbacks=[OpFallback("cat", "torch.cat([each.unsqueeze(dim) for each in tensors], dim)")],
    ),
    Op("repeat", lambda self, repeats: np.tile(self, repeats), fallbacks=_REPEATS),
    Op(
        "repeat_interleave",
        lambda repeats, self=None, dim=None, output_size=None: (
            np.arange(repeats.size) if self is None else self
        ).repeat(repeats, dim),
    ),
    Op(
        "flip",
        lambda self, dims: np.flip(self, dims) if self.ndim else self,
        fallbacks=[OpFallback("index_select", _FLIP_BY_INDEX, lambda self: self.ndim)],
    ),
    Op(
        "roll",
        lambda self, shifts, dims=(): np.roll(self, shifts, None if dims in ((), []) else dims),
        fallbacks=[OpFallback("cat", _ROLL_BY_CAT)],
    ),
    Op("rot90", lambda self, k=1, dims=(0, 1): np.rot90(self, k, dims)),
    _triangle(np.tril, "<="),
    _triangle(np.triu, ">="),
    Op("constant_pad_nd", _pad, fallbacks=[OpFallback("slice assignment", _PAD_BY_SLICES)]),
    Op("pixel_shuffle", _pixel_shuffle),
    Op("pixel_unshuffle", _pixel_unshuffle),
    unary("view_as_real", lambda x: np.stack([x.real, x.imag], -1)),
    unary("view_as_complex", lambda x: x[..., 0] + 1j * x[..., 1]),
    unary("_conj _conj_physical", lambda x: x.conj()),
    Op("zeros new_zeros", lambda size, self=None: np.zeros(size)),
    Op("ones new_ones", lambda size, self=None: np.ones(size)),
    Op("full new_full", lambda size, fill_value, self=None: np.full(size, fill_value)),
    unary("zeros_like zero", np.zeros_like),
    unary("ones_like", np.ones_like),
    Op(
        "fill full_like",
        lambda self, value: np.full(self.shape, value),
        aliases={"fill_value": "value"},
        inputs=_castable,
    ),
    Op("scalar_tensor", lambda s: np.asarray(s)),
    Op("eye", lambda n, m=None: np.eye(n, m)),
    Op("arange", _arange, _arange_bound),
    Op(
        "linspace",
        lambda start, end, steps: np.linspace(start, end, steps),
        Tolerance(ulps=4, stored=2, scale=lambda start, end: abs(start) + abs(end)),
    ),
]
