import os.path
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone

from msgspec.structs import replace

from devcheck.files.reports import load_report
from devcheck.model.device import Device
from devcheck.model.errors import BadInputError
from devcheck.model.finding import Finding
from devcheck.model.report import Report, Scope
from devcheck.model.result import Result
from devcheck.model.target import FORMS, Target, parse_target
from devcheck.model.verdict import Verdict
from devcheck.model.workload import Signature, Workload
from devcheck.version import __version__
from devcheck.workload.naming import (
    case_id,
    distinct_signatures,
    main_dtype,
    probe_name,
    summarise,
)
from devcheck.workload.predict.builds import of_builds
from devcheck.workload.predict.card import Card, device_for
from devcheck.workload.predict.forecast import Forecast, finding
from devcheck.workload.predict.memory import of_memory
from devcheck.workload.predict.mps import Mac
from devcheck.workload.predict.placement import branch_notes, on_its_own_branch, placement_findings
from devcheck.workload.predict.scanned import Scanned, torch_devices
from devcheck.workload.predict.tables import Tables, release_for

_LISTED = 4
_TRACED_ON_THE_CPU = (
    "The program ran wholly on the CPU, so calls that would stay there count too. To leave them "
    "out, let it ask for a GPU and trace it with --on-cpu."
)
_FORMS = FORMS.replace(" or ", ", ") + ", or REPORT.json"

_Expected = tuple[Result, Forecast]


def predict(workload: Workload, target: str) -> Report:
    """`target` is what `parse_target` reads, or the path of a report."""
    signatures = [*distinct_signatures(workload), *workload.attention_calls]
    named = _named(target)
    sources = [_tables(named, workload)] if named else _scanned(target, workload)
    results: list[Result] = []
    devices = [source.device for source in sources]
    findings = placement_findings(workload, devices)
    notes = list(branch_notes(workload, devices))
    for source in sources:
        expected = [
            (_result(source.device, signature, forecast), forecast)
            for signature in signatures
            for forecast in on_its_own_branch(
                workload, source.device, signature, source.forecasts(signature)
            )
        ]
        whole = list(_of_the_whole(workload, source, named))
        results += [result for result, _ in expected]
        findings += [each for each in whole if isinstance(each, Finding)]
        findings += _findings(source.device, expected)
        notes += [source.note, *(each for each in whole if isinstance(each, str))]
        notes += _notes(expected)
    findings.sort(key=lambda each: each.severity != "error")
    reasons = list(_reasons(workload, results, findings))
    is_refused = any(result.status == "unsupported" for result in results)
    if is_refused and all(signature.device == "cpu" for signature in signatures):
        notes.append(_TRACED_ON_THE_CPU)
    return Report(
        kind="prediction",
        devcheck_version=__version__,
        created=datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
        verdict=Verdict(not reasons, reasons, notes=notes),
        findings=findings,
        devices=devices,
        scope=Scope(workload=summarise(workload, len(signatures), workload.not_checked)),
        results=results,
    )


def _named(target: str) -> Target | None:
    """None for the path of a report."""
    if target.endswith((".json", ".json.gz")):
        return None
    try:
        named = parse_target(target, forms=_FORMS)
    except BadInputError:
        if os.path.exists(target):
            return None
        raise
    if named.kind != "mps" and named.capability is None:
        raise BadInputError(f"--target {target!r} names no card: give {_FORMS}")
    return named


def _tables(target: Target, workload: Workload) -> Tables:
    release = release_for(target.release, workload.torch_version)
    if target.kind == "mps":
        return Mac(release, workload.signatures)
    return Card(device_for(target, release), release)


def _scanned(target: str, workload: Workload) -> Sequence[Tables | Scanned]:
    report = load_report(target)
    if report.kind != "scan" or not torch_devices(report):
        raise BadInputError(f"the report {target} is not a scan of a torch device")
    return [Scanned(report, device, workload.signatures) for device in torch_devices(report)]


def _of_the_whole(
    workload: Workload, source: Tables | Scanned, named: Target | None
) -> Iterator[Finding | str]:
    """Findings and notes that are about no single call."""
    device = source.device
    tables = source.tables if isinstance(source, Scanned) else source
    if isinstance(tables, Card):
        if named:
            yield of_builds(named, device, tables.release, workload.torch_version)
        yield from tables.findings(workload)
    if workload.peak_memory_bytes:
        sizes = named.memory if named else list(filter(None, [device.memory_bytes]))
        yield of_memory(workload.peak_memory_bytes, device, sizes)


def _result(device: Device, signature: Signature, forecast: Forecast) -> Result:
    lacking = forecast.dtype or forecast.layout
    return Result(
        device.id,
        lacking or probe_name(signature),
        case_id(signature, lacking),
        forecast.status,
        fallbacks=list(forecast.fallbacks),
        dtype=forecast.dtype or main_dtype(signature),
        detail=forecast.detail,
        sites=list(signature.sites),
        locations=list(signature.locations),
        known_bug=forecast.known_bug,
    )


def _notes(expected: Sequence[_Expected]) -> list[str]:
    """None on how a call would run, where the program's choice of back end makes it fail."""
    failing = {(each.probe, *each.sites) for each, _ in expected if each.status == "unsupported"}
    notes = (
        forecast.note
        for result, forecast in expected
        if result.status == "unsupported" or (result.probe, *result.sites) not in failing
    )
    return list(dict.fromkeys(filter(None, notes)))


def _findings(device: Device, expected: Sequence[_Expected]) -> Iterator[Finding]:
    """One for each way to fail. Ops that fail for the very same reasons share it."""
    by_op: dict[tuple[str, str, str], list[_Expected]] = defaultdict(list)
    for result, forecast in expected:
        if forecast.code is not None:
            by_op[forecast.code, result.status, result.probe].append((result, forecast))
    groups: dict[tuple[str, ...], list[_Expected]] = defaultdict(list)
    for (code, status, _), group in by_op.items():
        reasons = sorted({result.detail for result, _ in group})
        groups[(code, status, *reasons, *(fix.summary for fix in group[0][1].fixes))] += group
    for group in groups.values():
        results = [result for result, _ in group]
        yield replace(
            finding(device, list(dict.fromkeys(each.probe for each in results)), group[0][1]),
            evidence=list(dict.fromkeys(result.detail for result in results))[:_LISTED],
            cases=[result.case for result in results],
            sites=list(dict.fromkeys(site for result in results for site in result.sites)),
            known_bug=results[0].known_bug,
        ).located(location for result in results for location in result.locations)


def _reasons(workload: Workload, results: list[Result], findings: list[Finding]) -> Iterator[str]:
    if workload.cut_short:
        yield f"The workload {workload.name} was cut short: its program may do more than was seen."
    if all(result.status == "unknown" for result in results):
        yield f"Nothing is known of any signature of the workload {workload.name}."
    yield from (f"{each.code}: {each.message}" for each in findings if each.severity == "error")
