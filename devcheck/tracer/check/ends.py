"""The least and the greatest element of a tensor, which show any NaN or infinity in it."""

from __future__ import annotations

import contextlib
import functools
import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch

from .calls import Held

Ends = tuple[Any, Any]
_TOGETHER_ON = ("cuda",)


def start_measuring(tensor: Any) -> Ends:
    """On the device, without waiting for it."""
    return _measure_on(tensor.device, tensor.dtype)(tensor)


def finish_measuring(pairs: list[Ends]) -> list[tuple[float, float]]:
    """With one copy to the host for each device and dtype."""
    if len(pairs) == 1 and pairs[0][0].is_cpu:
        return [(pairs[0][0].item(), pairs[0][1].item())]
    groups = defaultdict(list)
    for position, (low, _) in enumerate(pairs):
        groups[low.device, low.dtype].append(position)
    read = [(0.0, 0.0)] * len(pairs)
    for positions in groups.values():
        numbers = iter(torch.stack([end for n in positions for end in pairs[n]]).cpu().tolist())
        for position in positions:
            read[position] = next(numbers), next(numbers)
    return read


def measure_together(tensors: list[Any]) -> list[tuple[float, float]]:
    """With one kernel for each device and dtype. Of a finite tensor it gives bounds: its peak."""
    groups = defaultdict(list)
    for position, tensor in enumerate(tensors):
        groups[tensor.get_device(), tensor.dtype].append(position)
    read = [(0.0, 0.0)] * len(tensors)
    for positions in groups.values():
        for position, peak in zip(positions, _peaks([tensors[n] for n in positions])):
            read[position] = -peak, peak
    # A mask's -inf is not an overflow.
    infinite = [position for position, (_, peak) in enumerate(read) if peak == math.inf]
    pairs = finish_measuring([start_measuring(tensors[n]) for n in infinite])
    for position, pair in zip(infinite, pairs):
        read[position] = pair
    return read


def agree(pair: tuple[float, float], held: Held) -> bool:
    """Whether a tensor's ends are what either way of measuring gave."""
    peak = max(-pair[0], pair[1])
    return repr(pair) == repr((held.low, held.high)) or (-peak, peak) == (held.low, held.high)


def measure(tensors: list[Held]) -> None:
    pairs = [start_measuring(held.values) for held in tensors]
    for held, ends in zip(tensors, finish_measuring(pairs)):
        held.low, held.high = ends


def _apart(tensor: Any) -> Ends:
    return tensor.min(), tensor.max()


def _on_the_host(tensor: Any) -> Ends:
    return _apart(tensor.cpu().double())


@functools.cache
def _measure_on(device: Any, dtype: Any) -> Callable[[Any], Ends]:
    """The device is under suspicion, and some lose a NaN in a maximum. So it is tried first."""
    way = torch.aminmax if device.type in ("cpu", "cuda") else _apart
    with contextlib.suppress(RuntimeError):
        rows = _samples(device, dtype)
        finite, infinite, undefined = (torch.stack(way(row)).cpu().tolist() for row in rows)
        if (finite, infinite) == ([-2, 3], [-2, math.inf]) and any(map(math.isnan, undefined)):
            return way  # type: ignore[no-any-return, unused-ignore]
    return _on_the_host


@functools.cache
def can_wait(device: Any, dtype: Any) -> bool:
    """Whether `measure_together` works there. Starting a kernel costs more than most ops."""
    if device.type not in _TOGETHER_ON:
        return False
    with contextlib.suppress(RuntimeError):
        finite, infinite, undefined = _peaks(list(-_samples(device, dtype)))
        return (finite, infinite) == (3, math.inf) and math.isnan(undefined)
    return False


def _peaks(tensors: list[Any]) -> list[float]:
    return list(torch.stack(torch._foreach_norm(tensors, math.inf)).cpu().tolist())


def _samples(device: Any, dtype: Any) -> Any:
    rows = [[-2.0, 1.0, last, 0.0] * 9 for last in (3.0, math.inf, math.nan)]
    return torch.tensor(rows, dtype=dtype, device="cpu").to(device)
