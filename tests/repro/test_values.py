"""The buffer that a program builds is the one that the scan sent, bit for bit."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from devcheck.catalogue import inputs, layouts
from devcheck.model.case import Operand
from devcheck.ops import domains, dtypes
from devcheck.repro import recipes
from devcheck.repro.program import reproducer
from devcheck.repro.values import stored_part, values_expression
from tests.repro.cases import DOUBLE, checks, failing_in, report_of, run_each

STRIDED_SERIES = domains.values(
    3e6, -0.75, *np.geomspace(10, 128, 172).round(3)[np.arange(172) * 37 % 172].tolist()
)
DOMAINS = [
    STRIDED_SERIES,
    domains.uniform(-4, 4),
    domains.magnitude(0.001, 100),
    domains.whole(-300, 300),
    domains.distinct(-100, 100),
    domains.ascending(0, 50),
    domains.values(3, 1, 4, 1, 5),
    domains.ending_in(domains.uniform(0, 1), 7, 9),
    domains.ending_in(domains.values(0), 1),
    domains.ending_in(domains.ascending(0, 9), 1, 2, 3),
    domains.ending_in(
        domains.values(*np.geomspace(1e-3, 99, 127).tolist()),
        *np.geomspace(99, 1, 80).round(2).tolist(),
    ),
]
SHAPES = [(), (0, 3), (1,), (3, 4), (9, 11), (2, 3, 10, 13), (1500,)]


def sent(operand, seed=0):
    return inputs.guarded_buffer(operand, inputs.operand_values(operand, seed))


def built(operand, seed=0):
    """The expression's values, laid out as either kind of program lays them out."""
    numbers = eval(values_expression(operand, seed), vars(recipes).copy())
    values = dtypes.narrow(np.array(numbers, dtypes.widest(operand.dtype)), operand.dtype)
    buffer, stored = np.full_like(sent(operand, seed), inputs.GUARD), stored_part(operand)
    inputs.operand_view(stored, buffer)[...] = values.reshape(stored.shape)
    return buffer


def program_with(operand, runtime, status):
    report = report_of(checks(DOUBLE, runtime)["double"], status)
    replay = report.results[0].replay
    replay.case = replace(replay.case, operands=(operand, *replay.case.operands[1:]))
    return reproducer(failing_in(report))


def laid_out(dtype, shape, layout):
    strides, offset = layouts.lay_out(layout, shape)
    return Operand("x", dtype, shape, strides, domains.uniform(-4, 4), offset)


@given(
    st.sampled_from(DOMAINS),
    st.sampled_from(dtypes.ALL),
    st.sampled_from(SHAPES),
    st.sampled_from([layouts.CONTIGUOUS, *layouts.STRIDED]),
    st.integers(0, 9),
)
def test_any_operand(domain, dtype, shape, layout, seed):
    strides, offset = layouts.lay_out(
        layout if layouts.fits(layout, shape) else "contiguous", shape
    )
    operand = Operand("x", dtype, shape, strides, domain, offset)
    assert built(operand, seed).tobytes() == sent(operand, seed).tobytes()


@pytest.mark.parametrize(
    "operand",
    [
        Operand("x", "float32", (3, 9), (1, 2), domains.uniform(0, 1)),
        Operand("x", "float32", (2, 3, 3), (99, 1, 1), domains.uniform(0, 1)),
        Operand("x", "float64", (2, 9, 9), (81, 9, 1), domains.positive_definite()),
        Operand("x", "int64", (99,), (1,), domains.whole(-(2**63), 2**63 - 1)),
        Operand("x", "float16", (4,), (1,), domains.values(np.inf, -0.0, 6e-8, 65504)),
    ],
    ids=[
        "overlapping",
        "overlapping with gaps",
        "positive definite",
        "wide integers",
        "special values",
    ],
)
def test_awkward_operands(operand):
    assert built(operand).tobytes() == sent(operand).tobytes()


@pytest.mark.parametrize("count", [99, 174, 348, 400])
def test_a_series_out_of_order_is_a_formula(count):
    operand = Operand("x", "float32", (count,), (1,), STRIDED_SERIES)
    assert len(values_expression(operand, 0)) < 150
    assert built(operand).tobytes() == sent(operand).tobytes()


def test_a_value_that_a_recipe_misses_is_put_right(monkeypatch):
    operand = Operand("x", "float64", (600,), (1,), domains.magnitude(1e-9, 1e9))
    draws = iter(range(10**6))
    monkeypatch.setattr(math, "exp", lambda x: np.exp(x).item() * (next(draws) % 509 != 7))
    expression = values_expression(operand, 0)
    draws = (number % 509 for number in range(10**6))
    assert len(expression) < 200
    assert eval(expression, vars(recipes).copy()) == inputs.operand_values(operand, 0).tolist()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "int32", "int64"])
@pytest.mark.parametrize("layout", [layouts.CONTIGUOUS, *layouts.STRIDED])
def test_a_kernels_buffer_is_packed_exactly(dtype, layout):
    operand = laid_out(dtype, (2, 3, 10, 13), layout)
    program, names = program_with(operand, "opencl", "wrong"), {}
    exec(program.partition("platforms = ")[0].replace("import pyopencl as cl", ""), names)
    assert names["sent"][0] == dtypes.pack(sent(operand), dtype).tobytes()


def test_a_tensor_has_the_scans_values_strides_and_offset(old_python, tmp_path):
    operands = [
        *(laid_out("float16", (2, 3, 4, 5), layout) for layout in layouts.WITH_CROPPED),
        *(laid_out(dtype, (9, 11), "sliced") for dtype in ("bfloat16", "bool", "complex64")),
        *(laid_out("int64", shape, "contiguous") for shape in [(), (0, 3), (5,), (1, 5)]),
        Operand("x", "float32", (3, 9), (1, 2), domains.uniform(0, 1)),
        Operand("x", "float32", (3, 9), (0, 2), domains.uniform(0, 1), 1),
    ]
    shown = "print(x.stride(), x.storage_offset(), x.tolist())"
    programs = {each: program_with(each, "torch", "crash") + shown for each in operands}
    for operand, (_, log) in run_each(programs, "torch", tmp_path, old_python).items():
        values = dtypes.widen(inputs.operand_view(operand, sent(operand)), operand.dtype)
        assert f"{operand.strides} {operand.offset} {values.tolist()}" in log, operand
