"""Optimiser steps, and the multi-tensor ops that they are made of.

`torch.optim` takes a second or more to load, so a default scan calls its kernels directly.
"""

from typing import Any

from devcheck.authoring import FLOATS, Array, Probe, Tensor, Tolerance, Variant

from ._values import (
    NONZERO,
    ORDINARY,
    PAST_16_BITS,
    POSITIVE,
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
    hard: Any = _HARD,
    x: Any = ORDINARY,
    **others: Any,
) -> Probe:
    """In place, on lists of two tensors: each input, and a copy of it."""
    inputs = {
        "x": Tensor(_SHAPE, x, written=True),
        **{each: Tensor(_SHAPE, given) for each, given in others.items()},
    }
    wide = {each: Tensor((8, 16), spread(0.3)) for each in others}
    wide["x"] = Tensor((8, 16), hard, written=True)
    lists = "".join(f", [{each}, {each}.clone()]" for each in others)
    return Probe(
        f"_foreach_{name}_",
        inputs,
        f"both = [x, x.clone()]\ntorch._foreach_{name}_(both{lists}{rest})\ntuple(both)",
        op=f"_foreach_{name}([x, x]{lists.replace('.clone()', '')}{rest})",
        cpu_dtypes=("complex64",),
        variants=[*_sizes(inputs), Variant("values=wide", wide, FLOATS)],
    )


MULTI_TENSOR = [
    _foreach("add", ", alpha=-0.5", y=ORDINARY),
    _foreach("mul", ", 0.75"),
    _foreach("div", "", y=NONZERO),
    _foreach("sqrt", "", x=POSITIVE, hard=positive_spread(0.9)),
    _foreach("lerp", ", 0.125", y=ORDINARY),
    _foreach("addcmul", ", 0.25", y=ORDINARY, z=ORDINARY),
    _foreach("addcdiv", ", -0.5", y=ORDINARY, z=NONZERO),
    Probe(
        "_foreach_norm",
        inputs={"x": Tensor(_SHAPE)},
        torch="tuple(torch._foreach_norm([x, x.clone()]))",
        op="_foreach_norm([x, x])",
        variants=[*_sizes("x"), Variant("values=wide", {"x": spread(0.4)}, FLOATS)],
    ),
]


def _adam_moves(gradient: Array) -> Any:
    """Two steps with one gradient: each corrected average is the gradient, or its square."""
    return _RATE * gradient / (abs(gradient) + 1e-8)


def _adamw(x: Array, gradient: Array) -> Array:
    for _ in range(2):
        x = x * (1 - _RATE * _DECAY) - _adam_moves(gradient)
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
state = [torch.zeros_like(x)], [torch.zeros_like(x)], []
options = dict(lr={_RATE}, beta1=0.5, beta2=0.75, weight_decay={_DECAY}, eps=1e-8)
options.update(amsgrad=False, maximize=False)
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
        reference=_adamw,
        tolerance=_STEPPED,
        variants=[
            *_sizes(("x", "gradient")),
            Variant("values=wide", {"x": spread(0.9)}, FLOATS),
            # As the weights of a channels-last model are: dense, and not contiguous.
            Variant(
                "order=permuted",
                replace={"torch": f"x, gradient = x.t(), gradient.t(){_FUSED_STEPS}x.t()"},
            ),
        ],
    ),
]
