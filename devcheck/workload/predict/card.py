"""What one release of torch is expected to do with a signature on an NVIDIA or AMD card."""

import re
from collections.abc import Iterator
from dataclasses import replace

from devcheck.model.device import Device
from devcheck.model.finding import Finding, Fix
from devcheck.model.location import Location
from devcheck.model.target import Target
from devcheck.model.versions import numbers
from devcheck.model.workload import COMPILED_REGION, Signature, Workload
from devcheck.workload.aten import Support, ops
from devcheck.workload.naming import device_tensors
from devcheck.workload.predict.attention import of_attention
from devcheck.workload.predict.cuda_limits import card_limits
from devcheck.workload.predict.forecast import (
    LIKELY,
    ON_THE_CPU,
    Forecast,
    finding,
    of_known_bugs,
)
from devcheck.workload.predict.tables import Tables, is_named
from devcheck.workload.tensors import words

_EMULATED = (
    "This GPU has no bfloat16 hardware. torch emulates it, which is slower than float16, and "
    "libraries that ask for the real thing refuse it."
)
_RANKS = ("unsupported", "unknown", "likely")
_EAGER = Fix("Run without the compiler.", variables={"TORCHDYNAMO_DISABLE": "1"})
# The namespaces of ops that have kernels only for the CPU.
_CPU_ONLY = re.compile(r"(mkldnn|mkl|onednn)::|quantized::\w*_dynamic")


def device_for(target: Target, release: str) -> Device:
    name = f"{target.name}, {target.capability}, torch {release}"
    return Device(
        f"{target.kind}:0",
        "torch",
        name,
        False,
        target.kind,
        vendor=target.vendor,
        memory_bytes=target.memory_bytes,
        capability=target.capability,
    )


class Card(Tables):
    def __init__(self, device: Device, release: str) -> None:
        super().__init__(device, release)
        self._capability = capability = device.capability or ""
        self._rows = [row for row in card_limits().refusals if row.holds_on(capability)]

    def _is_before(self, capability: str) -> bool:
        return self.device.kind == "cuda" and numbers(self._capability) < numbers(capability)

    def _forecasts(self, signature: Signature) -> list[Forecast]:
        op, used = signature.op, {tensor.dtype for tensor in device_tensors(signature)}
        emulated = "bfloat16" in used and self._is_before("8.0")
        if sparse := self._of_sparse(signature, "CUDA"):
            if emulated and op.startswith(("mm", "addmm", "_sparse_addmm", "_sparse_sparse_mat")):
                detail = "a sparse product in bfloat16 needs compute capability 8.0"
                return [
                    Forecast("unsupported", detail, "dtype-unsupported", (Fix("Use float32."),))
                ]
            return [sparse]
        found = [
            self._of_kernel(op),
            self._first_that_fits(self._rows, op, signature),
            of_known_bugs(self._bugs, op, signature),
        ]
        if op == "scaled_dot_product_attention":
            found.append(of_attention(signature, self._capability, self.release))
        rare = sorted(used - words(card_limits().dtypes))
        if rare and not is_named(op, card_limits().movers):
            found.append(Forecast("unknown", f"only some ops take {rare[0]} on a GPU"))
        first = min(filter(None, found), key=lambda each: _RANKS.index(each.status), default=LIKELY)
        return [replace(first, note=first.note or _EMULATED) if emulated else first]

    def _of_kernel(self, op: str) -> Forecast | None:
        if ops().support(op, self.release) is Support.ABSENT:
            return Forecast("unknown", "this release has no such op, so it may run others here")
        if ops().support(op, self.release, "CUDA") is Support.ABSENT:
            return None
        if re.search(card_limits().picked_by_the_cpu, op):
            return Forecast("unknown", "a GPU would probably be asked to run other ops here")
        detail = f"aten::{op} has no GPU kernel in torch {self.release}"
        return Forecast("unsupported", detail, "op-unsupported", (ON_THE_CPU,))

    def findings(self, workload: Workload) -> Iterator[Finding]:
        """Of what the program ran and no signature describes."""
        used = {tensor.dtype for each in workload.signatures for tensor in device_tensors(each)}
        for omission in workload.not_checked:
            if omission.what == COMPILED_REGION:
                forecast = self._of_compiling(used)
            elif _CPU_ONLY.match(omission.what):
                detail = "it has a kernel only for the CPU"
                forecast = Forecast("unsupported", detail, "op-unsupported", (ON_THE_CPU,))
            else:
                continue
            if forecast:
                subject = "torch.compile" if omission.what == COMPILED_REGION else omission.what
                yield finding(self.device, [subject], forecast).located(
                    map(Location, omission.sites)
                )

    def _of_compiling(self, dtypes: set[str]) -> Forecast | None:
        """The trace does not tell which calls lie inside a region."""
        if self._is_before("7.0"):
            detail = "Triton needs compute capability 7.0"
            return Forecast("unsupported", detail, "op-unsupported", (_EAGER,))
        if "float8_e4m3fn" in dtypes and self._is_before("8.9"):
            detail = "the program uses float8_e4m3fn, for which Triton needs compute capability 8.9"
        elif "bfloat16" in dtypes and self._is_before("8.0") and numbers(self.release) < (2, 4):
            detail = "the program uses bfloat16, for which Triton needs compute capability 8.0"
        else:
            return None
        return Forecast("unknown", detail, "dtype-unsupported", (_EAGER,))
