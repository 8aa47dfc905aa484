"""The most memory that the program's tensors took at one time."""

from __future__ import annotations

import atexit
import contextlib
import functools
import weakref
from collections.abc import Callable
from typing import Any

import torch

from ..calls import tensors_in
from ..describe import DeviceOf
from ..journal import Journal

# A GPU's allocator hands out multiples of this.
_BLOCK_BYTES = 512
_PLAIN = frozenset({torch.Tensor, torch.nn.Parameter})
# Their allocators keep the peak themselves, with the kernels' scratch space.
_COUNTING = ("cuda", "xpu")


class _Storage(weakref.ref):  # type: ignore[type-arg]
    __slots__ = ("bytes", "key", "on_gpu")
    bytes: int
    key: int
    on_gpu: bool


class PeakMemory:
    def __init__(self) -> None:
        # Before torch 2.2 a storage's Python object dies long before its memory.
        sample = torch.empty(0)
        self._follows_storages = sample.untyped_storage() is sample.untyped_storage()
        self._storages: dict[int, _Storage] = {}
        # Both by whether it is on a GPU.
        self._live, self._peaks = [0, 0], [0, 0]
        self._counting: set[Any] = set()
        self._slots: list[Any] = []
        self._counts: Any = None

    def report_to(self, journal: Journal) -> None:
        self._counting, self._peaks = set(), [0, 0]
        self._counts, self._slots = journal.counts, [journal.new_slot(), journal.new_slot()]
        for slot, device in zip(self._slots, ("cpu", "gpu")):
            journal.write("peak", slot=slot, what=device)

    def follow(self, result: Any, device_of: DeviceOf) -> None:
        """Count an op's outputs until they are freed. A view shows weights that no op made."""
        if not self._follows_storages:
            return
        if type(result) not in _PLAIN:
            for tensor in tensors_in(result):
                if type(tensor) in _PLAIN:
                    self.follow(tensor, device_of)
            return
        try:
            storage = result.untyped_storage()
        except RuntimeError:
            # A sparse tensor has none.
            return
        known, size = self._storages.get(id(storage)), storage.nbytes()
        if known is None:
            device = device_of(result)
            if device == "meta":
                return
            known = self._storages[id(storage)] = _Storage(storage, self._freed)
            known.key, known.bytes, known.on_gpu = id(storage), 0, device != "cpu"
        size += -size % _BLOCK_BYTES
        if size != known.bytes:
            self._live[known.on_gpu] = live = self._live[known.on_gpu] + size - known.bytes
            known.bytes = size
            if live > self._peaks[known.on_gpu]:
                self._reached(live, known.on_gpu)

    def is_worth_following(self, outputs: list[Any]) -> bool:
        """For the repeats of the call that made these. Scalars and their like are not."""
        for device in {tensor.device for tensor in outputs} - self._counting:
            if device.type in _COUNTING:
                self._counting.add(device)
                self._follows_storages = False
                self._read_before_it_is_lost(device.type)
        self.read_allocators()
        sizes = (each.numel() * each.element_size() for each in outputs if type(each) in _PLAIN)
        return self._follows_storages and sum(sizes) > _BLOCK_BYTES

    def read_allocators(self) -> None:
        for device in list(self._counting):
            # It may be asked after a fault of the GPU, which is the program's to report.
            with contextlib.suppress(RuntimeError, AttributeError, KeyError):
                counters = getattr(torch, device.type).memory_stats_as_nested_dict(device)
                self._reached(counters["allocated_bytes"]["all"]["peak"], True)

    def _reached(self, size: int, on_gpu: bool) -> None:
        self._counts[self._slots[on_gpu]] = self._peaks[on_gpu] = max(size, self._peaks[on_gpu])

    def _freed(self, storage: Any) -> None:
        self._storages.pop(storage.key, None)
        self._live[storage.on_gpu] -= storage.bytes

    def _read_before_it_is_lost(self, kind: str) -> None:
        atexit.register(self.read_allocators)
        name = f"_{kind}_resetPeakMemoryStats"
        if hasattr(torch._C, name):
            setattr(torch._C, name, self._reading_first(getattr(torch._C, name)))

    def _reading_first(self, original: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original)
        def reset(*args: Any) -> Any:
            self.read_allocators()
            return original(*args)

        return reset
