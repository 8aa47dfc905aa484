"""Loss functions: each element's loss, and then their mean."""

from collections.abc import Mapping, Sequence
from typing import Any

from devcheck.authoring import (
    FLOATS,
    SIGNED,
    Choices,
    Probe,
    Tensor,
    Variant,
    ending_in,
    uniform,
    values,
    whole,
)

from ._axes import choices, long_integers, medium, ranges, torch_only
from ._pointwise import pointwise
from ._values import LONG, ORDINARY, PAST_15_BITS, PAST_16_BITS, POSITIVE_RANGE, geometric, spread

_PROBABILITY = uniform(0.02, 0.98)
_SQUARABLE = spread(0.45)
_IGNORED = -100
_WEIGHTS = [Tensor((9,), uniform(0.25, 2))]
_REDUCTION_NUMBER = "('none', 'mean', 'sum').index(reduction)"


def _reducing(
    call: str, op: str, start: Mapping[str, Any] = {}, /, **values: Sequence[Any]
) -> Choices:
    """`op` has a place for the reduction, which aten numbers."""
    fields = {"torch": f"F.{call[:-1]}, reduction=reduction)", "op": op.format(_REDUCTION_NUMBER)}
    return choices({"reduction": "none", **start}, "", fields, reduction=["mean", "sum"], **values)


def _loss(
    name: str,
    *,
    x: Any = ORDINARY,
    y: Any = ORDINARY,
    hard: Any = _SQUARABLE,
    others: Mapping[str, Sequence[Any]] = {},
    reducing: Choices | None = None,
    variants: Sequence[Variant] = (),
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
        choices=[reducing or _reducing(f"{name}(x, y)", f"{name}(x, y, reduction={{}})", **others)],
        variants=[
            torch_only("reduction=mean", {}, FLOATS, **mean),
            Variant("reduction=mean,size=large", large, ("float32",), full=True, replace=mean),
            *variants,
        ],
        **fields,
    )


def _weighted_entropy() -> Choices:
    """What `F.binary_cross_entropy` does, without its slow import of sympy."""
    call = f"binary_cross_entropy(x, y, {{}}, {_REDUCTION_NUMBER})"
    expanded = "None if weight is None else weight.expand_as(y)"
    fields = {"torch": f"torch.ops.aten.{call.format(expanded)}", "op": call.format("weight")}
    start = {"reduction": "none", "weight": None}
    return choices(start, "", fields, reduction=["mean", "sum"], weight=_WEIGHTS)


POINTWISE = [
    _loss("mse_loss"),
    _loss(
        "l1_loss",
        dtypes=(*FLOATS, "int64"),
        rare_dtypes=SIGNED,
        variants=[long_integers({"x": LONG, "y": LONG})],
    ),
    _loss("smooth_l1_loss", others={"beta": [0.0, 2.5]}),
    _loss("huber_loss", others={"delta": [2.5]}, full=True),
    _loss(
        "binary_cross_entropy",
        x=_PROBABILITY,
        y=_PROBABILITY,
        hard=geometric(1e-4, 0.99),
        reducing=_weighted_entropy(),
    ),
    _loss(
        "binary_cross_entropy_with_logits",
        y=_PROBABILITY,
        others=dict.fromkeys(("weight", "pos_weight"), _WEIGHTS),
    ),
    _loss("kl_div", y=_PROBABILITY, ranged={"x": uniform(-4, -1), "y": POSITIVE_RANGE}),
    _loss("soft_margin_loss", y=values(1, -1), hard=uniform(-10, 10), full=True),
]


def _classification(name: str, op: str, *more: Choices, **others: Sequence[Any]) -> Probe:
    """`op` has a place for the reduction."""

    def sized(rows: int, classes: int) -> dict[str, Tensor]:
        target = ending_in(whole(0, classes - 1), classes - 1)
        return {"x": Tensor((rows, classes)), "target": Tensor((rows,), target, "int64")}

    return Probe(
        name,
        inputs=sized(7, 33),
        torch=f'F.{name}(x, target, reduction="none")',
        op=op.format(0),
        choices=[
            _reducing(
                f"{name}(x, target)",
                op,
                {"x": (7, 9), "target": values(3, 0, 8, 5, 3)},
                weight=_WEIGHTS,
                ignore_index=[0, 3],
                x=[Variant("shape=image", {"x": (2, 9, 3, 4), "target": (2, 3, 4)})],
                **others,
            ),
            *more,
        ],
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
            ranges({**sized(8, 32), "x": (8, 32)}),
        ],
    )


CLASSIFICATION = [
    _classification(
        "cross_entropy",
        "cross_entropy_loss(x, target, reduction={})",
        choices(
            {"x": (7, 9), "target": Tensor((7, 9), uniform(0, 0.25))},
            "target=shares",
            {"torch": "F.cross_entropy(x, target)", "op": "cross_entropy_loss(x, target)"},
            weight=_WEIGHTS,
            label_smoothing=[0.25],
            reduction=(),
            ignore_index=(),
        ),
        label_smoothing=[0.25],
    ),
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
