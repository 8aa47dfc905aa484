"""Compare reports: each with the first, and in a fleet each with the majority."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar, get_args

from devcheck.compare.profile import Profile, Profiler
from devcheck.gate import GateOptions, judge, judge_saved
from devcheck.model.comparison import Change, ChangeKind, Comparison, Difference, OddOne
from devcheck.model.errors import BadInputError
from devcheck.model.report import Report
from devcheck.model.result import BROKEN, Status
from devcheck.model.verdict import Verdict

_SMALLEST_FLEET = 3
_NOT_RUN = (None, "skipped")
_WORSE: tuple[ChangeKind, ...] = ("regressed", "missing")

Statuses = Mapping[str, Mapping[str, Status]]
# A device, and a case's status before and after.
Move = tuple[str, Status | None, Status | None]
Value = TypeVar("Value")


def compare(reports: Iterable[tuple[str, Report]], gate: GateOptions | None = None) -> Comparison:
    """`reports` are named, and may come one at a time. The first is the reference.

    With gate options, each is judged by them and must pass. Without, it has the verdict of `show`.
    """
    gate = gate or GateOptions()
    profiler = Profiler()
    profiles = []
    for name, report in reports:
        if report.kind != "scan":
            raise BadInputError(f"{name} is a saved {report.kind}: only scans can be compared")
        report.verdict = judge(report, gate) if gate.given else judge_saved(report, gate)
        profiles.append(profiler.profile(name, report))
    if len(profiles) < 2:
        raise BadInputError("give two or more reports to compare")
    changes = _changes(profiles, profiler.probe_of_case)
    odd_ones = _odd_ones(profiles) if len(profiles) >= _SMALLEST_FLEET else []
    return Comparison(
        private=any(profile.private for profile in profiles),
        verdict=_verdict(profiles, changes, odd_ones, gate),
        reports=[profile.report for profile in profiles],
        odd_ones=odd_ones,
        differences=list(_differences(profiles)),
        changes=changes,
    )


def _differences(profiles: Sequence[Profile]) -> Iterator[Difference]:
    for subject in _keys(profile.traits for profile in profiles):
        values = [profile.traits.get(subject) for profile in profiles]
        if len(set(values)) > 1:
            yield Difference(subject, values)


def _changes(profiles: Sequence[Profile], probe_of_case: Mapping[str, str]) -> list[Change]:
    alike: dict[tuple[Move, tuple[str, ...]], list[str]] = defaultdict(list)
    for profile in profiles[1:]:
        for move, cases in _moves(profiles[0].statuses, profile.statuses).items():
            alike[move, tuple(cases)].append(profile.report.name)
    changes = [
        Change(kind, *move, list(dict.fromkeys(probe_of_case[c] for c in cases)), [*cases], names)
        for (move, cases), names in alike.items()
        if (kind := _kind(*move[1:]))
    ]
    return sorted(changes, key=lambda change: get_args(ChangeKind).index(change.kind))


def _moves(reference: Statuses, other: Statuses) -> dict[Move, list[str]]:
    moves = defaultdict(list)
    for device in _keys([reference, other]):
        before, after = reference.get(device, {}), other.get(device, {})
        for case in _keys([before, after]) if before != after else ():
            if before.get(case) != after.get(case):
                moves[device, before.get(case), after.get(case)].append(case)
    return moves


def _kind(before: Status | None, after: Status | None) -> ChangeKind | None:
    """None for what is no news, such as a case that only the later report ran, and passed."""
    if before == "pass":
        return "missing" if after in _NOT_RUN else "regressed"
    if before in _NOT_RUN:
        return "changed" if after in BROKEN else None
    if after == "pass":
        return "mended"
    return None if after in _NOT_RUN else "changed"


def _odd_ones(profiles: Sequence[Profile]) -> list[OddOne]:
    usual_traits = _majority([profile.traits for profile in profiles])
    usual_statuses = {
        device: _present(_majority([profile.statuses.get(device, {}) for profile in profiles]))
        for device in _keys(profile.statuses for profile in profiles)
    }
    found = [_oddities(profile, usual_traits, usual_statuses) for profile in profiles]
    odd = [one for one in found if one.reasons]
    return sorted(odd, key=lambda one: (not one.worse, -len(one.reasons)))


def _oddities(profile: Profile, traits: Mapping[str, str | None], statuses: Statuses) -> OddOne:
    reasons, worse = [], False
    for (device, usual, own), cases in _moves(statuses, profile.statuses).items():
        kind = _kind(usual, own)
        if kind and usual:
            worse = worse or kind in _WORSE
            which = cases[0] + (f" and {len(cases) - 1} more" if len(cases) > 1 else "")
            reasons.append(f"{which} on {device}: {own or 'not run'}, where most have {usual}")
    reasons += [
        f"{subject}: {_shown(profile.traits.get(subject))}, where most have {_shown(usual)}"
        for subject, usual in traits.items()
        if profile.traits.get(subject) != usual
    ]
    only_here_failed = traits.get("verdict") == "passed" and not profile.report.passed
    return OddOne(profile.report.name, worse or only_here_failed, reasons)


def _majority(tables: Sequence[Mapping[str, Value]]) -> dict[str, Value | None]:
    """The value that more than half have, for each key that has one. None is "absent"."""
    usual = {}
    for key in _keys(tables):
        value, votes = Counter(table.get(key) for table in tables).most_common(1)[0]
        if 2 * votes > len(tables):
            usual[key] = value
    return usual


def _verdict(
    profiles: Sequence[Profile], changes: list[Change], odd_ones: list[OddOne], gate: GateOptions
) -> Verdict:
    first = profiles[0].report.name
    lost: Counter[tuple[str, str]] = Counter()
    for change in changes:
        if change.kind in _WORSE:
            lost.update({(name, change.kind): len(change.cases) for name in change.reports})
    reasons = [f"{one.report} does worse than most of the others." for one in odd_ones if one.worse]
    reasons += [
        f"{name}: {number} {kind}, of the cases that pass in {first}."
        for (name, kind), number in lost.items()
    ]
    reasons += [f"{each.report.name} is partial." for each in profiles if each.report.partial]
    failed = [profile.report for profile in profiles if not profile.report.passed]
    whose = "the" if gate.given else "their own"
    share = f"{len(failed)} of {len(profiles)} reports failed {whose} gate." if failed else ""
    each = [f"{report.name} failed: {report.summary}" for report in failed]
    if gate.given:
        reasons, notes = [*each, *reasons], []
        summary = share or next(iter(reasons), f"all {len(profiles)} reports pass the gate.")
    else:
        notes = [f"Reports that failed their own gate: {len(failed)} of {len(profiles)}.", *each]
        notes *= bool(failed)
        summary = next(iter(reasons), share or f"no case that passes in {first} fails elsewhere.")
    return Verdict(not reasons, reasons, notes, list(gate.given), summary=summary)


def _keys(tables: Iterable[Mapping[str, object]]) -> Iterable[str]:
    return dict.fromkeys(key for table in tables for key in table)


def _present(table: Mapping[str, Value | None]) -> dict[str, Value]:
    return {key: value for key, value in table.items() if value is not None}


def _shown(value: str | None) -> str:
    return "none" if value is None else value or "empty"
