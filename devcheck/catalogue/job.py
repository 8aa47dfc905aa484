"""What goes to a worker, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from devcheck.catalogue.inputs import guarded_buffer
from devcheck.model.case import Operand, Program
from devcheck.ops.dtypes import Array


@dataclass(frozen=True)
class Job:
    program: Program
    operands: tuple[Operand, ...]
    buffers: tuple[Array, ...]
    # Run it again afterwards, so that its time leaves out first-use costs.
    timed: bool = False

    @classmethod
    def of(
        cls,
        program: Program,
        operands: Sequence[Operand],
        values: Mapping[str, Array],
        timed: bool = False,
    ) -> "Job":
        buffers = tuple(guarded_buffer(operand, values[operand.name]) for operand in operands)
        return cls(program, tuple(operands), buffers, timed)

    @property
    def size(self) -> int:
        return sum(buffer.nbytes for buffer in self.buffers)


@dataclass(frozen=True)
class Output:
    dtype: str
    values: Array


@dataclass(frozen=True)
class Reply:
    # What `run` returned. A kernel returns nothing: its results are in its written operands.
    outputs: Sequence[Output] = ()
    # The buffers that no longer hold what was sent, by the operand's position.
    changed: Mapping[int, Array] = field(default_factory=dict)
    seconds: float = 0.0
    warnings: Sequence[str] = ()
