"""The dispatch mode that sees every op. A call that was seen before only adds to a count."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any, NamedTuple, NoReturn

import torch

from ..calls import any_requires_grad, has_its_own_kernels, tensors_in
from ..describe import IndescribableError, describe_arguments, describe_tensor, is_fake
from ..journal import MOST_SLOTS, Journal
from ..marks import Marks
from ..modes import LocatingMode
from ..sites import Site, locate, locate_op
from .memory import PeakMemory
from .placement import Placement

_frame = sys._getframe
_is_grad_enabled = torch.is_grad_enabled
_NUMBERS = frozenset({int, float, complex})
_TENSORS = frozenset({torch.Tensor, torch.nn.Parameter})
_SEQUENCES = frozenset({list, tuple})
_PLAIN = frozenset({bool, str, type(None), torch.dtype, torch.layout, torch.memory_format})
# These run no kernel, and some carry the program's own text.
_BOOKKEEPING = frozenset(
    """
    detach detach_ alias lift_fresh set_ record_stream is_pinned _pin_memory is_same_size
    _has_compatible_shallow_copy_type _assert_async _assert_scalar _assert_tensor_metadata _print
    _linalg_check_errors _local_scalar_dense _nested_tensor_from_mask_left_aligned
    """.split()  # noqa: SIM905
)
# Numbers that pick a kernel. Others are data, and change with each step of a loop.
_SELECTING = frozenset({"exponent", "p", "ord"})
_POSITIONS = frozenset({"index", "start", "end"})
# Each layer repeats the calls of the first. After so many, a call keeps only its first module.
_MOST_MODULE_CALLS = 20_000


# These reach the same kernels through torch's Python bindings, in less time than as overloads.
_FUNCTIONS = """
    add.Tensor sub.Tensor mul.Tensor div.Tensor pow.Tensor_Scalar neg tanh sigmoid relu rsqrt cat t
    mm bmm addmm native_layer_norm transpose.int permute unsqueeze select.int split.Tensor
"""
_BINDINGS = {
    **{
        name: getattr(torch._C._VariableFunctions, name.split(".")[0])
        for name in _FUNCTIONS.split()
    },
    "add_.Tensor": torch.Tensor.add_,
    "view": torch.Tensor.view,
    "expand": torch.Tensor.expand,
}


class _Op:
    """What is worked out once for each overload."""

    def __init__(self, func: Any) -> None:
        # Held so that its id stays its own.
        self.func = func
        schema = func._schema
        self.namespace, _, base = schema.name.partition("::")
        self.name = f"{base}.{schema.overload_name}" if schema.overload_name else base
        is_aten = self.namespace == "aten"
        self.ignored = self.namespace in ("profiler", "prim") or (is_aten and base in _BOOKKEEPING)
        self.binding = _BINDINGS.get(self.name, func._op) if is_aten else func._op
        self.writes = schema.is_mutable
        self.is_view = not self.writes and any(each.alias_info for each in schema.returns)
        self.varying = {
            parameter.name: parameter.name in _POSITIONS
            or (parameter.name not in _SELECTING and "int" not in str(parameter.type))
            for parameter in schema.arguments
        }
        self.varying_by_position = list(self.varying.values())
        self.is_slice = base == "slice"


class _Seen(NamedTuple):
    slot: int
    modules: set[str]
    # Its outputs count towards the peak of memory.
    allocates: bool


class Recorder:
    """What one process has seen. Its threads share it."""

    def __init__(self, folder: str, torch_version: str, marks: Marks, placement: Placement) -> None:
        self.marks = marks
        self.placement = placement
        self._folder = folder
        self._torch_version = torch_version
        self.ops: dict[int, _Op] = {}
        self.memory = PeakMemory()
        self._begin()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._begin)

    def _begin(self) -> None:
        self.journal = Journal(self._folder)
        self.journal.write("torch", version=self._torch_version)
        self.memory.report_to(self.journal)
        # The slots of calls that have returned, and of those that have only begun or raised.
        self.returned: dict[Any, _Seen] = {}
        self.begun: dict[Any, int] = {}
        self._omitted: set[tuple[str, Site]] = set()
        self._module_calls = 0

    def add_module(self, call: _Seen, module: str) -> None:
        if self._module_calls < _MOST_MODULE_CALLS:
            self._module_calls += 1
            call.modules.add(module)
            self.journal.write("module", slot=call.slot, module=module)

    def omit(self, what: str, reason: str, site: Site, device: str | None = None) -> None:
        if (what, site) not in self._omitted:
            self._omitted.add((what, site))
            self.journal.write("omission", what=what, reason=reason, site=site, device=device)


class RecordingMode(LocatingMode):
    runs_ops_of_its_own = False

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder
        self._is_plain = type(self).execute is RecordingMode.execute

    def device_of(self, value: Any) -> str:
        """The kind of a tensor's device, or of a `torch.device`."""
        return str(getattr(value, "device", value).type)

    def tensor_key(self, tensor: Any) -> Any:
        return (
            tensor.dtype,
            tensor.shape,
            tensor.stride(),
            tensor.get_device(),
            not tensor.storage_offset(),
        )

    def execute(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return func(*args, **kwargs)

    def dispatch_higher_order(
        self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        devices = [self.device_of(tensor) for tensor in tensors_in(args)]
        reason = "it is a higher-order op, and the ops inside it were not recorded"
        self.locate_nodes()
        self.location = locate()
        self._recorder.omit(func.__name__, reason, self.location.site, _main_device(devices))
        result = self.execute(func, args, kwargs)
        self.await_node(result)
        return result

    def dispatch(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        # Every call pays for these lines, so the usual ones take no detour.
        recorder = self._recorder
        if recorder.journal.stop[0]:
            recorder.memory.read_allocators()
            _stop_process()
        if self.awaiting_node:
            self.locate_nodes()
        op = recorder.ops.get(id(func)) or recorder.ops.setdefault(id(func), _Op(func))
        if op.ignored:
            result = self.execute(func, args, kwargs)
            recorder.memory.follow(result, self.device_of)
            return result
        # A GPU's backward pass runs in a thread that has no Python of its own.
        caller = _frame(1).f_back
        self.location = site, library, module = locate_op(caller, self.location)
        # The instruction tells apart two calls on one line that differ only in a number.
        key = self._call_key([op, site, library, caller and caller.f_lasti], op, args, kwargs)
        try:
            seen = recorder.returned.get(key)
        except TypeError:
            # Symbolic sizes, of a tensor that holds no data.
            return self.execute(func, args, kwargs)
        if seen is None:
            result = self._first_call(key, op, func, args, kwargs)
            recorder.memory.follow(result, self.device_of)
        else:
            slot, modules, allocates = seen
            recorder.journal.counts[slot] += 1
            if module not in modules:
                recorder.add_module(seen, module)
            if self._is_plain and args and type(args[0]) not in _NUMBERS:
                result = op.binding(*args, **kwargs)
            else:
                result = self.execute(func, args, kwargs)
            if allocates:
                recorder.memory.follow(result, self.device_of)
        if _is_grad_enabled() and any_requires_grad(*args):
            self.await_node(result, op.writes)
        return result

    def _call_key(
        self, parts: list[Any], op: _Op, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        for value, varying in zip(args, op.varying_by_position):
            kind = type(value)
            if kind in _TENSORS:
                try:
                    parts += self.tensor_key(value)
                except RuntimeError:
                    parts.append(self._key(value, varying))
            elif varying:
                parts.append(kind if kind is float else self._key(value, True))
            elif kind is int:
                parts.append(value)
            elif kind is list and value and type(value[0]) is int:
                parts.append(tuple(value))
            else:
                parts.append(self._key(value, False))
        if kwargs:
            parts += [(name, self._key(value, op.varying[name])) for name, value in kwargs.items()]
        if op.is_slice and len(args) > 3 and type(args[2]) is type(args[3]) is int:
            # A window that moves along a tensor is one signature.
            parts.append(args[3] - args[2])
        return tuple(parts)

    def _key(self, value: Any, varying: bool) -> Any:
        kind = type(value)
        if kind in _NUMBERS:
            return kind if varying else value
        if kind in _PLAIN:
            return value
        if kind in _SEQUENCES:
            if value and type(value[0]) is int and not varying:
                return tuple(value)
            return tuple([self._key(item, varying) for item in value])
        if isinstance(value, torch.Tensor):
            if has_its_own_kernels(value):
                return kind
            try:
                return kind, value.layout, self.tensor_key(value)
            except RuntimeError:
                # Nested and compressed tensors have no strides.
                shape = None if value.is_nested else value.shape
                return value.dtype, value.layout, shape, self.device_of(value)
        return self.device_of(value) if kind is torch.device else kind

    def _first_call(
        self, key: Any, op: _Op, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        recorder, journal = self._recorder, self._recorder.journal
        recorder.marks.running_an_op()
        slot = recorder.begun.get(key)
        if slot is None:
            slot = self._announce(op, func, args, kwargs)
        if slot is None:
            return self.execute(func, args, kwargs)
        recorder.begun[key] = slot
        journal.counts[slot] += 1
        result = self.execute(func, args, kwargs)
        # Fake outputs show that the call was part of an export, and ran no kernel.
        try:
            outputs = [describe_tensor(tensor, self.device_of) for tensor in tensors_in(result)]
            journal.write("return", slot=slot, outputs=outputs)
            recorder.placement.first_call(args, kwargs, result, self.device_of, self.location)
        except IndescribableError:
            journal.write("retract", slot=slot)
        allocates = recorder.memory.is_worth_following(tensors_in(result)) and not op.is_view
        recorder.returned[key] = _Seen(slot, {"", self.location.module}, allocates)
        recorder.begun.pop(key, None)
        return result

    def _announce(
        self, op: _Op, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> int | None:
        """Write the call down before it runs, since it may end the process."""
        recorder, location, site = self._recorder, self.location, self.location.site
        places = [*tensors_in([*args, *kwargs.values()]), *filter(None, [kwargs.get("device")])]
        devices = [self.device_of(place) for place in places]
        device = _main_device(devices)
        # An export works on stand-ins, and runs no kernel.
        if (
            any(map(is_fake, places))
            or "meta" in devices
            or not (devices or op.namespace == "aten")
        ):
            return None
        if op.namespace != "aten":
            recorder.omit(f"{op.namespace}::{op.name}", "it is a custom op", site, device)
            return None
        try:
            arguments = describe_arguments(func, args, kwargs, self.device_of)
        except IndescribableError as error:
            recorder.omit(op.name, f"it takes {error}", site, device)
            return None
        slot = recorder.journal.new_slot()
        if slot is None:
            recorder.omit(op.name, f"it came after {MOST_SLOTS:,} other calls", site, device)
            return None
        recorder.journal.write(
            "call", slot=slot, op=op.name, arguments=arguments, location=location, device=device
        )
        return slot


def _main_device(devices: list[str]) -> str:
    return next((device for device in devices if device != "cpu"), "cpu")


def _stop_process() -> NoReturn:
    """End here. An exception could be caught, and would run the program's error handling."""
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()  # type: ignore[union-attr]
    if "multiprocessing" in sys.modules:
        for child in sys.modules["multiprocessing"].active_children():
            child.terminate()
    os._exit(0)
