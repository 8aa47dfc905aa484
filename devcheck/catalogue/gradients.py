"""The backward pass of a fallback. One that breaks training is no fix."""

import dataclasses
import math
from typing import Any

import numpy as np

from devcheck.catalogue.job import Job
from devcheck.catalogue.prepare import Expected, Prepared, expect, known_values, program_for
from devcheck.catalogue.torch_source import backward_body, mentions
from devcheck.model.case import Operand
from devcheck.ops import dtypes
from devcheck.ops.call import NOT_DIFFERENTIATED, OpCall, output_weights
from devcheck.ops.domains import random_fractions

_SAMPLES = 8
_STEP = 1e-6
# Beyond this, a gradient may overflow in the op itself, so it only has to run.
_LARGEST_OPERAND = 128


def backward_pass(prepared: Prepared, definition: str, called: str) -> Prepared | None:
    """None where the call has no gradient, or is a backward pass already."""
    check, call = prepared.check, prepared.check.call
    assert call is not None
    arguments = [text for name, text in call.texts.items() if name not in NOT_DIFFERENTIATED]
    leaves = [
        operand
        for operand in check.operands
        if dtypes.widest(operand.dtype) == "float64"
        and not operand.on_host
        and any(
            mentions(text, operand.name) for text in arguments if mentions(called, operand.name)
        )
    ]
    is_real = prepared.expected[0].dtype in dtypes.FLOATS and prepared.expected[0].values.size
    if call.leaves or not (leaves and is_real and call.op.differentiable):
        return None
    names = tuple(operand.name for operand in leaves)
    call = dataclasses.replace(call, outputs=None, leaves=names)
    check = dataclasses.replace(
        check,
        torch=f"{definition}\n{backward_body(called, names)}",
        reference=call.reference,
        tolerance=call.bounds,
        returns=[operand.dtype for operand in leaves],
    )
    values, operands = prepared.values, prepared.job.operands
    if not all(np.all(abs(values[name]) <= _LARGEST_OPERAND) for name in names):
        expected = []
    elif call.has_reference:
        expected = expect(check, values)
    else:
        forward, known = dataclasses.replace(call, leaves=()), known_values(check, values)
        expected = [_by_differences(forward, known, operand) for operand in leaves]
    return Prepared(
        check, Job(program_for(check, operands), operands, prepared.job.buffers), expected
    )


def _by_differences(call: OpCall, known: dict[str, Any], leaf: Operand) -> Expected:
    """The slopes of the reference at a few elements. The others only have to be numbers."""

    def change(position: int, step: float) -> float:
        moved = np.array(known[leaf.name])
        moved.flat[position] += step
        difference = call.reference(**known | {leaf.name: moved})[0] - result
        return float(np.sum(difference * weights)) / step

    size = math.prod(leaf.shape)
    slopes, bounds = np.zeros(size), np.full(size, np.inf)
    positions = (random_fractions(leaf.name, min(size, _SAMPLES)) * size).astype(int)
    with np.errstate(all="ignore"):
        result = call.reference(**known)[0]
        weights = output_weights(np.shape(result))
        above, below = (np.array([change(n, step) for n in positions]) for step in (_STEP, -_STEP))
        slopes[positions] = (above + below) / 2
        # At a kink or a tie the two sides differ, and any slope between them is right.
        doubt = math.sqrt(max(map(dtypes.epsilon, (leaf.dtype, "float32"))))
        bounds[positions] = abs(above - below) + doubt * (abs(slopes).max(initial=0) + 1)
    return Expected(leaf.dtype, slopes.reshape(leaf.shape), bounds.reshape(leaf.shape))
