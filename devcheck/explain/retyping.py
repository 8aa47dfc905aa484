"""Looser readings of the phrases, for a message that was retyped or cut short."""

import functools
import re
from collections.abc import Iterator

from devcheck.explain.passage import Passage
from devcheck.explain.phrase import Phrase, spans_of

# The words that people drop, add and swap. Each gives way to a shorter one, or to nothing.
_LOOSE = re.compile(
    r"\b(?:(?P<cant>(?:could|can) ?not|(?:couldn|can)\W?t|(?:unable|failed|not able) to)"
    r"|(?P<not>(?:does|do|did) not|(?:doesn|don|didn|isn|wasn|aren)\W?t)"
    r"|the|an?|is|are|was|were|been|has|have|your|my|this|any|currently|yet)\b"
)
_WORDS = re.compile(r"(?:\([^()]*\)|\[[^\]]+\]|\S)+")
_GROUP = re.compile(r"\([^()]*\)")
_NO_LETTER = re.compile(r"[^a-z]+")
# Fewer letters than this say too little once their small words are gone.
_TELLING = 13
_TELLING_WHEN_LOOSE = 16
_SHARE_KEPT = 0.55
_ABOUT_A_GPU = re.compile(r"\b(?:cuda|nvidia|gpu|hip|rocm|mps|torch) ")
_ERROR_LINE = re.compile(r"(?m)^.*(?:error|exception|fail|warning).*$")


class Retyped:
    """A passage without its small words. Positions stay as they were."""

    def __init__(self, passage: Passage) -> None:
        text = passage.folded.decode()
        loose = _LOOSE.sub(lambda word: (word.lastgroup or "").ljust(len(word[0])), text)
        self._exact, self._loose = passage, Passage(passage.text, passage.offset, loose.encode())
        ends = (re.findall("[a-z]+", line[-60:])[-2:] for line in _ERROR_LINE.findall(text))
        self._last_words = {word for words in ends for word in words}

    def spans(self, lines: str) -> Iterator[tuple[int, int]]:
        yield from spans_of(_loose_phrases(lines), self._loose)
        for line, words in _without_gaps(lines) if self._last_words else ():
            if not self._last_words.isdisjoint(words):
                yield from self._cut_short(_WORDS.findall(line))

    def _cut_short(self, words: list[str]) -> Iterator[tuple[int, int]]:
        """Where a line of an error ends part of the way through these words."""
        enough = max(_TELLING, _SHARE_KEPT * _letters(" ".join(words)))
        for count in range(3, len(words)):
            start, last_word = " ".join(words[:count]), _NO_LETTER.split(words[count - 1])
            if not self._last_words.isdisjoint(last_word) and _letters(start) >= enough:
                spans = Phrase(start).spans(self._exact)
                yield from (span for span in spans if self._stops_before(words[count], *span))

    def _stops_before(self, next_word: str, start: int, end: int) -> bool:
        first, last = self._exact.whole_lines(start, end)
        line = self._exact.folded[first:last].decode()
        after = line[end - first :]
        if rest := after.strip(" .?'\"`"):
            is_cut = any(w.startswith(rest) and w != rest for w in _NO_LETTER.split(next_word))
        else:
            # "Index out of range" begins a phrase, and is a whole message too.
            is_cut = "..." in after or _ABOUT_A_GPU.search(line) is not None
        return is_cut and _ERROR_LINE.search(line) is not None


@functools.cache
def _loose_phrases(lines: str) -> list[Phrase]:
    loose = _LOOSE.sub(lambda word: word.lastgroup or "", lines).splitlines()
    plain = (" ".join(line.split()) for line in loose if "..." not in line)
    return [Phrase(line) for line in plain if _letters(line) >= _TELLING_WHEN_LOOSE]


@functools.cache
def _without_gaps(lines: str) -> list[tuple[str, list[str]]]:
    """Each such phrase, with its words."""
    return [(line, _NO_LETTER.split(line)) for line in lines.splitlines() if "..." not in line]


def _letters(phrase: str) -> int:
    """In its shortest reading."""
    shortest = _GROUP.sub(lambda group: min(group[0][1:-1].split("|"), key=len), phrase)
    return len(_NO_LETTER.sub("", shortest))
