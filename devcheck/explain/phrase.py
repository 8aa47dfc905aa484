"""The patterns of the tables: phrases that survive pasting and match in linear time.

Case and punctuation are ignored, so `cuda error out of memory` also finds
`CUDA_ERROR_OUT_OF_MEMORY`, and a line may be wrapped anywhere. docs/explain.md has the syntax.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator

from devcheck.explain.passage import Passage

_TOKEN = re.compile(r"\[[^\]]+\]|[a-z0-9]+|[(|)#]|[^a-z0-9(|)#\[]+")
_WILDCARD = re.compile(r"\.\.\.|\*")
# A group that holds a number varies too.
_VARYING = re.compile(r"\.\.\.|\*|\([^()]*#[^()]*\)|#")
_GROUP = re.compile(r"\(([^()]*)\)")
_LITERAL = re.compile(r"\[[^\]]+\]")
_GROUP_OR_LITERAL = re.compile(r"\((?:\[[^\]]+\]|[^()\[])*\)|\[([^\]]+)\]")
# A word outside every group and literal; those give an empty one.
_PLAIN_WORD = re.compile(r"\((?:\[[^\]]+\]|[^)])*\)|\[[^\]]+\]|([a-z]{3,})")
_WORD = re.compile(r"[a-z0-9]{3,}")
_SIGNS = re.compile(r"[^a-z0-9]+")
_NOT_A_LETTER = re.compile(r"[^a-z]+")

# Fewer letters than this are slow to search for, and nearly always there.
_WORTH_A_SEARCH = 12
# So many letters seldom meet by chance.
_LONG_ENOUGH = 20
_MOST_READINGS = 40

# A line may be wrapped after a group or a literal, but a match never ends with a line end.
_MAY_WRAP = r"\n??"
_SYMBOLS = {"(": "(?:", "|": "|", ")": ")" + _MAY_WRAP, "#": r"[0-9][0-9.\n]{0,23}"}
_PUNCTUATION = "[^a-z0-9]{0,24}"
_GAP = r".{0,240}?(?:(?<![a-z0-9])|(?![a-z0-9]))"
_REST_OF_TOKEN = "[^ ]{0,160}?"
_END_OF_WORD = "(?:(?<=[a-z])(?![a-z])|(?<=[0-9])(?![0-9])|(?<![a-z0-9]))"


class Phrase:
    def __init__(self, text: str) -> None:
        self.text = text.lower().strip("^$")
        self._fills_its_line = text.startswith("^") and text.endswith("$")
        self.longest_word = max(_PLAIN_WORD.findall(self.text), key=len, default="")

    def spans(self, passage: Passage) -> Iterator[tuple[int, int]]:
        """Where the phrase stands in the passage, in order."""
        if not self._could_be_in(passage):
            return
        position = 0
        while match := self.regex.search(passage.folded, position):
            position = match.start() + 1
            # Checked here, because a leading look-behind would turn off the regex's quick scan.
            if passage.word_starts_at(match.start()):
                position = match.end()
                if not self._fills_its_line or passage.fills_its_line(*match.span()):
                    yield match.span()

    def is_in(self, passage: Passage) -> bool:
        return any(self.spans(passage))

    def spellings(self) -> set[bytes]:
        """Runs of letters and digits from its most telling part. Every match spells one."""
        runs = (_readings(run) for run in _VARYING.split(self._without_literals))
        best = max([*runs, *map(set, self._required_words)], key=lambda each: min(map(len, each)))
        return {reading.encode() for reading in best}

    def _could_be_in(self, passage: Passage) -> bool:
        """Quick tests that spare nearly every regex from being compiled and run."""
        for words in self._required_words:
            if not any(map(passage.mentions, words)):
                return False
        literals = _GROUP_OR_LITERAL.findall(self.text)
        if not all(passage.holds(part) for literal in literals for part in literal.split()):
            return False
        return all(_is_spelled(run, passage) for run in _WILDCARD.split(self._without_literals))

    @functools.cached_property
    def _without_literals(self) -> str:
        return _LITERAL.sub(lambda literal: _SIGNS.sub(" ", literal[0]), self.text)

    @functools.cached_property
    def _required_words(self) -> list[list[str]]:
        """A match holds at least one word of each list. The likeliest to be absent come first."""
        parts = _GROUP.split(self._without_literals)
        words = sorted(_WORD.findall(" ".join(parts[::2])), key=len, reverse=True)
        groups = ([_WORD.findall(choice) for choice in group.split("|")] for group in parts[1::2])
        return [
            *([word] for word in words),
            *([max(choice, key=len) for choice in group] for group in groups if all(group)),
        ]

    @functools.cached_property
    def regex(self) -> re.Pattern[bytes]:
        names = (f"g{number}" for number in itertools.count())
        first, *rest = (_run(run.strip(), names) for run in self.text.split("..."))
        source = first + "".join(_atomic(_GAP + run, names) for run in rest)
        return re.compile(source.encode(), re.DOTALL)


def spans_of(phrases: Iterable[Phrase], passage: Passage) -> Iterator[tuple[int, int]]:
    """Of each in turn. One word rules out nearly all of them."""
    for phrase in phrases:
        if passage.among_words(phrase.longest_word):
            yield from phrase.spans(passage)


def _is_spelled(run: str, passage: Passage) -> bool:
    """Whether the passage holds the letters of some reading of the run, one after another."""
    readings = {""}
    for part in _GROUP.split(run):
        choices = [
            _NOT_A_LETTER.sub("", choice)
            for choice in part.split("|")
            if all(map(passage.mentions, _WORD.findall(choice)))
        ]
        readings = {
            start + choice
            for start in readings
            for choice in choices
            if not choice or len(start + choice) < _WORTH_A_SEARCH or passage.spells(start + choice)
        }
    return bool(readings)


def _readings(run: str) -> set[str]:
    """How the run may begin."""
    readings = {""}
    for part in _GROUP.split(run):
        choices = [_SIGNS.sub("", choice) for choice in part.split("|")]
        readings = {start + choice for start in readings for choice in choices}
        if min(map(len, readings)) >= _LONG_ENOUGH or len(readings) > _MOST_READINGS:
            break
    return readings


def _run(text: str, names: Iterator[str]) -> str:
    """The regex for the words between two gaps."""
    pieces = [
        "".join(map(_token, _TOKEN.findall(piece))) for piece in text.removesuffix("*").split("*")
    ]
    if not text.endswith("*"):
        pieces[-1] += _END_OF_WORD
    return pieces[0] + "".join(_atomic(_REST_OF_TOKEN + piece, names) for piece in pieces[1:])


def _token(token: str) -> str:
    if token.startswith("["):
        return r"\n?".join("[ \n]" if c == " " else re.escape(c) for c in token[1:-1]) + _MAY_WRAP
    if token.isalnum():
        return r"\n?".join(token)
    return _SYMBOLS.get(token, _PUNCTUATION)


def _atomic(source: str, names: Iterator[str]) -> str:
    """Python 3.10's spelling of (?>...): once matched, a wildcard is never tried again."""
    name = next(names)
    return f"(?=(?P<{name}>{source}))(?P={name})"
