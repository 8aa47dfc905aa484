"""Draw faults by seed.

A trigger is chosen from fixed lists, and kept if torch itself accepts such a call. What the probes
cover plays no part, so a fault may well lie where no case goes.
"""

import math
import random
import re

import torch

from benchmarks.mutations.plant import (
    LAYOUTS,
    MEASURES,
    SHAPES,
    Call,
    aten_call,
    mapped,
    tensors_in,
)
from benchmarks.mutations.schemas import accepted, takes

_DTYPES = (
    *("float16", "bfloat16", "float32", "float64", "complex64"),
    *("int64", "int32", "int16", "int8", "uint8", "bool"),
)
_MISREADINGS = ("strides ignored", "index wraps", "narrowed")
# CUDA has no integer kernels for these, so no GPU's can be wrong.
_ONLY_FLOATS = re.compile(r"conv.*|.*pool.d|.*mm|matmul|mv|dot|linear|einsum")
_LEAST_RANK = {"transposed": 2, "channels-last": 4}


def _results(call, change, function=None, **more):
    """Of the sample call, with `change(tensor, a copy of it)` in place of each tensor."""
    args, kwargs = mapped((call.args, call.kwargs), lambda x: change(x, x.detach().clone()))
    returned = (function or call.function)(*args, **(kwargs | more))
    return tensors_in(returned) or tensors_in(args)[:1]


def _accepts(*call, **more):
    try:
        return all(each.isfinite().all() for each in _results(*call, **more))
    except Exception:
        return False


def _as_it_is(x, copy):
    return copy


def _in_dtype(x, dtype):
    return lambda each, copy: copy.to(getattr(torch, dtype)) if each.dtype == x.dtype else copy


def _has_kernel(call, x, dtype):
    """`exp` takes integers too, but only to convert them and run its float32 kernel."""
    if not _accepts(call, _in_dtype(x, dtype)):
        return False
    if "float" in dtype or "complex" in dtype:
        return True
    converts = any(
        r.is_floating_point() or r.is_complex() for r in _results(call, _in_dtype(x, dtype))
    )
    return not (converts or _ONLY_FLOATS.fullmatch(call.function.__name__))


def _is_read(call, x):
    """Whether the operand's values matter: `x.zero_()` cannot read them wrongly."""

    def result(change):
        torch.manual_seed(0)
        return [each.tolist() for each in _results(call, change)]

    def other(each, copy):
        return torch.ones_like(copy) - (copy == 1).to(copy.dtype) if each is x else copy

    return x.dtype == torch.bool or not _accepts(call, other) or result(other) != result(_as_it_is)


def _layout(chance, call, x):
    layout = chance.choice(list(LAYOUTS))
    possible = x.dim() >= _LEAST_RANK.get(layout, 1) and (layout != "channels-last" or x.dim() == 4)
    return possible and (layout != "expanded" or x is not call.destination) and ("layout", layout)


def _destination(chance, call, x):
    form, layout = (
        chance.choice(("inplace", "out")),
        chance.choice(("non-contiguous", "transposed", "gaps")),
    )
    name, first = call.function.__name__, call.inputs[0]
    if form == "out":
        results = tensors_in(call.run()) if call.form is None else []
        possible = len(results) == 1 and _accepts(call, _as_it_is, out=results[0].clone())
        first = results[0] if possible else first
    else:
        method = getattr(torch.Tensor, f"{name}_", None)
        possible = (
            call.form or "inplace" in call.kwargs or (method and _accepts(call, _as_it_is, method))
        )
    return possible and first.dim() >= _LEAST_RANK.get(layout, 1) and ("destination", form, layout)


def _size(chance, call, x):
    return x.dim() > 0 and ("size", chance.choice(list(MEASURES)), chance.choice((2**15, 2**16)))


def _shape(chance, call, x):
    shape = chance.choice(list(SHAPES))
    alike = {"empty": lambda copy: copy[:0], "scalar": lambda copy: copy.reshape(-1)[0]}.get(shape)
    # torch 2.13 checks no sizes there, and divides by zero or writes past a buffer.
    if alike and call.function.__name__ == "_weight_norm":
        return None
    if x.dim() == 0 or (
        alike
        and not _accepts(call, lambda each, copy: alike(copy) if each.shape == x.shape else copy)
    ):
        return None
    return "shape", shape


def _dtype(chance, call, x):
    dtype = chance.choice(_DTYPES)
    return _has_kernel(call, x, dtype) and ("dtype", dtype)


def _real_range(chance, call, x):
    start = chance.uniform(10, 100)
    low, high = chance.choice(
        [
            (-math.inf, 0),
            (chance.choice((10, 100, 1e4, 65504, 1e6)), math.inf),
            (-math.inf, -chance.choice((10, 100, 1e4))),
            (0, 1e-3),
            # As narrow as the window in which tanh has failed on Metal.
            (start, start * 1.016),
        ]
    )
    inside = (low + high) / 2 if math.isfinite(low + high) else 2 * low if low > 0 else 2 * high - 1
    possible = x.is_floating_point() and _accepts(
        call, lambda each, copy: copy.fill_(inside) if each is x else copy
    )
    return possible and ("range", False, low, high)


def _integer_range(chance, call, x):
    low, high = chance.choice([(-math.inf, 0), *((2**bits, math.inf) for bits in (15, 24, 31, 53))])
    convert, inside = _in_dtype(x, "int64"), -1 if high == 0 else 2 * low

    def change(each, copy):
        return convert(each, copy).fill_(inside) if each is x else convert(each, copy)

    # These would be sizes and counts, and ask for terabytes.
    is_safe = x.is_floating_point() or call.function.__name__.startswith("bitwise")
    return (
        is_safe
        and _has_kernel(call, x, "int64")
        and _accepts(call, change)
        # Every integer is finite, however it is read.
        and call.function.__name__ not in ("isfinite", "isinf", "isnan")
        and ("range", True, low, high)
    )


def _number(chance, call, x):
    possible = len(call.args) == len(call.inputs) == 2 and x is call.inputs[0]
    return (
        possible and _accepts(Call(call.function, (x, 2), call.kwargs), _as_it_is) and ("number",)
    )


def _arguments(chance, call, x):
    """One kind of value that the sample lacks, or two that torch takes together."""
    sample = aten_call(call) if x is call.inputs[0] else None
    values = accepted(sample) if sample else {}
    lacking = [each for each in values if not sample.has(*each)]
    chosen = chance.sample(lacking, min(chance.choice((1, 2)), len(lacking)))
    changes = {name: values[name, kind] for name, kind in chosen}
    possible = chosen and len(changes) == len(chosen) and takes(sample, changes)
    return possible and ("arguments", sample.name, *chosen)


def _differentiable(chance, call, x):
    if call.form or not x.is_floating_point() or x is not call.inputs[0]:
        return None
    try:
        leaf = x.clone().requires_grad_()
        tensors_in(call.run(x, leaf))[0].square().sum().backward()
    except (RuntimeError, IndexError):
        return None
    # Half of `ceil`'s gradient is still right.
    if leaf.grad is None or not leaf.grad.any():
        return None
    return chance.choice((_layout(chance, call, x), ("dtype", chance.choice(_DTYPES[:3]))))


# For each kind of bug, the triggers and the effects that it is drawn from.
KINDS = {
    "input strides": ((_layout,), ("strides ignored",)),
    "output strides": ((_destination,), ("written as contiguous", "not written")),
    "large size": ((_size,), ("index wraps", "last element wrong", "raises")),
    "edge size": ((_shape,), ("last element wrong", "raises")),
    "one dtype": ((_dtype,), ("imprecise", "last element wrong")),
    "value range": ((_real_range,), ("last element wrong",)),
    "wide integers": ((_integer_range,), ("narrowed", "last element wrong")),
    "scalar operand": ((_number,), ("last element wrong",)),
    "arguments": ((_arguments,), ("last element wrong",)),
    "stray read": ((_layout, _size, _dtype), ("stray read",)),
    "stray write": ((_layout, _size, _dtype), ("stray write",)),
    "abort": ((_layout, _size, _dtype), ("aborts",)),
    "backward": ((_differentiable,), ("gradient halved", "backward raises")),
}


def _effect(name, trigger):
    """With its parameters. An empty result has nothing to change, so that fault raises."""
    if name == "index wraps":
        return name, trigger[2]
    if name == "narrowed":
        narrower = {0: "uint8", 2**15: "int16", 2**24: "float32", 2**31: "int32", 2**53: "float64"}
        return name, narrower[max(trigger[2], 0)]
    return ("raises",) if trigger == ("shape", "empty") else (name,)


def draw_faults(ops, count, seed, kinds=tuple(KINDS)):
    """The kinds take turns."""
    chance, faults = random.Random(seed), []
    while len(faults) < count:
        kind = kinds[len(faults) % len(kinds)]
        triggers, effects = KINDS[kind]
        op = ops[chance.choice(list(ops))]
        operand = chance.randrange(len(op.sample.inputs))
        x = op.sample.inputs[operand]
        if not (trigger := chance.choice(triggers)(chance, op.sample, x)):
            continue
        effect = _effect(chance.choice(effects), trigger)
        turns_on_values = effect[0] in _MISREADINGS or trigger[0] == "range"
        if not turns_on_values or _is_read(op.sample, x):
            faults.append(
                {
                    "kind": kind,
                    "op": op.name,
                    "operand": operand,
                    "trigger": trigger,
                    "effect": effect,
                }
            )
    return faults
