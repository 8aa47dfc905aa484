"""Which tensors of the CPU's a GPU op refuses. Under --on-cpu no op does, as all are the CPU's."""

from __future__ import annotations

import functools
from typing import Any

import torch

from ..calls import tensors_in

# Torch functions that move what they are given, or that run the program's own code.
_MOVING_FUNCTIONS = frozenset(
    """
    backward grad ctc_loss tensor_split sparse_coo_tensor _sparse_coo_tensor_unsafe nested_tensor
    as_nested_tensor __deepcopy__
    """.split()  # noqa: SIM905
)
# Ops that copy, that read only shapes or a number, or whose lists' items have their own devices.
_FREE_OPS = (
    "copy",
    "set_",
    "resize_as",
    "is_same_size",
    "is_set_to",
    "bernoulli",
    "fill",
    "_has_",
    "_foreach_",
    "_fused_",
    "_amp_",
    "_pack_padded_sequence",
    "_nested_",
    "_sparse_",
    "sparse_",
)
_INDEXING = ("index", "_unsafe_index")
_INDEXED_WRITES = ("index_put", "index_put_", "_index_put_impl_", "_unsafe_index_put")


def checks_devices(func: Any) -> bool:
    return getattr(func, "__name__", "") not in _MOVING_FUNCTIONS


def is_followed(tensor: Any) -> bool:
    """The marks of other tensors can be lost, and subclasses have rules of their own."""
    is_dense = tensor.layout == torch.strided and not tensor.is_nested
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        return False
    return is_dense and type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.is_cpu


def must_share_the_device(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    """Those of an op's tensors that have to be on the GPU, if any of its tensors is."""
    name = _name(op)
    if not name or name.startswith(_FREE_OPS):
        return []
    if name in _INDEXING:
        # Indices may be on the CPU.
        return [args[0]]
    if name in _INDEXED_WRITES:
        return [args[2]] if args[2].numel() > 1 else []
    # A tensor without dimensions counts as a number, unless it is written to.
    written = args[0] if name.endswith("_") else kwargs.get("out")
    tensors = tensors_in([*args, *kwargs.values()])
    return [each for each in tensors if each.numel() and (each.dim() or each is written)]


@functools.cache
def _name(op: Any) -> str:
    namespace, _, name = getattr(getattr(op, "_schema", None), "name", "").partition("::")
    return name if namespace == "aten" else ""
