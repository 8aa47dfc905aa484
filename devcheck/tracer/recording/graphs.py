"""CUDA graphs under --on-cpu: a graph is the list of its ops. They also run as it is captured."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

from ..calls import tensors_in
from .halves import retry_in_float32

_capturing: list[_Graph] = []


def install() -> None:
    for module in (torch.cuda, torch.cuda.graphs):
        module.CUDAGraph, module.graph = _Graph, _graph
        module.graph_pool_handle = _Graph.pool
        module.is_current_stream_capturing = lambda: bool(_capturing)
        module.make_graphed_callables = lambda callables, *args, **kwargs: callables


def capture(func: Any, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> None:
    if _capturing:
        _capturing[-1].calls.append((func, args, kwargs, result))


class _Graph:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.reset()

    def reset(self) -> None:
        self.calls: list[tuple[Any, tuple[Any, ...], dict[str, Any], Any]] = []

    @staticmethod
    def pool() -> tuple[int, int]:
        return 0, 0

    def register_generator_state(self, generator: Any) -> None:
        """Each replay draws anew anyway."""

    def capture_begin(self, *args: Any, **kwargs: Any) -> None:
        _capturing.append(self)

    def capture_end(self) -> None:
        _capturing.remove(self)

    def replay(self) -> None:
        with torch.inference_mode(), torch._C.DisableTorchFunction(), _disable_current_modes():
            for func, args, kwargs, captured in self.calls:
                try:
                    result = func(*args, **kwargs)
                except RuntimeError as error:
                    result = retry_in_float32(error, func, args, kwargs)
                for old, new in zip(tensors_in(captured), tensors_in(result)):
                    if old.data_ptr() != new.data_ptr():
                        old.data.copy_(new)


@contextlib.contextmanager
def _graph(cuda_graph: _Graph, *args: Any, **kwargs: Any) -> Iterator[None]:
    cuda_graph.capture_begin()
    try:
        yield
    finally:
        cuda_graph.capture_end()
