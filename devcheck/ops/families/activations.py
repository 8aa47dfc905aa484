"""Activation functions, and the ops of their backward passes."""

import math
from typing import Any

import numpy as np

from devcheck.ops.domains import values
from devcheck.ops.dtypes import Array
from devcheck.ops.families.comparisons import around_scalars, clamp
from devcheck.ops.parts import FRACTION, ROUNDED, WIDE, at_least_one, each_value, in_float32, unary
from devcheck.ops.record import Function, Op, OpFallback
from devcheck.ops.tolerance import Tolerance


def _gated(self: Array, result: Array) -> Any:
    """x times a gate between 0 and 1. The gate's error is absolute until it saturates."""
    return abs(result) + np.minimum(abs(self), 8)


GATED = Tolerance(ulps=16, stored=2, scale=_gated)
SMOOTH = Tolerance(ulps=8, stored=2, scale=at_least_one)
_SLOPE = Tolerance(ulps=32, stored=2)
# Slopes that cancel near their roots.
_SLOPE_WITH_ROOTS = Tolerance(ulps=32, stored=2, scale=lambda result: abs(result) + 4)
# Releases differ in the slope at -3 and 3.
_OFF_THE_KINKS = {"self": values(*((n * 7 % 17 - 8) * 0.4375 for n in range(17)))}
_TANH_SCALE, _TANH_CUBE = math.sqrt(2 / math.pi), 0.044715
_erf = each_value(math.erf)


def sigmoid(self: Array) -> Any:
    return 1 / (1 + np.exp(-self))


def _softplus(self: Array, beta: float = 1, threshold: float = 20) -> Any:
    return np.where(self * beta > threshold, self, np.logaddexp(0, self * beta) / beta)


def _elu(self: Array, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Any:
    return scale * np.where(self > 0, self, alpha * np.expm1(self * input_scale))


def _gate(self: Array, approximate: str) -> Any:
    """The share of its input that GELU lets through."""
    if approximate == "none":
        return (1 + _erf(self / math.sqrt(2))) / 2
    return (1 + np.tanh(_TANH_SCALE * (self + _TANH_CUBE * self * self * self))) / 2


def _gelu_backward(grad_output: Array, self: Array, approximate: str = "none") -> Any:
    share, slope = _gate(self, approximate), np.exp(-(self**2) / 2) / math.sqrt(2 * math.pi)
    if approximate != "none":
        slope = 2 * share * (1 - share) * _TANH_SCALE * (1 + 3 * _TANH_CUBE * self**2)
    return grad_output * (share + self * slope)


def _elu_backward(
    grad_output: Array,
    alpha: float,
    scale: float,
    input_scale: float,
    is_result: bool,
    self_or_result: Array,
) -> Any:
    given = self_or_result
    below = given + alpha * scale if is_result else alpha * scale * np.exp(given * input_scale)
    return grad_output * np.where(given > 0, scale, input_scale * below)


def _mish_backward(grad_output: Array, self: Array) -> Any:
    tanh = np.tanh(_softplus(self))
    return grad_output * (tanh + self * sigmoid(self) * (1 - tanh**2))


def _glu(self: Array, dim: int = -1) -> Any:
    passed, gates = np.split(self, 2, dim)
    return passed * sigmoid(gates)


def _glu_backward(grad_output: Array, self: Array, dim: int) -> Any:
    gated, gates = np.split(self, 2, dim)
    passed = grad_output * sigmoid(gates)
    return np.concatenate([passed, passed * gated * sigmoid(-gates)], dim)


def _activation(names: str, reference: Function, bound: Any, simpler: str, *more: Any) -> Op:
    return Op(names, reference, bound, fallbacks=[OpFallback("simpler ops", simpler), *more])


_GELU_IN_FLOAT32 = OpFallback(
    "its formula",
    f"""{WIDE}
inner = torch.erf(wide / math.sqrt(2))
if approximate == "tanh":
    inner = torch.tanh(math.sqrt(2 / math.pi) * (wide + 0.044715 * wide**3))
(wide * (1 + inner) / 2).to(self.dtype)""",
)
# An exponential that overflowed would make the gradient NaN.
_SIGMOID_BY_EXP = f"""{WIDE}
(1 / (1 + (-wide).clamp(max=80).exp())).to(torch.result_type(self, 1.0))"""

OPS = [
    _activation(
        "relu",
        lambda self: np.maximum(self, 0),
        None,
        "torch.where(self <= 0, torch.zeros_like(self), self)",
    ),
    _activation(
        "hardtanh",
        lambda self, min_val=-1, max_val=1: clamp(self, min_val, max_val),
        None,
        "self.clamp(min_val, max_val).to(self.dtype)",
    ),
    _activation(
        "leaky_relu",
        lambda self, negative_slope=0.01: np.where(self > 0, self, negative_slope * self),
        Tolerance(ulps=1, stored=1),
        "torch.where(self > 0, self, negative_slope * self)",
    ),
    unary(
        "sigmoid",
        sigmoid,
        Tolerance(ulps=8, stored=1, scale=1),
        fallbacks=[
            OpFallback("tanh", "0.5 + 0.5 * torch.tanh(0.5 * self)"),
            OpFallback("exp", _SIGMOID_BY_EXP),
        ],
    ),
    _activation(
        "silu",
        lambda self: self * sigmoid(self),
        GATED,
        "self * torch.sigmoid(self)",
        in_float32("sigmoid", "wide * wide.sigmoid()"),
    ),
    _activation(
        "gelu",
        lambda self, approximate="none": self * _gate(self, approximate),
        GATED,
        """
        if approximate == "tanh":
            return self * torch.sigmoid(math.sqrt(8 / math.pi) * (self + 0.044715 * self**3))
        0.5 * self * (1 + torch.erf(self / math.sqrt(2)))
        """,
        _GELU_IN_FLOAT32,
    ),
    _activation(
        "mish",
        lambda self: self * np.tanh(np.logaddexp(0, self)),
        GATED,
        "self * torch.tanh(F.softplus(self))",
    ),
    _activation(
        "elu",
        _elu,
        SMOOTH,
        """
        below = torch.expm1(self.masked_fill(self > 0, 0) * input_scale)
        scale * torch.where(self > 0, self, alpha * below)
        """,
    ),
    Op("celu", lambda self, alpha=1: _elu(self, alpha, 1, 1 / alpha), SMOOTH),
    _activation(
        "softplus",
        _softplus,
        SMOOTH,
        """
        scaled = self * beta
        smooth = (scaled + scaled.abs()) / 2 + torch.log1p(torch.exp(-scaled.abs()))
        torch.where(scaled > threshold, self, smooth / beta)
        """,
    ),
    _activation(
        "log_sigmoid",
        lambda self: -np.logaddexp(0, -self),
        SMOOTH,
        "-F.softplus(-self, threshold=40)",
    ),
    # Some backends hold the 1/6 as a float32 in every dtype.
    _activation(
        "hardsigmoid",
        lambda self: clamp(self + 3, 0, 6) / 6,
        Tolerance(stored=2, scale=1, absolute=4e-7),
        "(self + 3).clamp(0, 6) / 6",
    ),
    _activation(
        "hardswish",
        lambda self: self * clamp(self + 3, 0, 6) / 6,
        Tolerance(stored=2, scale=_gated, absolute=lambda result: 4e-7 * abs(result)),
        "self * ((self + 3).clamp(0, 6) / 6)",
    ),
    _activation(
        "glu",
        _glu,
        Tolerance(ulps=8, stored=1, scale=lambda self, dim: abs(np.split(self, 2, dim)[0])),
        "passed, gates = self.chunk(2, dim)\npassed * torch.sigmoid(gates)",
    ),
    Op("_prelu_kernel", lambda self, weight: np.where(self > 0, self, weight * self), ROUNDED),
    Op("hardshrink", lambda self, lambd=0.5: self * (abs(self) > lambd), inputs=around_scalars),
    Op(
        "softshrink",
        lambda self, lambd=0.5: self - np.clip(self, -lambd, lambd),
        lambda self, lambd: Tolerance(stored=1, scale=lambd * (abs(self) > 0.99 * lambd)),
    ),
    Op(
        "threshold",
        lambda self, threshold, value: np.where(self > threshold, self, value),
        inputs=around_scalars,
    ),
    Op(
        "hardtanh_backward",
        lambda grad_output, self, min_val, max_val: (
            grad_output * ((min_val < self) & (self < max_val))
        ),
        inputs=around_scalars,
    ),
    Op(
        "threshold_backward",
        lambda grad_output, self, threshold: grad_output * (self > threshold),
        inputs=around_scalars,
    ),
    Op(
        "hardsigmoid_backward",
        lambda grad_output, self: grad_output * (abs(self) < 3) / 6,
        Tolerance(stored=2, absolute=lambda result: 4e-7 * abs(result)),
        inputs=_OFF_THE_KINKS,
    ),
    Op(
        "hardswish_backward",
        lambda grad_output, self: grad_output * np.where(abs(self) < 3, self / 3 + 0.5, self > 0),
        _SLOPE_WITH_ROOTS,
        inputs=_OFF_THE_KINKS,
    ),
    Op(
        "leaky_relu_backward",
        lambda grad_output, self, negative_slope, self_is_result: (
            grad_output * np.where(self > 0, 1, negative_slope)
        ),
        _SLOPE,
    ),
    Op(
        "sigmoid_backward",
        lambda grad_output, output: grad_output * output * (1 - output),
        _SLOPE,
        inputs={"output": FRACTION},
    ),
    Op(
        "tanh_backward",
        lambda grad_output, output: grad_output * (1 - output**2),
        _SLOPE_WITH_ROOTS,
        inputs={"output": FRACTION},
    ),
    Op(
        "silu_backward",
        lambda grad_output, self: grad_output * sigmoid(self) * (1 + self * sigmoid(-self)),
        _SLOPE_WITH_ROOTS,
    ),
    Op(
        "softplus_backward",
        lambda grad_output, self, beta, threshold: (
            grad_output * np.where(self * beta > threshold, 1, sigmoid(self * beta))
        ),
        _SLOPE_WITH_ROOTS,
    ),
    Op("gelu_backward", _gelu_backward, _SLOPE_WITH_ROOTS),
    Op("elu_backward", _elu_backward, _SLOPE_WITH_ROOTS),
    Op("mish_backward", _mish_backward, _SLOPE_WITH_ROOTS),
    Op("glu_backward", _glu_backward, _SLOPE_WITH_ROOTS),
    Op(
        "native_dropout_backward",
        lambda grad_output, mask, scale: grad_output * mask * scale,
        _SLOPE,
    ),
]
