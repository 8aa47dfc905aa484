"""What was replaced in a program, and why it failed if it did."""

import io
import os
import re
from collections.abc import Iterator

from devcheck.model.finding import Finding, Fix, Severity
from devcheck.model.replacement import Replacement
from devcheck.model.words import count, listed, some
from devcheck.run.journals import Event, Journals
from devcheck.workload.causes import CAUSES
from devcheck.workload.program import Ended

# 128 plus SIGILL, SIGTRAP, SIGABRT, SIGBUS (on Linux and on macOS), SIGFPE and SIGSEGV.
_CRASHES = {132, 133, 134, 135, 138, 136, 139}
_WINDOWS_ABORT, _WINDOWS_FAULTS = 3, 0xC0000000
_SCAN_FIRST = Fix(
    "A crash cannot be caught. Let a scan find a fallback, and run with that.",
    ["devcheck scan -o report.json", "devcheck run --fixes report.json -- python app.py"],
)
_REWRITE = Fix("No fallback in the report serves this call. Rewrite it without that op.")
_HOW = {"cpu": "ran on the CPU", "contiguous": "ran on contiguous copies"}


def of_replacements(journals: Journals) -> Iterator[Finding]:
    narrowed: dict[str, list[Replacement]] = {}
    for each in journals.replacements:
        if each.origin == "map":
            continue
        if each.precision:
            narrowed.setdefault(each.device, []).append(each)
        else:
            how = _HOW.get(each.by, f"was replaced by {each.by}")
            yield _replaced([each], "info", f"{each.what} on {each.device} {how}")
    for device, group in narrowed.items():
        ops = some(list(dict.fromkeys(each.what.replace("_to_copy", "to") for each in group)), 6)
        changes = listed(list(dict.fromkeys(f"{e.instead_of} became {e.by}" for e in group)))
        yield _replaced(group, "warning", f"Precision was lost: {changes} on {device}, in {ops}")
    for event in journals.events["unserved"]:
        message = (
            f"{event.what} ran as it is on {event.device}: no fallback serves this call of it."
        )
        yield _of_event(event, event.code, "warning", message)


def of_failure(ended: Ended, journals: Journals, knows_of_nans: bool) -> list[Finding]:
    tracebacks, refused = journals.tracebacks, journals.events["refused"]
    # The program may have coped with the others.
    uncaught = [each for each in refused if each.text in tracebacks]
    if ended.ending != "failed":
        # Python carries on when a thread dies.
        return _of_refusals(uncaught, "warning")
    if _crashed(ended) and journals.events["running"]:
        unserved = {each.what for each in journals.events["unserved"]}
        return [
            _of_event(
                each,
                "op-crashes",
                "error",
                f"{each.what} on {each.device} ended the program.",
                [_REWRITE if each.what in unserved else _SCAN_FIRST],
            )
            for each in journals.events["running"]
        ]
    # A child's traceback is not seen.
    fatal = uncaught if tracebacks else refused[-1:]
    # Sampling refuses a NaN, and --check has said where that came from.
    is_explained = knows_of_nans and re.search(r"(?i)\bnan\b.*\n?\Z", tracebacks)
    if fatal or is_explained or not tracebacks:
        return _of_refusals(fatal, "error")
    return _explained(tracebacks)


def _of_refusals(events: list[Event], severity: Severity) -> list[Finding]:
    return [
        _of_event(
            each,
            each.code,
            severity,
            f"{each.device} refuses {each.what}, and no fallback serves the call.",
        )
        for each in {(each.what, each.device): each for each in events}.values()
    ]


def _crashed(ended: Ended) -> bool:
    code = ended.exit_code
    behind_a_wrapper = any("crashed" in cause for cause in ended.hidden)
    on_windows = os.name == "nt" and (code == _WINDOWS_ABORT or code >= _WINDOWS_FAULTS)
    return behind_a_wrapper or on_windows or code in _CRASHES


def _explained(tracebacks: str) -> list[Finding]:
    # Its tables take a while to load, and most runs need none.
    from devcheck.explain.explainer import explain

    return explain(io.BytesIO(tracebacks.encode(errors="replace"))).findings[:1]


def _replaced(group: list[Replacement], severity: Severity, what: str) -> Finding:
    calls, seconds = sum(each.calls for each in group), sum(each.seconds for each in group)
    cost = f"{seconds:,.1f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
    first = group[0]
    source = "The scan saw " if first.origin == "report" else ""
    finding = Finding(
        first.code,
        CAUSES[first.code],
        severity,
        f"{what}: {count(calls, 'call')}, which took {cost}.",
        [f"{source}{first.detail}"],
        list(_confirmation(group)),
        runtimes=["torch"],
    )
    return finding.located(at for each in group for at in each.locations)


def _confirmation(group: list[Replacement]) -> Iterator[Fix]:
    """What --check made of the replaced calls."""
    if judged := sum(each.judged for each in group):
        wrong = sum(each.wrong for each in group)
        how = f"was wrong in {wrong:,} of the" if wrong else "gave the right result in the"
        yield Fix(f"The fallback {how} {count(judged, 'call')} judged.", verified=not wrong)


def _of_event(
    event: Event, code: str, severity: Severity, message: str, fixes: list[Fix] | None = None
) -> Finding:
    evidence = [event.text] if event.text else []
    finding = Finding(code, CAUSES[code], severity, message, evidence, fixes or [], ["torch"])
    return finding.located(event.locations)
