"""How far a correct device may stray from the reference."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from devcheck.ops import dtypes
from devcheck.ops.dtypes import Array

# A number or an array, or a function of any of the inputs and arguments, `result` and `dtype`.
Term = float | Array | Callable[..., Any]


@dataclass(frozen=True)
class Tolerance:
    """An element may be off by

        (ulps * working epsilon + stored * the case's epsilon) * scale + absolute

    plus one rounding to the output's dtype. torch works in float32 on the half types; a kernel
    works in the type that it is given.
    """

    ulps: Term = 0
    # The size that errors are relative to, such as a sum of magnitudes. By default |result|.
    scale: Term | None = None
    # How many intermediate results may be rounded to the case's dtype.
    stored: Term = 0
    absolute: Term = 0


def call_by_name(function: Callable[..., Any], available: Mapping[str, Any], **more: Any) -> Any:
    """Call a function with those of the values that it has parameters for.

    One that has `**` gets all of `available`, but of `more` still only what it names.
    """
    names, takes_all = _parameters(function)
    given = dict(available) if takes_all else {n: available[n] for n in names if n in available}
    for name in more:
        if name in names and name not in given:
            given[name] = more[name]
    return function(**given)


def bound_of(bound: Any, arguments: Mapping[str, Any], dtype: str) -> Any:
    """An op's bound for one call: a tolerance, a tuple of them, or None."""
    return call_by_name(bound, arguments, dtype=dtype) if callable(bound) else bound


def error_bound(
    tolerance: Tolerance,
    known: Mapping[str, Any],
    result: Array,
    case_dtype: str,
    working: str,
    output: str,
) -> Array:
    def evaluate(term: Term) -> Any:
        return (
            call_by_name(term, known, result=result, dtype=case_dtype) if callable(term) else term
        )

    size = np.abs(result)
    scale = size if tolerance.scale is None else evaluate(tolerance.scale)
    # At float64 the reference itself is no more accurate than the device.
    working_epsilon = dtypes.epsilon(working) * (2 if dtypes.real_part(working) == "float64" else 1)
    stored_epsilon = dtypes.epsilon(case_dtype if dtypes.is_inexact(case_dtype) else output)
    relative = (
        evaluate(tolerance.ulps) * working_epsilon + evaluate(tolerance.stored) * stored_epsilon
    )
    # Devices may flush subnormal results to zero.
    floor = evaluate(tolerance.absolute) + dtypes.smallest_normal(output)
    if tolerance.scale is None:
        bound = np.asarray((relative + dtypes.epsilon(output)) * size + floor)
    else:
        bound = np.asarray(relative * scale + dtypes.epsilon(output) * size + floor)
    # An infinite bound would accept anything.
    is_finite = np.isfinite(bound)
    return bound if is_finite.all() else np.where(is_finite, bound, 0.0)


@functools.lru_cache(maxsize=4096)
def _parameters(function: Callable[..., Any]) -> tuple[tuple[str, ...], bool]:
    parameters = inspect.signature(function).parameters.values()
    names = tuple(each.name for each in parameters if each.kind is not each.VAR_KEYWORD)
    return names, len(names) < len(parameters)
