"""One pass over a log: the best line for each family, and the clues around them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from devcheck.explain.details import new_details
from devcheck.explain.families import Family, all_clues, all_families, phrases
from devcheck.explain.passage import Passage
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

    def shares_a_line_with(self, other: "Hit") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass
class Sightings:
    hits: dict[str, Hit] = field(default_factory=dict)
    clues: set[str] = field(default_factory=set)
    details: dict[str, str] = field(default_factory=dict)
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
        for family in all_families():
            if hit := _better_hit(family, passage, seen.hits.get(family.code)):
                seen.hits[family.code] = hit
    for path in sorted(paths):
        seen.homes |= dict.fromkeys(named_in(path), path.strip("\"'`,:"))
    return seen


def _better_hit(family: Family, passage: Passage, best: Hit | None) -> Hit | None:
    for start, end in _spans(family, passage) if best is None or best.doubt else ():
        first, last = passage.whole_lines(start, end)
        lines = passage.text[first:last]
        doubt = _doubt(lines, passage.text[first:end])
        if best and best.doubt <= doubt:
            continue
        if _was_not_printed(lines, start - first) or _is_ignored(family, passage, first, last):
            continue
        offset = passage.offset
        best = Hit(family, passage.excerpt(start, end), offset + first, offset + last, doubt)
        if not doubt:
            break
    return best


def _spans(family: Family, passage: Passage) -> Iterator[tuple[int, int]]:
    for phrase in phrases(family.match):
        yield from phrase.spans(passage)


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
    spans = (span for phrase in phrases(family.ignore) for span in phrase.spans(around))
    return any(start < before + last - first and end > before for start, end in spans)


def _doubt(lines: str, up_to_the_match: str) -> int:
    if _RAISE.match(lines):
        return _RAISE_DOUBT
    return _WARNING_DOUBT if _WARNING.search(up_to_the_match) else 0


def _any_in(lines: str, passage: Passage) -> bool:
    return any(phrase.is_in(passage) for phrase in phrases(lines))
