"""Sort a report's failing cases into groups: one op that fails in one way."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from devcheck.model.device import Device
from devcheck.model.failure_kinds import is_out_of_memory
from devcheck.model.finding import Severity, most_severe
from devcheck.model.report import Report
from devcheck.model.result import Result, case_axes, failed
from devcheck.rules.symptoms.axes import Trigger, find_trigger

FailureKind = Literal[
    "wrong", "crash", "timeout", "error", "op", "cpu-fallback", "dtype", "layout", "limit", "memory"
]

_DTYPE = re.compile(
    r"not implemented for '|\bd(ata ?)?type\b|lacks (shader-(f16|f64|int64)|cl_khr_fp)"
    r"|\b(b?float(16|64)|double|half|complex\w*|int64)\b",
    re.I,
)
_LIMIT = re.compile(
    r"at most|exceeds?\b|too (large|many)|greater than|larger than|65,?53[56]", re.I
)


@dataclass(frozen=True)
class FailureGroup:
    device: Device
    kind: FailureKind
    severity: Severity
    # All of one op and status. Those that the trigger describes come first.
    failing: Sequence[Result]
    # How many of their probes' cases ran on the device.
    out_of: int
    trigger: Trigger

    @property
    def first(self) -> Result:
        return self.failing[0]

    @property
    def probes(self) -> list[str]:
        return list(dict.fromkeys(result.probe for result in self.failing))

    @property
    def is_traced(self) -> bool:
        return any(result.sites for result in self.failing)

    @property
    def refused_dtype(self) -> str | None:
        """That of a program's refused calls, if it is the one that the refusal names."""
        dtypes = {result.dtype for result in self.failing if result.sites}
        named = dtypes.intersection(re.findall(r"\w+", self.first.detail.lower()))
        return named.pop() if self.kind == "dtype" and len(dtypes) == 1 and named else None

    @property
    def likeness(self) -> str:
        """Equal for ops that probably fail for one reason."""
        if self.first.status == "wrong":
            return str(self.trigger.on_any_operand())
        return self.first.gist


def failure_groups(report: Report) -> Iterator[FailureGroup]:
    """One fault is one group, however many probes and traced calls met it."""
    alike: dict[tuple[str, str, str], list[FailureGroup]] = defaultdict(list)
    for group in _groups_by_probe(report):
        alike[(group.device.id, *_symptom(group.first))].append(group)
    for groups in alike.values():
        yield from map(_joined, _by_fault(groups))


def _by_fault(groups: Sequence[FailureGroup]) -> list[list[FailureGroup]]:
    """Each is led by the probe with the most cases of its op, which best shows the trigger."""
    faults: dict[int, list[FailureGroup]] = {}
    by_name: dict[str, list[int]] = defaultdict(list)
    ranks = [(not group.first.op, group.is_traced, -group.out_of) for group in groups]
    for place in sorted(range(len(groups)), key=ranks.__getitem__):
        group, names = groups[place], sorted(_names(groups[place], groups))
        related = (lead for name in names for lead in by_name[name])
        lead = next((each for each in related if _may_be_one(groups[each], group)), place)
        faults.setdefault(lead, []).append(group)
        for name in names:
            by_name[name].append(lead)
    return [faults[lead] for lead in sorted(faults)]


def _symptom(result: Result) -> tuple[str, str]:
    return result.status, "" if result.status == "wrong" else result.gist


def _names(group: FailureGroup, others: Sequence[FailureGroup]) -> set[str]:
    """Its op, and what a trace would call it. A probe of several ops has those that it calls."""
    first, replay = group.first, group.first.replay
    names = {first.op or first.probe}
    for result in group.failing:
        names.add(result.probe + "_backward" * (case_axes(result.case).get("form") == "backward"))
    if not first.op and replay is not None and replay.program.language == "python":
        called = set(re.findall(r"\.(\w+)\(", replay.program.source))
        blamed = (o.first.op for o in others if o.first.probe.rpartition(".")[2] in called)
        names.update(filter(None, blamed))
    return names


def _may_be_one(lead: FailureGroup, other: FailureGroup) -> bool:
    """Not where each fails only under conditions in which the other does not."""
    if any(map(lead.trigger.covers, other.failing)):
        return True
    return not other.is_traced and any(map(other.trigger.covers, lead.failing))


def _joined(groups: Sequence[FailureGroup]) -> FailureGroup:
    lead, *rest = groups
    others = [result for group in rest for result in group.failing]
    # A probe of several ops may meet the trigger in an operand that it makes itself.
    in_any_case = Trigger(lead.trigger.dtypes)
    holds = all((lead.trigger if each.op else in_any_case).covers(each) for each in others)
    return FailureGroup(
        lead.device,
        lead.kind,
        most_severe(group.severity for group in groups),
        [*lead.failing, *others],
        sum(group.out_of for group in groups),
        lead.trigger if holds else Trigger(),
    )


def _groups_by_probe(report: Report) -> Iterator[FailureGroup]:
    devices = {device.id: device for device in report.devices}
    failing: dict[tuple[str, str, bool], list[Result]] = defaultdict(list)
    for result in report.results:
        if not failed(result) or result.known_bug:
            continue
        # That has a rule of its own.
        if not report.is_virtual_without_memory(devices[result.device], result.detail):
            failing[_probe_of(result)].append(result)
    passing: dict[tuple[str, str, bool], list[Result]] = {key: [] for key in failing}
    for result in report.results if failing else ():
        if result.status == "pass" and (key := _probe_of(result)) in passing:
            passing[key].append(result)
    for key, results in failing.items():
        alike: dict[tuple[str, str], list[Result]] = defaultdict(list)
        for result in results:
            alike[_symptom(result)].append(result)
        device, out_of = devices[key[0]], len(results) + len(passing[key])
        for group in alike.values():
            no_pattern = group[0].sites or is_erratic(group)
            trigger = Trigger() if no_pattern else find_trigger(group, passing[key])
            kind = _kind(group, trigger)
            severity = most_severe(report.severity_of(result, device) for result in group)
            yield FailureGroup(device, kind, severity, group, out_of, trigger)


def is_erratic(failing: Sequence[Result]) -> bool:
    """If so, chance picked the failing cases, and chance may have let a fallback pass."""
    return 2 * sum(result.intermittent for result in failing) >= len(failing)


def _probe_of(result: Result) -> tuple[str, str, bool]:
    return result.device, result.probe, bool(result.sites)


def _kind(failing: Sequence[Result], trigger: Trigger) -> FailureKind:
    first = failing[0]
    if first.status in ("wrong", "crash", "timeout", "cpu-fallback"):
        return first.status
    if is_out_of_memory(first.detail):
        return "memory"
    if _is_about_layout(failing, trigger):
        return "layout"
    by_size = dict(trigger.needs).get("size", ("empty",))
    if not {"empty", "scalar"} & set(by_size):
        return "limit"
    if first.status == "error":
        return "error"
    if trigger.dtypes or _DTYPE.search(first.detail):
        return "dtype"
    return "limit" if _LIMIT.search(first.detail) else "op"


def _is_about_layout(failing: Sequence[Result], trigger: Trigger) -> bool:
    copies = [(r, each) for r in failing for each in r.fallbacks if each.name == "contiguous"]
    # It is the copy that is broken, where one made beforehand fails in the same words.
    if copies and all(
        copy.detail == result.detail and not copy.verified for result, copy in copies
    ):
        return False
    return trigger.involves("layout") or sum(copy.verified for _, copy in copies) == len(failing)
