"""Autocast under --on-cpu, by the rules of the GPU that was meant.

Every build of torch has each GPU's autocast kernels, but they run only for that GPU's tensors and
cast no others. So their dispatch key is turned on for all tensors, and each kernel is replaced by
one that goes by the marks. Which ops have one, and whether autocast is on, is still torch's to say.

The policies are those of aten/src/ATen/autocast_mode.h and .cpp, from torch 2.0 to 2.13.
"""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_map

from ..calls import tensors_in
from .redirection import wrap

_POLICIES = {
    "lower": """
        _convolution convolution conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d
        conv_transpose3d prelu addbmm addmm addmv addr baddbmm bmm chain_matmul einsum linear
        linalg_multi_dot linalg_vecdot matmul mm mv gru_cell lstm_cell rnn_relu_cell rnn_tanh_cell
        scaled_dot_product_attention""",
    # The op is given `dtype=float32`, unless the program gave one.
    "dtype": """
        cumprod cumsum linalg_matrix_norm linalg_vector_norm log_softmax prod softmax sum""",
    "widest": """
        addcdiv addcmul atan2 bilinear cross dot grid_sampler index_put scatter_add tensordot
        vdot""",
    "refused": "binary_cross_entropy",
}
# All other ops with a kernel run in float32. These have one, and never run on the CPU.
_ELSEWHERE = ("cudnn_", "_thnn_", "_mps_", "miopen_", "_scaled_dot_product_flash")
# CUDA reaches cuDNN through these, and has its kernel there.
_RECURRENT = [
    f"{name}.{overload}"
    for name in ("lstm", "gru", "rnn_relu", "rnn_tanh")
    for overload in ("input", "data")
]
_KEYS = {"cuda": "AutocastCUDA", "mps": "AutocastMPS"}


def has_autocast(kind: str) -> bool:
    is_available = getattr(torch._C, "_is_autocast_available", None)
    return bool(is_available(kind)) if is_available else kind in ("cuda", "cpu", "xpu")


class Autocast:
    def __init__(self, meant: Callable[[Any], Any]) -> None:
        self._meant = meant
        self._library = torch.library.Library("aten", "IMPL")
        for kernel in (_amp_foreach_non_finite_check_and_unscale_, _amp_update_scale_):
            name = kernel.__name__
            # Before 2.3 the gradient scaler has only CUDA kernels.
            if not torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{name}", "CPU"):
                self._library.impl(name, kernel, "CPU")
        wrap(torch.autocast, "__init__", self._initialise)
        wrap(torch.autocast, "__enter__", self._enter)

    def _initialise(
        self, original: Any, autocast: Any, device_type: str, *args: Any, **kwargs: Any
    ) -> None:
        if device_type in _KEYS and not has_autocast(device_type):
            device_type, args, kwargs = "cpu", (), {"enabled": False}
        original(autocast, device_type, *args, **kwargs)

    def _enter(self, original: Any, autocast: Any) -> Any:
        if autocast.device in _KEYS:
            # For this thread. torch excludes the key again wherever autocast is off.
            torch._C._dispatch_tls_set_dispatch_key_included(self._key(autocast.device), True)
        return original(autocast)

    @functools.cache  # noqa: B019
    def _key(self, kind: str) -> Any:
        key = getattr(torch._C.DispatchKey, _KEYS[kind])
        has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
        ops = (op for op in torch._C._dispatch_get_all_op_names() if op.startswith("aten::"))
        names = [op[len("aten::") :] for op in ops if has_kernel(op, _KEYS[kind])]
        with warnings.catch_warnings():
            # Of replacing a kernel.
            warnings.simplefilter("ignore")
            for name in (*names, *(_RECURRENT if kind == "cuda" else ())):
                if not name.startswith(_ELSEWHERE):
                    base, _, overload = name.partition(".")
                    op = getattr(getattr(torch.ops.aten, base), overload or "default")
                    kernel = functools.partial(self._run, op, _policy(kind, name), kind, key)
                    self._library.impl(name, kernel, _KEYS[kind])
        return key

    def _run(self, op: Any, policy: str, kind: str, key: Any, /, *args: Any, **kwargs: Any) -> Any:
        def is_eligible(value: Any) -> bool:
            if not isinstance(value, torch.Tensor) or not value.is_floating_point():
                return False
            meant = self._meant(value)
            return meant is not None and meant.type == kind and value.dtype != torch.float64

        with torch._C.DisableTorchFunction(), _without(key):
            dtypes = {each.dtype for each in tensors_in(args) if is_eligible(each)}
            if not dtypes:
                return op(*args, **kwargs)
            if policy == "refused":
                raise RuntimeError(
                    "torch.nn.functional.binary_cross_entropy and torch.nn.BCELoss are unsafe to "
                    "autocast, and a GPU refuses them. Use binary_cross_entropy_with_logits."
                )
            if policy == "dtype":
                return (
                    _with_dtype(op, args, kwargs) if is_eligible(args[0]) else op(*args, **kwargs)
                )
            is_lower = policy == "lower" or (policy == "widest" and torch.float32 not in dtypes)
            dtype = _lower_dtype(kind) if is_lower else torch.float32
            args, kwargs = tree_map(lambda v: v.to(dtype) if is_eligible(v) else v, (args, kwargs))
            return op(*args, **kwargs)


def _policy(kind: str, name: str) -> str:
    if name in _RECURRENT:
        return "lower"
    base = name.partition(".")[0]
    policy = next((each for each, ops in _POLICIES.items() if base in ops.split()), "float32")
    is_widened_on_mps = policy == "dtype" or base == "conv_transpose3d"
    return "float32" if kind == "mps" and is_widened_on_mps else policy


def _without(key: Any) -> Any:
    guard = getattr(torch._C, "_ExcludeDispatchKeyGuard", None)
    return (guard or _OldGuard)(torch._C.DispatchKeySet(key))


class _OldGuard:
    """Before 2.1 a guard holds for as long as it lives."""

    def __init__(self, keys: Any) -> None:
        self._keys = keys

    def __enter__(self) -> None:
        self._guard = torch._C.ExcludeDispatchKeyGuard(self._keys)

    def __exit__(self, *error: object) -> None:
        del self._guard


def _lower_dtype(kind: str) -> Any:
    if hasattr(torch, "get_autocast_dtype"):
        return torch.get_autocast_dtype(kind)
    return torch.get_autocast_gpu_dtype()


def _with_dtype(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    named = {**dict(zip((each.name for each in op._schema.arguments), args)), **kwargs}
    if named.get("dtype") is not None:
        return op(*args, **kwargs)
    position = [each.name for each in op._schema.arguments].index("dtype")
    return op(*args[:position], **{**kwargs, "dtype": torch.float32})


def _amp_foreach_non_finite_check_and_unscale_(gradients: Any, found: Any, factor: Any) -> None:
    for gradient in gradients:
        if not gradient.isfinite().all():
            found.fill_(1)
        gradient.mul_(factor.item())


def _amp_update_scale_(
    scale: Any, good_steps: Any, found: Any, growth: float, backoff: float, interval: int
) -> Any:
    if found.item():
        good_steps.zero_()
        return scale.mul_(backoff)
    good_steps.add_(1).remainder_(interval)
    return scale if good_steps.item() else scale.mul_(growth)
