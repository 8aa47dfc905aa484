"""A verdict in words: its headline, its notes, and what was not checked."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator

from devcheck.gate import loads
from devcheck.gate.faults import gates
from devcheck.gate.libraries import libraries_not_checked
from devcheck.gate.policy import FailOn
from devcheck.gate.waivers import Evidence
from devcheck.model.facts import Interpreter
from devcheck.model.report import Report
from devcheck.model.result import passed, ran
from devcheck.model.verdict import RequirementOutcome, WaiverOutcome
from devcheck.model.words import count, listed

_LINE = 80
_ASIDE = re.compile(r" \([^()]*\)")
# The first words of a last clause say nothing without the rest.
_STUMP = re.compile(r"(?:, (?:so|and|only|when|in)|; \S+|: it)(?: \S+){0,3}$")
# A baseline knows a finding by its message, so these are shortened only here.
_SHORTER = {
    r"The (.+?) that the project (?:locks|would install|asks for)": r"The project's \1",
    r"The project locks (\S+ \S+), (?:and its|.* with) (torch \S+).*": r"Locked \1 does not fit \2",
    r"is built for CUDA (\d+)\S*, and this driver serves only.*": r"needs a driver for CUDA \1",
    r"is loaded in place of": "hides",
    r"panics when (\S+) is given.*": r"has a limited \1",
}


def summary(report: Report, evidence: Evidence, reason: str | None) -> str:
    """What follows the report's outcome on one line. `reason` is why it failed, if it did."""
    clauses = ["the baseline had itself failed"] * bool(
        evidence.baseline and evidence.baseline.had_failed
    )
    if reason is None:
        reason, *further = _why_it_passed(report)
        clauses += further
    for device in report.devices:
        reason = reason.replace(f" ({device.name})", "")
    room = _LINE - len(f"{report.outcome}: .")
    # The reason gives way to the clauses, down to a few words.
    while len(tail := "".join(f"; {clause}" for clause in clauses)) > room - 20:
        clauses.pop()
    text = _fitted(" ".join(reason.partition(". ")[0].rstrip(".").split()), room - len(tail)) + tail
    return text if text.endswith(".") else f"{text}."


def _fitted(sentence: str, room: int) -> str:
    if len(sentence) > room:
        sentence = _ASIDE.sub("", sentence)
        for long, short in _SHORTER.items():
            sentence = re.sub(long, short, sentence)
    if len(sentence) <= room:
        return sentence
    kept = textwrap.shorten(sentence, room - 3, placeholder="", break_on_hyphens=False)
    one_word_more = " ".join(sentence.split()[: len(kept.split()) + 1])
    stump = _STUMP.search(one_word_more)
    return sentence[: stump.start()] if stump else f"{kept.rstrip(',:')}..."


def _why_it_passed(report: Report) -> Iterator[str]:
    errors = sum(finding.severity == "error" for finding in report.findings)
    warnings = [finding for finding in report.findings if finding.severity == "warning"]
    unknown = [finding for finding in warnings if not finding.known_bug]
    unknown.sort(key=lambda finding: finding.code != "all-cases-refused")
    good = [result for result in report.results if passed(result)]
    judged, total = _judged(report) or (0, 0)
    if errors:
        yield f"{count(errors, 'error')} excused"
    elif unknown:
        yield unknown[0].message
    elif warnings:
        yield "known upstream bugs only"
    elif good:
        devices = len({result.device for result in good})
        where = "" if judged < total else f" on {count(devices, 'device')}"
        yield f"{count(len(good), 'case')} correct{where}"
    else:
        yield "every case was refused"
    if judged < total:
        yield f"{100 * judged // total}% of the workload judged"
    if not _tests_a_gpu(report):
        yield "no GPU was tested"


def not_checked(report: Report) -> Iterator[str]:
    scope = report.scope
    if report.kind != "scan":
        return
    if not _tests_a_gpu(report):
        yield "any GPU"
    elif scope.devices:
        yield "devices that --device left out"
    yield from (f"{s.runtime} (not installed)" for s in report.stacks if not s.installed)
    yield from libraries_not_checked(report)
    yield from _frameworks_not_checked(report)
    if scope.probes:
        yield "ops that --probe left out"
    elif scope.level != "full":
        core_only = scope.level == "quick" or scope.workload
        yield "ops beyond the core" if core_only else "most gradients"
    if skipped := sum(not (ran(result) or result.sites) for result in report.results):
        yield count(skipped, "skipped case")
    if share := _judged(report):
        judged, total = share
        if judged < total:
            yield f"{total - judged:,} of the workload's {count(total, 'op signature')}"
        elif scope.workload and scope.workload.not_checked:
            yield "calls that the trace could not record"
    else:
        yield "your program"
    yield from loads.not_checked(report)


def _frameworks_not_checked(report: Report) -> Iterator[str]:
    installed = report.facts.interpreter.frameworks if report.facts.interpreter else []
    if not report.scope.devices:
        if left_out := [name for name in installed if not report.stack(name)]:
            yield f"{listed(left_out)} (left out)"
        yield from (f"{each.id} (slow to build)" for each in report.devices if not each.selected)


def about_the_scan(report: Report) -> Iterator[str]:
    if report.kind != "scan":
        return
    if not (report.partial or _tests_a_gpu(report)):
        yield _without_gpu(report)
    if report.facts.interpreter:
        yield _whose_torch(chosen := report.facts.interpreter)
        examined = [name for name in chosen.frameworks if report.stack(name)]
        if examined and (chosen.frameworks_path or not chosen.has_torch):
            yield f"Examined the {listed(examined)} of {chosen.frameworks_path or chosen.path}."
    if others := [each for each in report.libraries if each.python]:
        yield f"Examined the {listed([each.name for each in others])} of {others[0].python}."
    if (share := _judged(report)) and share[1]:
        judged, total = share
        signatures = count(total, "op signature")
        yield f"Judged {judged:,} of the workload's {signatures} ({100 * judged // total}%)."


def about_requirement(outcome: RequirementOutcome) -> str:
    devices = ", ".join(outcome.devices)
    return f"Required {outcome.requirement}: met by {listed(outcome.stacks)}, on {devices}."


def about_waivers(evidence: Evidence, fail_on: FailOn) -> Iterator[str]:
    findings = evidence.report.findings
    gating = [finding for finding in findings if gates(finding.severity, fail_on)]
    if waived := [finding.code for finding in gating if evidence.is_waived(finding)]:
        yield f"Waived by the baseline or the policy: {', '.join(dict.fromkeys(waived))}."
    yield from map(_about_waiver, evidence.waivers)
    if fail_on == "never" and any(finding.severity == "error" for finding in findings):
        yield "There are errors, which --fail-on never lets pass."
    if fail_on == "warning" and any(finding.known_bug for finding in gating):
        yield "A known bug fails the gate only where a policy or a workload names it."


def _about_waiver(outcome: WaiverOutcome) -> str:
    if outcome.expired:
        return f"The waiver for {outcome.waiver} expired on {outcome.expires} and excuses nothing."
    if not outcome.matched:
        return f"The waiver for {outcome.waiver} matches nothing."
    until = f" until {outcome.expires}" if outcome.expires else ""
    where = f" on {', '.join(outcome.devices)}" if outcome.devices else ""
    excused = f"{count(outcome.matched, 'failure')}{where}"
    return f"Waived{until}: {outcome.waiver}, which excused {excused}: {outcome.reason}"


def _tests_a_gpu(report: Report) -> bool:
    return any(device.selected and not device.software for device in report.devices)


def _judged(report: Report) -> tuple[int, int] | None:
    """How many of the workload's signatures were judged on each GPU, or with none on the CPU."""
    if report.scope.workload is None:
        return None
    cases: dict[str, set[str]] = defaultdict(set)
    for result in report.results:
        if result.sites:
            cases[result.device].update([result.case] * ran(result))
    gpus = [device.id for device in report.devices if device.id in cases and not device.software]
    judged = min((len(cases[device]) for device in gpus or cases), default=0)
    return judged, max(report.scope.workload.signatures, judged)


def _without_gpu(report: Report) -> str:
    if not any(each.is_gpu for each in report.hardware):
        return "This machine has no GPU: only its CPU could be tested."
    if report.scope.devices:
        return f"No GPU was tested by --device {', '.join(report.scope.devices)}."
    return "No GPU was tested: none of the stacks examined reaches one."


def _whose_torch(interpreter: Interpreter) -> str:
    if not interpreter.has_torch:
        tried = ", ".join(dict.fromkeys([*interpreter.passed_over, interpreter.path]))
        return f"No torch was examined: there is none in {tried}."
    own = interpreter.origin == "devcheck"
    origin = "devcheck's own, not your program's" if own else f"from {interpreter.origin}"
    others = ", ".join(interpreter.passed_over)
    passed_over = f" Passed over, without torch: {others}." if others else ""
    return f"Examined the torch of {interpreter.path} ({origin}).{passed_over}"
