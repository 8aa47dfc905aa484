"""What a device is expected to do with a signature, going by a saved scan of it."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from devcheck.model.device import Device
from devcheck.model.finding import Fix
from devcheck.model.report import Report
from devcheck.model.result import Result, case_axes, failed
from devcheck.model.versions import release_of
from devcheck.model.workload import Signature
from devcheck.rules.known_bugs import bugs_of, is_case_of
from devcheck.workload.naming import case_id, device_tensors, is_strided, main_dtype, probe_name
from devcheck.workload.predict.card import Card
from devcheck.workload.predict.forecast import Forecast, of_known_bugs
from devcheck.workload.predict.mps import Mac
from devcheck.workload.predict.tables import Tables, release_for
from devcheck.workload.tensors import arguments_of, words

_CODES = {
    "unsupported": "op-unsupported",
    "cpu-fallback": "op-falls-back-to-cpu",
    "wrong": "wrong-values",
    "crash": "op-crashes",
    "timeout": "op-hangs",
    "error": "op-raises",
}
# Probes that run the same kernels as an op of another name.
_STAND_INS = {
    **dict.fromkeys(words("mm bmm addmm baddbmm linear"), "matmul"),
    **dict.fromkeys(words("empty empty_like new_empty new_empty_strided"), "empty_strided"),
    "t": "transpose",
    "view": "reshape",
    "rsub": "sub",
}
# They only describe a tensor anew, in the same code on every device.
_VIEWS = words("view t transpose permute squeeze unsqueeze expand select slice split unbind")


def torch_devices(report: Report) -> list[Device]:
    """Its GPUs, or with none its CPU."""
    scanned = [each for each in report.devices if each.runtime == "torch" and each.selected]
    return [each for each in scanned if not each.software] or scanned


def _plain(probe: str) -> str:
    """`linalg.vector_norm`, `linalg_vector_norm` and `_foreach_add_` by one spelling."""
    return probe.replace(".", "_").strip("_")


def _tables_for(device: Device, version: str, signatures: Sequence[Signature]) -> Tables | None:
    release = release_for(release_of(version) or "0", "")
    if device.kind in ("cuda", "rocm") and device.capability:
        # ROCm adds the target's features: gfx90a:sramecc+:xnack-.
        return Card(replace(device, capability=device.capability.partition(":")[0]), release)
    return Mac(release, signatures) if device.kind == "mps" else None


class Scanned:
    def __init__(self, report: Report, device: Device, signatures: Sequence[Signature]) -> None:
        self.device = device
        stack = report.stack("torch")
        version = f"torch {stack.version}" if stack and stack.version else "torch"
        self.note = f"From a scan of {device.id} ({device.name}) with {version}."
        if report.scope.level == "quick" or report.scope.probes:
            self.note += " It had few probes: a scan with --full, or with --workload, tells more."
        self.tables = _tables_for(device, (stack and stack.version) or "", signatures)
        self._replayed: dict[str, Result] = {}
        self._probed: dict[tuple[str, str], list[Result]] = defaultdict(list)
        for result in report.results:
            if result.device != device.id or result.status not in ("pass", *_CODES):
                continue
            if result.sites:
                self._replayed[result.case] = result
            else:
                self._probed[_plain(result.probe), result.dtype].append(result)
        probed = [result for results in self._probed.values() for result in results]
        bugs = bugs_of(device, stack.version) if stack and stack.version else []
        # What the scan ran outranks the table.
        self._bugs = [
            bug
            for bug in bugs
            if {result.status for result in probed if is_case_of(result, bug)} != {"pass"}
        ]

    def forecasts(self, signature: Signature) -> list[Forecast]:
        used = dict.fromkeys(tensor.dtype for tensor in device_tensors(signature))
        refused = [forecast for dtype in used if (forecast := self._refusal_of(dtype))]
        if same := self._replayed.get(case_id(signature)):
            return refused if refused and same.status == "unsupported" else [_from_results([same])]
        if self.device.failure is not None:
            detail = f"the device could not be used: {self.device.failure}"
            return [Forecast("unsupported", detail, "op-raises")]
        known = of_known_bugs(self._bugs, signature.op, signature)
        forecast = known or self._of_op(signature)
        # A probe says nothing of the back ends that a program allows.
        if forecast.status == "unknown" or "backends" in arguments_of(signature):
            told = self.tables.forecasts(signature) if self.tables else []
            refused = refused or [each for each in told if each.code]
        return refused or [forecast]

    def _refusal_of(self, dtype: str) -> Forecast | None:
        """A dtype has a probe of its own name."""
        results = self._probed.get((dtype, dtype), [])
        if not results or any(result.status != "unsupported" for result in results):
            return None
        found = _from_results(results)
        return Forecast(found.status, found.detail, "dtype-unsupported", found.fixes, dtype=dtype)

    def _of_op(self, signature: Signature) -> Forecast:
        probe = probe_name(signature)
        forward = probe.removesuffix("_backward")
        names, dtype = (forward, _STAND_INS.get(forward, "")), main_dtype(signature)
        results = next(filter(None, (self._probed.get((_plain(n), dtype)) for n in names)), [])
        form = "backward" if forward != probe else _form(signature)
        alike = [result for result in results if _is_like(result, form, is_strided(signature))]
        if form == "backward" and not any(map(failed, alike)):
            alike = [each for each in alike if case_axes(each.case).get("form") == form]
        if alike:
            return _from_results(alike)
        if probe in _VIEWS:
            return Forecast("likely", "it makes a view, and runs no kernel")
        return Forecast("unknown", "the scan has no case like it")


def _form(signature: Signature) -> str:
    written = [argument for argument in signature.arguments if argument.written]
    if not written:
        return ""
    return "out" if written[0].keyword else "inplace"


def _is_like(result: Result, form: str, strided: bool) -> bool:
    """It differs from its probe's default case only in ways that the signature does too."""
    return all(
        axis == "dtype"
        or (axis, value) == ("form", form)
        or (strided and axis.startswith("layout"))
        for axis, value in case_axes(result.case).items()
    )


def _from_results(results: Sequence[Result]) -> Forecast:
    failure = next(filter(failed, results), None)
    if failure is None:
        return Forecast("likely", f"{results[0].case} ran correctly there")
    worked = [fallback for fallback in failure.fallbacks if fallback.verified]
    by_layout = any(fallback.name == "contiguous" for fallback in worked)
    is_refusal = failure.status in ("unsupported", "error")
    return Forecast(
        "cpu-fallback" if failure.status == "cpu-fallback" else "unsupported",
        f"{failure.case} ended as {failure.status} there: {failure.detail}",
        "layout-unsupported" if by_layout and is_refusal else _CODES[failure.status],
        tuple(
            Fix(
                f"Use {each.name}, which worked there.",
                code=each.code,
                variables={**each.variables},
            )
            for each in worked[:1]
        ),
        tuple(replace(each, verified=False, detail="it worked there") for each in worked),
        known_bug=failure.known_bug,
    )
