"""Layer, group, batch and RMS normalisation, forward and backward."""

import functools
import math
from typing import Any

import numpy as np

from devcheck.ops.dtypes import Array
from devcheck.ops.parts import beside, roundings
from devcheck.ops.record import Function, Op, OpFallback
from devcheck.ops.tolerance import Tolerance


class _Norm:
    """Standardise `grouped`, a reshaped input, over `dims`; then scale and shift by channel."""

    def __init__(
        self,
        input: Array,
        grouped: Array,
        dims: tuple[int, ...],
        eps: float,
        weight: Any,
        bias: Any,
        *,
        centre: bool = True,
        known: Any = None,
    ) -> None:
        self._shape, self._grouped, self._dims = input.shape, grouped, dims
        self._centre, self._is_fixed = centre, known is not None
        self._weight = 1 if weight is None else weight
        self._bias = 0 if bias is None else bias
        self.terms = math.prod(grouped.shape[dim] for dim in dims)
        self.mean = self._average(grouped) * centre
        self.variance = self._average((grouped - self.mean) ** 2)
        self._mean, variance = known or (self.mean, self.variance)
        self._deviation = np.sqrt(variance + eps)
        self._standard = (grouped - self._mean) / self._deviation

    def output(self) -> Any:
        return self._standard.reshape(self._shape) * self._weight + self._bias

    def row_bound(self) -> Tolerance:
        """Rounding the mean costs |x| over the deviation; the variance, the result's size.

        No device sums a long row one element after another, so its error stops growing.
        """
        sizes = abs(self._grouped) + self._average(abs(self._grouped))
        return self._bound(min(self.terms, 256) + 8, sizes / self._deviation + abs(self._standard))

    def channel_bound(self) -> Tolerance:
        """The variance may be a difference of squares. CUDA keeps the statistics in the dtype."""
        if self._is_fixed:
            return self._bound(8, (abs(self._grouped) + abs(self._mean)) / self._deviation, 2)
        typical = np.sqrt(self._average(self._grouped**2)) / self._deviation
        sizes = abs(self._grouped) / self._deviation + typical + abs(self._standard) * typical**2
        return self._bound(roundings(self.terms) + 8, sizes)

    def gradients(self, gradient: Array) -> dict[str, Any]:
        return self._backward(gradient, self._weight, self._standard, -1)

    def gradient_sizes(self, gradient: Array) -> dict[str, Any]:
        sizes = abs(self._grouped) + abs(self._mean) + self._average(abs(self._grouped))
        return self._backward(abs(gradient), abs(self._weight), sizes / self._deviation, 1)

    def _average(self, terms: Array) -> Any:
        return terms.sum(self._dims, keepdims=True) / self.terms

    def _bound(self, ulps: float, sizes: Array, stored: int = 1) -> Tolerance:
        return Tolerance(
            ulps, sizes.reshape(self._shape) * abs(self._weight) + abs(self._bias), stored
        )

    def _backward(self, gradient: Array, weight: Any, standard: Array, sign: int) -> dict[str, Any]:
        scaled = (gradient * weight).reshape(self._grouped.shape)
        through_statistics = self._average(scaled) * self._centre
        through_statistics = through_statistics + standard * self._average(scaled * standard)
        to_input = (scaled + sign * through_statistics * (not self._is_fixed)) / self._deviation
        return {
            "input": to_input.reshape(self._shape),
            "weight": _summed_to(self._weight, gradient * standard.reshape(self._shape)),
            "bias": _summed_to(self._bias, gradient),
        }


def _summed_to(parameter: Any, terms: Array) -> Any:
    shape = np.shape(parameter)
    total = terms.sum(tuple(range(terms.ndim - len(shape))))
    return total.sum(tuple(dim for dim, size in enumerate(shape) if size == 1))


def _by_channel(input: Array, *parameters: Any) -> list[Any]:
    shape = (-1, *[1] * (input.ndim - 2))
    return [None if each is None else each.reshape(shape) for each in parameters]


def _layer(
    input: Array, normalized_shape: Any, weight: Any = None, bias: Any = None, eps: float = 1e-5
) -> _Norm:
    return _Norm(input, input, tuple(range(-len(normalized_shape), 0)), eps, weight, bias)


def _rms(input: Array, normalized_shape: Any, weight: Any = None, eps: Any = None) -> _Norm:
    """With no `eps`, torch takes an epsilon, which ordinary values do not show."""
    dims = tuple(range(-len(normalized_shape), 0))
    return _Norm(input, input, dims, eps or 0, weight, None, centre=False)


def _group(
    input: Array, num_groups: int, weight: Any = None, bias: Any = None, eps: float = 1e-5
) -> _Norm:
    grouped = input.reshape(len(input), num_groups, math.prod(input.shape[1:]) // num_groups)
    return _Norm(input, grouped, (-1,), eps, *_by_channel(input, weight, bias))


def _instance(input: Array, weight: Any = None, bias: Any = None, eps: float = 1e-5) -> _Norm:
    return _group(input, input.shape[1], weight, bias, eps)


def _batch(
    input: Array,
    weight: Any,
    bias: Any,
    running_mean: Any,
    running_var: Any,
    training: bool,
    momentum: float = 0.1,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> _Norm:
    known = None if training else _by_channel(input, running_mean, running_var)
    dims = (0, *range(2, input.ndim))
    return _Norm(input, input, dims, eps, *_by_channel(input, weight, bias), known=known)


def _with_statistics(norm: _Norm, given: dict[str, Any]) -> Any:
    """The running statistics follow the output, since training updates them."""
    mean, variance = given["running_mean"], given["running_var"]
    if mean is None:
        return norm.output()
    share = given["momentum"] * given["training"]
    unbiased = norm.variance.ravel() * norm.terms / max(norm.terms - 1, 1)
    moved = (mean + share * (norm.mean.ravel() - mean), variance + share * (unbiased - variance))
    return norm.output(), *(moved if share else (mean, variance))


def _norm(
    name: str, make: Function, bound: Function, outputs: Function | None = None, **fields: Any
) -> Op:
    @functools.wraps(make)
    def reference(**given: Any) -> Any:
        return outputs(make(**given), given) if outputs else make(**given).output()

    def shaped(found: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        return {n: found[n].reshape(given[n].shape) for n in found if given.get(n) is not None}

    def gradient_bound(grad_output: Array, **given: Any) -> dict[str, Tolerance]:
        sizes = shaped(make(**given).gradient_sizes(grad_output), given)
        return {name: beside(each, max(grad_output.shape)) for name, each in sizes.items()}

    return Op(
        name,
        reference,
        lambda **given: bound(make(**given)),
        gradient=lambda grad_output, **given: shaped(make(**given).gradients(grad_output), given),
        gradient_bound=gradient_bound,
        **fields,
    )


def _by_hand(name: str, grouped: str, placed: str, *, centre: bool = True) -> OpFallback:
    """`grouped` has the elements that go together in its last dimension."""
    lines = [
        f"wide = {grouped}.to(torch.promote_types(input.dtype, torch.float32))",
        *["wide = wide - wide.mean(-1, keepdim=True)"] * centre,
        *["eps = torch.finfo(wide.dtype).eps if eps is None else eps"] * (not centre),
        "result = wide * torch.rsqrt((wide * wide).mean(-1, keepdim=True) + eps)",
        f"result = result.reshape(input.shape) * (1 if weight is None else weight{placed})",
        *[f"result = result + (0 if bias is None else bias{placed})"] * centre,
        "result.to(input.dtype)",
    ]
    return OpFallback(name, "\n".join(lines), lambda eps: eps is not None)


_ROWS = "input.flatten(-len(normalized_shape))"
_GROUPS = "input.reshape(len(input), num_groups, input.shape[1:].numel() // num_groups)"
_CHANNELS = ".reshape(-1, *[1] * (input.dim() - 2))"
_WITH_ONES = """
    assert weight is None
    ones = torch.ones_like(bias)
    result = F.batch_norm(input, running_mean, running_var, ones, bias, training, momentum, eps)
    result if running_mean is None else (result, running_mean, running_var)
"""

OPS = [
    _norm(
        "layer_norm", _layer, _Norm.row_bound, fallbacks=[_by_hand("mean and variance", _ROWS, "")]
    ),
    _norm(
        "rms_norm",
        _rms,
        lambda norm: Tolerance(ulps=roundings(norm.terms) + 8, stored=2),
        fallbacks=[_by_hand("mean of squares", _ROWS, "", centre=False)],
        holds=lambda eps=None: eps is not None,
    ),
    _norm(
        "group_norm",
        _group,
        _Norm.channel_bound,
        fallbacks=[_by_hand("mean and variance", _GROUPS, _CHANNELS)],
    ),
    _norm(
        "instance_norm",
        _instance,
        _Norm.channel_bound,
        fallbacks=[
            OpFallback("group_norm", "F.group_norm(input, input.shape[1], weight, bias, eps)"),
            _by_hand("mean and variance", "input.flatten(2)", _CHANNELS),
        ],
    ),
    _norm(
        "batch_norm",
        _batch,
        lambda norm: (norm.channel_bound(), *[beside(4, norm.terms)] * 2),
        _with_statistics,
        fallbacks=[
            OpFallback(
                "a weight of ones",
                _WITH_ONES,
                lambda weight, bias: weight is None and bias is not None,
            )
        ],
    ),
]
