"""An op call in the form of `devcheck.model.workload`. No tensor's values are read."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch

from .calls import has_its_own_kernels

DeviceOf = Callable[[Any], str]


class IndescribableError(Exception):
    """Its message says what the op was given."""


def is_fake(value: Any) -> bool:
    """The compiler's stand-in for a tensor."""
    return type(value).__name__ in ("FakeTensor", "FunctionalTensor")


def describe_arguments(
    op: Any, args: tuple[Any, ...], kwargs: dict[str, Any], device_of: DeviceOf
) -> list[dict[str, Any]]:
    described = []
    for position, parameter in enumerate(op._schema.arguments):
        keyword = position >= len(args)
        if keyword and parameter.name not in kwargs:
            continue
        value = kwargs[parameter.name] if keyword else args[position]
        described.append(
            {
                "name": parameter.name,
                "value": describe_value(value, device_of),
                "keyword": keyword,
                "written": bool(parameter.alias_info and parameter.alias_info.is_write),
            }
        )
    return described


def describe_tensor(tensor: Any, device_of: DeviceOf) -> dict[str, Any]:
    described = {"type": "tensor", "dtype": _name(tensor.dtype), "device": device_of(tensor)}
    if has_its_own_kernels(tensor):
        raise IndescribableError(f"a {type(tensor).__name__}, which brings its own kernels")
    if tensor.layout == torch.strided and not tensor.is_nested:
        shape, strides = list(tensor.shape), tensor.stride()
        return {**described, "shape": shape, "strides": strides, "offset": tensor.storage_offset()}
    if tensor.is_nested:
        rows = [row.shape for row in tensor.unbind()]
        shape, layout = [len(rows), *map(max, zip(*rows))], "nested"
    else:
        shape, layout = list(tensor.shape), _name(tensor.layout)
    return {**described, "shape": shape, "strides": [0] * len(shape), "layout": layout}


def describe_value(value: Any, device_of: DeviceOf) -> Any:
    if isinstance(value, torch.Tensor):
        return describe_tensor(value, device_of)
    if isinstance(value, (list, tuple)):
        return [describe_value(item, device_of) for item in value]
    if isinstance(value, (torch.dtype, torch.layout, torch.memory_format)):
        return {"type": "constant", "name": _name(value)}
    if isinstance(value, torch.device):
        return {"type": "device", "device": device_of(value)}
    if isinstance(value, complex) or (isinstance(value, float) and not math.isfinite(value)):
        return {"type": "number", "text": repr(value)}
    # An op's options are single words. Other text, such as a path, is the program's own.
    is_option = isinstance(value, str) and (value.isidentifier() or not value)
    if value is None or is_option or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, torch.Generator):
        return None
    raise IndescribableError(f"a {type(value).__name__}")


def _name(constant: Any) -> str:
    return str(constant).rpartition(".")[2]
