"""The handful of cases that a default scan runs of a `brief` probe."""

import dataclasses

from devcheck.catalogue import layouts
from devcheck.catalogue.probe import Probe, Tensor, Variant

_LEFT_OUT = ("size=empty", "size=scalar", "size=medium", "size=batch", "values=range")


def abridged(probe: Probe) -> Probe:
    """Two dtypes, one layout of each operand, and most variants once."""
    return dataclasses.replace(
        probe,
        inputs={name: _in_one_layout(tensor) for name, tensor in probe.inputs.items()},
        dtypes=probe.dtypes[:2],
        variants=[_once(each, probe) for each in probe.variants if each.axis not in _LEFT_OUT],
        cpu_dtypes=(),
        rare_dtypes=(),
        choices=(),
        default_backward=(),
        inplace=None,
        out=None,
        kernel=None,
    )


def _in_one_layout(tensor: Tensor) -> Tensor:
    allowed = layouts.STRIDED if tensor.layouts is None else tensor.layouts
    fitting = [layout for layout in allowed if layouts.fits(layout, tensor.shape)]
    return dataclasses.replace(tensor, layouts=fitting[:1])


def _once(variant: Variant, probe: Probe) -> Variant:
    dtypes = variant.dtypes and variant.dtypes[:1]
    where = {"kinds": ("cpu",)} if dtypes and dtypes[0] in probe.cpu_dtypes else {}
    return dataclasses.replace(variant, dtypes=dtypes, replace={**variant.replace, **where})
