"""Put a Python function in front of one op's kernels, and leave all other ops at full speed.

The function is registered under a dispatch key that the op does not use, so nothing is
overridden, and it holds in every thread. `devcheck shim` copies this module, so it needs only
torch.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from .calls import Call, any_requires_grad, schema_of

# It takes a call, and a function that runs the kernel behind it.
Handler = Callable[[Call, Callable[[], Any]], Any]

# Every call passes this key last, in inference mode and from inside other kernels too.
_LAST = "BackendSelect"
COMPOSITES = (
    "CompositeExplicitAutogradNonFunctional",
    "CompositeExplicitAutograd",
    "CompositeImplicitAutograd",
)


def overloads(names: str) -> list[Any]:
    """Those of these ops that compute, in place too."""
    packets = [getattr(torch.ops.aten, n + end, None) for n in names.split() for end in ("", "_")]
    found = [getattr(packet, name) for packet in packets if packet for name in packet.overloads()]
    return [
        op for op in found if torch._C._dispatch_has_kernel(op.name()) and not schema_of(op).is_view
    ]


def backend_of(device_type: str) -> str:
    known = ("cpu", "cuda", "mps", "xpu", "hpu", "xla", "mtia")
    return device_type.upper() if device_type in known else "PrivateUse1"


def has_kernel(op: Any, key: Any) -> bool:
    return bool(torch._C._dispatch_has_kernel_for_dispatch_key(_name(op), _key(key)))


@functools.cache
def is_composite(op: Any, backend: str) -> bool:
    """It falls into other ops before autograd sees it."""
    return has_kernel(op, "CompositeImplicitAutograd") and not has_kernel(op, backend)


def intercept(op: Any, backend: str, handler: Handler, above_autograd: bool = False) -> bool:
    """False if the op uses those keys itself. Above autograd, its ops give the gradient."""
    # A kernel for the backend would cut a composite off from autograd.
    below = [_LAST] if is_composite(op, backend) else [_LAST, backend]
    handlers = _handlers()
    for key in [f"Autograd{backend}"] if above_autograd else below:
        if (op, key) not in handlers and not has_kernel(op, key):
            handlers[op, key] = []
            _library().impl(op, _kernel(op, key, backend), key)
        if (op, key) in handlers:
            handlers[op, key].insert(0, handler)
            return True
    return False


def is_intercepted(op: Any) -> bool:
    return (op, _LAST) in _handlers()


def guarded(make_guard: Callable[[], Any], compute: Callable[[Call], Any], call: Call) -> Any:
    """A guard of torch's holds while it is entered, or in older releases while it lives."""
    guard = make_guard()
    try:
        if not hasattr(guard, "__enter__"):
            return compute(call)
        with guard:
            return compute(call)
    finally:
        del guard


def _kernel(op: Any, key: str, backend: str) -> Callable[..., Any]:
    handlers = _handlers()[op, key]
    takes_numbers = torch._C._should_allow_numbers_as_tensors(op.overloadpacket.__name__)
    places = [] if takes_numbers else _places_of_tensors(op)
    is_above = key.startswith("Autograd")
    behind = _autograd_kernel(op, backend) if is_above else _backend_kernel(op, key, backend)
    # Without a gradient, the handlers get the call further down.
    only_gradients = is_above and not is_composite(op, backend) and has_kernel(op, "Autograd")
    autograd = _key("Autograd")

    def kernel(*args: Any, **kwargs: Any) -> Any:
        # Every call of the op pays for these lines, and so does a fallback that calls it again.
        with torch._C.DisableTorchFunction():
            if only_gradients and not (torch.is_grad_enabled() and any_requires_grad(*args)):
                return op._op_dk(autograd, *args, **kwargs)
            call = Call(op, args, kwargs)
            for n in places:
                if isinstance(args[n], (int, float, complex)):
                    call = with_tensors_for_numbers(call)
                    break
            run = functools.partial(behind, call)
            for handler in handlers:
                run = functools.partial(handler, call, run)
            return run()

    hide_from_the_compiler(kernel)
    return kernel


def hide_from_the_compiler(function: Callable[..., Any]) -> bool:
    """Else torch.compile would compile it where it meets it. False under an older torch."""
    frames = torch._C._dynamo.eval_frame
    if not hasattr(frames, "set_code_exec_strategy"):
        return False
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    return True


def _places_of_tensors(op: Any) -> list[int]:
    types = [str(each.type) for each in op._schema.arguments if not each.kwarg_only]
    return [n for n, name in enumerate(types) if name in ("Tensor", "List[Tensor]")]


def with_tensors_for_numbers(call: Call) -> Call:
    """`x % 2`, and TorchScript, wrap numbers in tensors. Python gets numbers, which ops refuse."""
    names = list(call.schema.defaults)
    of_tensors = [names[n] for n in _places_of_tensors(call.op)]

    def wrapped(name: str, number: Any) -> Any:
        if name not in of_tensors or not isinstance(number, (int, float, complex)):
            return number
        if not call.tensors:
            dtype = torch.complex128 if type(number) is complex else type(number)
            return torch.tensor(number, dtype=dtype, device="cpu")
        other = call.tensors[0]
        dtype = torch.result_type(other, number)
        if other.dim() and dtype == other.dtype != torch.bool:
            # Beside a larger tensor its dtype counts for nothing, so it can keep its digits.
            whole = not (dtype.is_floating_point or dtype.is_complex)
            dtype = torch.int64 if whole else torch.promote_types(dtype, torch.float32)
        return torch.tensor(number, dtype=dtype, device="cpu")

    return call.changed(wrapped)


def _autograd_kernel(op: Any, backend: str) -> Callable[[Call], Any]:
    has_parts = is_composite(op, backend)
    key = _key("CompositeImplicitAutograd" if has_parts else "Autograd")
    is_there = has_kernel(op, key)

    def run(call: Call) -> Any:
        if has_parts and not call.is_plain:
            # Symbolic shapes need the Python form that some composites have.
            return op.decompose(*call.args, **call.kwargs)
        if is_there:
            return op._op_dk(key, *call.args, **call.kwargs)
        return guarded(torch._C._AutoDispatchBelowAutograd, Call.run, call)

    return run


def _backend_kernel(op: Any, key: str, backend: str) -> Callable[[Call], Any]:
    """Finds the kernel as the dispatcher would. Asking for one that is not there would crash."""
    backends = torch._C._dispatch_keyset_full_after(_key(_LAST))
    # The compiler's stand-ins for tensors run an op's kernel for shapes alone.
    least = [torch._C.DispatchKeySet(_key(name)) for name in ("CPU", "Meta")]
    # That of dense tensors, by their device. Working it out takes as long as a small op.
    usual: dict[Any, Any] = {}

    def run(call: Call) -> Any:
        if key != _LAST:
            return op._op_dk(_shared_kernel(op, _key(backend)), *call.args, **call.kwargs)
        only_shapes = torch._C._meta_in_tls_dispatch_include()
        is_usual = call.is_plain and not only_shapes
        for tensor in call.tensors:
            if tensor.layout is not torch.strided or tensor.is_nested or tensor.is_quantized:
                is_usual = False
        found = usual.get(call.device) if is_usual else None
        if found is None:
            keys = least[only_shapes]
            for tensor in call.tensors:
                keys = keys | torch._C._dispatch_keys(tensor)
            found = (keys & backends).highestPriorityTypeId()
            is_usual = is_usual and found == _key(backend_of(call.device.type))
            found = found if has_kernel(op, found) else _shared_kernel(op, found)
            if is_usual:
                usual[call.device] = found
        return op._op_dk(found, *call.args, **call.kwargs)

    return run


def _shared_kernel(op: Any, backend: Any) -> Any:
    for alias in map(_key, COMPOSITES):
        if has_kernel(op, alias) and torch._C._dispatch_is_included_in_alias(backend, alias):
            return alias
    if torch._C._dispatch_has_backend_fallback(backend) and not has_kernel(op, backend):
        return backend
    raise NotImplementedError(
        f"Could not run '{_name(op)}' with arguments from the '{backend.name}' backend."
    )


@functools.cache
def _key(key: Any) -> Any:
    return torch._C._dispatch_key_parse(key) if isinstance(key, str) else key


@functools.cache
def _name(op: Any) -> str:
    return str(op.name())


# Nothing of torch's is touched on import, since a shim must load under any release.
@functools.cache
def _library() -> Any:
    return torch.library.Library("aten", "IMPL")


def _handlers() -> dict[tuple[Any, str], list[Handler]]:
    """A key takes one kernel, so the copies of this module in shims and in `run` share theirs."""
    return vars(torch.library).setdefault("_devcheck_handlers", {})  # type: ignore[no-any-return]
