"""One step of each fused optimiser from a state that is under way. All that it writes is judged."""

from collections.abc import Mapping, Sequence
from typing import Any

from devcheck.authoring import Probe, Tensor, Variant, values

from ._brief import brief
from ._values import ORDINARY, POSITIVE

_RATES = "lr=0.125, weight_decay=0.25"
_STEP = {"steps": Tensor((), values(3), "float32")}


def _fused(
    name: str,
    state: Mapping[str, Any],
    options: str,
    modes: Mapping[str, Sequence[Any]],
    **fields: Any,
) -> Probe:
    """`state` is by the names of the op's lists. It asks that all be dense, and laid out alike."""
    written = {
        each: Tensor((7, 33), given, written=True, layouts=("offset",) * (each == "x"))
        for each, given in {"x": ORDINARY, "grads": ORDINARY, **state}.items()
    }
    steps = {} if name == "sgd" else _STEP
    lists = ", ".join(f"{each}=[{each}]" for each in ["grads", *state])
    rest = ", ".join([lists, *["state_steps=[steps]"] * len(steps), _RATES, options])
    rest += "".join(f", {each}={each}" for each in modes)

    def called(more: str = "") -> dict[str, Any]:
        return {
            "torch": f"torch._fused_{name}_([x], {rest}{more})\n{', '.join(written)}",
            "op": f"_fused_{name}(self=[x], {rest}{more})",
        }

    # As a gradient scaler calls it. After an overflow, the step must change nothing.
    scaled = [
        Variant(
            f"grad_scale=given,found_inf={found}",
            {
                "scale": Tensor((), values(8), "float32"),
                "found": Tensor((), values(found), "float32"),
            },
            replace=called(", grad_scale=scale, found_inf=found"),
        )
        for found in (0, 1)
    ]
    return brief(
        f"_fused_{name}_",
        **called(),
        inputs=written | steps,
        modes=modes,
        variants=scaled,
        **fields,
    )


_MAXIMIZE = {"maximize": (False, True)}

PROBES = [
    _fused(
        "adam",
        {"exp_avgs": ORDINARY, "exp_avg_sqs": POSITIVE, "max_exp_avg_sqs": POSITIVE},
        "beta1=0.5, beta2=0.75, eps=1e-8, amsgrad=True",
        _MAXIMIZE,
    ),
    _fused(
        "sgd",
        {"momentum_buffer_list": ORDINARY},
        "momentum=0.5, dampening=0.0",
        {"nesterov": (False, True), "is_first_step": (False, True), **_MAXIMIZE},
    ),
    _fused("adagrad", {"state_sums": POSITIVE}, "lr_decay=0.5, eps=1e-8", _MAXIMIZE, full=True),
]
