"""The base of our dispatch modes. Under a plain one, torch refuses some programs that work."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

import torch
from torch.utils import _python_dispatch
from torch.utils._python_dispatch import TorchDispatchMode

from .calls import Call, tensors_in
from .ctc import allow_lengths_on_the_host
from .imports import after_import
from .kernels import hide_from_the_compiler, is_intercepted, with_tensors_for_numbers
from .sites import UNKNOWN, Location, remember

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_modes_beneath = torch._C._len_torch_dispatch_stack
_set_excluded = torch._C._dispatch_tls_set_dispatch_key_excluded
# torch turns these off under a mode. A kernel that takes a conjugate, as pinv does, then loses it.
_LAZY_VALUES = list(map(torch._C._dispatch_key_parse, ("Conjugate", "Negative", "ZeroTensor")))
_GOT_A_NUMBER = re.compile(r"\S+\(\) Expected a value of type '(List\[)?Tensor")
_KERNEL, _MAY_CONJUGATE, _ONLY_COMPOSITE, _HIGHER_ORDER, _QUESTION = range(5)
# By id, which is quicker than an op's hash. Each entry keeps its op, and so its id, alive.
_kinds: dict[int, tuple[Any, int]] = {}
# By an op's id: what to call with the mode and the arguments, before a composite is taken apart.
watchers: dict[int, Callable[..., None]] = {}


class Mode(TorchDispatchMode):  # type: ignore[misc]
    """One for each thread. A subclass overrides `dispatch`, and not `__torch_dispatch__`."""

    supports_higher_order_operators = True
    # One that only passes each op on needs less set up for it.
    runs_ops_of_its_own = True

    def __init__(self) -> None:
        super().__init__()
        _prepare_torch()

    def dispatch(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Run an op that has a schema and a kernel of its own."""
        return func(*args, **kwargs)

    def dispatch_higher_order(
        self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Run `cond`, `flex_attention` or their like. No mode sees the ops inside."""
        return func(*args, **kwargs)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        kind = (_kinds.get(id(func)) or _classify(func))[1]
        if kind != _KERNEL or self.runs_ops_of_its_own:
            for key in _LAZY_VALUES:
                _set_excluded(key, False)
        if _modes_beneath() and _is_capturing():
            return func(*args, **kwargs)
        if kind == _QUESTION and types:
            # A subclass answers for itself. Through the op, an older torch gives a layout's number.
            return NotImplemented
        if kind == _HIGHER_ORDER:
            return self.dispatch_higher_order(func, args, kwargs)
        if kind == _ONLY_COMPOSITE and not types and not any(t.is_nested for t in tensors_in(args)):
            # Under inference_mode these arrive whole. A device runs their parts.
            if id(func) in watchers:
                watchers[id(func)](self, args, kwargs)
            torch._C._push_on_torch_dispatch_stack(self)
            try:
                return func._op_dk(_COMPOSITE, *args, **kwargs)
            finally:
                _python_dispatch._pop_mode()
        try:
            return self.dispatch(func, args, kwargs)
        except RuntimeError as error:
            if not _GOT_A_NUMBER.match(str(error)):
                raise
        call = with_tensors_for_numbers(Call(func, args, kwargs))
        return self.dispatch(func, call.args, call.kwargs)

    def __enter__(self) -> Any:
        # torch's own also sets a flag of the process, at which the compiler stops working.
        torch._C._push_on_torch_dispatch_stack(self)
        return self

    def __exit__(self, *exception: Any) -> None:
        _python_dispatch._pop_mode()

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        # Higher-order ops go through the compiler's front end even in an eager program.
        return True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        # torch's way imports its compiler at the first op, which takes seconds, and slows each.
        return False


class LocatingMode(Mode):
    """It gives each backward op the location of its forward op."""

    def __init__(self) -> None:
        super().__init__()
        # Of the last op that was located.
        self.location: Location = UNKNOWN
        # Autograd gives an op's outputs their node only after this mode has returned them.
        self.awaiting_node: list[Any] = []

    def await_node(self, result: Any, writes: bool = False) -> None:
        made = tensors_in(result)
        # A write to a view makes its node on the base.
        self.awaiting_node = [t._base if t._is_view() else t for t in made] if writes else made

    def locate_nodes(self) -> None:
        """At the start of the next op."""
        awaiting, self.awaiting_node = self.awaiting_node, []
        remember(awaiting, self.location)


def _classify(func: Any) -> tuple[Any, int]:
    if not isinstance(func, torch._ops.OpOverload):
        kind = _HIGHER_ORDER
    elif func.name() == "prim::layout":
        kind = _QUESTION
    elif _is_only_composite(func.name()) and not is_intercepted(func):
        kind = _ONLY_COMPOSITE
    else:
        kind = _MAY_CONJUGATE if "linalg" in func.name() or func.namespace != "aten" else _KERNEL
    return _kinds.setdefault(id(func), (func, kind))


def _is_only_composite(name: str) -> bool:
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    if not (name.startswith("aten::") and torch._C._dispatch_has_kernel(name)):
        return False
    own = any(has_kernel(name, backend) for backend in ("CPU", "CUDA", "MPS", "XPU"))
    return bool(has_kernel(name, "CompositeImplicitAutograd") and not own)


def _is_capturing() -> bool:
    """An export or a compiler is reading the program, and no kernel runs."""
    stack = _python_dispatch._get_current_dispatch_mode_stack()
    return any(type(mode).__name__ in ("FakeTensorMode", "FunctionalTensorMode") for mode in stack)


@functools.cache
def _prepare_torch() -> None:
    _allow_as_subclass()
    _allow_constructing_subclasses()
    allow_lengths_on_the_host()
    after_import("torch._dynamo", _hide_from_the_compiler)
    higher_order = getattr(torch._ops, "HigherOrderOperator", None)
    if higher_order and not hasattr(TorchDispatchMode, "supports_higher_order_operators"):
        higher_order.dispatch = _through_our_modes(higher_order.dispatch)


def _allow_as_subclass() -> None:
    """In older releases it fails under any mode, and with it most subclasses of a tensor."""
    original, subclass = torch.Tensor.as_subclass, type("Subclass", (torch.Tensor,), {})

    def as_subclass(tensor: Any, *args: Any, **kwargs: Any) -> Any:
        with _python_dispatch._disable_current_modes():
            return original(tensor, *args, **kwargs)

    sample = torch.empty(0)
    try:
        with Mode.__new__(Mode):
            original(sample, subclass)
    except RuntimeError:
        torch.Tensor.as_subclass = as_subclass


def _allow_constructing_subclasses() -> None:
    """A mode gives the constructor a plain tensor, which then cannot take the subclass's type."""
    tensor, original = torch.Tensor, torch.Tensor.__new__

    # On import, the compiler refuses any signature but the original's.
    @functools.wraps(original)
    def construct(cls: type, *args: Any, **kwargs: Any) -> Any:
        if cls is tensor or not _modes_beneath():
            return original(cls, *args, **kwargs)
        plain = original(tensor, *args, **kwargs)
        return plain.as_subclass(cls) if plain._is_view() else tensor._make_subclass(cls, plain)

    tensor.__new__ = staticmethod(construct)


def _hide_from_the_compiler(dynamo: Any) -> None:
    """It would compile the mode itself, where a compiled function calls an op."""
    if not hide_from_the_compiler(Mode.__torch_dispatch__):
        Mode.__torch_dispatch__ = dynamo.disable(Mode.__torch_dispatch__)  # type: ignore[method-assign]


def _through_our_modes(original: Callable[..., Any]) -> Callable[..., Any]:
    """Older releases refuse a mode for which a higher-order op has no rule."""

    def dispatch(func: Any, key: Any, /, *args: Any, **kwargs: Any) -> Any:
        mode = _python_dispatch._get_current_dispatch_mode()
        if key != torch._C.DispatchKey.Python or not isinstance(mode, Mode):
            return original(func, key, *args, **kwargs)
        with _python_dispatch._pop_mode_temporarily():
            return mode.__torch_dispatch__(func, (), args, kwargs)

    return dispatch
