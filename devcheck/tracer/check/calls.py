"""A call with its tensors, kept as they were until the device has told what it gave."""

from __future__ import annotations

import math
import re
from typing import Any

import torch

from ..calls import CPU, has_its_own_kernels, schema_of, tensors_in
from ..describe import is_fake
from ..journal import ABOVE, BELOW, NAN
from ..sites import Location

FLOATS = frozenset({torch.float16, torch.bfloat16, torch.float32, torch.float64})
_TENSORS = frozenset({torch.Tensor, torch.nn.Parameter})
_OPTIONS = frozenset({bool, str, torch.dtype, torch.memory_format})


def _named(pattern: str) -> Any:
    return re.compile("|".join(pattern.split())).fullmatch


_NO_KERNEL = _named(r"""
    _unsafe_view _reshape_alias unsafe_split.* record_stream is_.* _has_.* sym_.*
    _use_.* _fused_sdp_choice _cudnn_(rnn_flatten_weight|init_dropout_state) _pin_memory _print
    _assert_(scalar|tensor_metadata) _linalg_check_errors _efficientzerotensor
""")
_PLAIN_VIEWS = frozenset({"view", "t", "transpose", "detach", "unsqueeze", "select", "slice"})
_RESHAPES = _named(r"set resize(_as)?")
_ALLOCATES = _named(r"(new_)?empty(_like|_strided|_permuted)?")
_NO_RESULT = _named(r"lift_fresh _local_scalar_dense _assert_async equal _amp_.*")
# They take no more than its shape from their first argument.
_REPLACES = _named(r"""
    .*_like new_.* (_foreach_)?(copy|zero) fill uniform normal random exponential geometric cauchy
    log_normal
""")
_MOVES = _named(r"""
    .*copy clone lift_fresh cat stack _?(unsafe_)?index(_select|_put|_put_impl|_fill)? gather take
    scatter masked_.* where (new_)?full(_like)? fill scalar_tensor repeat.* flip roll tri[lu]
    .*_pad(_nd|\dd) embedding
""")
# A kernel of theirs may stop the GPU on a NaN, or they write what their schema does not declare.
_UNSAFE = _named(r"multinomial _assert_async binary_cross_entropy _local_scalar_dense c10d.*")
_TAKES_AN_EPSILON = _named(r"(_foreach_)?(add|clamp|clamp_min)")
# Half of float16's least number.
_ROUNDS_TO_ZERO = 2.0**-25
_MULTIPLIES = _named(r"""
    (?!_?upsample|linalg_vector).*(conv|linear|attention|rnn|lstm|linalg|transformer|cdist).*
    .*m[mv] _addmm_activation _euclidean_dist .*affine_grid.*
""")
_POINTWISE = _named(
    r"_to_copy copy fill zero .*_like gelu masked_fill floor_divide hard(swish|sigmoid).*"
)
# The arguments, besides flags and options, that pick a kernel.
_SELECTS = _named(r"dims? groups stride padding dilation kernel_size exponent ord reduction .*mode")


class Op:
    """What is worked out once for each overload."""

    def __init__(self, func: Any) -> None:
        schema, self.func = schema_of(func), func
        self.is_custom = func.namespace != "aten"
        self.name = func.name().removeprefix("aten::")
        self.base = base = func._schema.name if self.is_custom else schema.name
        self.parameters = list(schema.defaults)
        self.selecting = {name for name in self.parameters if _SELECTS(name)}
        self.selects = [name in self.selecting for name in self.parameters]
        self.written = set(schema.written)
        # Attention pads the last with infinities, or leaves its padding unwritten.
        self.unread = {*schema.outs, "logsumexp"}
        if _REPLACES(base) and func._schema.name != "aten::normal":
            self.unread.add("self")
        self.reshapes = torch.Tag.inplace_view in func.tags or bool(_RESHAPES(base))
        self.is_view = base in _PLAIN_VIEWS
        self.is_ignored = (
            func.namespace in ("profiler", "prim")
            or (schema.is_view and base != "lift_fresh")
            or bool(self.reshapes or _NO_KERNEL(base))
        )
        self.allocates = bool(_ALLOCATES(base))
        self.moves = bool(_MOVES(base))
        self.fills = bool(_REPLACES(base) or base in ("zeros", "ones", "full", "clone"))
        self.takes_an_epsilon = bool(_TAKES_AN_EPSILON(base))
        self.is_unsafe = bool(_UNSAFE(base))
        self.multiplies = bool(_MULTIPLIES(base))
        self.is_pointwise = bool(torch.Tag.pointwise in func.tags or _POINTWISE(base))
        self.takes_lists = base.startswith(("_foreach_", "_fused_ada", "_fused_sgd", "_amp_fore"))
        # The later outputs of other ops may be workspace, with garbage between its parts.
        self.has_many_results = self.takes_lists or "backward" in base
        is_seeded = torch.Tag.nondeterministic_seeded in func.tags
        self.is_random = is_seeded and not self.multiplies
        self.is_judged = not (
            self.is_custom or self.is_random or self.allocates or _NO_RESULT(base)
        )
        # It leaves its inputs alone, so that all there is to do can wait until it has run.
        self.is_pure = self.is_judged and not (self.written or self.is_unsafe)


class Held:
    """One tensor of a call."""

    __slots__ = ("high", "like", "low", "storage", "storage_bytes", "values")

    def __init__(self, tensor: Any) -> None:
        # An alias, since the program may reshape its own, and autograd counts references to it.
        self.like = tensor.detach()
        # The same, or a copy from before a write, or None if that would have been too large.
        self.values = self.like
        storage = tensor.untyped_storage()
        self.storage, self.storage_bytes = storage._cdata, storage.nbytes()
        # Its least and greatest element, once they have been read.
        self.low = self.high = 0.0

    @property
    def bytes(self) -> int:
        return int(self.like.numel() * self.like.element_size())

    @property
    def is_there(self) -> bool:
        """Sharded training frees a storage under its tensors."""
        if self.values is self.like:
            return bool(self.like.untyped_storage().nbytes() >= self.storage_bytes)
        return self.values is not None

    @property
    def is_float(self) -> bool:
        return self.like.dtype in FLOATS and self.like.numel() > 0

    @property
    def flags(self) -> int:
        return flags_of(self.low) | flags_of(self.high)


def flags_of(number: float) -> int:
    return 0 if math.isfinite(number) else ABOVE if number > 0 else BELOW if number < 0 else NAN


class Call:
    """Made before the op runs, or at any time before its inputs change. `finish` follows."""

    def __init__(self, op: Op, location: Location, args: Any, kwargs: dict[str, Any]) -> None:
        self.op, self.location, self.positional = op, location, len(args)
        # Whether it has a tensor that is sparse, nested or of a class with its own kernels.
        self.is_opaque = False
        # Whether it has one without values, so that no kernel runs.
        self.is_fake = False
        # By the schema's names, with a `Held` for each tensor.
        given = (*zip(op.parameters, args), *kwargs.items())
        self.arguments = {name: self._hold(value) for name, value in given}
        # The tensors whose values it reads, and those that it writes to, as they were before.
        self.inputs: list[Held] = []
        self.targets: list[Held] = []
        kind: list[Any] = [op]
        for name, value in self.arguments.items():
            tensors = held_in(value)
            self.inputs += tensors if name not in op.unread else ()
            self.targets += tensors if name in op.written else ()
            kind.append(_layout(tensors[0]) if tensors else _option(value, name in op.selecting))
        # Equal for calls that probably run the same kernel. None if it cannot be judged.
        self.kind = tuple(kind) if op.is_judged and not self.is_opaque else None
        # The storages of the parameters that it writes to.
        self.updated = {
            each.untyped_storage()._cdata
            for each in (tensors_in(args[:1]) if self.targets and not self.is_opaque else ())
            if isinstance(each, torch.nn.Parameter)
        }
        # What it returned, with None in the places of what is no tensor.
        self.outputs: list[Held | None] = []
        # The arguments that it wrote to and did not return, as they were afterwards.
        self.changed: dict[str, Any] = {}
        # Those of both that are watched for NaNs.
        self.results: list[Held] = []
        self.device = CPU
        self.is_backward = self.is_replaced = False
        # The dtype to which torch's settings let it round its operands or its sums.
        self.precision = ""
        # Set if it is to be judged whatever it gives.
        self.urgency: int | None = None
        self.reaches_further = False

    def finish(self, given: Any, result: Any, is_replaced: bool) -> None:
        op, (args, kwargs) = self.op, given
        returned = result if isinstance(result, (tuple, list)) else [result]
        # Some devices return the gradients that were not asked for too, unwritten.
        asked = self.arguments.get("output_mask") or [True] * len(returned)
        self.outputs = [
            self._hold(each) if is_asked and isinstance(each, torch.Tensor) else None
            for each, is_asked in zip(returned, asked)
        ]
        if self.targets and (result is None or "running_mean" in op.written):
            named = {**dict(zip(op.parameters, args)), **kwargs}
            self.changed = {name: self._hold(named[name]) for name in named if name in op.written}
        results = held_in(self.outputs if op.has_many_results else self.outputs[:1])
        results += [held for value in self.changed.values() for held in held_in(value)]
        self.results = [] if op.allocates else [held for held in results if held.is_float]
        devices = (held.like.device for held in (*results, *self.inputs))
        self.device = next((each for each in devices if each != CPU), CPU)
        if self.arguments.get("non_blocking") and self.device != CPU and results[0].like.is_cpu:
            # The copy has not arrived yet.
            self.results, self.kind = [], None
        self.is_replaced = is_replaced
        self.kind = None if self.is_opaque else self.kind and (*self.kind, is_replaced)

    @property
    def tensors(self) -> set[Held]:
        return {*self.inputs, *held_in(self.outputs), *self.results}

    @property
    def numbers(self) -> list[float]:
        return [value for value in self.arguments.values() if type(value) is float]

    @property
    def loses_its_number(self) -> bool:
        is_half = bool(self.results) and self.results[0].like.dtype is torch.float16
        return is_half and any(0 < number <= _ROUNDS_TO_ZERO for number in self.numbers)

    def again(self) -> Any:
        """Run it once more, on copies of what it writes to. Gives its first watched result."""

        def value_of(name: str, value: Any) -> Any:
            if isinstance(value, list):
                return [value_of(name, item) for item in value]
            if not isinstance(value, Held):
                return value
            tensor = value.like if name in self.op.unread else value.values
            return tensor.clone() if name in self.op.written else tensor

        named = [(name, value_of(name, value)) for name, value in self.arguments.items()]
        args = [value for _, value in named[: self.positional]]
        result = self.op.func(*args, **dict(named[self.positional :]))
        if result is None:
            result = [value for name, value in named if name in self.op.written]
        return next(each for each in tensors_in([result]) if each.dtype in FLOATS and each.numel())

    def _hold(self, value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return [self._hold(item) for item in value]
        if not isinstance(value, torch.Tensor):
            return value
        is_dense = value.layout is torch.strided and not (value.is_nested or value.is_quantized)
        if value.is_meta or is_fake(value):
            self.is_fake = True
        elif is_dense and not (has_its_own_kernels(value) or value._is_zerotensor()):
            return Held(value)
        self.is_opaque = True
        return None


def held_in(value: Any) -> list[Held]:
    if type(value) is list:
        return [item for item in value if type(item) is Held]
    return [value] if type(value) is Held else []


def _layout(held: Held) -> Any:
    like = held.like
    size_class = like.numel().bit_length() // 4
    is_view = not like.is_contiguous(), like.storage_offset() > 0
    return like.dtype, like.device, like.dim(), size_class, is_view


def _option(value: Any, selects: bool) -> Any:
    if selects and type(value) in (int, float, list):
        return tuple(value) if type(value) is list else value
    return value if type(value) in _OPTIONS else type(value)


def outline(op: Op, args: Any, kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], list[Any]]:
    """What tells a call from others at its place, and its tensors. Every call pays for this."""
    key: list[Any] = []
    tensors = []
    for value, selects in zip(args, op.selects):
        kind = type(value)
        if kind in _TENSORS:
            tensors.append(value)
        elif kind is list and not selects:
            tensors += [item for item in value if isinstance(item, torch.Tensor)]
        else:
            key.append(_option(value, selects))
    for name, value in kwargs.items():
        key.append(_option(value, name in op.selecting))
        if isinstance(value, torch.Tensor):
            tensors.append(value)
    for each in tensors:
        key += type(each), each.dtype, each.shape, each.stride(), not each.storage_offset()
    return tuple(key), tensors
