"""Find the rules, run them, and let causes absorb their symptoms."""

import dataclasses
import functools
import importlib
import pkgutil
from collections.abc import Iterable
from pathlib import Path

from devcheck.model.facts import Facts
from devcheck.model.finding import SEVERITIES, Finding, Severity, most_severe
from devcheck.model.report import Report
from devcheck.rules.fixes.shell import spelled_out
from devcheck.rules.known_bugs import mark_known_bugs
from devcheck.rules.rule import Observation, Rule, holds

_EVIDENCE_FROM_SYMPTOMS = 3


@functools.cache
def all_rules() -> tuple[Rule, ...]:
    modules = pkgutil.walk_packages([str(Path(__file__).parent)], prefix=f"{__package__}.")
    found = {
        value.code: value
        for module in modules
        for value in vars(importlib.import_module(module.name)).values()
        if isinstance(value, Rule)
    }
    return tuple(found[code] for code in sorted(found))


def diagnose(report: Report) -> list[Finding]:
    """The findings for a report's facts, devices and results, most important first."""
    return [finding for finding, _ in observe(report)]


def apply(rules: Iterable[Rule], report: Report) -> list[Finding]:
    """The findings of these rules alone, for a report that has no facts."""
    return [
        _finding(report.facts, rule, seen, [])
        for rule in rules
        for seen in rule.check(rule.given(report))
    ]


def observe(report: Report) -> list[tuple[Finding, Observation]]:
    """Each finding with the observation behind it, which tells what it explains."""
    mark_known_bugs(report)
    inputs = {given: given(report) for given in {rule.given for rule in all_rules()}}
    observed = [
        (rule, _capped(report, seen))
        for rule in all_rules()
        for seen in rule.check(inputs[rule.given])
    ]
    causes = _root_causes([seen for _, seen in observed if seen.explains])
    absorbed: dict[int, list[Observation]] = {id(cause): [] for cause in causes}
    kept = []
    for rule, seen in observed:
        cause = next((cause for cause in causes if _explains(cause, seen)), None)
        if cause is None or id(seen) in absorbed:
            kept.append((rule, seen))
        else:
            absorbed[id(cause)].append(seen)
    ranked = [
        (_located(report, _finding(report.facts, rule, seen, absorbed.get(id(seen), []))), seen)
        for rule, seen in kept
    ]
    return sorted(ranked, key=lambda pair: _importance(pair[0].severity, pair[1], pair[0].code))


def _capped(report: Report, seen: Observation) -> Observation:
    """The faults of a framework that nothing requires are at most warnings."""
    is_optional = bool(seen.runtimes) and all(map(report.is_optional, seen.runtimes))
    too_severe = is_optional and seen.severity == "error"
    return dataclasses.replace(seen, severity="warning") if too_severe else seen


def _root_causes(causes: list[Observation]) -> list[Observation]:
    """Less those that are another's symptom: what they explain, that one explains too."""
    roots: list[Observation] = []
    for cause in sorted(causes, key=lambda cause: len(cause.symptom_of or ())):
        if not any(_explains(root, cause) for root in roots):
            roots.append(cause)
    return sorted(roots, key=lambda cause: _importance(cause.severity, cause))


def _explains(cause: Observation, symptom: Observation) -> bool:
    seen_on = symptom.symptom_of
    if seen_on is None or cause is symptom:
        return False
    return any(holds(explained, seen_on) for explained in cause.explains)


def _finding(facts: Facts, rule: Rule, seen: Observation, symptoms: list[Observation]) -> Finding:
    # A mild cause must not hide a severe symptom from the gate.
    return Finding(
        code=rule.code,
        cause=rule.cause,
        severity=most_severe(each.severity for each in (seen, *symptoms)),
        message=seen.message,
        evidence=[*seen.evidence, *(s.message for s in symptoms[:_EVIDENCE_FROM_SYMPTOMS])],
        fixes=[spelled_out(facts, fix) for fix in seen.fixes],
        runtimes=list(seen.runtimes),
        devices=list(seen.devices),
        cases=list(seen.cases),
        sites=list(seen.sites),
        known_bug=seen.known_bug,
    ).located(seen.locations)


def _located(report: Report, finding: Finding) -> Finding:
    if not finding.sites:
        return finding
    cases = set(finding.cases)
    results = (result for result in report.results if result.case in cases)
    return finding.located(location for result in results for location in result.locations)


def _importance(severity: Severity, seen: Observation, code: str = "") -> tuple[int, ...]:
    """The more severe first, with known bugs last; then causes before symptoms, torch before the
    other stacks, and a driver before what runs on it; then wrong values, which unlike an error no
    program would notice; then those with something to do."""
    return (
        SEVERITIES.index(severity),
        seen.known_bug is not None,
        seen.symptom_of is not None,
        not seen.explains,
        bool(seen.runtimes) and "torch" not in seen.runtimes,
        -len({explained[0] for explained in seen.explains}),
        code != "wrong-values",
        not seen.fixes,
    )
