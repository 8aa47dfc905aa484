"""Loss functions: each element's loss, and then their mean."""

from typing import Any

from devcheck.authoring import (
    FLOATS,
    SIGNED,
    Probe,
    Tensor,
    Variant,
    ending_in,
    uniform,
    values,
    whole,
)

from ._axes import medium, torch_only
from ._pointwise import pointwise
from ._values import ORDINARY, PAST_15_BITS, PAST_16_BITS, geometric, spread

_PROBABILITY = uniform(0.02, 0.98)
_SQUARABLE = spread(0.45)
_IGNORED = -100


def _loss(
    name: str,
    *,
    x: Any = ORDINARY,
    y: Any = ORDINARY,
    hard: Any = _SQUARABLE,
    **fields: Any,
) -> Probe:
    mean = {"torch": f"F.{name}(x, y)", "op": f"{name}(x, y)"}
    large = dict.fromkeys("xy", (1, PAST_16_BITS))
    return pointwise(
        name,
        f'F.{name}(x, y, reduction="none")',
        f"{name}(x, y, reduction=0)",
        inputs={"x": x, "y": y},
        hard={"x": hard, "y": hard if y is ORDINARY else y},
        backward=("x",),
        batched=("x", "y"),
        variants=[
            torch_only("reduction=mean", {}, FLOATS, **mean),
            Variant("reduction=mean,size=large", large, ("float32",), full=True, replace=mean),
        ],
        **fields,
    )


POINTWISE = [
    _loss("mse_loss"),
    _loss("l1_loss", cpu_dtypes=SIGNED),
    _loss("smooth_l1_loss"),
    _loss("huber_loss", full=True),
    _loss("binary_cross_entropy", x=_PROBABILITY, y=_PROBABILITY, hard=geometric(1e-4, 0.99)),
    _loss("binary_cross_entropy_with_logits", y=_PROBABILITY),
    _loss("kl_div", y=_PROBABILITY),
    _loss("soft_margin_loss", y=values(1, -1), hard=uniform(-10, 10), full=True),
]


def _classification(name: str, op: str) -> Probe:
    """`op` has a place for the reduction."""

    def sized(rows: int, classes: int) -> dict[str, Tensor]:
        target = ending_in(whole(0, classes - 1), classes - 1)
        return {"x": Tensor((rows, classes)), "target": Tensor((rows,), target, "int64")}

    return Probe(
        name,
        inputs=sized(7, 33),
        torch=f'F.{name}(x, target, reduction="none")',
        op=op.format(0),
        backward=("x",),
        batched=("x", "target"),
        variants=[
            torch_only(
                "reduction=mean",
                {"target": values(3, _IGNORED, 32, 0)},
                FLOATS,
                torch=f"F.{name}(x, target)",
                op=op.format(1),
            ),
            Variant("size=empty", sized(0, 33)),
            medium(sized(1, PAST_15_BITS)),
            Variant("size=wide", sized(1, PAST_16_BITS)),
            Variant("size=tall", sized(PAST_16_BITS, 2)),
            Variant("values=wide", {"x": spread(0.9)}, FLOATS),
        ],
    )


CLASSIFICATION = [
    _classification("cross_entropy", "cross_entropy_loss(x, target, reduction={})"),
    _classification("nll_loss", "nll_loss_forward(x, target, reduction={})[0]"),
    Probe(
        "ctc_loss",
        inputs={"x": Tensor((12, 2, 5)), "target": Tensor((2, 4), whole(1, 4), "int64")},
        torch='F.ctc_loss(x.log_softmax(2), target, [12, 10], [4, 3], reduction="none")',
        dtypes=("float32",),
        backward=("x",),
        full=True,
    ),
]
