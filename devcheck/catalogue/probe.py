"""How a probe is declared. docs/probes.md walks through one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from devcheck.model.case import Domain
from devcheck.model.runtimes import Language
from devcheck.ops.dtypes import FLOATS
from devcheck.ops.parts import ORDINARY
from devcheck.ops.record import Bound

# Takes any of the inputs (widened), the arguments and `dtype` by name. Returns an array or a tuple.
Reference = Callable[..., Any]
Tolerances = Bound
# A domain, or a function from the operand's dtype to one.
Values = Domain | Callable[[str], Domain]


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    values: Values = ORDINARY
    # None follows the case's dtype; "real" follows its real part.
    dtype: str | None = None
    # The op may write to it.
    written: bool = False
    # torch gets it on the CPU, not on the device.
    on_host: bool = False
    # The non-contiguous layouts that are valid for it. None is all but `cropped`.
    layouts: Sequence[str] | None = None


@dataclass(frozen=True)
class Kernel:
    """The statements that one invocation runs. docs/kernels.md has the notation."""

    wgsl: str | None
    # None rewrites the WGSL into OpenCL C; "" is a kernel with no OpenCL form.
    opencl: str | None = None
    # The first is the default. A default scan runs those in `dtypes`; --full adds `full_dtypes`.
    dtypes: Sequence[str] = ("float32",)
    full_dtypes: Sequence[str] = ()
    # The operands that hold the results: new ones, or inputs that are updated in place.
    outputs: Sequence[str] = ("out",)
    # There is one invocation for each element of this operand. By default the first output.
    over: str | None = None
    # Or one workgroup for each of its rows, whose invocations are told apart by `lane`.
    cooperative: bool = False
    atomic: Sequence[str] = ()
    workgroup_size: int = 64
    # Launch all workgroups along one axis, however many there are.
    one_axis: bool = False
    wgsl_features: Sequence[str] = ()
    opencl_extensions: Sequence[str] = ()
    # Added to the probe's, each in place of one with the same axis.
    variants: "Sequence[Variant]" = ()
    # Where they differ from the probe's.
    reference: Reference | None = None
    tolerance: Tolerances = None
    # For built-ins, which WGSL allows more error than OpenCL does. Its ulps are float32's in
    # float64 too: Vulkan promises a double no more accuracy than a single.
    wgsl_tolerance: Tolerances = None

    def exists_in(self, language: Language) -> bool:
        forms = {"wgsl": self.wgsl is not None, "opencl-c": self.opencl != ""}
        return forms.get(language, False)


@dataclass(frozen=True)
class Workaround:
    """Another way to compute the same result, tried when a case fails."""

    name: str
    torch: str | None = None
    kernel: Kernel | None = None


@dataclass(frozen=True)
class Variant:
    """The probe with something changed. `axis` goes into the case id: "size=large"."""

    axis: str
    # For an input: a shape, its values, a whole Tensor, a plain number, or None to drop it.
    # For an argument: its value.
    changes: Mapping[str, Any] = field(default_factory=dict)
    # The dtypes that it is valid in, all of which run. None runs the probe's first, and under
    # --full all of the probe's.
    dtypes: Sequence[str] | None = None
    # Also run it with each layout of each operand.
    strided: bool = False
    # Only under --full.
    full: bool = False
    # Fields of the probe to replace: {"torch": ..., "reference": ..., "kernel": None}. A new
    # `torch` drops the op, the kernel and the workarounds, unless they are given too. Inputs of
    # other names or ranks drop the kernel.
    replace: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Choices:
    """Other values for the arguments of a probe's call, which meet each other in pairs.

    The op's record gives those of its flags, numbers, dimensions and optional operands.
    """

    # By argument, in place of any from the record. A value is one that a variant could give, or a
    # whole variant. A name that the call lacks is passed as a keyword.
    values: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    # What all of these cases start from. Its axis may be empty.
    base: Variant = field(default_factory=lambda: Variant(""))
    # Whether torch takes a combination. It gets the changed arguments that it names.
    valid: Callable[..., Any] | None = None
    # False meets each value once, for arguments that have nothing to do with each other.
    pairs: bool = True


@dataclass(frozen=True)
class Probe:
    name: str
    inputs: Mapping[str, Tensor]
    # Python statements over the inputs, the arguments, `torch`, `F`, `math` and `device`. The last
    # line is the result: a tensor or a tuple of them. None for a probe that has only a kernel.
    torch: str | None
    # Each is the op's by default. With no op either, the probe is compared with torch on the CPU,
    # widened and contiguous, in another process.
    reference: Reference | None = None
    tolerance: Tolerances = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    # The first is the default, which case ids leave out. --full adds `full_dtypes`.
    dtypes: Sequence[str] = FLOATS
    full_dtypes: Sequence[str] = ()
    # Tried on the CPU alone, once each: GPUs lack them, or compile them at run time.
    cpu_dtypes: Sequence[str] = ()
    # The outputs' dtypes, where not the usual: that of the case if it is of the reference's kind
    # (bool, integer, real or complex), else that kind's default. None is the usual,
    # "same" the case's, and "accumulated" that of torch's sums: int64 for any integer or bool.
    returns: Sequence[str | None] = ()
    # A statement that leaves the result in the first input: "x.add_(y)".
    inplace: str | None = None
    # A statement that leaves the result in `out`: "torch.add(x, y, out=out)".
    out: str | None = None
    # The inputs whose gradients --full checks.
    backward: Sequence[str] = ()
    # Inputs that can be split along their first dimension, with the results joined again.
    batched: Sequence[str] = ()
    kernel: Kernel | None = None
    variants: Sequence[Variant] = ()
    workarounds: Sequence[Workaround] = ()
    # A core probe runs under --quick, and --require asks for it.
    core: bool = False
    # Only under --full.
    full: bool = False
    # A default scan runs only a handful of its cases, unless --probe names it.
    brief: bool = False
    # The kinds of torch device that it makes sense on. Empty is all.
    kinds: Sequence[str] = ()
    # What `torch` computes, as a call of a record in `devcheck.ops`: "softmax(x, dim)". It gives
    # the probe its reference, its gradient, its bound and its fallbacks.
    op: str | None = None
    # The packages that `torch` uses. Where one is absent, its cases are skipped and say so.
    needs: Sequence[str] = ()
    # The names and units of numbers that `torch` returns after its results. A name may hold
    # "{dtype}", or an argument in braces. With no op and no reference, it returns only these.
    measures: Mapping[str, str] = field(default_factory=dict)
    # How many devices of one kind `torch` finds in `devices`, the first of which is `device`. It
    # runs on each device that has enough others beside it.
    devices: int = 1
    # Further cases on torch, with other arguments.
    choices: Sequence[Choices] = ()
    # The dtypes in which a default scan checks `backward` too. Its op needs a gradient.
    default_backward: Sequence[str] = ()
    # Tried once each, on every device: programs seldom use them with the op.
    rare_dtypes: Sequence[str] = ()
