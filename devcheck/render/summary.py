"""What every format says first, and how it words a finding's parts and a result's evidence."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from devcheck.model.finding import Finding, Fix
from devcheck.model.location import Location, modules_of
from devcheck.model.report import Report
from devcheck.model.result import BROKEN, REFUSED, Fallback, Mismatch, Result, case_axes
from devcheck.model.words import count, device_range, some
from devcheck.render.escape import one_line

Tone = Literal["good", "bad", "caution", "quiet"]
TONE_OF_SEVERITY: dict[str, Tone] = {"error": "bad", "warning": "caution", "info": "quiet"}
_OF_PACKAGES = ("package-mismatch", "library-conflict", "library-missing", "toolkit-mismatch")


@dataclass(frozen=True)
class Headline:
    word: str
    tone: Tone
    sentence: str
    reasons: list[str]
    notes: list[str]
    # What a scan found in order, its ordinary limits, and what it did not check. A line each.
    coverage: Sequence[str] = ()


def headline(report: Report) -> Headline:
    verdict = report.verdict
    notes = [*_warnings(report), *verdict.notes]
    if report.kind == "explanation":
        return _explanation_headline(report)
    if report.kind == "prediction":
        sentence = f"Nothing was run. {_outlook(report)}{_tally(report)}"
        return Headline("PREDICTION", "caution", sentence, verdict.reasons, notes)
    tone: Tone = "good" if report.outcome == "PASSED" else "caution" if verdict.passed else "bad"
    sentence = verdict.summary or next(iter(verdict.reasons), "as it was judged when it was saved.")
    return Headline(report.outcome, tone, sentence, verdict.reasons, notes, _coverage(report))


def _coverage(report: Report) -> list[str]:
    refused = [r for r in report.results if r.status in REFUSED and not r.sites]
    lines = {
        "In order": ", ".join(_in_order(report)),
        "Limits": refused and _limits(report, refused),
        "Not checked": ("; " if report.checked else ", ").join(report.verdict.not_checked),
    }
    return [f"{title}: {text}." for title, text in lines.items() if text]


def _in_order(report: Report) -> Iterator[str]:
    good = Counter(result.device for result in report.results if result.status == "pass")
    if good:
        yield f"{good.total():,} of {count(len(report.results), 'case')}"
    causes = {finding.cause for finding in report.findings if finding.severity != "info"}
    stack = report.stack("torch")
    for device in [d for d in report.devices if d.id.startswith("cuda:") and d.id in good][:1]:
        if stack and "cuda" in stack.build and (driver := report.driver_of(device)):
            yield f"driver {driver.partition('.')[0]} with CUDA {stack.build['cuda']}"
    if stack and stack.version and report.facts.python and causes.isdisjoint(_OF_PACKAGES):
        yield "torch's packages"


def _limits(report: Report, refused: list[Result]) -> str:
    gpus = {device.id for device in report.devices if not device.software}
    first = min(refused, key=lambda result: result.device not in gpus)
    axes = case_axes(first.case)
    example = f"{first.dtype} {first.probe}" if set(axes) == {"dtype"} else first.case
    return f"{count(len(refused), 'case')} refused, such as {example} on {first.device}"


def _explanation_headline(report: Report) -> Headline:
    if report.findings:
        order = ", most likely first" if len(report.findings) > 1 else ""
        sentence = f"{count(len(report.findings), 'cause')} found in this log{order}."
        return Headline("Explanation", "quiet", sentence, [], _warnings(report))
    advice = "Run devcheck scan on the machine that wrote it, to test that machine itself."
    notes = report.verdict.notes or [advice]
    return Headline("I don't know", "quiet", "Nothing in this log is a known error.", [], notes)


def _warnings(report: Report) -> list[str]:
    workload = report.scope.workload
    warnings = {
        "PARTIAL report: the scan was interrupted.": report.partial,
        "PRIVATE report: it keeps personal details, so do not post it.": report.private,
        "The traced program did not finish, so it may use ops that were not seen.": (
            workload is not None and workload.cut_short
        ),
    }
    return [warning for warning, applies in warnings.items() if applies]


def _outlook(report: Report) -> str:
    """The tally alone could mislead: every op is likely on a card that no build has code for."""
    unknown = sum(result.status == "unknown" for result in report.results)
    sentences = {
        "It is expected to fail. ": any(each.severity == "error" for each in report.findings),
        "Most of it is unknown. ": 2 * unknown > len(report.results),
    }
    return "".join(sentence for sentence, applies in sentences.items() if applies)


def _tally(report: Report) -> str:
    if not report.results:
        return "No op signature was checked."
    statuses = Counter(result.status for result in report.results)
    tally = ", ".join(f"{number:,} {status}" for status, number in statuses.most_common())
    return f"{count(len(report.results), 'op signature')}: {tally}."


def provenance(report: Report) -> str:
    """Which devcheck made the report, how and when."""
    parts = [f"devcheck {report.devcheck_version}".strip()]
    if report.kind == "scan":
        parts.append(f"{report.scope.level} scan in {report.seconds:.1f} s")
    return ", ".join(filter(None, [*parts, report.created]))


def finding_scope(finding: Finding) -> str:
    """The devices, cases and source lines that a finding is about."""
    cases = count(len(finding.cases), "case") if finding.cases else ""
    sites = f"at {some(finding.sites, 3)}" if finding.sites else ""
    inside = within(finding.locations, finding.modules)
    return "; ".join(filter(None, [device_range(finding.devices), cases, sites, inside]))


def within(locations: Sequence[Location], modules: Sequence[str] = ()) -> str:
    """`in module a.mlp, through kornia/grid.py:71`, or as much of that as is known."""
    modules = modules or modules_of(locations)
    # Where the program has no line of its own, the site is the library's already.
    lines = list(dict.fromkeys(at.library for at in locations if not at.site.endswith(at.library)))
    noun = "module" if len(modules) == 1 else "modules"
    inside = f"in {noun} {some(modules, 3)}" if modules else ""
    return ", ".join(filter(None, [inside, f"through {some(lines, 2)}" if lines else ""]))


def finding_lines(finding: Finding) -> list[str]:
    """The whole of a finding, for a format that takes plain text."""
    lines = [finding.message, finding_scope(finding), *finding.evidence]
    for fix in finding.fixes:
        lines += [f"{fix_label(fix)}: {fix.summary}", *fix.shell_lines, fix.code]
    return [line for line in lines if line]


def fix_label(fix: Fix) -> str:
    if fix.verified:
        return "Fix (verified here)"
    # With nothing to paste there is nothing to verify, and it may say that there is no good fix.
    return "Fix (not verified)" if fix.shell_lines or fix.code else "Advice"


def fallback_label(fallback: Fallback) -> str:
    if not fallback.verified:
        why = f": {fallback.detail}" if fallback.detail else ""
        return f"{fallback.name} (not verified{why})"
    remarks = ["verified here"]
    if fallback.slowdown is not None:
        remarks.append(f"{fallback.slowdown:.1f}x the time")
    if fallback.precision:
        remarks.append(f"{fallback.precision} precision")
    return f"{fallback.name} ({', '.join(remarks)})"


def result_evidence(result: Result) -> list[str]:
    """A result's evidence, in sentences. The end of stderr is left to the caller."""
    lines = [_mismatch(result.mismatch) if result.mismatch else result.detail]
    if failure := result.failure:
        whole = ": ".join(filter(None, [failure.exception, failure.message]))
        # The detail is mostly the same message, on one line and cut short.
        if one_line(whole).startswith(one_line(lines[0]).removesuffix("...")):
            lines = [whole]
        elif failure.message not in result.detail:
            lines.append(whole)
        if failure.kind != "error":
            exit_code = "" if failure.exit_code is None else f"exit code {failure.exit_code}"
            ending = failure.signal or exit_code or failure.kind
            lines.append(f"Ended by {ending} in phase {failure.phase}.")
    if result.known_bug:
        lines.append(f"It is the known bug {result.known_bug}.")
    if result.intermittent:
        lines.append("Intermittent: it failed once, and passed when it ran again.")
    if result.passes_on:
        lines.append(f"The same case passes on {device_range(result.passes_on)}.")
    return [line for line in [*lines, result.note] if line]


def _mismatch(mismatch: Mismatch) -> str:
    ratio = mismatch.error_over_bound
    return (
        f"Output {mismatch.output} at {mismatch.index}: expected {mismatch.expected}, "
        f"got {mismatch.got}"
        + ("" if ratio is None else f" ({ratio:.3g} times the allowed error)")
        + f"; {mismatch.differing:,} of {mismatch.total:,} elements differ."
    )


def repro_command(result: Result, report: str = "report.json") -> str:
    if result.replay is None:
        return ""
    return shlex.join(["devcheck", "repro", report, result.case, "--device", result.device])


def case_to_reproduce(report: Report) -> Result | None:
    """A broken case of the most severe finding that has one; ordinary limits need no reproducer."""
    broken = {(r.device, r.case): r for r in report.results if r.replay and r.status in BROKEN}
    named = (
        (device, case)
        for finding in report.findings
        if finding.severity != "info" and not finding.known_bug
        for device in finding.devices
        for case in finding.cases
    )
    return next((broken[key] for key in named if key in broken), None)


def has_fallbacks_to_apply(report: Report) -> bool:
    """A fault of torch's, beyond what healthy machines have, for which one was seen to work."""
    return report.kind == "scan" and any(
        fix.verified and fix.code
        for finding in report.findings
        if finding.severity != "info" and not finding.known_bug
        if finding.cases and finding.runtimes == ["torch"]
        for fix in finding.fixes
    )
