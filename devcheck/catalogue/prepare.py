"""A check with its data made and its right answer worked out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from devcheck.catalogue import layouts
from devcheck.catalogue.check import Check
from devcheck.catalogue.inputs import GUARD, operand_view, seeded_buffer
from devcheck.catalogue.job import Job
from devcheck.catalogue.kernels import kernel_program
from devcheck.catalogue.torch_source import torch_program
from devcheck.model.case import Case, Operand, Program
from devcheck.model.dtypes import DTYPES
from devcheck.model.runtimes import RUNTIMES
from devcheck.ops import dtypes
from devcheck.ops.call import NoReferenceError
from devcheck.ops.domains import values as listed
from devcheck.ops.dtypes import Array
from devcheck.ops.tolerance import Tolerance, call_by_name, error_bound

_TALL = 1000


@dataclass(frozen=True)
class Expected:
    dtype: str
    # Widened.
    values: Array
    # None compares exactly.
    bound: Array | None


# Works out the answer of a check that has no NumPy reference, from its inputs.
Oracle = Callable[[Check, Mapping[str, Array]], Sequence[Expected]]


@dataclass(frozen=True)
class Prepared:
    check: Check
    job: Job
    # Empty when there is no reference, and `unjudged` then says why.
    expected: Sequence[Expected]
    unjudged: str = ""

    @property
    def case(self) -> Case:
        check = self.check
        return Case(check.id, check.probe, self.job.operands, dict(check.arguments), check.seed)

    @property
    def values(self) -> dict[str, Array]:
        pairs = zip(self.job.operands, self.job.buffers, strict=True)
        return {operand.name: operand_view(operand, buffer) for operand, buffer in pairs}

    @property
    def size(self) -> int:
        answers = (each.values.nbytes * (1 if each.bound is None else 2) for each in self.expected)
        return self.job.size + sum(answers)


def prepare(check: Check, oracle: Oracle | None = None) -> Prepared:
    operands = list(check.operands)
    buffers = [seeded_buffer(operand, check.seed) for operand in operands]
    # Read back from the buffers, where strides that overlap have had their effect.
    values = {o.name: operand_view(o, buffer) for o, buffer in zip(operands, buffers, strict=True)}
    expected: Sequence[Expected] = ()
    unjudged = ""
    try:
        if check.reference is not None:
            expected = expect(check, values)
        elif oracle is not None:
            expected = oracle(check, values)
        else:
            raise NoReferenceError("there is no reference")
    except NoReferenceError as error:
        # A probe's reference must cover its cases. A traced call may be anything.
        if check.reference is not None and not check.sites:
            raise
        unjudged = str(error)
    names = check.kernel.outputs if check.kernel else list(check.destinations)
    for name, answer in zip(names, expected, strict=False):
        if name in check.destinations:
            operands.append(_destination(name, answer, check.destinations[name]))
            buffers.append(seeded_buffer(operands[-1], check.seed))
    job = Job(program_for(check, operands), tuple(operands), tuple(buffers))
    return Prepared(check, job, expected, unjudged)


def program_for(check: Check, operands: Sequence[Operand]) -> Program:
    if check.kernel is not None:
        return kernel_program(check.kernel, check.language, check.dtype, operands, check.arguments)
    imports = [f"import {package}" for package in check.needs]
    imports += () if check.runtime == "torch" else RUNTIMES[check.runtime].imports
    names = [each.name for each in operands]
    return torch_program(check.torch or "", names, check.arguments, tuple(imports))


def expect(check: Check, values: Mapping[str, Array]) -> list[Expected]:
    """Run the check's NumPy reference."""
    assert check.reference is not None
    known = known_values(check, values)
    with np.errstate(all="ignore"):
        answer = call_by_name(check.reference, known)
        answers = answer if isinstance(answer, tuple) else (answer,)
        if check.kernel is not None:
            answers = answers[: len(check.kernel.outputs)]
        # The terms of an op's bound take the op's own arguments.
        terms = known | (check.call.arguments(known) if check.call else {})
        bound = check.tolerance
        bounds = call_by_name(bound, known) if callable(bound) else bound
        bounds = bounds if isinstance(bounds, tuple) else (bounds,) * len(answers)
        return [
            _expected(check, position, np.asarray(result), bounds[position], terms)
            for position, result in enumerate(answers)
        ]


def known_values(check: Check, values: Mapping[str, Array]) -> dict[str, Any]:
    """What references and bounds may take."""
    widened = {o.name: _for_reference(values[o.name], o.dtype) for o in check.operands}
    is_float = check.returns and all(dtypes.is_inexact(each or "") for each in check.returns)
    if check.call and is_float and {o.dtype for o in check.operands} == {"bool"}:
        # NumPy would compute on them in float16.
        widened = {name: array.astype(int) for name, array in widened.items()}
    return {"dtype": check.dtype, **check.arguments, **widened}


def _for_reference(values: Array, dtype: str) -> Array:
    # NumPy is many times faster with the long dimension innermost.
    tall = values.ndim > 1 and len(values) > _TALL and values.size < len(values) * 8
    return values.astype(dtypes.numpy_dtype(dtypes.widest(dtype)), "F" if tall else "K")


def output_dtype(check: Check, position: int, result: Array) -> str:
    declared = check.returns[position] if position < len(check.returns) else None
    if declared == "accumulated":
        # A kernel adds integers in their own type.
        declared = None if check.kernel or dtypes.is_inexact(check.dtype) else "int64"
    if declared == "same":
        return check.dtype
    dtype = declared or _usual_dtype(check.dtype, result.dtype.kind)
    # A kernel's masks and indices are 32-bit words.
    if check.kernel and dtype in ("bool", "int64") and (declared or dtype != check.dtype):
        return "int32"
    return dtype


def _usual_dtype(case: str, kind: str) -> str:
    inexact = dtypes.is_inexact(case)
    if kind == "b":
        return "bool"
    if kind in "iu":
        return "int64" if inexact or case == "bool" else case
    if kind == "c":
        return "complex128" if dtypes.real_part(case) == "float64" else "complex64"
    return dtypes.real_part(case) if inexact else "float32"


def _expected(
    check: Check, position: int, result: Array, tolerance: Tolerance | None, known: dict[str, Any]
) -> Expected:
    dtype = output_dtype(check, position, result)
    if tolerance is None or not dtypes.is_inexact(dtype):
        return Expected(dtype, dtypes.widen(dtypes.narrow(result, dtype), dtype), None)
    working = check.dtype if dtypes.is_inexact(check.dtype) else dtype
    if DTYPES[working].bits < 32 and not (working == "float16" and check.kernel):
        working = "float32"
    if working == "float64" and check.language == "wgsl" and check.kernel:
        working = "float32" if check.kernel.wgsl_tolerance else working
    if result.dtype != dtypes.widest(dtype):
        result = dtypes.widen(result, dtype)
    bound = error_bound(tolerance, known, result, check.dtype, working, dtype)
    return Expected(dtype, result, bound)


def _destination(name: str, answer: Expected, layout: str) -> Operand:
    shape = answer.values.shape
    if layout != layouts.CONTIGUOUS and not layouts.fits(layout, shape):
        layout = "sliced" if layouts.fits("sliced", shape) else layouts.CONTIGUOUS
    strides, offset = layouts.lay_out(layout, shape)
    # It starts out full of guards, so that an element left unwritten shows.
    return Operand(name, answer.dtype, shape, strides, listed(GUARD), offset, written=True)
