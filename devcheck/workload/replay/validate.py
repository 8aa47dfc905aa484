"""Which signatures may become source text. A workload file can come from anyone."""

import itertools
import keyword
import math
import re

from devcheck.model.dtypes import PROBED
from devcheck.model.workload import Constant, Signature, Tensor
from devcheck.workload.aten import ops
from devcheck.workload.tensors import (
    all_tensors,
    arguments_of,
    base_name,
    items_of,
    named_tensors,
    words,
)

# They read files, print, change torch's state, test torch itself, or trust the caller with memory.
_FORBIDDEN = re.compile(
    r"from_file|_?print|_?backward|set_.*|_?resize.*|_?test_.*|_foobar|_cufft_.*|_assert.*"
    r"|_?(nested|sparse|validate|efficientzero)_?.*|.*_sparse.*|_?pin_memory|_unsafe_masked.*"
)
_CONSTANTS = frozenset(
    {
        *PROBED,
        "strided",
        *("contiguous_format", "preserve_format", "channels_last", "channels_last_3d"),
    }
)
_SIZES = words("size steps n output_size input_size input_sizes num_weights minlength")
# Options such as "tanh" and "amax". No replayable op takes any other text.
_OPTION = re.compile(r"[A-Za-z_]{0,24}")


class NotReplayableError(Exception):
    """Its message is the reason that the user sees."""


def validate(signature: Signature) -> None:
    name, _, overload = signature.op.partition(".")
    # torch generates `out` overloads beyond those that it declares.
    if (name if overload == "out" else signature.op) not in ops().histories and (
        signature.op not in ops().histories
    ):
        raise NotReplayableError("it is not an op of any torch release that devcheck knows")
    if _FORBIDDEN.fullmatch(name):
        raise NotReplayableError("it does more than compute on dense tensors")
    if signature.op in ops().one_backend:
        raise NotReplayableError("it belongs to one backend, and has no portable form")
    names = [argument.name for argument in signature.arguments]
    if len(set(names)) < len(names):
        raise NotReplayableError("it names an argument twice")
    for argument in signature.arguments:
        if argument.keyword and keyword.iskeyword(argument.name):
            raise NotReplayableError(f"it has a keyword argument named {argument.name}")
        for item in items_of(argument.value):
            _validate_item(item)
    for tensor in all_tensors(signature):
        _validate_item(tensor)


def _validate_item(item: object) -> None:
    if isinstance(item, Tensor) and item.layout != "strided":
        raise NotReplayableError(f"it has a {item.layout} tensor")
    if isinstance(item, Tensor) and item.dtype not in PROBED:
        raise NotReplayableError(f"devcheck cannot make {item.dtype} values")
    if isinstance(item, Constant) and item.name not in _CONSTANTS:
        raise NotReplayableError(f"it takes torch.{item.name}")
    if isinstance(item, str) and not _OPTION.fullmatch(item):
        raise NotReplayableError("it takes text that is not the name of an option")


def requested_elements(signature: Signature) -> int:
    """The size that its arguments ask for, whatever its recorded outputs claim."""
    values, name = arguments_of(signature), base_name(signature.op)
    shapes = [tensor.shape for _, tensor in named_tensors(signature)]
    if isinstance(values.get("repeats"), tuple):
        return int(math.prod(values["repeats"]) * math.prod(shapes[0]))
    if name == "arange":
        return int((values["end"] - values.get("start", 0)) / values.get("step", 1))
    if name == "eye":
        return int(values["n"] * values.get("m", values["n"]))
    if name in ("mm", "bmm", "addmm", "baddbmm"):
        return math.prod(shapes[-2][:-1]) * shapes[-1][-1]
    if signature.op in ops().pointwise:
        return math.prod(map(max, itertools.zip_longest(*map(reversed, shapes), fillvalue=1)))
    if pads := values.get("pad") or values.get("padding"):
        return int(max(map(abs, items_of(pads))))
    sizes = (values[each] for each in _SIZES if values.get(each))
    return max((abs(math.prod(items_of(size))) for size in sizes), default=0)
