"""One call of an aten op, and the ways to compute it other than by the device's own kernel.

A fallback takes a call and returns what the op would. One that cannot serve the call raises.
`devcheck shim` copies this module, so it needs only torch.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

CPU = torch.device("cpu")
_Tensor = torch.Tensor
# They choose among kernels, or matter only beside an argument that a fallback would refuse.
_HINTS = {"cudnn_enable", "cudnn_enabled", "path", "assume_unique", "sorted", "unsafe"}
_HINTS |= {"use_input_stats", "momentum"}
POSITIONS = ("index", "indices", "target", "mask", "condition")
# Like pointwise ops, these lay their result out as their input is.
_KEEP_LAYOUT = ("convolution", "index_put")
# Autograd keeps their result, so the program may write to their input before the backward pass.
_SAVE_THE_RESULT = {"tanh", "tan", "sigmoid", "relu", "exp", "exp2", "expm1", "sqrt", "rsqrt"}
_SAVE_THE_RESULT |= {"reciprocal", "softmax", "_softmax", "log_softmax", "_log_softmax"}


class Schema:
    """What is worked out once for each op, since asking torch is slow."""

    def __init__(self, op: Any) -> None:
        # Held so that its id stays its own.
        self.op = op
        schema, tags = op._schema, set(map(str, op.tags))
        name: str = schema.name.partition("::")[2]
        # `add_.Tensor` and `add.out` give `add`.
        self.name = name if name.endswith("__") else name.removesuffix("_")
        self.defaults = {each.name: each.default_value for each in schema.arguments}
        writes = [a for a in schema.arguments if a.alias_info and a.alias_info.is_write]
        self.outs = [each.name for each in writes if each.kwarg_only]
        self.form = "out" if self.outs else "inplace" if writes else "plain"
        # A batch norm's schema hides that it updates its statistics.
        hidden = [n for n in self.defaults if n.startswith("running_") and "backward" not in name]
        self.written = list(dict.fromkeys([*(each.name for each in writes), *hidden]))
        self.results = len(schema.returns)
        aliases = [each.alias_info for each in schema.returns if each.alias_info]
        # No other op can share this one's memory, or have its effect on a tensor's shape.
        self.is_view = "Tag.inplace_view" in tags or not all(each.is_write for each in aliases)
        self.saves_result = self.name in _SAVE_THE_RESULT and self.form == "plain"
        self.keeps_layout = self.name in _KEEP_LAYOUT or "Tag.pointwise" in tags


_schemas: dict[int, Schema] = {}


def schema_of(op: Any) -> Schema:
    # An op's hash is slow.
    return _schemas.get(id(op)) or _schemas.setdefault(id(op), Schema(op))


class Call:
    def __init__(self, op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.op, self.args, self.kwargs = op, args, kwargs
        self.schema = schema = _schemas.get(id(op)) or schema_of(op)
        self.name = schema.name
        self.tensors = tensors_in((*args, *kwargs.values()) if kwargs else args)
        # The GPU that has a part in it, or else the CPU.
        self.device = kwargs.get("device") or CPU
        # Whether all its tensors take torch's own kernels.
        self.is_plain = True
        for tensor in reversed(self.tensors):
            if type(tensor) is not _Tensor and has_its_own_kernels(tensor):
                self.is_plain = False
            if not tensor.is_cpu:
                self.device = tensor.device

    @property
    def arguments(self) -> dict[str, Any]:
        """Those that were given, by name."""
        return dict(zip(self.schema.defaults, self.args), **self.kwargs)

    @property
    def dtype(self) -> Any:
        """Of its first float operand, or else the first that is no mask. Scalars come last."""
        ranked = sorted(self.tensors, key=_rank)
        return ranked[0].dtype if ranked else self.kwargs.get("dtype")

    @property
    def other_dtypes(self) -> set[Any]:
        """Those that it may compute in instead: one that it asks for, or another operand's."""
        floats = {t.dtype for t in self.tensors if t.dim() and t.is_floating_point()}
        return {*floats, self.arguments.get("dtype")} - {None, self.dtype}

    @property
    def needs_gradient(self) -> bool:
        return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in self.tensors)

    @property
    def is_strided(self) -> bool:
        return not all(t.layout != torch.strided or t.is_contiguous() for t in self.tensors)

    def run(self) -> Any:
        return self.op(*self.args, **self.kwargs)

    def changed(self, change: Callable[[str, Any], Any]) -> Call:
        """`change` gets each argument's name with its value, or with each item of a list."""

        def of(name: str, value: Any) -> Any:
            is_list = isinstance(value, (list, tuple))
            return [change(name, item) for item in value] if is_list else change(name, value)

        args = tuple(map(of, self.schema.defaults, self.args))
        return Call(self.op, args, {name: of(name, value) for name, value in self.kwargs.items()})

    def to_read(self) -> Call:
        """Autograd may save what a fallback reads, so that must not be what is written to."""
        if self.schema.saves_result and self.args[0].requires_grad and torch.is_grad_enabled():
            return Call(self.op, (self.args[0].clone(), *self.args[1:]), self.kwargs)
        if self.schema.form != "inplace" or not self.needs_gradient:
            return self
        written = set(map(id, self.written()))
        return self.changed(lambda _, value: value.clone() if id(value) in written else value)

    def written(self) -> list[Any]:
        given = self.arguments
        return tensors_in([given.get(name) for name in self.schema.written])

    def returning(self, result: Any) -> Any:
        """Hand over a computed result as the op does: in its destination, or as a new tensor."""
        returns = self.schema.results
        if self.schema.form == "plain":
            if returns == 1 and isinstance(result, _Tensor):
                return self.as_new(result)
            if returns != (len(result) if isinstance(result, tuple) else 1):
                raise TypeError("the fallback gives other results than the op")
            return _map(self.as_new, result)
        results, destinations = tensors_in([result]), self.written()
        if len(destinations) != len(results):
            raise TypeError("the fallback gives other results than the op")
        for destination, new in zip(destinations, results):
            resizes = destination.shape != new.shape and self.schema.form != "out"
            if resizes or not torch.can_cast(new.dtype, destination.dtype):
                raise TypeError("the result does not fit its destination")
        for destination, new in zip(destinations, results):
            _store(destination, new)
        return tuple(destinations) if returns > 1 else destinations[0] if returns else None

    def as_new(self, result: Any) -> Any:
        """Programs take views of a result, which depend on its strides, and write to it."""
        if result.layout is not torch.strided:
            return result
        follows, shape = self.schema.keeps_layout, result.shape
        if not (follows or result.is_contiguous()):
            return result.contiguous()
        # Autograd may have saved it, where the op's own formula would not.
        is_shared = result.requires_grad and not self.schema.saves_result
        for like in self.tensors:
            if like.layout is not torch.strided:
                continue
            if follows and like.shape == shape:
                follows = False
                if like.stride() != result.stride():
                    new = torch.empty_like(like, dtype=result.dtype, device=result.device)
                    return new.copy_(result)
            is_shared = is_shared or torch._C._is_alias_of(like, result)
        return result.clone() if is_shared else result


class Fallback(NamedTuple):
    name: str
    compute: Callable[[Call], Any]
    # The narrower dtype that it computes in, if that loses precision.
    precision: str | None = None


def tensors_in(values: Any) -> list[Any]:
    if not isinstance(values, (tuple, list)):
        return [values] if isinstance(values, _Tensor) else []
    found = []
    for value in values:
        kind = type(value)
        # Asking whether a number is a tensor is slow.
        if kind is _Tensor or (kind is not int and isinstance(value, _Tensor)):
            found.append(value)
        elif isinstance(value, (tuple, list)):
            found += tensors_in(value)
    return found


def _slowly_any_requires_grad(*args: Any) -> bool:
    return any(tensor.requires_grad for tensor in tensors_in(args))


any_requires_grad = getattr(torch._C, "_any_requires_grad", _slowly_any_requires_grad)


def has_its_own_kernels(tensor: Any) -> bool:
    """As a subclass may, such as the compiler's stand-in for a tensor."""
    return type(tensor).__torch_dispatch__ is not _Tensor.__torch_dispatch__


def by_hand(function: Callable[..., Any], **aliases: str) -> Callable[[Call], Any]:
    """From a function of the op's arguments. `aliases` has its names for some of them."""
    parameters = list(inspect.signature(function).parameters)

    @functools.cache
    def plan(schema: Schema) -> tuple[list[Any], list[Any]]:
        """The arguments that it takes, and those that must be left at their defaults."""
        rows = [(name, aliases.get(name, name), value) for name, value in schema.defaults.items()]
        ignored = {*_HINTS, *schema.outs}
        taken = [row for row in rows if row[1] in parameters]
        return taken, [row for row in rows if row[1] not in parameters and row[0] not in ignored]

    @functools.cache
    def in_order(schema: Schema, count: int) -> tuple[Any, ...] | None:
        """The defaults that complete so many arguments, if it takes just the op's, in order."""
        taken, _ = plan(schema)
        is_same = [row[1] for row in taken] == parameters and schema.form == "plain"
        given = list(schema.defaults)[:count]
        if is_same and given == [row[0] for row in taken[:count]] and "dtype" not in given:
            return tuple(row[2] for row in taken[count:])
        return None

    def compute(call: Call) -> Any:
        defaults = None if call.kwargs else in_order(call.schema, len(call.args))
        if defaults is not None:
            return call.returning(function(*call.to_read().args, *defaults))
        given, passed = call.to_read().arguments, {}
        dtype = given.pop("dtype", None)
        if dtype is not None:
            given["self"] = given["self"].to(dtype)
        taken, others = plan(call.schema)
        for name, parameter, default in taken:
            passed[parameter] = given.get(name, default)
        for name, _, default in others:
            value = given.get(name)
            if value is not None and (isinstance(value, _Tensor) or value != default):
                raise TypeError(f"the fallback takes no {name}")
        result = function(**passed)
        return call.returning(result if dtype is None else result.to(dtype))

    return compute


def contiguous(call: Call) -> Any:
    def packed(name: str, value: Any) -> Any:
        is_dense = isinstance(value, torch.Tensor) and value.layout == torch.strided
        if is_dense and (value.storage_offset() or not value.is_contiguous()):
            return value.clone(memory_format=torch.contiguous_format)
        return value

    return _converted(call, packed, lambda result: result)


def out_of_place(call: Call) -> Any:
    if call.schema.form == "plain":
        raise TypeError("it is out of place already")
    kwargs = {name: v for name, v in call.kwargs.items() if name not in call.schema.outs}
    return call.returning(getattr(torch.ops.aten, call.name)(*call.to_read().args, **kwargs))


def on_cpu(call: Call) -> Any:
    device = call.device

    def moved(name: str, value: Any) -> Any:
        if isinstance(value, torch.Generator) and value.device != CPU:
            seed = torch.randint(2**31, (), generator=value, device=value.device)
            return torch.Generator().manual_seed(int(seed))
        if isinstance(value, torch.device):
            return CPU
        return value.cpu() if isinstance(value, torch.Tensor) else value

    if device == CPU:
        raise TypeError("it is on the CPU already")
    return _converted(call, moved, lambda result: result.to(call.kwargs.get("device") or device))


def in_dtype(dtype: Any, *instead_of: Any) -> Callable[[Call], Any]:
    """Computes in `dtype`. The results go back to the dtype that the op would give."""

    def compute(call: Call) -> Any:
        original = call.dtype
        if original not in instead_of:
            raise TypeError(f"it is not for {original}")
        if original.is_floating_point and not call.other_dtypes:
            return _converted(
                call,
                _retyping({original: dtype}),
                lambda r: r.to(original) if r.dtype == dtype else r,
            )
        # Some ops keep their first operand's dtype, and others widen it or give a float.
        wanted = [each.dtype for each in tensors_in([call.changed(without_data).run()])]
        return _converted(call, _retyping({original: dtype}), lambda r: r.to(wanted.pop(0)))

    return compute


def narrowed(instead: dict[Any, Any]) -> Callable[[Call], Any]:
    """For a device that lacks these dtypes altogether, so that the results stay narrow."""

    def compute(call: Call) -> Any:
        asked = call.kwargs.get("dtype")
        if call.name == "_to_copy" and call.kwargs.get("device") == CPU != call.device:
            return call.args[0].cpu().to(asked)
        if asked is None and not call.tensors:
            # The default dtype is one that it lacks.
            asked = torch.get_default_dtype()
            call = Call(call.op, call.args, {**call.kwargs, "dtype": asked})
        return _converted(call, _retyping(instead), lambda result: result)

    return compute


def without_data(name: str, value: Any) -> Any:
    if isinstance(value, torch.device):
        return torch.device("meta")
    return value.to("meta") if isinstance(value, torch.Tensor) else value


def _retyping(instead: dict[Any, Any]) -> Callable[[str, Any], Any]:
    def retyped(name: str, value: Any) -> Any:
        if isinstance(value, torch.dtype):
            return instead.get(value, value)
        if isinstance(value, torch.Tensor) and value.dtype in instead:
            is_position = name in POSITIONS and not value.is_floating_point()
            return value if is_position else value.to(instead[value.dtype])
        return value

    return retyped


def _converted(call: Call, there: Callable[[str, Any], Any], back: Callable[[Any], Any]) -> Any:
    """The op itself, on converted arguments. What it writes to them is copied to the originals."""
    changed = call.changed(there)
    same = all(a is b for a, b in zip(call.tensors, changed.tensors))
    if same and all(
        call.kwargs.get(name) == changed.kwargs.get(name) for name in ("dtype", "device")
    ):
        raise TypeError("there is nothing to convert")
    result = changed.run()
    originals = {id(copy): tensor for tensor, copy in zip(call.written(), changed.written())}
    for copy in changed.written():
        if originals[id(copy)] is not copy:
            _store(originals[id(copy)], copy)
    return _map(lambda r: originals[id(r)] if id(r) in originals else call.as_new(back(r)), result)


def _store(destination: Any, values: Any) -> None:
    if destination.shape != values.shape:
        destination.resize_(values.shape)
    destination.copy_(values)


def _map(function: Callable[[Any], Any], result: Any) -> Any:
    if isinstance(result, (list, tuple)):
        items = [_map(function, each) for each in result]
        return tuple(items) if isinstance(result, tuple) else items
    return function(result) if isinstance(result, torch.Tensor) else result


def _rank(tensor: Any) -> tuple[bool, bool, bool]:
    is_whole = not (tensor.is_floating_point() or tensor.is_complex())
    return is_whole, tensor.dtype == torch.bool, not tensor.dim()
