"""A bound is no wider than its call needs."""

import numpy as np

from devcheck.ops.call import parse_call


def bound(call, **known):
    return parse_call(call).bounds(dtype="float16", **known)


def test_a_strided_transposed_convolution_counts_only_the_taps_that_meet():
    call = "convolution(x, x, None, [stride], [0], [1], True, [0], 1)"
    scales = [bound(call, x=np.ones((1, 1, 4, 4)), stride=n).scale.item() for n in (1, 2, 4)]
    assert scales == [16, 4, 1]


def test_a_factor_that_every_dtype_holds_adds_no_rounding():
    found = [bound("addcmul(x, x, x, value)", x=np.ones(2), value=v) for v in (-0.375, 200, 0.1)]
    assert [each.stored for each in found] == [1, 1, 2]
