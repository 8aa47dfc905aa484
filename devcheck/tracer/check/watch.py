"""Measures every call's result, and reads the measurements a batch at a time.

Until then the calls keep their tensors, so that one which turns out to have made a NaN can still be
judged. A tensor that the program is about to overwrite is copied first.
"""

from __future__ import annotations

import contextlib
import functools
import math
import time
from collections import defaultdict
from typing import Any

import torch

from ..calls import CPU
from ..journal import Journal
from ..sites import Location, Site
from . import ends
from .calls import FLOATS, Call, Held, Op, outline
from .choice import FIRST, NEW, ORIGIN, Choice, Kind
from .precision import precision_of
from .snapshots import Snapshots
from .taint import Taints

_running_node = torch._C._current_autograd_node
_MOST_CALLS, _MOST_ROUTINES = 128, 20_000
# Of the tensors that a batch keeps alive, and of those that are copied for one call.
_MOST_BYTES = 64 << 20
_GONE = "its values had changed by the time that its NaN was seen"


class _Routine:
    """A call like one before it. Nearly all are, and few need the work of a `Call`."""

    __slots__ = ("call", "given", "is_backward", "key", "kind", "precision", "result", "tensors")

    def __init__(self, key: Any, kind: Kind, given: Any, tensors: list[Any], result: Any) -> None:
        self.key, self.kind, self.given, self.tensors = key, kind, given, tensors
        # An alias, or autograd would copy a gradient that it could have kept.
        self.result = result.detach()
        self.is_backward = _running_node() is not None
        self.precision = precision_of(key[0], tensors[0]) if key[0].multiplies else ""
        self.call: Call | None = None

    def as_call(self) -> Call | None:
        """None if the program has since assigned to the `data` of an input."""
        op, location, is_replaced, _, was = self.key
        if self.call is None and outline(op, *self.given)[0] == was:
            self.call = call = Call(op, location, *self.given)
            call.finish(self.given, self.result, is_replaced)
            call.is_backward, call.precision = self.is_backward, self.precision
        return self.call


def _any_on_the_host(tensors: Any) -> bool:
    """NumPy may refill the source of an upload at once."""
    return any(each.is_cpu and each.dim() and each.is_floating_point() for each in tensors)


def _finish(calls: list[Call | _Routine], pairs: list[Any]) -> list[tuple[float, float]]:
    started = [pair for pair in pairs if pair is not None]
    read = ends.finish_measuring(started)
    if len(started) == len(pairs):
        return read
    results = [values for each in calls for values in _values_of_results(each)]
    waiting = [each for each, pair in zip(results, pairs) if pair is None and each is not None]
    early, late = iter(read), iter(ends.measure_together(waiting))
    return [
        next(early) if pair is not None else (0.0, 0.0) if values is None else next(late)
        for values, pair in zip(results, pairs)
    ]


def _values_of_results(each: Call | _Routine) -> list[Any]:
    """As they were made. None is one that has gone."""
    if isinstance(each, Call):
        return [held.values if held.is_there else None for held in each.results]
    if each.call is not None:
        return _values_of_results(each.call)[:1] or [None]
    return [each.result if each.result.untyped_storage().nbytes() else None]


class Watch:
    """One for each process. Its callers hold a lock."""

    def __init__(self, folder: str) -> None:
        self._journal = Journal(folder)
        self._snapshots = Snapshots(folder)
        self._journal.write("checking", process=self._snapshots.name)
        self._choice, self._taints = Choice(), Taints(self._journal)
        self._said: set[tuple[str, str]] = set()
        self._epsilons: set[Site] = set()
        self._routines: dict[Any, Kind] = {}
        # The batch, with the measurements of its results. None is one that waits for the rest.
        self._calls: list[Call | _Routine] = []
        self._ends: list[ends.Ends | None] = []
        self._bytes, self._most_bytes = 0, _MOST_BYTES
        # Made only when the program writes in place, for as many calls as `_indexed` says.
        self._by_storage: dict[int, list[Call | _Routine]] = defaultdict(list)
        self._indexed = 0
        self._streams: dict[tuple[int, int], Any] = {}

    def before(self, op: Op, location: Location, args: Any, kwargs: dict[str, Any]) -> Call:
        call = Call(op, location, args, kwargs)
        if op.is_unsafe:
            self.read()
        if call.targets and not call.is_fake:
            self._preserve(call)
        return call

    def after_pure(self, op: Op, location: Location, given: Any, result: Any, fixed: bool) -> None:
        """`given` has the positional and the keyword arguments."""
        first = result[0] if type(result) is tuple and not op.has_many_results else result
        key, tensors = None, None
        if type(first) is torch.Tensor and first.layout is torch.strided:
            try:
                shapes, tensors = outline(op, *given)
                key = op, location, fixed, first.device, shapes
            except RuntimeError:
                # Nested and compressed tensors have no strides.
                key = None
        kind = self._routines.get(key)
        if kind is not None and tensors is not None:
            kind.calls += 1
            if not kind.is_due:
                if first.dtype in FLOATS and first.numel():
                    routine = _Routine(key, kind, given, tensors, first)
                    self._add(routine, op, [first], op.moves and _any_on_the_host(tensors))
                return
            kind.calls -= 1
        call = Call(op, location, *given)
        self.after(call, given, result, fixed)
        if key and call.kind in self._choice.kinds:
            if len(self._routines) > _MOST_ROUTINES:
                self._routines.clear()
            self._routines[key] = self._choice.kinds[call.kind]

    def after(
        self, call: Call, given: Any, result: Any, fixed: bool, is_watched: bool = True
    ) -> None:
        op = call.op
        call.finish(given, result, fixed)
        if call.is_fake or not (call.inputs or any(call.outputs) or call.is_opaque):
            return
        if call.is_opaque or op.is_custom:
            why = "it is a custom op" if op.is_custom else "it takes tensors that are not dense"
            self.pass_over(op.base, why)
        elif op.is_random:
            self.pass_over(op.base, "it is random")
        elif call.kind is not None:
            call.urgency = self._choice.urgency_of(call)
        if op.takes_an_epsilon and call.loses_its_number:
            self._lost_epsilon(call.location)
        call.is_backward = _running_node() is not None
        if op.multiplies and call.inputs:
            call.precision = precision_of(op, call.inputs[0].like)
        call.results = call.results if is_watched else []
        # One that is judged is read at once, before code that we do not see writes to its tensors.
        is_due = call.urgency is not None or op.is_unsafe or call.device == CPU
        is_due = is_due or (op.moves and _any_on_the_host(held.like for held in call.inputs))
        self._add(call, op, [held.like for held in call.results], is_due)

    def _add(self, call: Call | _Routine, op: Op, results: list[Any], is_due: bool) -> None:
        for tensor in results:
            # Triton's kernels, which we do not see, write to what `zeros` and its like have made.
            waits = not op.fills and ends.can_wait(tensor.device, tensor.dtype)
            self._ends.append(None if waits else ends.start_measuring(tensor))
            self._bytes += tensor.numel() * tensor.element_size()
            if tensor.is_cuda:
                self._note_stream(tensor.get_device())
            elif tensor.is_cpu:
                # NumPy may share it, and on the CPU nothing waits.
                is_due = True
        self._calls.append(call)
        if is_due or len(self._calls) >= _MOST_CALLS or self._bytes > self._most_bytes:
            self.read(call)

    def read(self, latest: Any = None) -> None:
        calls, pairs = self._calls, self._ends
        self._calls, self._ends, self._bytes, self._indexed = [], [], 0, 0
        self._by_storage.clear()
        while self._streams:
            self._streams.popitem()[1].synchronize()
        measured = iter(_finish(calls, pairs))
        for each in calls:
            if isinstance(each, Call):
                self._settle(each, measured, each is latest)
                continue
            low, high = next(measured)
            further = self._choice.reaches_further(
                each.kind, each.tensors, [(each.result, low, high)]
            )
            if further or self._taints.is_following or not -math.inf < low <= high < math.inf:
                call = each.as_call()
                if call and call.results:
                    call.results[0].low, call.results[0].high = low, high
                    self._follow(call, further, each is latest)
        self._taints.sweep(len(calls))

    def _settle(self, call: Call, measured: Any, is_fresh: bool) -> None:
        for held in call.results:
            held.low, held.high = next(measured)
        inputs = [held.like for held in call.inputs]
        results = [(held.like, held.low, held.high) for held in call.results]
        further = self._choice.reaches_further(self._choice.kinds.get(call.kind), inputs, results)
        self._follow(call, further, is_fresh)

    def _follow(self, call: Call, reaches_further: bool, is_fresh: bool) -> None:
        call.reaches_further = reaches_further
        made = self._taints.follow(call)
        # An origin is judged the first time, the second, the fourth and so on.
        if made and not made[0].times & made[0].times - 1 and call.kind is not None:
            self._snapshot(call, ORIGIN, is_fresh, made[1], made[0].number)
        elif reaches_further and call.urgency != FIRST:
            self._snapshot(call, NEW, is_fresh)
        elif call.urgency is not None:
            self._snapshot(call, call.urgency, is_fresh)

    def before_reshaping(self) -> None:
        for each in self._calls:
            if isinstance(each, _Routine):
                each.as_call()

    def pass_over(self, what: str, reason: str) -> None:
        if (what, reason) not in self._said:
            self._said.add((what, reason))
            self._journal.write("passed-over", op=what, reason=reason)

    def _lost_epsilon(self, location: Location) -> None:
        if location.site not in self._epsilons:
            self._epsilons.add(location.site)
            self._journal.write("lost-epsilon", location=location)

    def _snapshot(
        self, call: Call, urgency: int, is_fresh: bool, result: Held | None = None, origin: int = -1
    ) -> None:
        why_not = "the budget was spent"
        if self._choice.affords(urgency):
            started = time.thread_time()
            is_intact = is_fresh or self._is_intact(call)
            why_not = self._snapshots.take(call, urgency, result, origin) if is_intact else _GONE
            self._choice.spend(urgency, time.thread_time() - started)
        if why_not and urgency <= FIRST:
            self.pass_over(call.op.base, why_not)

    def _is_intact(self, call: Call) -> bool:
        """A kernel of Triton's or of an extension writes without our knowing."""
        is_random = call.arguments.get("dropout_p") or call.arguments.get("dropout")
        if is_random or not (call.results and all(held.is_there for held in call.tensors)):
            return False
        first = call.results[0]
        now = [first.values]
        if call.device.type in ("cuda", "xpu"):
            # Only the op itself can tell whether its inputs are still what they were.
            now.append(call.again())
        measured = ends.finish_measuring([ends.start_measuring(each) for each in now])
        return len(set(map(repr, measured))) == 1 and ends.agree(measured[0], first)

    def _preserve(self, call: Call) -> None:
        storages = {held.storage for held in call.targets}
        earlier = self._held_in(storages)
        needed = sum(held.bytes for held in earlier)
        if needed > _MOST_BYTES or self._bytes + needed > self._most_bytes:
            self.read()
            earlier = []
        copies: dict[Any, Any] = {}
        room = _MOST_BYTES
        for held in (*earlier, *(each for each in call.inputs if each.storage in storages)):
            like = held.like
            key = held.storage, like.storage_offset(), like.shape, like.stride(), like.dtype
            if key not in copies:
                copies[key] = None
                if held.bytes <= room and held.is_there:
                    # The device may be all but full.
                    with contextlib.suppress(RuntimeError):
                        copies[key] = like.clone()
                    room -= held.bytes
            held.values = copies[key]
        self._bytes += _MOST_BYTES - room

    def _held_in(self, storages: set[int]) -> list[Held]:
        """What the batch holds of them, and has not copied yet."""
        for each in self._calls[self._indexed :]:
            if isinstance(each, Call):
                keys = {held.storage for held in each.tensors}
            else:
                keys = {tensor.untyped_storage()._cdata for tensor in (*each.tensors, each.result)}
            for key in keys:
                self._by_storage[key].append(each)
        self._indexed = len(self._calls)
        found = [each for key in storages for each in self._by_storage.pop(key, ())]
        calls = (
            each if isinstance(each, Call) else each.as_call() for each in dict.fromkeys(found)
        )
        return [
            held
            for call in filter(None, calls)
            for held in call.tensors
            if held.storage in storages and held.values is held.like
        ]

    def _note_stream(self, index: int) -> None:
        """Measurements are read on whichever stream is current then."""
        key = torch._C._cuda_getCurrentRawStream(index), index
        if key not in self._streams:
            self._streams[key] = torch.cuda.current_stream(index)
            self._most_bytes = _most_bytes_on(index)


@functools.cache
def _most_bytes_on(index: int) -> int:
    """A large card has large tensors, and each batch costs as much as several ops."""
    return max(_MOST_BYTES, int(torch.cuda.get_device_properties(index).total_memory) // 256)
