"""The reference for what NumPy cannot say briefly: torch on the CPU, widened and contiguous.

The bound is a backward error analysis, done numerically. A stable algorithm gives the exact
answer for inputs that are off by a few roundings, so the reference runs again on such inputs,
and a device may stray by a multiple of what that changes.
"""

from collections.abc import Callable, Mapping

import numpy as np
from msgspec.structs import replace

from devcheck.catalogue import layouts
from devcheck.catalogue.check import Check
from devcheck.catalogue.job import Job, Output, Reply
from devcheck.catalogue.prepare import Expected, output_dtype, program_for
from devcheck.model.case import Operand
from devcheck.model.dtypes import DTYPES
from devcheck.ops import dtypes
from devcheck.ops.call import NoReferenceError
from devcheck.ops.domains import POOL, random_fractions
from devcheck.ops.dtypes import Array

# How many roundings an algorithm may amount to, by bits. Half types accumulate in float32, so
# they round only what they store.
_ROUNDINGS = {8: 8, 16: 8, 32: 64, 64: 256}
# Beyond this, the reference varies from run to run or sits on an edge, and any result would pass.
_WORST_CONDITION = 1e4
_UNSTEADY = "it ran, but its reference varies from run to run, or with a rounding of its inputs"


def is_own_reference(check: Check) -> bool:
    """Whether, on the CPU, agreeing with its reference would prove nothing of the check."""
    if check.reference is not None:
        return False
    # A traced op that agrees with itself in float64 may be wrong in both.
    return bool(check.sites) or all(operand == _widened(operand) for operand in check.operands)


def expect_from_torch(
    check: Check, values: Mapping[str, Array], run_on_cpu: Callable[[Job], Reply]
) -> list[Expected]:
    """`run_on_cpu` raises NoReferenceError where it fails."""
    operands = [_widened(operand) for operand in check.operands]
    program = program_for(check, operands)
    exact = {o.name: dtypes.widen(values[o.name], o.dtype) for o in check.operands}
    outputs = run_on_cpu(Job.of(program, operands, exact)).outputs
    nudged = {o.name: _nudge(exact[o.name], o) for o in check.operands}
    others = run_on_cpu(Job.of(program, operands, nudged)).outputs
    if [each.values.shape for each in others] != [each.values.shape for each in outputs]:
        raise NoReferenceError("the shape of the result turns on rounding")
    largest = max((_largest_finite(abs(each)) for each in exact.values()), default=0.0)
    return [
        _expected(check, position, output, other, largest)
        for position, (output, other) in enumerate(zip(outputs, others, strict=True))
    ]


def _widened(operand: Operand) -> Operand:
    # Integers stay as they are: ops ask for particular index types, and wrap at their width.
    dtype = dtypes.widest(operand.dtype) if dtypes.is_inexact(operand.dtype) else operand.dtype
    if layouts.is_contiguous(operand.shape, operand.strides):
        return replace(operand, dtype=dtype, offset=0)
    return replace(
        operand, dtype=dtype, strides=layouts.contiguous_strides(operand.shape), offset=0
    )


def _nudge(values: Array, operand: Operand) -> Array:
    """Scale by float32's epsilon at most: a larger step could cross a tie or a threshold."""
    if not dtypes.is_inexact(operand.dtype):
        return values
    # Equal values move together, so that ties stay ties.
    _, ranks = np.unique(values, return_inverse=True)
    directions = random_fractions(operand.name, POOL)[ranks.reshape(values.shape) % POOL] * 2 - 1
    moved: Array = values * (1 + directions * _step(operand.dtype))
    # Whole numbers are exact in every dtype, and are where functions have their edges.
    return np.where(values == np.round(values), values, moved)


def _step(dtype: str) -> float:
    return min(dtypes.epsilon(dtype), dtypes.epsilon("float32"))


def _expected(
    check: Check, position: int, output: Output, other: Output, largest_input: float
) -> Expected:
    values = dtypes.widen(output.values, output.dtype)
    if not dtypes.is_inexact(output.dtype):
        if not np.array_equal(output.values, other.values):
            raise NoReferenceError(_UNSTEADY)
        return Expected(output.dtype, values, None)
    was_widened = output.dtype == dtypes.widest(output.dtype)
    dtype = output_dtype(check, position, values) if was_widened else output.dtype
    involved = [dtype, *(o.dtype for o in check.operands if dtypes.is_inexact(o.dtype))]
    coarsest = dtypes.real_part(max(involved, key=dtypes.epsilon))
    with np.errstate(all="ignore"):
        change = np.asarray(np.abs(dtypes.widen(other.values, other.dtype) - values))
    size = np.where(np.isfinite(values), np.abs(values), 0.0)
    most = _WORST_CONDITION * _step(coarsest) * max(_largest_finite(size), largest_input)
    # A few elements may sit on a threshold, where either side is right.
    jumps = change > most
    if 2 * jumps.sum() > jumps.size:
        raise NoReferenceError(_UNSTEADY)
    sensitivity = _largest_finite(change[~jumps]) / _step(coarsest)
    # An element of a sum can be small by cancellation and still carry the error of a typical one.
    typical = float(np.median(size[size > 0])) if size.any() else 0.0
    roundings = _ROUNDINGS[DTYPES[coarsest].bits] * dtypes.epsilon(coarsest)
    bound = roundings * (size + typical + sensitivity) + dtypes.smallest_normal(dtype)
    return Expected(dtype, values, bound + np.where(jumps, change, 0))


def _largest_finite(values: Array) -> float:
    return float(values[np.isfinite(values)].max(initial=0.0))
