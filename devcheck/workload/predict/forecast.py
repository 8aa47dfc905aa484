from collections.abc import Sequence
from dataclasses import dataclass

from devcheck.model.device import Device
from devcheck.model.finding import Finding, Fix, Severity
from devcheck.model.result import Fallback, Status
from devcheck.model.words import listed, some
from devcheck.model.workload import Signature
from devcheck.rules.known_bugs import fixes_of
from devcheck.rules.tables import KnownBug
from devcheck.workload.causes import CAUSES
from devcheck.workload.predict.conditions import holds
from devcheck.workload.tensors import base_name, words

_NAMED = 4
_VERBS = {
    "unsupported": "{is} expected to fail",
    "cpu-fallback": "{is} expected to fall back to the CPU",
    "unknown": "may fail",
}


@dataclass(frozen=True)
class Forecast:
    """One thing that is expected of one signature on one device."""

    status: Status
    detail: str = ""
    # The finding that it belongs in, if it is a failure.
    code: str | None = None
    fixes: tuple[Fix, ...] = ()
    fallbacks: tuple[Fallback, ...] = ()
    # Set when a dtype is at fault, whatever the op. The result is then named after it.
    dtype: str | None = None
    # Likewise, for a layout that the device lacks.
    layout: str | None = None
    known_bug: str | None = None
    # For the verdict's notes: it is expected to run, but slowly.
    note: str = ""


LIKELY = Forecast("likely")
ON_THE_CPU = Fix("Run that call on the CPU, and move its result back.")


def finding(device: Device, subjects: Sequence[str], forecast: Forecast) -> Finding:
    """That ops, dtypes or the like are expected to fail."""
    verb = _VERBS[forecast.status].replace("{is}", "are" if subjects[1:] else "is")
    subject = some(subjects, _NAMED) if subjects[_NAMED:] else listed(subjects)
    return finding_on(
        device,
        forecast.code or "op-raises",
        "error" if forecast.status == "unsupported" else "warning",
        f"{subject} {verb} on {device.id} ({device.name}).",
        [forecast.detail],
        forecast.fixes,
    )


def finding_on(
    device: Device,
    code: str,
    severity: Severity,
    message: str,
    evidence: Sequence[str],
    fixes: Sequence[Fix],
) -> Finding:
    return Finding(
        code, CAUSES[code], severity, message, [*evidence], [*fixes], ["torch"], [device.id]
    )


def of_known_bugs(bugs: Sequence[KnownBug], op: str, signature: Signature) -> Forecast | None:
    """A bug that rests on a public report alone makes a call unknown."""
    for bug in bugs:
        if base_name(op) in words(bug.ops) and holds(bug.when, signature):
            by_layout = "strided" in bug.when and bug.statuses == ("error",)
            return Forecast(
                "unsupported" if bug.confirmed else "unknown",
                f"{bug.summary} ({bug.source})",
                "layout-unsupported" if by_layout else "wrong-values",
                tuple(fixes_of(bug)),
                known_bug=bug.id,
            )
    return None
