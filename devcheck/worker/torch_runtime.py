"""Run jobs through torch. It uses as few ops as it can, since any of them may be the broken one."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib
import importlib.util
import inspect
import os
import time
import warnings
from collections import deque
from collections.abc import Iterator
from typing import Any, Callable

import torch

from .channel import Message
from .jobs import changed_buffers
from .mapped import mapped_libraries
from .packages import evaluate, import_library  # noqa: F401  (called in workers that fork from here)
from .processor import processor_name
from .torch_extensions import EXTENSIONS, UNNAMED

_VENDOR_IDS = {"cuda": 0x10DE, "rocm": 0x1002, "xpu": 0x8086}
# Pinning more than this takes longer than waiting.
_QUEUED_BYTES = 64 << 10
_HOST = torch.device("cpu")

_device = _HOST
_queues_copies = False
_canary_ops = deque(["neg", "abs", "floor"])


class BadForkError(Exception):
    """This process cannot use the GPU because it was forked. A spawned one can."""


def about() -> dict[str, Any]:
    """What the build says of itself. It must not touch a driver: workers fork from this process."""
    hip = getattr(torch.version, "hip", None)
    xpu = bool(getattr(torch._C, "_has_xpu", False))
    compiled = {
        "rocm": bool(hip),
        "cuda": not hip and torch.backends.cuda.is_built(),
        "mps": hasattr(torch.backends, "mps") and torch.backends.mps.is_built(),
        "xpu": xpu,
        "mtia": getattr(getattr(torch, "mtia", None), "_is_compiled", bool)(),
        **{kind: hasattr(torch, kind) or _is_installed(kind) for kind in EXTENSIONS},
    }
    renamed = getattr(torch._C, "_get_privateuse1_backend_name", lambda: UNNAMED)()
    compiled[UNNAMED] = renamed not in compiled and hasattr(torch, renamed)
    build = {
        "cuda": None if hip else torch.version.cuda,
        "hip": hip,
        "xpu": xpu and (getattr(torch.version, "xpu", None) or "yes"),
        "mps": compiled["mps"] and "yes",
        **{kind: module for kind, module in EXTENSIONS.items() if _is_installed(kind)},
        "path": os.path.dirname(torch.__file__),
        "precision": "TF32 and reduced-precision reductions are off",
    }
    return {
        "version": str(torch.__version__),
        "build": {name: str(value) for name, value in build.items() if value},
        "kinds": ["cpu", *(kind for kind, present in compiled.items() if present)],
    }


def list_devices(kind: str) -> dict[str, Any]:
    try:
        backend = _backend(kind)
    except Exception as error:
        # Its vendor's libraries are missing, as they are on any machine without the hardware.
        note = f"{type(error).__name__}: {error}"
        return {"devices": [], "warnings": [note], "libraries": mapped_libraries()}
    if getattr(backend, "_is_in_bad_fork", bool)():
        raise BadForkError("the interpreter's start-up has already used the GPU")
    # Not in about(): asking for them bars CUDA in every process that is forked afterwards.
    architectures = torch._C._cuda_getArchFlags() if kind in ("cuda", "rocm") else None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        notes: list[str] = []
        if kind == "cpu":
            devices = [{"name": processor_name(), "software": True}]
        elif kind == "mps":
            devices = _mps_devices(notes)
        elif kind in _VENDOR_IDS:
            devices = _discrete_devices(backend, kind, notes)
        else:
            devices = _out_of_tree_devices(backend, kind, notes)
    notes += [str(each.message) for each in caught]
    build = {"architectures": architectures} if architectures else {}
    return {"devices": devices, "warnings": notes, "libraries": mapped_libraries(), "build": build}


def open_device(kind: str, index: int, threads: int, losses: int) -> None:
    global _device, _queues_copies
    # It may be the canary's own op that killed the earlier workers.
    _canary_ops.rotate(-losses)
    torch.set_num_threads(threads)
    # torch warns of a fall back to the CPU once only; later ones would read as passes.
    torch.set_warn_always(True)
    _pin_precision()
    _spare_sympy()
    backend = _backend(kind)
    if kind in ("cpu", "mps"):
        _device = torch.device(kind)
    else:
        _device = torch.device("cuda" if kind == "rocm" else kind, index)
        if hasattr(backend, "set_device"):
            backend.set_device(index)
    canary()
    _queues_copies = kind == "cuda" and _can_queue_copies()


def _is_installed(kind: str) -> bool:
    return importlib.util.find_spec(EXTENSIONS[kind].partition(".")[0]) is not None


def _backend(kind: str) -> Any:
    """Its module in torch, if it has one."""
    if kind == "mps":
        # torch 2.0 does not import it, and earlier releases have none.
        with contextlib.suppress(ModuleNotFoundError):
            importlib.import_module("torch.mps")
    elif kind in EXTENSIONS and not hasattr(torch, kind):
        importlib.import_module(EXTENSIONS[kind])
    name = torch.device(kind).type if kind == UNNAMED else "cuda" if kind == "rocm" else kind
    return getattr(torch, name, None)


def canary() -> None:
    """Raise unless some kernel can run. One broken op does not make a broken device."""
    failure: Exception | None = None
    for op in _canary_ops:
        try:
            operand = _upload(bytearray(16), torch.float32, _device).as_strided([4], [1])
            getattr(torch, op)(operand).cpu()
            return
        except Exception as error:
            failure = failure or error
    assert failure is not None
    raise failure


def run(
    job: Message, buffers: list[bytearray], enter: Callable[[str], None]
) -> tuple[Message, list[Any]]:
    try:
        function, takes_device = _compile(job["source"])
    except Exception:
        # A program's top level only imports.
        enter("import")
        raise
    bases, arguments = [], {"device": _device} if takes_device else {}
    # Each wait costs a turn on a GPU that is shared, so there a case and its copies share one.
    queued = _queues_copies and not job["timed"] and sum(map(len, buffers)) < _QUEUED_BYTES
    # A copy would not wait for another stream's work.
    queued = queued and "stream" not in job["source"].lower()
    for operand, data in zip(job["operands"], buffers):
        place = _HOST if operand.get("on_host") else _device
        base = _upload(data, getattr(torch, operand["dtype"]), place, queued)
        view = base.as_strided(operand["shape"], operand["strides"], operand.get("offset", 0))
        bases.append(base)
        arguments[operand["name"]] = view
    # These build inside the first call.
    enter("build" if "torch.compile" in job["source"] or "@triton" in job["source"] else "run")
    start = time.perf_counter()
    returned = _flatten(_with_warnings(lambda: function(**arguments)))
    tensors = [*returned, *bases]
    if queued:
        with torch.no_grad():
            # The wait is for this card alone, so a result on another is fetched afterwards.
            tensors = [
                each.to(_HOST, non_blocking=True) if each.device == _device else each
                for each in tensors
            ]
    _wait()
    seconds = time.perf_counter() - start
    if not queued:
        enter("readback")
    outputs = [_download(each) for each in tensors[: len(returned)]]
    now = dict(enumerate(map(_bytes_of, tensors[len(returned) :])))
    changed, changed_bytes = changed_buffers(buffers, now)
    reply = {"outputs": [layout for layout, _ in outputs], "changed": changed, "seconds": seconds}
    return reply, [data for _, data in outputs] + changed_bytes


@functools.cache
def _compile(source: str) -> tuple[Callable[..., Any], bool]:
    namespace: dict[str, Any] = {"__name__": "probe"}
    exec(compile(source, "<probe>", "exec"), namespace)
    function = namespace["run"]
    return function, "device" in inspect.signature(function).parameters


def _with_warnings(call: Callable[[], Any]) -> Any:
    """Call it so that warnings from C++, such as of a fall back to the CPU, become Python's.

    Under `torch.ops` they go to stderr, unless one of torch's ordinary bindings is further up the
    stack. `torch.Size` is one that calls back, as it reads an iterator, and that no torch function
    mode sees: within an op that one does see, the mode is off.
    """
    returned, raised = [], []

    def once() -> Iterator[int]:
        try:
            returned.append(call())
        except Exception as error:
            raised.append(error)
        yield 0

    torch.Size(once())
    if raised:
        raise raised[0]
    return returned[0]


def _wait() -> None:
    """Or an asynchronous fault would land on the next case."""
    backend = getattr(torch, _device.type, None)
    if _device.type == "cuda":
        # Left to find the device itself, it takes longer than most cases.
        torch.cuda.synchronize(_device)
    elif _device.type != "cpu" and hasattr(backend, "synchronize"):
        backend.synchronize()  # type: ignore[union-attr]


def _can_queue_copies() -> bool:
    """It takes pinned memory, which a machine may lack. The probe of that says so."""
    with contextlib.suppress(Exception):
        sent = bytearray(range(16))
        back = _upload(sent, torch.uint8, _device, queued=True).to(_HOST, non_blocking=True)
        _wait()
        return _bytes_of(back) == sent
    return False


def _upload(data: bytearray, dtype: Any, device: Any, queued: bool = False) -> Any:
    if queued and data and device.type != "cpu":
        # CUDA has read memory that is not pinned by the time that the call returns.
        return torch.frombuffer(data, dtype=dtype).to(device, non_blocking=True)
    host = torch.empty(len(data) // _item_size(dtype), dtype=dtype, device="cpu")
    ctypes.memmove(host.data_ptr(), (ctypes.c_char * len(data)).from_buffer(data), len(data))
    return host if device.type == "cpu" else host.to(device)


@functools.cache
def _item_size(dtype: Any) -> int:
    return int(torch.empty(0, dtype=dtype).element_size())


def _flatten(returned: Any) -> list[Any]:
    if isinstance(returned, (tuple, list)):
        return [tensor for item in returned for tensor in _flatten(item)]
    if returned is None:
        return []
    return [returned if isinstance(returned, torch.Tensor) else torch.tensor(returned)]


def _download(tensor: Any) -> tuple[Message, bytes]:
    """The bytes as they lie, with their strides: making them contiguous would take another op."""
    host = tensor if tensor.is_cpu else tensor.detach().cpu()
    # Autograd's zero gradients have no memory behind them.
    if host._is_zerotensor():
        host = host.clone()
    if host.is_conj() or host.is_neg():
        host = host.resolve_conj().resolve_neg()
    shape, strides = list(host.shape), list(host.stride())
    span = 0 if 0 in shape else 1 + sum((size - 1) * step for size, step in zip(shape, strides))
    layout = {"dtype": str(host.dtype).rpartition(".")[2], "shape": shape, "strides": strides}
    return layout, ctypes.string_at(host.data_ptr(), span * host.element_size()) if span else b""


def _bytes_of(base: Any) -> bytes:
    host = base if base.is_cpu else base.cpu()
    return ctypes.string_at(host.data_ptr(), host.numel() * host.element_size())


def _pin_precision() -> None:
    """torch allows these shortcuts, and their errors are far outside an IEEE bound."""
    matmul = torch.backends.cuda.matmul
    for owner, setting in (
        (matmul, "allow_tf32"),
        (matmul, "allow_fp16_reduced_precision_reduction"),
        (matmul, "allow_bf16_reduced_precision_reduction"),
        (torch.backends.cudnn, "allow_tf32"),
    ):
        with contextlib.suppress(AttributeError, AssertionError):
            setattr(owner, setting, False)


def _spare_sympy() -> None:
    """torch imports it, which takes half a second, only to compare a gradient's shape."""
    make_grads: Any = getattr(torch.autograd, "_make_grads", None)

    def as_given(outputs: Any, gradients: Any, *more: Any, **options: Any) -> Any:
        def kinds(tensors: Any) -> list[Any]:
            return [_is_plain(each) and (each.shape, each.dtype) for each in tensors]

        if all(kinds(gradients)) and kinds(gradients) == kinds(outputs):
            return tuple(gradients)
        return make_grads(outputs, gradients, *more, **options)

    setattr(torch.autograd, "_make_grads", as_given)  # noqa: B010


def _is_plain(value: Any) -> bool:
    """A nested tensor has no shape."""
    return type(value) is torch.Tensor and not getattr(value, "is_nested", False)


def _mps_devices(notes: list[str]) -> list[Message]:
    if torch.backends.mps.is_available():
        name = getattr(torch.backends.mps, "get_name", lambda: "Apple GPU")()
        return [{"name": name, "software": False, "integrated": True}]
    try:
        torch.empty(1, device="mps")
    except Exception as error:
        notes.append(str(error))
    return []


def _discrete_devices(backend: Any, kind: str, notes: list[str]) -> list[Message]:
    # is_available() is silently False for many causes, and device_count() can be 1 with an
    # unusable driver; init() raises the real reason.
    try:
        backend.init()
    except Exception as error:
        notes.append(str(error))
        return []
    count = backend.device_count()
    return [_describe(backend.get_device_properties(index), kind) for index in range(count)]


def _out_of_tree_devices(backend: Any, kind: str, notes: list[str]) -> list[Message]:
    """torch asks little of such a module, so all but the count may be missing."""
    try:
        count = backend.device_count() if backend.is_available() else 0
    except Exception as error:
        notes.append(str(error))
        return []
    devices = []
    for index in range(count):
        name, memory = f"{torch.device(kind).type} device", None
        with contextlib.suppress(Exception):
            name = str(backend.get_device_name(index)) or name
        with contextlib.suppress(Exception):
            properties = backend.get_device_properties(index)
            name, memory = str(properties.name) or name, int(properties.total_memory)
        devices.append({"name": name, "software": False, "memory_bytes": memory})
    return devices


def _describe(properties: Any, kind: str) -> Message:
    def read(name: str) -> Any:
        return getattr(properties, name, None)

    described = {
        "name": properties.name,
        "software": False,
        "memory_bytes": read("total_memory"),
        "integrated": bool(read("is_integrated") or read("is_integrated_gpu")),
        "vendor_id": _VENDOR_IDS[kind],
        "uuid": str(read("uuid") or "") or None,
    }
    if kind == "cuda":
        described["capability"] = f"{properties.major}.{properties.minor}"
    elif kind == "rocm":
        described["capability"] = (read("gcnArchName") or "").partition(":")[0] or None
    else:
        described.update(driver=read("driver_version"), model_id=read("device_id"))
    if read("pci_bus_id") is not None:
        address = (read("pci_domain_id") or 0, read("pci_bus_id"), read("pci_device_id") or 0)
        described["pci_address"] = "{:04x}:{:02x}:{:02x}.0".format(*address)
    return described
