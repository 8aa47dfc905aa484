"""A call with its real values, as `devcheck.tracer.check.snapshots` wrote it."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from devcheck.catalogue.inputs import strided_view
from devcheck.catalogue.job import Output
from devcheck.model.location import Location
from devcheck.model.workload import Argument, Signature, Tensor, Value
from devcheck.ops import dtypes
from devcheck.ops.dtypes import Array
from devcheck.workload.journals import JournalLocation, location
from devcheck.workload.replay.layout import resized, with_small_offset
from devcheck.workload.replay.validate import validate
from devcheck.workload.tensors import items_of, map_tensors


class _Layout(Struct):
    shape: tuple[int, ...]
    # None for a tensor that the op does not read.
    strides: tuple[int, ...] | None
    bytes: int


class Installation(Struct):
    python: str
    version: str
    is_rocm: bool


class Header(Struct):
    op: str
    arguments: tuple[Argument, ...]
    outputs: tuple[Tensor | None, ...]
    changed: dict[str, Value]
    layouts: list[_Layout]
    # Such as `cuda:0`.
    device: str
    location: JournalLocation
    # The dtype to which torch's settings let it round its operands or its sums.
    precision: str
    # Where the result lies in that of the operands, which are a window of an image.
    corner: list[int]
    # The positions of the queries that were kept, if not all.
    queries: list[int]
    process: str
    # The number of the NaN or infinity that it made, or -1.
    origin: int
    time: float
    backward: bool
    # A fix computed it.
    replaced: bool
    torch: Installation

    @property
    def whole(self) -> Signature:
        """At the size that the program called it."""
        outputs = tuple(filter(None, self.outputs))
        kind = self.device.partition(":")[0]
        return Signature(self.op, self.arguments, (self.place.site,), device=kind, outputs=outputs)

    @property
    def place(self) -> Location:
        return location(self.location)


@dataclass(frozen=True)
class Snapshot:
    header: Header
    # At the size of the part that was kept.
    signature: Signature
    # By the arguments' names; a list has several.
    inputs: dict[str, list[Array]]
    # By their positions.
    outputs: dict[int, Output]
    # The arguments that it wrote to and did not return.
    changed: dict[str, list[Output]]


def split(data: bytes) -> tuple[Header, bytes]:
    line, _, rest = data.partition(b"\n")
    return msgspec.json.decode(line, type=Header), rest


def read(header: Header, data: bytes) -> Snapshot:
    """Raises NotReplayableError for a dtype that NumPy cannot hold."""
    validate(replace(header.whole, op="clone"))
    layouts, start = iter(header.layouts), 0

    def take(value: Value) -> Iterator[Output]:
        nonlocal start
        for tensor in (item for item in items_of(value) if isinstance(item, Tensor)):
            layout = next(layouts)
            values = np.zeros(layout.shape, dtypes.numpy_dtype(tensor.dtype))
            if layout.strides is not None and layout.bytes:
                flat = dtypes.unpack(data[start : start + layout.bytes], tensor.dtype)
                values[...] = strided_view(flat, layout.shape, layout.strides)
            start += layout.bytes
            yield Output(tensor.dtype, values)

    inputs = {each.name: [o.values for o in take(each.value)] for each in header.arguments}
    outputs = {n: output for n, each in enumerate(header.outputs) for output in take(each)}
    changed = {name: list(take(value)) for name, value in header.changed.items()}
    shapes = (layout.shape for layout in header.layouts)
    signature = map_tensors(header.whole, lambda t: with_small_offset(resized(t, next(shapes))))
    return Snapshot(header, signature, inputs, outputs, changed)
