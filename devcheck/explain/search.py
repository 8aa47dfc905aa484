"""One pass over a log: the best line for each family, and the clues around them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from devcheck.explain.details import Row, capability_is_served, new_details, new_rows
from devcheck.explain.families import Family, all_clues, all_families, phrases
from devcheck.explain.passage import Passage
from devcheck.explain.phrase import spans_of
from devcheck.explain.retyping import Retyped
from devcheck.privacy.homes import named_in

# The program went on after a warning, so an error of the same weight is the better answer.
_WARNING_DOUBT = 20
_WARNING = re.compile(r"Warning\b|\bWARN(?:ING)?\b|\bwarning\b|^W\d{4} |(?:^|: )W \w+/")
# A traceback's `raise` line is worth something only when the paste ends before the error.
_RAISE_DOUBT = 55
_RAISE = re.compile(r"(?:(?:-+>|❱) ?\d+[ │]+)?(?:raise |assert |warnings\.warn\(|warn\()")
# Notebooks, rich and compilers list numbered source lines, whose messages were never printed.
_LISTING = re.compile(
    r"""\d{1,6}(?: +[│|]|  )[ │|]*"""
    r"""(?:f?["']|#(?!\s*error)|(?:raise|if|elif|assert|return)\b|[\w.]+(?:\(| = ))"""
)
# An error that is only spoken of: in advice, in a handler, or in the name of a test.
_SPOKEN_OF = re.compile(r"\b[Ii]f you (?:get|see|encounter|hit)\b|^except\b|\btest_\w{0,80}$")
# An entry of a changelog or a commit's subject tells of an error that is gone.
_CHANGE = re.compile(
    r"""(?:[-*+•]\ |[0-9a-f]{7,40}\ |(?=[A-Z]|fix[(:]))(?:\[[\w ]{1,20}\]\ )?
    (?i:fix(?:e[ds])?|avoid(?:ed|s)?|prevent(?:ed|s)?|resolve[ds]|handle[ds]|work\ ?around)[ (:]""",
    re.VERBOSE,
)
# The number after make's "Error" and after pytest's is not CUDA's status.
_OTHER_NUMBER = re.compile(r"\*\*\* \[.{1,300}\] Error \d|(?:FAILED|ERROR) +\[ *\d{1,3}%\]")
_RETYPED_DOUBT = 10
# With an exact match of this weight, a looser reading has nothing to add.
_SETTLED = 70
# The characters before a hit that tell whose error it is.
_CONTEXT = 1500
_WRAPPED_PART = 80
_MOST_PATHS = 5000


@dataclass(frozen=True)
class Hit:
    family: Family
    evidence: str
    # The start and end of its lines, in the cleaned log.
    start: int
    end: int
    doubt: int
    # What leads up to it, and its own lines.
    context: str

    def shares_a_line_with(self, other: "Hit") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass
class Sightings:
    hits: dict[str, Hit] = field(default_factory=dict)
    clues: set[str] = field(default_factory=set)
    details: dict[str, str] = field(default_factory=dict)
    rows: set[Row] = field(default_factory=set)
    is_blank: bool = True
    # A path that shows each name to be a person's.
    homes: dict[str, str] = field(default_factory=dict)


def search(passages: Iterable[Passage]) -> Sightings:
    seen = Sightings()
    paths: set[str] = set()
    for passage in passages:
        seen.is_blank = seen.is_blank and passage.text.isspace()
        if len(paths) < _MOST_PATHS:
            paths |= {word for word in passage.text.split() if "/" in word or "\\" in word}
        unseen = all_clues().keys() - seen.clues
        seen.clues |= {clue for clue in unseen if _any_in(all_clues()[clue], passage)}
        seen.details |= new_details(passage, seen.details)
        seen.rows |= set(new_rows(passage, seen.rows))
        if capability_is_served(seen.details):
            seen.clues.add("capability-served")
        for family in all_families():
            _note(
                seen, family, passage, spans_of(phrases(family.phrases_given(seen.clues)), passage)
            )
    if all(hit.family.weight - hit.doubt < _SETTLED for hit in seen.hits.values()):
        # What a person typed is short, so the last passage holds it.
        retyped = Retyped(passage)
        for family in all_families():
            spans = retyped.spans(family.phrases_given(seen.clues))
            _note(seen, family, passage, spans, _RETYPED_DOUBT)
    for path in sorted(paths):
        seen.homes |= dict.fromkeys(named_in(path), path.strip("\"'`,:"))
    return seen


def _note(
    seen: Sightings,
    family: Family,
    passage: Passage,
    spans: Iterator[tuple[int, int]],
    least_doubt: int = 0,
) -> None:
    """Keep the family's least doubtful hit, and of equals the first."""
    best = seen.hits.get(family.code)
    for start, end in spans if best is None or best.doubt > least_doubt else ():
        first, last = passage.whole_lines(start, end)
        lines = passage.text[first:last]
        doubt = least_doubt + _doubt(lines, passage.text[first:end])
        if best and best.doubt <= doubt:
            continue
        if passage.text[end - 1].isdigit() and _OTHER_NUMBER.search(lines):
            continue
        if _was_not_printed(lines, start - first) or _is_ignored(family, passage, first, last):
            continue
        evidence, context = (
            passage.excerpt(start, end),
            passage.text[max(first - _CONTEXT, 0) : last],
        )
        best = Hit(family, evidence, passage.offset + first, passage.offset + last, doubt, context)
        seen.hits[family.code] = best
        if doubt == least_doubt:
            break


def _was_not_printed(lines: str, match_start: int) -> bool:
    return bool(
        _LISTING.match(lines) or _CHANGE.match(lines) or _SPOKEN_OF.search(lines, 0, match_start)
    )


def _is_ignored(family: Family, passage: Passage, first: int, last: int) -> bool:
    """An `ignore` phrase must touch the match's lines, but may be wrapped onto their neighbours."""
    if not family.ignore:
        return False
    before = min(first, _WRAPPED_PART)
    around = Passage(passage.text[first - before : last + _WRAPPED_PART])
    spans = spans_of(phrases(family.ignore), around)
    return any(start < before + last - first and end > before for start, end in spans)


def _doubt(lines: str, up_to_the_match: str) -> int:
    if _RAISE.match(lines):
        return _RAISE_DOUBT
    return _WARNING_DOUBT if _WARNING.search(up_to_the_match) else 0


def _any_in(lines: str, passage: Passage) -> bool:
    return any(spans_of(phrases(lines), passage))
