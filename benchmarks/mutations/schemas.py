"""The kinds of value that torch takes for each argument of an op, found from its schemas.

python -m benchmarks.mutations.schemas     # those that no default case on a GPU has
"""

import warnings

import torch

from benchmarks.mutations.plant import aten_call, mapped, tensors_in
from benchmarks.mutations.survey import calls_of, main_call, on_gpus
from devcheck.model.result import case_axes

# They say where a result is put, or draw its random numbers, or are hints that change nothing.
_NOT_VALUES = {
    *("self", "device", "layout", "pin_memory", "generator", "non_blocking", "implicit"),
    *("cudnn_enable", "cudnn_enabled", "sparse", "sparse_grad", "path", "names"),
    # An older name for `correction`.
    "unbiased",
}
_MODES = (
    *("floor", "trunc", "none", "tanh", "same", "valid", "left", "right", "ortho", "forward"),
    *("sum", "prod", "mean", "amax", "amin", "add", "multiply"),
    *("constant", "reflect", "replicate", "circular"),
)


def accepted(call):
    """For each argument and kind of value that torch takes in this call, such a value."""
    found = {}
    for name, types in _parameters(call.packet).items():
        for kind, value in (each for type_ in types for each in _candidates(call, name, type_)):
            if (name, kind) not in found and takes(call, {name: value}):
                found[name, kind] = value
    return found


def takes(call, changes):
    """Whether it then gives finite numbers."""
    given = mapped({**call.given, **changes}, torch.clone)
    try:
        results = tensors_in(call.packet(**given)) or tensors_in(given)[:1]
    except (RuntimeError, IndexError, TypeError, ValueError):
        return False
    # A new tensor holds whatever its memory held before.
    is_unset = "empty" in call.name
    return all(each.numel() and (is_unset or each.isfinite().all()) for each in results)


def _parameters(packet):
    """Each argument's types, in all overloads."""
    types = {}
    for overload in packet.overloads():
        for argument in getattr(packet, overload)._schema.arguments:
            if argument.name not in _NOT_VALUES and not argument.is_out:
                types.setdefault(argument.name, {})[str(argument.real_type)] = None
    return types


def _candidates(call, name, type_):
    usual = call.values.get(name)
    if name in ("dtype", "memory_format"):
        given = torch.float32 if name == "dtype" else torch.contiguous_format
        yield from [("given", given)] * (usual is None)
        return
    if type_.startswith("Optional["):
        yield "absent", None
        type_ = type_.removeprefix("Optional[")[:-1]
    if type_ == "bool":
        yield from (("true", True), ("false", False))
    elif type_ == "str":
        yield from ((f"={mode}", mode) for mode in _MODES)
    elif name == "reduction" or name.endswith("_mode"):
        yield from ((f"={mode}", mode) for mode in range(3))
    elif type_ in ("int", "SymInt", "float", "number"):
        yield from (("zero", 0), ("negative", -1), ("positive", 2), ("positive", 0.5))
    elif type_ in ("List[int]", "List[SymInt]"):
        yield from _lists(name, list(usual) if isinstance(usual, list | tuple) and usual else [1])
    elif usual is None and type_ == "Tensor" and call.is_optional(name):
        for x in tensors_in(call.given)[:1]:
            shapes = (x.shape, *([size] for size in x.shape), x.shape[-2:-1] * 2)
            yield from (("given", torch.ones(shape, dtype=x.dtype)) for shape in shapes)


def _lists(name, usual):
    for kind, entry in (("zero", 0), ("negative", -1)):
        yield kind, [*usual[:-1], entry]
    if name.startswith("dim"):
        yield "several", [0, 1]
    elif len(usual) > 1:
        yield "uneven", [*usual[:-1], usual[0] + 1]


def unmet():
    """As `op.argument:kind`."""
    possible, seen = set(), {}
    for name, checks in on_gpus().items():
        # Sizes and forms change no argument, and take long.
        small = [c for c in checks if not {"size", "form"} & set(case_axes(c.id))]
        by_call = {(c.torch, repr(c.arguments), len(c.operands)): c for c in reversed(small)}
        traces = [calls_of(check) for check in (checks[0], *by_call.values())]
        for call in filter(None, (aten_call(each) for trace in traces for each in trace)):
            seen.setdefault(call.name, []).append(call)
        main = main_call(name, traces[0])
        if call := main and aten_call(main):
            possible |= {(call.name, *each) for each in accepted(call)}
    return sorted(
        f"{op}.{name}:{kind}"
        for op, name, kind in possible
        if not any(call.has(name, kind) for call in seen[op])
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    print(*unmet(), sep="\n")
