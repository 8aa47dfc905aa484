"""Order the hits, and drop those that are only after-effects of a likelier one."""

from collections.abc import Iterable
from dataclasses import dataclass

from devcheck.explain.advice import fixes_for
from devcheck.explain.origin import Origin
from devcheck.explain.search import Hit
from devcheck.model.finding import Finding, Severity

# A family of this weight is a fault in its own right, whatever else the log holds.
_STANDS_ALONE = 70
# At or below this weight a message is harmless.
_HARMLESS = 20
# A reading this far behind a better one is not worth showing.
_FAR_BEHIND = 20
_CLUE_BONUS = 20
_REPORT_BONUS = 50
_MOST_FINDINGS = 8


@dataclass(frozen=True)
class _Reading:
    hit: Hit
    score: int
    # The machine's own finding that accounts for the line.
    confirmed_by: Finding | None


def rank(hits: Iterable[Hit], origin: Origin) -> list[Finding]:
    readings = [_reading(hit, origin) for hit in hits if _applies(hit, origin.clues)]
    # Of two equals the earlier comes first: what follows a failure is often its effect.
    readings.sort(key=lambda reading: (-reading.score, reading.hit.start))
    kept: list[_Reading] = []
    for reading in readings:
        if not any(_outweighs(better, reading) for better in kept):
            kept.append(reading)
    return [
        _finding(reading, kept[:at], origin) for at, reading in enumerate(kept[:_MOST_FINDINGS])
    ]


def _applies(hit: Hit, clues: set[str]) -> bool:
    return clues.issuperset(hit.family.needs) and clues.isdisjoint(hit.family.unless)


def _reading(hit: Hit, origin: Origin) -> _Reading:
    family = hit.family
    confirmed_by = origin.finding_behind(family)
    score = family.weight - hit.doubt
    score += 0 if origin.clues.isdisjoint(family.favoured_by) else _CLUE_BONUS
    score += _REPORT_BONUS if confirmed_by else 0
    return _Reading(hit, score, confirmed_by)


def _outweighs(better: _Reading, worse: _Reading) -> bool:
    if better.confirmed_by and better.confirmed_by is worse.confirmed_by:
        return True
    far_behind = better.score - worse.score >= _FAR_BEHIND
    same_cause = better.hit.family.cause == worse.hit.family.cause
    if better.hit.shares_a_line_with(worse.hit):
        return far_behind or same_cause
    if worse.hit.family.weight <= _HARMLESS:
        return better.hit.family.weight > _HARMLESS
    stands_alone = worse.hit.family.weight >= _STANDS_ALONE and worse.score > _STANDS_ALONE / 2
    return not stands_alone and (far_behind or same_cause)


def _finding(reading: _Reading, ahead: list[_Reading], origin: Origin) -> Finding:
    hit, family, known = reading.hit, reading.hit.family, reading.confirmed_by
    if known:
        # The scan's message and fixes were made for that machine; a table's are general.
        return Finding(
            known.code,
            known.cause,
            "error",
            known.message,
            evidence=[hit.evidence, *(f"in the report: {line}" for line in known.evidence)],
            fixes=known.fixes or fixes_for(family, origin),
            runtimes=known.runtimes,
        )
    is_rival = any(better.hit.shares_a_line_with(hit) for better in ahead)
    return Finding(
        family.code,
        family.cause,
        _severity(hit, ahead, is_rival),
        f"Less likely: {family.message}" if is_rival else family.message,
        evidence=[hit.evidence],
        fixes=fixes_for(family, origin),
    )


def _severity(hit: Hit, ahead: list[_Reading], is_rival: bool) -> Severity:
    if hit.family.weight <= _HARMLESS:
        return "info"
    went_on_after_it = hit.doubt and ahead
    return "warning" if is_rival or went_on_after_it else "error"
