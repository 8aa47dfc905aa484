"""Whether a call was right, and if it made a NaN or an infinity, whose fault that is."""

import dataclasses
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from devcheck.catalogue.check import Check
from devcheck.catalogue.job import Output
from devcheck.catalogue.judge import Wrong, compare
from devcheck.catalogue.prepare import Expected
from devcheck.model.result import Mismatch
from devcheck.ops import dtypes
from devcheck.ops.call import GRADIENT, NoReferenceError
from devcheck.ops.dtypes import Array
from devcheck.run.check import leeway
from devcheck.run.check.binding import Bound
from devcheck.run.check.snapshot import Header
from devcheck.workload.tensors import arguments_of

OnCpu = Callable[[Check, Mapping[str, Array]], Sequence[Expected]]

# They have no pole, so an infinity of theirs is a finite number that even float64 cannot hold.
_GROWING = re.compile(r"(_foreach_)?(exp.*|sinh|cosh|(cum)?prod|mul|add|sub|sum|i0|.*mm)")
_TAKE_INFINITIES = re.compile(r"(log_)?softmax|logsumexp|_.*softmax_backward_data|nll_loss.*")
_SQUARING = re.compile(
    r".*norm.*|var.*|std.*|.*_loss.*|hypot|abs|addc.*|.*_backward|_?cdist.*|gelu"
)
# How many elements must carry a result's weight for a common factor in them to be no accident.
_ENOUGH = 32


@dataclass(frozen=True)
class Judgement:
    bound: Bound
    # For all of the check's results, as a fallback must meet it.
    expected: Sequence[Expected]
    # Its `detail` and `mismatch` hold values.
    wrong: Wrong | None = None
    # What was wrong, without values.
    statistics: str = ""
    # The greatest magnitude in the right result, where the dtype cannot hold that or a step to it.
    overflow: float | None = None


def judge_call(bound: Bound, header: Header, on_cpu: OnCpu) -> Judgement:
    """Raises NoReferenceError."""
    with np.errstate(all="ignore"):
        _require_ordinary_inputs(bound)
        if bound.check.reference is not None:
            expected = leeway.expected_of(bound, header.precision)
        else:
            found = on_cpu(bound.check, bound.values)
            expected = [leeway.with_shortcuts(each, header.precision) for each in found]
        judgement = Judgement(bound, expected)
        for position, got in _in_order(bound).items():
            answer = _window(expected[position], got, header.corner)
            judgement = _judge_result(judgement, header, position, got, answer)
            if judgement.wrong:
                break
        return judgement


def _judge_result(
    judgement: Judgement, header: Header, position: int, got: Output, answer: Expected
) -> Judgement:
    bound = judgement.bound
    answer = dataclasses.replace(answer, dtype=got.dtype)
    wrong = compare(position, got, answer)
    if wrong:
        settled = _settled(bound, header, position, got, answer)
        wrong = compare(position, got, settled)
    if wrong and wrong.mismatch is None and got.values.shape != answer.values.shape:
        if got.values.size == answer.values.size or not _is_whole(bound, header):
            raise NoReferenceError("its results are not those that devcheck knows for it")
        return dataclasses.replace(judgement, wrong=wrong, statistics=f"It {wrong.detail}.")
    seen = dtypes.widen(got.values, got.dtype)
    lost = ~np.isfinite(seen)
    if wrong and _may_overflow_inside(bound, answer, lost):
        if not lost.any():
            raise NoReferenceError("its values are so large or small that their squares overflow")
        wrong = None
    if wrong and wrong.mismatch:
        statistics = _statistics(wrong.mismatch, seen, settled)
        return dataclasses.replace(judgement, wrong=wrong, statistics=statistics)
    if biased := _bias(bound, header, position, seen, answer):
        return dataclasses.replace(judgement, wrong=biased, statistics=biased.detail)
    sizes = abs(answer.values[lost & np.isfinite(answer.values)])
    is_beyond_float64 = np.isinf(answer.values).any() and _GROWING.fullmatch(bound.op)
    if sizes.size or (is_beyond_float64 and not _has_infinite_input(bound)):
        overflow = float(sizes.max()) if sizes.size else math.inf
        return dataclasses.replace(judgement, overflow=overflow)
    return judgement


def _is_whole(bound: Bound, header: Header) -> bool:
    return [t.shape for t in header.whole.outputs or ()] == [
        each.values.shape for each in bound.got.values()
    ]


def _settled(
    bound: Bound, header: Header, position: int, got: Output, answer: Expected
) -> Expected:
    """With every other answer that is right too. Few calls need it."""
    answer = leeway.lenient(bound, position, answer, got, header.precision)
    if bound.check.reference is not None and compare(position, got, answer):
        for variant in leeway.variants(bound):
            other = leeway.expected_of(variant, header.precision)[position]
            answer = leeway.either(answer, _window(other, got, header.corner), got)
    return answer


def _in_order(bound: Bound) -> dict[int, Output]:
    """An unsorted `topk` may give its elements in any order."""
    given = arguments_of(bound.signature)
    if bound.op != "topk" or given.get("sorted", True) or not bound.got[0].values.ndim:
        return bound.got
    dim, keys = given.get("dim", -1), bound.got[0].values.astype(float)
    order = np.argsort(-keys if given.get("largest", True) else keys, dim)
    return {
        position: Output(each.dtype, np.take_along_axis(each.values, order, dim))
        for position, each in bound.got.items()
    }


def _window(answer: Expected, got: Output, corner: Sequence[int]) -> Expected:
    if not corner:
        return answer
    where = tuple(slice(n, n + size) for n, size in zip(corner, got.values.shape, strict=True))
    bound = None if answer.bound is None else np.broadcast_to(answer.bound, answer.values.shape)
    return Expected(answer.dtype, answer.values[where], None if bound is None else bound[where])


def _floats(bound: Bound) -> dict[str, Array]:
    return {name: each for name, each in bound.values.items() if each.dtype.kind in "fc"}


def _has_infinite_input(bound: Bound) -> bool:
    return any(np.isinf(each).any() for each in _floats(bound).values())


def _require_ordinary_inputs(bound: Bound) -> None:
    """Devices differ in how far a NaN spreads, and a fast algorithm may spread an infinity."""
    call = bound.check.call
    is_local = bound.is_pointwise or (call and call.op.bound is None)
    for name, values in _floats(bound).items():
        if np.isfinite(values).all():
            continue
        is_mask = name == "attn_mask" or bool(_TAKE_INFINITIES.fullmatch(bound.op))
        is_mask |= name == "x" and bound.op in ("addmm", "baddbmm")
        if np.isnan(values).any() or not (is_local or (is_mask and values.max() < np.inf)):
            raise NoReferenceError("its inputs hold NaNs or infinities")


def peak(bound: Bound) -> float:
    """The greatest magnitude among its inputs, less those of masks."""
    peaks = [0.0]
    for operand in bound.check.operands:
        if dtypes.is_inexact(operand.dtype):
            values = bound.values[operand.name]
            sizes, limit = abs(values).astype(float), dtypes.value_range(operand.dtype)[1]
            is_data = sizes < np.where(values.real < 0, limit * 0.99, limit)
            peaks.append(sizes[is_data].max(initial=0))
    return float(max(peaks))


def _may_overflow_inside(bound: Bound, answer: Expected, lost: Array) -> bool:
    """Whether a partial sum or a square leaves the range in which a device may compute it."""
    dtype = dtypes.real_part(bound.check.dtype)
    if answer.bound is None or not dtypes.is_inexact(dtype):
        return False
    greatest, terms = peak(bound), max(each.size for each in bound.values.values())
    if _SQUARING.fullmatch(bound.op):
        working = "float64" if dtype == "float64" else "float32"
        room = math.sqrt(dtypes.value_range(working)[1] / terms)
        if greatest > room or (0 < greatest < 1 / room and "backward" not in bound.op):
            return True
    if not lost.any():
        return False
    limit = dtypes.value_range(dtype)[1]
    if "_loss" in bound.op:
        step = np.exp(greatest) if "soft" in bound.op else greatest * greatest
        return bool(max(step, abs(answer.values).max() * terms) > limit)
    if bound.is_pointwise:
        return False
    if bound.op == "scaled_dot_product_attention" and bound.signature.gradient:
        # Fused kernels store the gradient of the scores in the dtype.
        gradient, value = (abs(bound.values[name]).astype(float) for name in (GRADIENT, "value"))
        if 2 * gradient.max() * value.sum(-1).max() > limit:
            return True
    # The bound is a rounding or more of the summed magnitudes.
    sums = np.broadcast_to(answer.bound, lost.shape)[lost] / dtypes.epsilon(dtype)
    return bool(sums.max() > limit)


def _bias(
    bound: Bound, header: Header, position: int, seen: Array, answer: Expected
) -> Wrong | None:
    """A long sum's bound is wide in a half type. But roundings do not all err by one factor."""
    if answer.bound is None or seen.dtype.kind != "f" or not leeway.PRODUCTS.fullmatch(bound.op):
        return None
    if header.precision == "float16" or "attn_mask" in bound.values:
        return None
    wanted, errors = answer.values.ravel(), (seen - answer.values).ravel()
    squares = wanted * wanted
    factor = errors @ wanted / squares.sum()
    least = max(3 * leeway.epsilon_of(bound.check.dtype, header.precision), 1e-4)
    if not abs(factor) > least or abs(wanted).mean() < 64 * dtypes.smallest_normal(answer.dtype):
        return None
    distinct = np.unique(squares)
    is_spread = distinct.sum() ** 2 > _ENOUGH * (distinct @ distinct)
    if not (is_spread and factor**2 * squares.sum() > 0.9 * (errors @ errors)):
        return None
    how = "large" if factor > 0 else "small"
    detail = f"Its results are {abs(factor):.2%} too {how} throughout."
    over = float(abs(factor) / least)
    return Wrong(detail, Mismatch(position, [], "", "", seen.size, seen.size, over))


def _statistics(mismatch: Mismatch, seen: Array, answer: Expected) -> str:
    count = f"{mismatch.differing:,} of {mismatch.total:,} elements judged"
    lost = ~np.isfinite(seen) & np.isfinite(answer.values)
    if lost.any():
        what = "NaN" if np.isnan(seen[lost]).any() else "infinite"
        return f"{count} are wrong, {lost.sum():,} of them {what} where the right result is finite."
    if seen.dtype.kind not in "fc":
        return f"{count} are wrong."
    finite = np.isfinite(answer.values)
    errors = np.linalg.norm((seen - answer.values)[finite])
    relative = errors / np.linalg.norm(answer.values[finite])
    by_norm = f" The relative error is {relative:.2g} by norm." if 0 < relative < np.inf else ""
    over = mismatch.error_over_bound
    return f"{count} are wrong{f', by up to {over:g} times the bound' if over else ''}.{by_norm}"
