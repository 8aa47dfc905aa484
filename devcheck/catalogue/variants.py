"""A probe with a variant's changes made."""

from collections.abc import Mapping
from typing import Any, TypeVar

from devcheck.catalogue.probe import Probe, Tensor, Variant

_Part = TypeVar("_Part", Probe, Tensor, Variant)


def replaced(part: _Part, **fields: Any) -> _Part:
    """As `dataclasses.replace`, which would take a third of the time of a plan."""
    new = object.__new__(type(part))
    vars(new).update(vars(part), **fields)
    if len(vars(new)) > len(vars(part)):
        raise TypeError(f"a {type(part).__name__} has no field {min(fields.keys() - vars(part))!r}")
    return new


def apply_variant(probe: Probe, variant: Variant) -> Probe:
    inputs, arguments = dict(probe.inputs), dict(probe.arguments)
    for name, change in variant.changes.items():
        if isinstance(change, Tensor):
            inputs[name] = change
        elif name not in inputs:
            arguments[name] = change
        elif change is None:
            del inputs[name]
        elif isinstance(change, int | float):
            del inputs[name]
            arguments[name] = change
        elif isinstance(change, tuple):
            inputs[name] = replaced(inputs[name], shape=change)
        else:
            inputs[name] = replaced(inputs[name], values=change)
    dropped: dict[str, Any] = {}
    if "torch" in variant.replace:
        dropped = {"op": None, "kernel": None, "workarounds": (), "batched": ()}
    elif _ranks(inputs) != _ranks(probe.inputs):
        dropped = {"kernel": None}
    fields = {"inputs": inputs, "arguments": arguments, **dropped, **variant.replace}
    return replaced(probe, **fields)


def _ranks(inputs: Mapping[str, Tensor]) -> dict[str, int]:
    return {name: len(tensor.shape) for name, tensor in inputs.items()}
