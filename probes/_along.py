"""Probes of ops that work along one dimension, with the sizes and values that all of them meet."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

from devcheck.authoring import FLOATS, Choices, Probe, Tensor, Variant, ending_in, whole
from devcheck.catalogue.probe import Values
from devcheck.ops.parts import ROUNDED

from ._axes import choices, medium, singly, torch_only, wide_dtypes, widening
from ._values import ORDINARY, PAST_15_BITS, PAST_16_BITS, WIDE, untied, with_ladder

_SHAPE = (7, 33)
_BLOCK = (3, 7, 11)
IMAGE = (2, 3, 4, 5)
_EVEN_SHAPE = (16, 32)
UNTIED = untied(math.prod(_SHAPE))
# Sums of small whole numbers are exact in any order. The last ones show an op that stops early.
COUNTABLE = ending_in(whole(-1, 2), -99, 100)
INDEXED = (None, "int64")


def along_dimension(
    name: str,
    *,
    x: Values = ORDINARY,
    hard: Values = WIDE,
    long: Values = COUNTABLE,
    exact_when_long: bool = False,
    many: Values | None = None,
    dtypes: Sequence[str] = FLOATS,
    arguments: Mapping[str, Any] = {},
    variants: Sequence[Variant] = (),
    others: Mapping[str, Sequence[Any]] = {},
    widens: bool = False,
    several: bool = False,
    more: Sequence[Choices] = (),
    **fields: Any,
) -> Probe:
    """`torch.name(x, dim)`. `long` has the values of one long row, `many` of many short ones.

    `others` has values for its arguments. `widens` says that it takes a `dtype`, and `several`
    that it takes a list of dimensions.
    """
    block = Tensor(_BLOCK, x)
    own: dict[str, Any] = {"x": [widening(block)] * widens, **others}
    dims = [-1, *[(2, 3), (-1, 0, 2)] * several]
    image = singly(choices({"x": IMAGE}, "shape=image", dim=dims))
    usual: dict[str, Any] = {
        "torch": f"torch.{name}(x, dim)",
        "op": f"{name}(x, dim)",
        "out": f"torch.{name}(x, dim, out=out)",
        "backward": ("x",),
        "choices": [choices({"x": block}, **own), *more, image],
    }
    exact = {"tolerance": ROUNDED} if exact_when_long else {}
    shared = [
        torch_only("dim=first", {"dim": 0}),
        Variant("dim=middle", {"x": _BLOCK, "dim": -2}),
        Variant("size=empty", {"x": (0, 33)}),
        dataclasses.replace(medium({"x": Tensor((1, PAST_15_BITS), long)}, dtypes), replace=exact),
        Variant("size=wide", {"x": Tensor((1, PAST_16_BITS), long)}, replace=exact),
        Variant("size=tall", {"x": Tensor((PAST_16_BITS, 2), many or x)}),
        Variant("values=wide", {"x": Tensor(_EVEN_SHAPE, with_ladder(hard))}, wide_dtypes(dtypes)),
    ]
    return Probe(
        name,
        inputs={"x": Tensor(_SHAPE, x)},
        arguments={"dim": 1, **arguments},
        dtypes=dtypes,
        variants=[*shared, *variants],
        **(usual | fields),
    )
