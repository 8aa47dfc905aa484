"""Dtypes and variants that the families share."""

import dataclasses
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from devcheck.authoring import FLOATS, INTEGERS, Choices, Domain, Probe, Tensor, Variant
from devcheck.catalogue.probe import Reference
from devcheck.model.runtimes import OUT_OF_TREE

from ._values import LONG, UNIT, every_range

WITH_BOOL = (*FLOATS, *INTEGERS, "bool")
# For an op that only moves elements.
MOVED = (*WITH_BOOL, "complex64")
OTHER_MOVED = ("complex128",)
COMPLEX64 = ("complex64",)

GPUS = ("cuda", "rocm", "mps", "xpu", *OUT_OF_TREE)

# Those in which hard values run by default. The narrow integers have no narrower type to fall into.
_WIDE_DTYPES = (*FLOATS, "int64", "int32")


def torch_only(
    axis: str, changes: Mapping[str, Any], dtypes: Sequence[str] | None = None, **replace: Any
) -> Variant:
    """A variant that the probe's kernel was not written for."""
    return Variant(axis, changes, dtypes, replace={"kernel": None, **replace})


def choices(
    start: Mapping[str, Any] = {}, axis: str = "", /, replace: Mapping[str, Any] = {}, **values: Any
) -> Choices:
    """The record's values and these, from the probe with the changes in `start`."""
    return Choices(values, Variant(axis, start, replace=replace))


def singly(given: Choices) -> Choices:
    return dataclasses.replace(given, pairs=False)


def only(given: Choices, valid: Reference) -> Choices:
    return dataclasses.replace(given, valid=valid)


def widening(x: Tensor) -> Variant:
    """The argument `dtype`, as mixed precision uses it."""
    return Variant(
        "input=float16", {"x": dataclasses.replace(x, dtype="float16"), "dtype": "float32"}
    )


def ranks(*shapes: tuple[int, ...]) -> list[Variant]:
    """Values for `x` with other numbers of dimensions, for which backends have other paths."""
    return [Variant(f"rank={len(shape)}", {"x": shape}) for shape in shapes]


def beside_core(probe: Probe, *given: Choices, **fields: Any) -> Probe:
    """More edge cases for a core probe, all of whose own are core ones."""
    inputs = {name: dataclasses.replace(each, layouts=()) for name, each in probe.inputs.items()}
    usual: dict[str, Any] = {"inputs": inputs, "dtypes": probe.dtypes[:1], "torch": probe.torch}
    return Probe(
        f"{probe.name}.extra",
        op=probe.op,
        arguments=probe.arguments,
        choices=given,
        **(usual | fields),
    )


def wide_dtypes(dtypes: Sequence[str]) -> list[str]:
    return [dtype for dtype in dtypes if dtype in _WIDE_DTYPES] or [dtypes[0]]


def integer_products(inputs: Collection[str]) -> list[Variant]:
    """int64 factors that float64 cannot hold: the first input, then the others. Nothing wraps."""
    first, *others = inputs
    return [
        torch_only(axis, {name: LONG if name in wide else UNIT for name in inputs}, ("int64",))
        for axis, wide in (("values=long", [first]), ("values=long-weights", others))
    ]


def ranges(
    changes: Mapping[str, Any], domain: Callable[[int], Domain] = every_range, **replace: Any
) -> Variant:
    """Each operand that is given a shape takes every range of values. It needs `ROOM` for them.

    Where the bound follows the largest input, the domain is `ladder`.
    """
    ranged = {
        name: Tensor(change, domain(turn)) if isinstance(change, tuple) else change
        for turn, (name, change) in enumerate(changes.items())
    }
    return torch_only("values=range", ranged, ("float32",), **replace)


def long_integers(changes: Mapping[str, Any], **replace: Any) -> Variant:
    return torch_only("values=long", changes, ("int64",), **replace)


def tall(changes: Mapping[str, Any]) -> Variant:
    """A first dimension past 2^16, in float16, beside a `size=large` that is long in its last."""
    return Variant("size=tall", changes, ("float16",))


def medium(
    changes: Mapping[str, Any], dtypes: Sequence[str] = FLOATS, full: bool = False
) -> Variant:
    """A size just past 2^15. It runs in float16, since the larger one runs in float32."""
    chosen = "float16" if "float16" in dtypes else dtypes[min(1, len(dtypes) - 1)]
    return Variant("size=medium", changes, (chosen,), full=full)


# The value that hides logits, which a backend may pass through a type that cannot hold it.
MASKING = torch_only("value=-inf", {"value": -math.inf}, ("float16",))
