"""Runs a program written for a GPU on the CPU, and keeps track of where it meant each tensor to be.

The meant device is a mark on the tensor's storage, so views, `.data` and parameters share it.
A function mode turns requests for a GPU into marks; the dispatch mode hands marks on to outputs.
"""

from __future__ import annotations

import contextlib
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils import _device

from ..calls import tensors_in
from ..devices.autocast import Autocast
from ..devices.redirection import CPU, Redirection, default_device, is_pinning, wrap
from ..devices.requests import PARSERS, Name, Request, find_request
from ..devices.stand_ins import DEFAULT_CARD, install_stand_ins, pretend_an_accelerator
from ..imports import after_import
from ..sites import caller, is_torch, is_users
from . import graphs, mixing
from .halves import retry_in_float32
from .placement import Placement
from .recorder import Recorder, RecordingMode

GPUS = ("cuda", "mps")

_Tensor = torch.Tensor
_functorch = torch._C._functorch
_FROM_DATA = (torch.tensor, torch.as_tensor, torch.asarray, _Tensor.new_tensor, _Tensor.new)
_QUESTIONS: dict[Any, Callable[[Any], Any]] = {
    _Tensor.device.__get__: lambda device: device,
    _Tensor.is_cuda.__get__: lambda device: device.type == "cuda",
    _Tensor.is_mps.__get__: lambda device: device.type == "mps",
    _Tensor.is_cpu.__get__: lambda device: False,
    _Tensor.get_device: lambda device: device.index,
}
_TAKE_TENSORS_AS_NUMBERS = ("linspace", "logspace")
# The second result of each, a packed sequence's batch sizes or lengths, stays on the host.
_PACKING = (torch._pack_padded_sequence, torch._pad_packed_sequence)
# Functions of `torch.cuda` that raise where there is none.
_NEED_A_DRIVER = re.compile(
    r"synchronize|(set|current)_device|get_device_\w+|mem_get_info|Event|Stream|\w+_stream"
)


class _Intent(threading.local):
    # The device that the running torch function was asked for.
    asked: Any = None
    # That of its arguments, which the tensors that it makes for itself would share.
    implied: Any = None
    # The tensors of the CPU's that it was given beside a GPU's, and what it has made of them.
    strays: list[Any] | None = None


class Pretence(Redirection):
    def __init__(self, folder: str, kinds: Sequence[str], card: dict[str, Any]) -> None:
        """`kinds` seem available. A program that asks for another GPU runs too."""
        self._kinds = kinds
        # The weak reference keeps a dead storage's address from being used again.
        self._marks: dict[int, tuple[Any, Any]] = {}
        self._sweep_at = 1024
        self._first_used: str | None = None
        self.intent = _Intent()
        super().__init__(GPUS, kinds[0])
        builds = card.pop("builds", {})
        release = ".".join(str(torch.__version__).split(".")[:2])
        card = {**DEFAULT_CARD, **card, **builds.get(release, {})}
        install_stand_ins(
            self, dict.fromkeys(GPUS, 1), lambda: card, lambda frame: not is_torch(frame)
        )
        pretend_an_accelerator(self, kinds[0], lambda: card)
        self._autocast = Autocast(self.meant)
        self.placement = Placement(folder, [kind for kind in GPUS if kind not in kinds])
        wrap(torch._C, "_group_tensors_by_device_and_dtype", self._group)
        after_import("torch.utils.checkpoint", _trust_checkpoints)
        self._share_marks_with_children()
        graphs.install()
        # transformers would fetch kernels that are compiled for the GPU.
        os.environ.setdefault("USE_HUB_KERNELS", "NO")

    def modes(self, recorder: Recorder) -> list[Any]:
        return [_MarkingMode(recorder, self), self.mode()]

    def real(self, name: Name) -> Any:
        return CPU if name.kind in GPUS else None

    def offers(self, kind: str) -> bool:
        """No machine has two kinds, and libraries that saw both would each pick their own."""
        if kind not in self._kinds:
            return False
        is_in_use = kind == (
            self._first_used if self._first_used in self._kinds else self._kinds[0]
        )
        return is_in_use or is_users(caller())

    def used(self, name: Name, how: str = "") -> None:
        if name.kind not in self._kinds and _NEED_A_DRIVER.fullmatch(how):
            self.placement.requested(name.kind, how=f"torch.{name.kind}.{how}")

    def generator(self, make: Any, name: Name) -> Any:
        self.placement.requested(name.kind)
        return type("Generator", (make,), {"device": _as_device(name)})()

    def restore(self, storage: Any, name: Name) -> Any:
        self.placement.requested(name.kind)
        self._mark_storage(storage, _as_device(name))
        return storage

    def tag(self, storage: Any) -> str | None:
        mark = self._marks.get(getattr(storage, "_untyped_storage", storage)._cdata)
        return str(mark[0]) if mark else None

    def meant(self, tensor: Any) -> Any:
        """The GPU that a tensor is meant to be on, or None."""
        try:
            mark = self._marks.get(tensor.untyped_storage()._cdata)
        except RuntimeError:
            if _functorch.is_functorch_wrapped_tensor(tensor):
                return self.meant(_functorch.get_unwrapped(tensor))
            # Sparse tensors have no storage.
            return getattr(tensor, "_devcheck_device", None)
        return mark and mark[0]

    def first_meant(self, tensors: list[Any]) -> Any:
        return next(filter(None, map(self.meant, tensors)), None)

    def mark(self, tensor: Any, device: Any) -> None:
        try:
            storage = tensor.untyped_storage()
        except RuntimeError:
            tensor._devcheck_device = device
            return
        self._mark_storage(storage, device)

    def _mark_storage(self, storage: Any, device: Any) -> None:
        self._first_used = self._first_used or device.type
        if storage._cdata not in self._marks:
            self._marks[storage._cdata] = device, StorageWeakRef(storage)
        if len(self._marks) > self._sweep_at:
            for address, (_, reference) in list(self._marks.items()):
                if reference.expired():
                    self._marks.pop(address, None)
            self._sweep_at = 1024 + 2 * len(self._marks)

    @contextlib.contextmanager
    def intending(
        self, asked: Any, implied: Any = None, strays: list[Any] | None = None
    ) -> Iterator[None]:
        intent = self.intent
        before = intent.asked, intent.implied, intent.strays
        intent.asked, intent.implied, intent.strays = asked, implied, strays
        try:
            yield
        finally:
            intent.asked, intent.implied, intent.strays = before

    def _device_of(self, tensor: Any) -> Any:
        with torch._C.DisableTorchFunction():
            return self.meant(tensor) or tensor.device

    def move(self, tensor: Any, device: Any, **options: Any) -> Any:
        with torch._C.DisableTorchFunction():
            origin = self._device_of(tensor)
            if origin.type == device.type:
                return tensor.to(**options)
            if device.type not in (*GPUS, "cpu"):
                return tensor.to(device, **options)
            return _Move.apply(tensor, self, origin, device, options)

    def call(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if func in _QUESTIONS:
            device = self.meant(args[0])
            return func(*args) if device is None else _QUESTIONS[func](device)
        if getattr(func, "__name__", "") == "__get__":
            return func(*args, **kwargs)
        if is_pinning(func, kwargs):
            return self.without_pinning(func, args, kwargs)
        if kwargs.get("device") is None and (default := default_device(func)):
            kwargs = {**kwargs, "device": default}
        request = find_request(func, args, kwargs, self.numbered, self._device_of)
        if request is None:
            return self._call_on(None, func, args, kwargs)
        if func in PARSERS:
            return request.on(torch.device(str(request.name)))
        return self._grant(request)

    def _grant(self, request: Request) -> Any:
        device = _as_device(request.name)
        if request.func is _Tensor.to:
            return self.move(request.args[0], device, **request.kwargs)
        real = self.real(request.name) or device
        return self._call_on(device, request.func, request.args, {**request.kwargs, "device": real})

    def _call_on(self, asked: Any, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if func in _FROM_DATA:
            return self._from_data(asked, func, args, kwargs)
        given = tensors_in([*args, *kwargs.values()])
        # A size or a fill value may be a GPU's number, and does not put the result there.
        makes = func in _device._device_constructors()
        implied = self.first_meant(tensors_in(kwargs.get("out")) if makes else given)
        self._check(func, asked or implied or CPU, given, kwargs)
        strays = None
        if implied and mixing.checks_devices(func):
            strays = [each for each in given if not self.meant(each) and mixing.is_followed(each)]
        with self.intending(asked, implied, strays):
            try:
                result = func(*args, **kwargs)
            except RuntimeError as error:
                if not (implied and "fft" in str(func)):
                    raise
                # It looks at the device before it calls any op.
                result = retry_in_float32(error, func, args, kwargs)
        if func is _Tensor.__deepcopy__ and implied:
            self.mark(result, implied)
        elif func in _PACKING:
            self._marks.pop(result[1].untyped_storage()._cdata, None)
        elif func is _Tensor.type and implied and isinstance(result, str):
            return result.replace("torch.", f"torch.{implied.type}.")
        return result

    def _check(self, func: Any, device: Any, given: list[Any], kwargs: dict[str, Any]) -> None:
        reads = func in (_Tensor.numpy, _Tensor.__array__) and not kwargs.get("force")
        if reads and device.type in GPUS:
            self.misplaced("numpy", device)
        generator = kwargs.get("generator")
        if generator is not None and generator.device.type != device.type:
            is_known = all(each.is_meta is False and mixing.is_followed(each) for each in given)
            if is_known and device.type != "meta":
                self.misplaced("generator", device, generator.device.type)

    def misplaced(self, fault: str, device: Any, what: str = "") -> None:
        self.placement.note("misplacement", fault=fault, device=device.type, what=what)

    def _from_data(
        self, asked: Any, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """`torch.tensor(data, device=...)` fills a tensor on the host and then moves it."""
        first = next(iter((*args, kwargs.get("data"))))
        device = asked or (self._device_of(first) if isinstance(first, _Tensor) else CPU)
        with self.intending(None):
            made = func(*args, **kwargs)
        if made.grad_fn is not None or any(made is given for given in args):
            return self.move(made, device)
        if self._device_of(made).type == device.type:
            return made
        return self.move(made.detach(), device).requires_grad_(made.requires_grad)

    def _group(self, original: Any, lists: Any, *args: Any, **kwargs: Any) -> Any:
        """An optimiser sends its scale to the device that names each group."""
        groups = original(lists, *args, **kwargs)
        return {
            (self.first_meant(tensors_in(group[0][0])) or device, dtype): group
            for (device, dtype), group in groups.items()
        }

    def _share_marks_with_children(self) -> None:
        """A tensor that is sent to another process shares its memory, but not its mark."""
        from multiprocessing.reduction import ForkingPickler

        def reduce(tensor: Any) -> Any:
            rebuild, state = torch.multiprocessing.reductions.reduce_tensor(tensor)
            device = self.meant(tensor)
            return (_received, (rebuild, state, str(device))) if device else (rebuild, state)

        for kind in (_Tensor, torch.nn.Parameter):
            ForkingPickler.register(kind, reduce)


def _received(rebuild: Any, state: Any, device: str) -> Any:
    tensor = rebuild(*state)
    torch.serialization.default_restore_location(tensor.untyped_storage(), device)
    return tensor


def _as_device(name: Name) -> Any:
    """With the index that a tensor on it would report."""
    with torch._C.DisableTorchFunction():
        if name.kind in GPUS:
            return torch.device(name.kind, name.number or 0)
        return CPU if name.kind == "cpu" else torch.device(str(name))


def _trust_checkpoints(checkpoint: Any) -> None:
    """It compares devices that it saw inside an op, where they are the CPU, with pretended ones."""
    frame = getattr(checkpoint, "_CheckpointFrame", None)
    wrap(frame, "check_recomputed_tensors_match", lambda *args: None)


class _Move(torch.autograd.Function):  # type: ignore[misc]
    """A copy between devices, whose gradient goes back to where the tensor came from."""

    generate_vmap_rule = True

    @staticmethod
    def forward(
        tensor: Any, pretence: Pretence, origin: Any, device: Any, options: dict[str, Any]
    ) -> Any:
        with pretence.intending(device):
            return tensor.to(CPU, **{**options, "copy": True})

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        tensor, pretence, origin, *_ = inputs
        ctx.way_back = pretence, origin, tensor.dtype

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        pretence, origin, dtype = ctx.way_back
        return pretence.move(pretence.move(gradient, origin), origin, dtype=dtype), *[None] * 4


class _MarkingMode(RecordingMode):
    def __init__(self, recorder: Recorder, pretence: Pretence) -> None:
        super().__init__(recorder)
        self._pretence = pretence
        # Where the running op's `device` argument is meant to point.
        self._destination: Any = None
        # Its tensors that should have been moved. It is recorded as it will be once they are.
        self._misplaced: list[Any] = []

    def dispatch(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with torch._C.DisableTorchFunction():
            self._aim(func, args, kwargs)
            return super().dispatch(func, args, kwargs)

    def dispatch_higher_order(
        self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        with torch._C.DisableTorchFunction():
            self._aim(func, args, kwargs)
        return super().dispatch_higher_order(func, args, kwargs)

    def _aim(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        pretence, intent = self._pretence, self._pretence.intent
        inputs = tensors_in(args)
        follows_inputs = inputs and not func.__name__.startswith(_TAKE_TENSORS_AS_NUMBERS)
        inherited = pretence.first_meant(inputs) if follows_inputs else intent.implied
        placed = kwargs.get("device") is not None
        self._destination = (intent.asked if placed else None) or inherited or CPU
        self._misplaced = []
        if intent.strays and inputs and inherited:
            strays = {each.untyped_storage()._cdata for each in intent.strays}
            self._misplaced = [
                each
                for each in mixing.must_share_the_device(func, args, kwargs)
                if mixing.is_followed(each) and each.untyped_storage()._cdata in strays
            ]
            if self._misplaced:
                pretence.misplaced("mixed", inherited, func.overloadpacket.__name__)

    def _meant(self, tensor: Any) -> Any:
        is_misplaced = any(tensor is each for each in self._misplaced)
        return self._destination if is_misplaced else self._pretence.meant(tensor)

    def device_of(self, value: Any) -> str:
        real = super().device_of(value)
        meant = self._meant(value) if isinstance(value, _Tensor) else self._destination
        return str(meant.type) if meant and real == "cpu" else real

    def tensor_key(self, tensor: Any) -> Any:
        return super().tensor_key(tensor), self._pretence.meant(tensor)

    def execute(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        destination, strays = self._destination, self._pretence.intent.strays
        if destination.type not in GPUS:
            result = super().execute(func, args, kwargs)
            if strays and self._pretence.intent.asked is None:
                strays += filter(mixing.is_followed, tensors_in(result))
            return result
        try:
            result = super().execute(func, args, kwargs)
        except RuntimeError as error:
            result = retry_in_float32(error, func, args, kwargs)
        graphs.capture(func, args, kwargs, result)
        # What an op writes to stays where it is, as in `host.copy_(gpu)`.
        written = tensors_in([*args[:1], *kwargs.values()])
        for tensor in tensors_in(result):
            if not any(tensor is each for each in written):
                self._pretence.mark(tensor, destination)
        return result
