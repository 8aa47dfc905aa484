"""Failure groups into observations: equal devices together, and many like groups as one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from devcheck.model.device import Device
from devcheck.model.finding import Fix, most_severe
from devcheck.model.result import REFUSED, Result
from devcheck.model.words import some
from devcheck.rules.rule import Observation, subject
from devcheck.rules.symptoms.axes import Trigger
from devcheck.rules.symptoms.fallbacks import verified_fixes
from devcheck.rules.symptoms.groups import FailureGroup, FailureKind, is_erratic

# This many ops that fail alike have one cause. Wrong values with no trigger are less alike.
_MANY, _MANY_UNALIKE = 4, 9
_LISTED = 8
_STDERR_LINES = 4
# For one op, and for several.
_VERBS = {
    "wrong": ("gives wrong values", "give wrong values"),
    "crash": ("kills the process", "kill the process"),
    "timeout": ("hangs", "hang"),
    "error": ("raises an error", "raise an error"),
    "unsupported": ("is not supported", "are not supported"),
    "cpu-fallback": ("falls back to the CPU", "fall back to the CPU"),
}


def observe(groups: Iterable[FailureGroup], kind: FailureKind) -> Iterator[Observation]:
    by_device: dict[str, list[FailureGroup]] = defaultdict(list)
    for group in groups:
        if group.kind == kind:
            by_device[group.device.id].append(group)
    twins: dict[tuple[object, ...], list[Sequence[FailureGroup]]] = defaultdict(list)
    for on_device in by_device.values():
        for cluster in _with_one_cause(on_device):
            device, status = cluster[0].device, cluster[0].first.status
            cases = tuple(result.case for result in _results(cluster))
            twins[device.runtime, device.kind, device.name, status, cases].append(cluster)
    for clusters in twins.values():
        yield _observation(clusters[0], [cluster[0].device for cluster in clusters])


def _with_one_cause(groups: Sequence[FailureGroup]) -> Iterator[Sequence[FailureGroup]]:
    alike: dict[tuple[object, ...], list[FailureGroup]] = defaultdict(list)
    for group in groups:
        # Each failure of the user's own program is worth its own finding.
        own = (group.refused_dtype or id(group)) if group.is_traced else None
        likeness = "" if _is_ordinary(group) else group.likeness
        alike[group.first.status, likeness, own].append(group)
    for cluster in alike.values():
        many = _MANY if cluster[0].likeness else _MANY_UNALIKE
        if len(cluster) >= many or _is_ordinary(cluster[0]) or cluster[0].refused_dtype:
            yield cluster
        else:
            yield from ([group] for group in cluster)


def _is_ordinary(group: FailureGroup) -> bool:
    """Every healthy device has some of these, so they get few words."""
    first = group.first
    if first.status not in REFUSED or group.severity != "info":
        return False
    plain_call = any(result.case == result.probe for result in group.failing)
    basic = plain_call or len(group.failing) == group.out_of
    return not (basic and group.device.runtime == "torch") and group.kind != "layout"


def _observation(cluster: Sequence[FailureGroup], devices: Sequence[Device]) -> Observation:
    first, device, results = cluster[0], devices[0], _results(cluster)
    where = f"{', '.join(each.id for each in devices)} ({device.name})"
    if _is_ordinary(first):
        message = _ordinary_limit(cluster, where)
        evidence, fixes = _limits(cluster), []
    elif dtype := first.refused_dtype:
        traced = [result for result in results if result.sites]
        ops = list(dict.fromkeys(result.probe for result in traced))
        message = f"{dtype} is not supported on {where}, in {some(ops, 3)}."
        evidence = [f"{', '.join(_at_most(ops))}: {first.first.detail}"]
        fixes = verified_fixes(traced, 2)
    elif len(cluster) == 1:
        verb = _VERBS[first.first.status][0]
        verb = f"now and then {verb}" if is_erratic(first.failing) else verb
        message = _sentence(first.first.probe, verb, where, first.trigger)
        evidence, fixes = _evidence(first), _fixes(first, 2)
    else:
        ops = list(dict.fromkeys(each.first.probe for each in cluster))
        verb = _VERBS[first.first.status][1]
        message = _sentence(
            f"{len(ops)} ops, such as {ops[0]},", verb, where, _shared_trigger(cluster)
        )
        evidence = _at_most([f"{each.first.case}: {each.first.detail}" for each in cluster])
        if len({each.first.detail for each in cluster}) == 1:
            evidence = [f"{', '.join(_at_most(ops))}: {first.first.detail}", *_last_words(first)]
        fixes = [fix for each in cluster for fix in _fixes(each, 1, named=True)][:2]
    return Observation(
        most_severe(group.severity for group in cluster),
        message,
        evidence,
        fixes,
        runtimes=[device.runtime],
        devices=[each.id for each in devices],
        cases=[result.case for result in results],
        sites=list(dict.fromkeys(site for result in results for site in result.sites)),
        symptom_of=subject(device.runtime, device.kind, device.id),
    )


def _ordinary_limit(cluster: Sequence[FailureGroup], where: str) -> str:
    """Such as "int64 matmul is not supported on cuda:0"."""
    first, results = cluster[0], _results(cluster)
    ops = list(dict.fromkeys(result.probe for result in results))
    dtypes = list(dict.fromkeys(result.dtype for result in results))
    what = some(ops, 2)
    if first.kind == "dtype" and ops != dtypes:
        what = f"{dtypes[0]} {what}" if len(dtypes) == 1 else f"{what}, in some dtypes,"
    elif first.kind == "limit":
        what = f"{what}, past some size,"
    return f"{what} {_VERBS[first.first.status][len(ops) > 1]} on {where}."


def _sentence(ops: str, verb: str, where: str, trigger: Trigger) -> str:
    condition = f", {trigger}" if str(trigger) else ""
    return f"{ops} {verb} on {where}{condition}."


def _shared_trigger(cluster: Sequence[FailureGroup]) -> Trigger:
    exact = [group.trigger for group in cluster]
    for triggers in (exact, [trigger.on_any_operand() for trigger in exact]):
        if len(set(map(str, triggers))) == 1:
            return triggers[0]
    return Trigger()


def _fixes(group: FailureGroup, most: int, *, named: bool = False) -> list[Fix]:
    return [] if is_erratic(group.failing) else verified_fixes(group.failing, most, named=named)


def _last_words(group: FailureGroup) -> list[str]:
    failure = group.first.failure
    return failure.stderr.splitlines()[-_STDERR_LINES:] if failure else []


def _evidence(group: FailureGroup) -> list[str]:
    first = group.first
    lines = [f"{first.case}: {first.detail}", *_last_words(group)]
    if len(group.probes) > 1:
        lines.append(f"It shows in {', '.join(_at_most(group.probes))}.")
    if group.out_of > 1:
        lines.append(f"This is so in {len(group.failing)} of its {group.out_of} cases.")
    if any(result.intermittent for result in group.failing):
        lines.append("It did not always fail again: suspect a race, bad memory or an earlier case.")
    if first.passes_on:
        lines.append(f"The same case passes on {', '.join(first.passes_on)}.")
    if first.fallbacks and not any(f.verified for r in group.failing for f in r.fallbacks):
        lines.append(f"Tried without success: {', '.join(each.name for each in first.fallbacks)}.")
    return lines


def _limits(cluster: Sequence[FailureGroup]) -> list[str]:
    probes: dict[str, dict[str, None]] = defaultdict(dict)
    for group in cluster:
        dtypes = ", ".join(dict.fromkeys(result.dtype for result in group.failing))
        what = f"in {dtypes}" if group.kind == "dtype" else group.first.detail
        probes[what] |= dict.fromkeys(group.probes)
    return _at_most([f"{what}: {', '.join(_at_most(list(of)))}" for what, of in probes.items()])


def _results(cluster: Sequence[FailureGroup]) -> list[Result]:
    return [result for group in cluster for result in group.failing]


def _at_most(lines: list[str]) -> list[str]:
    more = len(lines) - _LISTED
    return [*lines[:_LISTED], f"and {more} more"] if more > 1 else lines
