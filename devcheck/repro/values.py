"""An operand's values as a short expression, which gives a list."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from devcheck.catalogue import inputs
from devcheck.model.case import Domain, Operand
from devcheck.model.result import Mismatch, Replay
from devcheck.ops import domains, dtypes
from devcheck.ops.dtypes import Array
from devcheck.repro import literals, recipes

# In characters. Up to here, plain numbers take no more lines than a recipe, and are plainer.
_LONGEST_LIST = 2 * literals.WIDTH
# The kinds whose values do not repeat.
_SPACED = ("distinct", "ascending")
_MOST_GENERATED = 2**26
_MOST_LOOKED_UP = 2**20
_MOST_BEFORE_SERIES = 16


@dataclass(frozen=True)
class _Recipe:
    text: str
    # The first values that it gives, which the rest repeat.
    values: Array


def stored_part(operand: Operand) -> Operand:
    """The fewest elements that say what the whole operand holds."""
    dims = zip(operand.shape, operand.strides, strict=True)
    shape = tuple(min(size, 1) if stride == 0 else size for size, stride in dims)
    span = 1 + sum((size - 1) * step for size, step in zip(shape, operand.strides, strict=True))
    # Sliding windows have more elements than places.
    if math.prod(shape) > max(span, 0):
        return replace(operand, shape=(span,), strides=(1,))
    return replace(operand, shape=shape)


def values_expression(operand: Operand, seed: int) -> str:
    """The elements of its stored part, in row-major order. It may call `recipes`."""
    stored, domain, dtype = stored_part(operand), operand.domain, operand.dtype
    count, key = math.prod(stored.shape), f"{seed}/{operand.name}"
    if not count or domain.kind == "positive-definite" or _may_overlap(operand):
        return _listed(inputs.operand_view(stored, _buffer(operand, seed)), dtype)
    body = replace(domain, tail=())
    if not domain.tail:
        return _body(body, dtype, count, key)
    ending = Domain("values", values=domain.tail[-count:])
    tail, rest = _body(ending, dtype, len(ending.values), key), count - len(ending.values)
    if not rest:
        return tail
    if domain.kind in _SPACED:
        return f"{_body(body, dtype, count, key)}[:{rest}] + {tail}"
    return f"{_body(body, dtype, rest, key)} + {tail}"


def inputs_at(replay: Replay, mismatch: Mismatch) -> str:
    """Such as "x = -7, y = 3", for the operands that have the wrong output's shape."""
    outputs = dict(enumerate(replay.expected))
    shape = outputs[mismatch.output].shape if mismatch.output in outputs else None
    index = mismatch.index
    if not shape or len(index) != len(shape) or math.prod(shape) > _MOST_LOOKED_UP:
        return ""
    if not all(0 <= place < size for place, size in zip(index, shape, strict=True)):
        return ""
    words = []
    for operand in replay.case.operands:
        small = inputs.buffer_length(operand) <= _MOST_LOOKED_UP
        if small and list(operand.shape) == shape and not operand.written:
            sent = inputs.operand_view(operand, _buffer(operand, replay.case.seed))
            values = dtypes.widen(sent, operand.dtype)
            value = literals.number(values[tuple(index)].item(), operand.dtype)
            words.append(f"{operand.name} = {value}")
    return ", ".join(words)


def _may_overlap(operand: Operand) -> bool:
    """Other than along a dimension of stride 0."""
    reach = 0
    for stride, size in sorted(zip(operand.strides, operand.shape, strict=True)):
        if size > 1 and 0 < stride <= reach:
            return True
        reach += (size - 1) * stride
    return False


def _buffer(operand: Operand, seed: int) -> Array:
    """As it was sent. In it, elements that share a place have come to agree."""
    _check_size(max(inputs.buffer_length(operand), math.prod(operand.shape)))
    return inputs.guarded_buffer(operand, inputs.operand_values(operand, seed))


def _generate(domain: Domain, dtype: str, shape: tuple[int, ...], key: str) -> Array:
    _check_size(math.prod(shape))
    return domains.generate(domain, dtype, shape, key)


def _check_size(count: int) -> None:
    if count > _MOST_GENERATED:
        raise ValueError(f"an operand has more than {_MOST_GENERATED:,} different values")


def _numbers(values: Array, dtype: str) -> list[str]:
    return [literals.number(n, dtype) for n in dtypes.widen(values, dtype).reshape(-1).tolist()]


def _listed(values: Array, dtype: str) -> str:
    return f"[{', '.join(_numbers(values, dtype))}]"


def _body(domain: Domain, dtype: str, count: int, key: str) -> str:
    pool = len(domain.values) if domain.kind == "values" else domains.POOL
    period = count if domain.kind in _SPACED else min(count, pool)
    times, rest = divmod(count, period)
    wanted = _generate(domain, dtype, (period,), key)
    # No number is shorter than three characters, with its comma.
    listed = _listed(wanted[: _LONGEST_LIST // 3 + 1], dtype)
    if len(listed) > _LONGEST_LIST and domain.kind != "values":
        recipe = _spaced if domain.kind in _SPACED else _drawn
        return _corrected(recipe(domain, dtype, count, key), wanted, dtype)
    if len(listed) > _LONGEST_LIST:
        series = _series(domain.values, period) if dtypes.is_inexact(dtype) else None
        listed = _listed(wanted, dtype)
        listed = min(listed, _corrected(series, wanted, dtype), key=len) if series else listed
    # A sum of lists must be repeated whole.
    listed = f"({listed})" if "] + [" in listed and count > period else listed
    if rest:
        return f"({listed} * {times + 1})[:{count}]"
    return f"{listed} * {times}" if times > 1 else listed


def _series(listed: Sequence[float | str], count: int) -> _Recipe | None:
    """Many long lists are a few numbers, and then a geometric series."""
    numbers = np.array(listed, np.float64)
    for skipped in range(_MOST_BEFORE_SERIES):
        if series := _geometric(numbers[skipped:], count - skipped):
            head = numbers[:skipped]
            text = f"{_listed(head, 'float64')} + " * bool(skipped) + series.text
            return _Recipe(text, np.concatenate([head, series.values]))
    return None


def _geometric(numbers: Array, count: int) -> _Recipe | None:
    """The first terms of the series between their extremes, in strides and perhaps rounded."""
    size = numbers.size
    if min(size, count) < 2 or not np.all((numbers > 0) & (numbers < 1e308)):
        return None
    ranks = numbers.argsort().argsort()
    first, stride = int(ranks[0]), int(ranks[1] - ranks[0]) % size
    if not np.array_equal(ranks, (first + np.arange(size) * stride) % size):
        return None
    start = math.log10(numbers.min())
    step = (math.log10(numbers.max()) - start) / (size - 1)
    place = "i" if (first, stride) == (0, 1) else f"({first} + i * {stride}) % {size}"
    term = f"10 ** ({start} + {place} * {step})"
    values = [10 ** (start + rank * step) for rank in ranks[:count].tolist()]
    for digits in [d for d in range(7) if all(round(n, d) == n for n in numbers.tolist())][:1]:
        term, values = f"round({term}, {digits})", [round(value, digits) for value in values]
    return _Recipe(f"[{term} for i in range({count})]", np.array(values))


def _spaced(domain: Domain, dtype: str, count: int, key: str) -> _Recipe:
    low, high = domains.ends(domain, dtype)
    text = f"spaced({literals.number(low)}, {literals.number(high)}, {count})"
    values = recipes.spaced(low, high, count)
    if domain.kind == "distinct":
        text, values = f"shuffled({text}, {literals.string(key)})", recipes.shuffled(values, key)
    if dtypes.is_inexact(dtype):
        return _Recipe(text, np.array(values))
    return _Recipe(f"[round(v) for v in {text}]", np.rint(values))


def _drawn(domain: Domain, dtype: str, count: int, key: str) -> _Recipe:
    if dtype in dtypes.COMPLEX:
        keys = (key, f"{key}/imaginary")
        real, imaginary = (_drawn(domain, dtypes.real_part(dtype), count, each) for each in keys)
        text = f"list(map(complex, {real.text}, {imaginary.text}))"
        return _Recipe(text, real.values + 1j * imaginary.values)
    low, high = domains.ends(domain, dtype)
    draw: Callable[..., Sequence[float]] = recipes.uniform
    if domain.kind == "magnitude":
        draw = recipes.magnitudes
    elif domain.kind == "whole" or not dtypes.is_inexact(dtype):
        draw, low, high = recipes.integers, math.ceil(low), max(math.ceil(low), math.floor(high))
    ends = f"{literals.number(low)}, {literals.number(high)}"
    text = f"{draw.__name__}({ends}, {count}, {literals.string(key)})"
    values = np.array(draw(low, high, min(count, domains.POOL), key))
    if domain.kind != "magnitude" or dtypes.is_inexact(dtype):
        return _Recipe(text, values)
    sizes = np.ceil(np.abs(values))
    if dtypes.value_range(dtype)[0] == 0:
        return _Recipe(f"[math.ceil(abs(v)) for v in {text}]", sizes)
    text = f"[math.ceil(v) if v > 0 else math.floor(v) for v in {text}]"
    return _Recipe(text, np.copysign(sizes, values))


def _corrected(recipe: _Recipe, wanted: Array, dtype: str) -> str:
    """NumPy's exp is not always math's, and torch rounds to a half type by way of float32."""
    routes = [recipe.values]
    if dtype in dtypes.HALVES:
        routes.append(dtypes.narrow(routes[0], "float32"))
    differing = np.flatnonzero(np.any([dtypes.narrow(r, dtype) != wanted for r in routes], axis=0))
    if not differing.size:
        return recipe.text
    pairs = zip(differing.tolist(), _numbers(wanted[differing], dtype), strict=True)
    exact = ", ".join(f"{index}:{number}" for index, number in pairs)
    return f"[{{{exact}}}.get(i % {wanted.size}, v) for i, v in enumerate({recipe.text})]"
