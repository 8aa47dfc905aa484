"""Probes of ops that work on each element alone, with the sizes and values that all meet."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from devcheck.authoring import FLOATS, Probe, Tensor, Variant, values
from devcheck.catalogue.probe import Values

from ._axes import choices, medium, ranges, torch_only, wide_dtypes
from ._values import (
    ORDINARY,
    PAST_15_BITS,
    PAST_16_BITS,
    SPECIAL,
    WELL_PAST_16_BITS,
    WIDE,
    with_ladder,
)

SHAPE = (7, 9)
# Room for every value that a domain draws, in rows that vector loads take whole.
_ROOMY = (8, 64)


def pointwise(
    name: str,
    torch: str | None,
    op: str | None,
    *,
    inputs: Mapping[str, Values | Tensor],
    hard: Mapping[str, Values],
    ranged: Mapping[str, Values] | None = None,
    dtypes: Sequence[str] = FLOATS,
    variants: Sequence[Variant] = (),
    **fields: Any,
) -> Probe:
    """`inputs` all have one shape. `hard` has the values of the variant `values=wide`.

    If those leave out a range, `ranged` adds `values=range`, and has any operands that cannot
    take them all.
    """
    tensors = {
        each: given if isinstance(given, Tensor) else Tensor(SHAPE, given)
        for each, given in inputs.items()
    }
    first = next(iter(tensors))

    def shaped(*shape: int) -> dict[str, Any]:
        return dict.fromkeys(tensors, shape)

    wide = {
        each: Tensor(
            _ROOMY,
            with_ladder(hard.get(each, tensor.values), 1 if each == first else -1),
            tensor.dtype,
            tensor.written,
        )
        for each, tensor in tensors.items()
    }
    images = {
        each: Tensor(
            (2, 3, 4, 5),
            tensor.values,
            tensor.dtype,
            tensor.written,
            layouts=("channels_last",) if each == first else (),
        )
        for each, tensor in tensors.items()
    }
    shared = [
        Variant("size=empty", shaped(0, 9)),
        Variant("size=scalar", shaped()),
        # The large size is past both limits, in its first dimension and in its last.
        medium(shaped(PAST_15_BITS, 1), dtypes, full=True),
        Variant("size=large", shaped(WELL_PAST_16_BITS)),
        Variant("shape=image", images, dtypes[:1], strided=True, full=len(tensors) > 1),
        Variant("values=wide", wide, wide_dtypes(dtypes)),
    ]
    if ranged is not None:
        given = {each: Tensor(_ROOMY, domain) for each, domain in ranged.items()}
        shared.append(ranges(shaped(*_ROOMY) | given))
    if (kernel := fields.get("kernel")) is not None:
        matrix = Variant("size=large", shaped(1, PAST_16_BITS))
        fields["kernel"] = dataclasses.replace(kernel, variants=[matrix, *kernel.variants])
    fields.setdefault("choices", [choices()])
    return Probe(
        name,
        tensors,
        torch,
        op=op,
        dtypes=dtypes,
        variants=[*shared, *variants],
        **fields,
    )


def unary(
    name: str,
    *,
    x: Values | Tensor = ORDINARY,
    hard: Values = WIDE,
    special: bool = True,
    variants: Sequence[Variant] = (),
    **fields: Any,
) -> Probe:
    """`torch.name(x)`, in place and with `out` too. `special` adds infinities and NaN."""
    usual: dict[str, Any] = {
        "torch": f"torch.{name}(x)",
        "inplace": f"x.{name}_()",
        "out": f"torch.{name}(x, out=out)",
        "backward": ("x",),
        "batched": ("x",),
        "op": f"{name.replace('.', '_')}(x)",
    }
    extra = [torch_only("values=special", {"x": SPECIAL}, ("float32",))] if special else []
    return pointwise(
        name,
        inputs={"x": x},
        hard={"x": hard},
        variants=[*extra, *variants],
        **(usual | fields),
    )


def binary(
    name: str,
    *,
    x: Values = ORDINARY,
    y: Values = ORDINARY,
    hard: tuple[Values, Values] = (WIDE, WIDE),
    special: bool = True,
    scalar: float | None = 3,
    scalars: Sequence[float] = (0, -2),
    dtypes: Sequence[str] = FLOATS,
    variants: Sequence[Variant] = (),
    **fields: Any,
) -> Probe:
    """`torch.name(x, y)`. `scalar` and `scalars` are Python numbers to try as `y`."""
    usual: dict[str, Any] = {
        "torch": f"torch.{name}(x, y)",
        "inplace": f"x.{name}_(y)",
        "out": f"torch.{name}(x, y, out=out)",
        "backward": ("x", "y"),
        "batched": ("x", "y"),
        "op": f"{name}(x, y)",
    }
    extra = [Variant("shape=broadcast", {"x": (3, 7, 1), "y": (9,)})]
    if scalar is not None:
        chosen = [dtype for dtype in dtypes if dtype in ("float32", "int32")] or None
        extra.append(Variant("other=scalar", {"y": scalar}, chosen))
        usual["choices"] = [choices(y=[Variant(f"other={n}", {"y": n}) for n in scalars])]
    if special:
        # Their periods have no common factor, so every pair meets.
        others = values(np.inf, 2, -np.inf, np.nan, 0, -1)
        extra.append(torch_only("values=special", {"x": SPECIAL, "y": others}, ("float32",)))
    return pointwise(
        name,
        inputs={"x": x, "y": y},
        hard={"x": hard[0], "y": hard[1]},
        dtypes=dtypes,
        variants=[*extra, *variants],
        **(usual | fields),
    )
