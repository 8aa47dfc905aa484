import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devcheck.authoring import (
    ALL,
    FLOATS,
    INTEGERS,
    ascending,
    distinct,
    ending_in,
    magnitude,
    positive_definite,
    uniform,
    values,
    whole,
)
from devcheck.catalogue import layouts
from devcheck.catalogue.inputs import GUARD, guarded_buffer, operand_values, operand_view
from devcheck.model.case import Operand
from devcheck.ops import dtypes
from devcheck.ops.domains import POOL, generate
from devcheck.ops.dtypes import numpy_dtype, widen

shapes = st.lists(st.integers(1, 5), min_size=1, max_size=4).map(tuple)


def drawn(domain, dtype="float64", count=POOL, key="0/x"):
    return widen(generate(domain, dtype, (count,), key), dtype)


@pytest.mark.parametrize(
    ("domain", "dtype", "first"),
    [
        (uniform(-4, 4), "float32", [-2.692795, -1.8774297, 3.7504632]),
        (uniform(-4, 4), "int32", [-3, 0, 3]),
        (magnitude(1e-3, 1e3), "float32", [-0.0095588071, -0.039077587, 649.90149]),
        (whole(-99, 99), "float16", [20, -9, -19]),
        (distinct(0, 2), "int64", [0, 1, 2]),
        (ascending(0, 1), "float64", [0, 0.5, 1]),
    ],
)
def test_values_never_change_since_reports_store_only_the_domain(domain, dtype, first):
    assert drawn(domain, dtype, 3).tolist() == pytest.approx(first, rel=1e-6)


def test_each_seed_and_operand_has_its_own_values():
    assert len({drawn(uniform(0, 1), key=key).tobytes() for key in ("0/x", "1/x", "0/y")}) == 3


@pytest.mark.parametrize("dtype", ALL)
def test_values_come_in_the_dtype_and_stay_in_range(dtype):
    made = generate(uniform(-4, 4), dtype, (3, 50), "0/x")
    assert (made.dtype, made.shape) == (numpy_dtype(dtype), (3, 50))
    assert abs(widen(made, dtype).real * 1).max() <= 4
    assert len(np.unique(widen(made, dtype))) > 1


@pytest.mark.parametrize("dtype", [*FLOATS, *INTEGERS])
def test_a_range_wider_than_the_dtype_is_cut_to_it(dtype):
    assert np.isfinite(drawn(magnitude(1, 1e18), dtype)).all()
    assert drawn(whole(-(2**62), 2**62), dtype).max() > 100


def test_float64_and_int64_get_values_that_no_narrower_type_holds():
    reals, integers = drawn(uniform(-4, 4)), drawn(whole(-(2**62), 2**62), "int64")
    assert (reals.astype(np.float32) != reals).all()
    assert (integers.astype(np.float64).astype(np.int64) != integers).mean() > 0.9


def test_magnitudes_cover_both_signs_and_every_decade():
    sizes = drawn(magnitude(1e-5, 1e5))
    assert set(np.sign(sizes)) == {-1, 1}
    assert set(np.floor(np.log10(abs(sizes)))) == set(range(-5, 5))


def test_distinct_values_have_no_ties_and_no_order():
    shuffled = drawn(distinct(-99, 99), "bfloat16", 199)
    assert sorted(shuffled) == list(range(-99, 100)) != shuffled.tolist()


def test_an_index_that_wraps_at_a_power_of_two_finds_another_value():
    long = drawn(uniform(-4, 4), count=2**16 + 1)
    assert all(long[2**bits] != long[0] for bits in range(17))


def test_listed_values_repeat_and_a_tail_ends_them():
    listed = drawn(ending_in(values(1, -math.inf), math.nan), count=4)
    np.testing.assert_array_equal(listed, [1, -math.inf, 1, math.nan])


def test_positive_definite_matrices_are_well_conditioned():
    roots = np.linalg.eigvalsh(generate(positive_definite(), "float64", (3, 40, 40), "0/a"))
    assert 1 <= roots.min() < roots.max() < 3.5


@given(shapes, st.sampled_from(layouts.STRIDED))
def test_an_operand_lies_among_guards_in_any_layout(shape, layout):
    if not layouts.fits(layout, shape):
        layout = layouts.CONTIGUOUS
    strides, offset = layouts.lay_out(layout, shape)
    operand = Operand("x", "int32", shape, strides, whole(-9, 9), offset)
    wanted = operand_values(operand, seed=0)
    buffer = guarded_buffer(operand, wanted)
    np.testing.assert_array_equal(operand_view(operand, buffer), wanted)
    stored = math.prod(size for size, stride in zip(shape, strides, strict=True) if stride)
    assert (buffer != GUARD).sum() == stored
    assert (buffer[-16:] == GUARD).all()
    dense = offset == 0 and operand_view(operand, buffer).flags.c_contiguous
    assert dense == (layout == layouts.CONTIGUOUS)


def test_bfloat16_is_rounded_and_stored_as_torch_does():
    import torch

    bits = np.arange(0, 2**32, 2**15 - 1, dtype=np.uint32)
    ties = np.arange(0x8000, 2**32, 2**16, dtype=np.uint32)
    numbers = np.concatenate([bits, ties]).view(np.float32)
    numbers = numbers[~np.isnan(numbers)]
    theirs = torch.from_numpy(numbers).bfloat16()
    stored = dtypes.pack(dtypes.narrow(numbers, "bfloat16"), "bfloat16").tobytes()
    assert stored == theirs.view(torch.int16).numpy().tobytes()
    assert dtypes.unpack(stored, "bfloat16").tolist() == theirs.tolist()
    assert np.isnan(dtypes.narrow(np.array(np.nan), "bfloat16"))
    assert dtypes.value_range("bfloat16")[1] == torch.finfo(torch.bfloat16).max
