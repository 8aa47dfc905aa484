"""Optimiser steps, and the multi-tensor ops that they are made of.

`torch.optim` takes a second or more to load, so a default scan calls its kernels directly.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from devcheck.authoring import FLOATS, SIGNED, Array, Probe, Tensor, Tolerance, Variant, values

from ._axes import choices, long_integers, ranges
from ._values import (
    LONG,
    NONZERO,
    ORDINARY,
    PAST_16_BITS,
    POSITIVE,
    POSITIVE_RANGE,
    every_range,
    ladder,
    positive_spread,
    spread,
)

_SHAPE = (8, 9)
_HARD = spread(0.6)
_RATE = 0.125
_DECAY = 0.5


def _sizes(names: Any) -> list[Variant]:
    return [
        Variant("size=empty", dict.fromkeys(names, (0, 9))),
        Variant("size=scalar", dict.fromkeys(names, ())),
        # Multi-tensor kernels work in chunks of 2^16 elements.
        Variant("size=large", dict.fromkeys(names, (PAST_16_BITS,))),
    ]


def _foreach(
    name: str,
    rest: str,
    *,
    usual: float | None = None,
    hard: Any = _HARD,
    x: Any = ORDINARY,
    variants: Sequence[Variant] = (),
    **others: Any,
) -> Probe:
    """In place, on `x` and a copy, with each other input twice. `rest` may name `number`."""
    inputs = {
        "x": Tensor(_SHAPE, x, written=True),
        **{each: Tensor(_SHAPE, given) for each, given in others.items()},
    }
    wide = {each: Tensor((8, 16), spread(0.3)) for each in others}
    wide["x"] = Tensor((8, 16), hard, written=True)
    first = Tensor((8, 24), POSITIVE_RANGE if x is POSITIVE else every_range(), written=True)
    ranged = {"x": first, **dict.fromkeys(others, (8, 24))}
    lists = "".join(f", [{each}, {each}]" for each in others)
    # A second tensor of another shape, with other values.
    uneven = {each: replace(tensor, layouts=()) for each, tensor in inputs.items()}
    uneven |= {f"{each}2": replace(tensor, shape=(5,)) for each, tensor in uneven.items()}
    uneven["x2"] = replace(uneven["x2"], layouts=("sliced",))
    pairs = ", ".join(f"[{each}, {each}2]" for each in inputs) + rest
    fields = {"torch": f"torch._foreach_{name}_({pairs})\nx, x2", "op": f"_foreach_{name}({pairs})"}
    variants = [*variants, Variant("tensors=uneven", uneven, strided=True, replace=fields)]
    return Probe(
        f"_foreach_{name}_",
        inputs,
        f"both = [x, x.clone()]\ntorch._foreach_{name}_(both{lists}{rest})\ntuple(both)",
        op=f"_foreach_{name}([x, x]{lists}{rest})",
        arguments={} if usual is None else {"number": usual},
        choices=[] if usual is None else [choices(number=[0, -4 * usual])],
        rare_dtypes=("complex64",),
        variants=[*_sizes(inputs), Variant("values=wide", wide, FLOATS), ranges(ranged), *variants],
    )


MULTI_TENSOR = [
    _foreach("add", ", alpha=number", usual=-0.5, y=ORDINARY),
    _foreach("mul", ", number", usual=0.75),
    _foreach("div", "", y=NONZERO),
    _foreach("sqrt", "", x=POSITIVE, hard=positive_spread(0.9)),
    _foreach("lerp", ", number", usual=0.125, y=ORDINARY),
    _foreach(
        "addcmul",
        ", number",
        usual=0.25,
        y=ORDINARY,
        z=ORDINARY,
        variants=[
            long_integers(
                {"x": LONG, "y": values(2**55 + 1, -1), "z": values(-1, 2**55 + 1), "number": 3}
            ),
            Variant("number=3", {"number": 3}, SIGNED[1:]),
        ],
    ),
    _foreach("addcdiv", ", number", usual=-0.5, y=ORDINARY, z=NONZERO),
    Probe(
        "_foreach_norm",
        inputs={"x": Tensor(_SHAPE)},
        torch="tuple(torch._foreach_norm([x, x]))",
        op="_foreach_norm([x, x])",
        choices=[
            choices(
                {"order": 2},
                replace={
                    "torch": "tuple(torch._foreach_norm([x, x], order))",
                    "op": "_foreach_norm([x, x], order)",
                },
                order=[0, 1, -1, math.inf],
                dim=(),
                keepdim=(),
            ),
            choices(
                {"order": 2, "x": Tensor(_SHAPE, NONZERO, "float16")},
                "input=float16",
                {
                    "torch": "tuple(torch._foreach_norm([x, x], order, dtype=torch.float32))",
                    "op": "_foreach_norm([x, x], order)",
                },
                order=[1, -1],
                dim=(),
                keepdim=(),
            ),
        ],
        variants=[
            *_sizes("x"),
            Variant("values=wide", {"x": spread(0.4)}, FLOATS),
            ranges({"x": (8, 24)}, ladder),
        ],
    ),
]


def _adam_moves(gradient: Array) -> Any:
    """Two steps with one gradient: each corrected average is the gradient, or its square."""
    return _RATE * gradient / (abs(gradient) + 1e-8)


def _adamw(
    x: Array, gradient: Array, maximize: bool = False, weight_decay: float = _DECAY
) -> Array:
    """With one gradient the average of squares only grows, so `amsgrad` changes nothing."""
    for _ in range(2):
        x = x * (1 - _RATE * weight_decay) - _adam_moves(-gradient if maximize else gradient)
    return x


# The bias correction is 1 - beta^step, which loses digits, and may be worked out in float32.
_STEPPED = Tolerance(
    ulps=16, stored=6, scale=lambda x, gradient: abs(x) + abs(gradient) / 4, absolute=2e-6
)


def _optimiser(name: str, options: str, reference: Any, fused: bool = False) -> Probe:
    def steps(how: str) -> str:
        return f"""
            weight = torch.nn.Parameter(x)
            weight.grad = gradient
            optimiser = torch.optim.{name}([weight], lr={_RATE}{options}, {how})
            optimiser.step()
            optimiser.step()
            x
        """

    dense = {
        "x": Tensor(_SHAPE, written=True, layouts=()),
        "gradient": Tensor(_SHAPE, NONZERO, layouts=()),
    }
    return Probe(
        f"optim.{name}",
        inputs={"x": Tensor(_SHAPE, written=True), "gradient": Tensor(_SHAPE, NONZERO)},
        torch=steps("foreach=False"),
        reference=reference,
        tolerance=_STEPPED,
        variants=[
            Variant(
                "implementation=foreach", strided=True, replace={"torch": steps("foreach=True")}
            ),
            *(
                [Variant("implementation=fused", dense, replace={"torch": steps("fused=True")})]
                if fused
                else []
            ),
            *_sizes(dense),
        ],
        full=True,
    )


_BETAS = ", betas=(0.5, 0.75)"
_FUSED_STEPS = f"""
state = [torch.zeros_like(x)], [torch.zeros_like(x)], [torch.zeros_like(x)] if amsgrad else []
options = dict(lr={_RATE}, beta1=0.5, beta2=0.75, weight_decay=weight_decay, eps=1e-8)
options.update(amsgrad=amsgrad, maximize=maximize)
for step in (1.0, 2.0):
    steps = [torch.tensor(step, device=device)]
    torch._fused_adamw_([x], [gradient], *state, steps, **options)
"""

OPTIMISERS = [
    _optimiser("SGD", ", momentum=0.5", lambda x, gradient: x - 2.5 * _RATE * gradient),
    _optimiser("Adam", _BETAS, lambda x, gradient: x - 2 * _adam_moves(gradient)),
    _optimiser("AdamW", f"{_BETAS}, weight_decay={_DECAY}", _adamw, fused=True),
    _optimiser(
        "RMSprop",
        ", alpha=0.75",
        lambda x, gradient: x - _adam_moves(gradient) * (0.25**-0.5 + 0.4375**-0.5),
    ),
    _optimiser("Adagrad", "", lambda x, gradient: x - _adam_moves(gradient) * (1 + 0.5**0.5)),
    Probe(
        "_fused_adamw_",
        # It asks for dense tensors that are all laid out alike.
        inputs={
            "x": Tensor(_SHAPE, written=True, layouts=("offset",)),
            "gradient": Tensor(_SHAPE, NONZERO, layouts=("offset",)),
        },
        torch=f"{_FUSED_STEPS}x",
        arguments={"amsgrad": False, "maximize": False, "weight_decay": _DECAY},
        choices=[choices(amsgrad=[True], maximize=[True], weight_decay=[0.0])],
        reference=_adamw,
        tolerance=_STEPPED,
        variants=[
            *_sizes(("x", "gradient")),
            Variant("values=wide", {"x": spread(0.9)}, FLOATS),
            ranges({"x": Tensor((8, 24), every_range(), written=True), "gradient": (8, 24)}),
            # As the weights of a channels-last model are: dense, and not contiguous.
            Variant(
                "order=permuted",
                replace={"torch": f"x, gradient = x.t(), gradient.t(){_FUSED_STEPS}x.t()"},
            ),
        ],
    ),
]
