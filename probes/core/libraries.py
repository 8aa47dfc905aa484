"""A few plain cases through each of a vendor's libraries, any of which can fail alone."""

import dataclasses
import math
from typing import Any

from devcheck.authoring import Array, Probe, Tensor, Tolerance, uniform
from devcheck.ops.families.attention import softmax
from devcheck.ops.families.convolution import Windows

from ..attention import PROBES as ATTENTION
from ..convolution import CONVOLUTIONS
from ..reductions import SOFTMAX

# cuDNN builds a plan for each new dtype, so bfloat16 is left to the default scan.
_DTYPES = ("float32", "float16")


def _plain(name: str, probe: Probe) -> Probe:
    inputs = {key: dataclasses.replace(each, layouts=()) for key, each in probe.inputs.items()}
    return Probe(
        name, inputs, probe.torch, op=probe.op, arguments=probe.arguments, dtypes=_DTYPES, core=True
    )


def _gradients(x: Array, filters: Array, weight: Array) -> tuple[Any, Any]:
    patches = Windows((3, 3), 1, 1).patches(x).transpose(0, 3, 4, 1, 2).reshape(-1, filters[0].size)
    hidden = patches @ filters.reshape(len(filters), -1).T
    shares = softmax(hidden @ weight.T, 1)
    first = shares[:, :1]
    of_logits = -first * shares
    of_logits[:, :1] += first
    return ((of_logits @ weight).T @ patches).reshape(filters.shape), of_logits.T @ hidden


_IMAGES = (2, 4, 7, 9)
_SMALL = uniform(-0.5, 0.5)

PROBES = [
    _plain("core.conv2d", CONVOLUTIONS[1]),
    _plain("core.attention", ATTENTION[0]),
    _plain("core.softmax", SOFTMAX[0]),
    Probe(
        "core.backward",
        core=True,
        inputs={
            "x": Tensor(_IMAGES, uniform(-1, 1), layouts=()),
            "filters": Tensor((6, 4, 3, 3), _SMALL, layouts=()),
            "weight": Tensor((5, 6), _SMALL, layouts=()),
        },
        torch="""
            leaves = [filters.detach().requires_grad_(), weight.detach().requires_grad_()]
            hidden = F.conv2d(x, leaves[0], padding=1).permute(0, 2, 3, 1)
            shares = F.linear(hidden, leaves[1]).softmax(-1)
            torch.autograd.grad(shares[..., 0].sum(), leaves)
        """,
        reference=_gradients,
        # Each pixel adds a term of less than 1, through a convolution that may be Winograd's.
        tolerance=Tolerance(ulps=128, scale=math.prod(_IMAGES) / _IMAGES[1]),
        dtypes=("float32",),
    ),
]
