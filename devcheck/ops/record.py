"""The record of one op. Probes and traced calls are both bound to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from devcheck.model.case import Domain
from devcheck.ops.tolerance import Tolerance

# A function that takes, by name, whichever of the op's arguments it needs. Tensors are arrays,
# widened to 64 bits.
Function = Callable[..., Any]
# None compares exactly, and a tuple has one for each output. A function gives either.
Bound = Tolerance | tuple[Tolerance | None, ...] | Function | None
# Or a function that gives one. It sees tensors without their values, and also takes the `tensor`.
Valid = Domain | Callable[..., Domain | None]


@dataclass(frozen=True)
class OpFallback:
    """Another way to compute the op, from ops that a device which fails it may still have."""

    name: str
    # Statements over the op's arguments, `torch`, `F` and `math`. The last line is the result.
    source: str
    # Whether it serves a call. By default it serves all. On any other, its source must raise.
    holds: Function | None = None


@dataclass(frozen=True)
class Op:
    # aten's names for it, without overloads or the underscore of an in-place form.
    names: str
    # Its parameters are those of the op's schema, in order, less those that only place a result.
    # With None, the op is compared with torch on the CPU.
    reference: Function | None
    bound: Bound = None
    _: KW_ONLY
    # These also take `grad_output`, and give a dictionary by the names of the arguments.
    gradient: Function | None = None
    gradient_bound: Function | None = None
    # Where made-up values must lie: for every float operand, or by argument.
    inputs: Valid | Mapping[str, Valid] = field(default_factory=dict)
    fallbacks: Sequence[OpFallback] = ()
    # Whether the reference covers a traced call, whose tensors have no values. By default, all.
    holds: Function | None = None
    # The reference's name for an argument that has another in some of the schemas.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # The reference and the bound hold for complex operands. Those of an exact op always do.
    complex: bool = False
    differentiable: bool = True

    @property
    def name(self) -> str:
        return self.names.split()[0]
