"""Our float8 types against torch's."""

import numpy as np
import pytest

from devcheck.ops import dtypes


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2"])
def test_each_byte_and_each_tie_means_what_it_does_in_torch(name):
    import torch

    kind = getattr(torch, name)
    every = torch.arange(256).byte().view(kind).float().numpy()
    np.testing.assert_array_equal(dtypes.unpack(bytes(range(256)), name), every)
    held = np.unique(every[np.isfinite(every)])
    ties = (held[1:] + held[:-1]) / 2
    values = np.concatenate([held, ties, ties * 0.99, ties * 1.01])
    rounded = dtypes.narrow(values, name)
    np.testing.assert_array_equal(rounded, torch.tensor(values).to(kind).float().numpy())
    sent = dtypes.pack(rounded, name).tobytes()
    np.testing.assert_array_equal(dtypes.unpack(sent, name), rounded)
    limits = torch.finfo(kind)
    assert (dtypes.smallest_normal(name), dtypes.value_range(name)[1]) == (limits.tiny, limits.max)
