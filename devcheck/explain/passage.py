"""A stretch of a cleaned log, ready to be searched."""

import functools
import itertools
import string
from collections.abc import Callable

from devcheck.privacy.patterns import SECRET_NAME

_KEPT = string.ascii_lowercase + "\n"
_LETTERS_ONLY = bytes(b if chr(b) in _KEPT else ord(" ") for b in range(256))
_EXCERPT_MARGIN = 160
_LABEL_REACH = 20


class Passage:
    def __init__(self, text: str, offset: int = 0, folded: bytes | None = None) -> None:
        self.text = text
        # Where the text starts in the whole cleaned log.
        self.offset = offset
        # One byte for each character, so a position means the same in both.
        self.folded = folded or text.encode("ascii", "replace").lower()
        # Logs repeat themselves, so their distinct lines and words are far quicker to search.
        # Line ends are deleted, which rejoins a word that was wrapped in the middle.
        lines = self.folded.translate(_LETTERS_ONLY).split(b"\n")
        words = b"".join(line for line, _ in itertools.groupby(lines)).split()
        self.among_words = _finder(b" ".join(set(words)))
        # True of letters that follow one another with nothing but non-letters between them.
        self.spells = _finder(b"".join(words))
        # True of exact text, wherever it was wrapped.
        self.holds = _finder(self.folded.replace(b"\n", b""))

    def mentions(self, word: str) -> bool:
        return self.among_words(word) if word.isalpha() else self.holds(word)

    def word_starts_at(self, position: int) -> bool:
        """Also true of a capital inside a name, as in `ErrorOutOfDeviceMemory`."""
        before = self.folded[position - 1 : position] if position else b""
        if not (before.isalnum() and self.folded[position : position + 1].isalnum()):
            return True
        return self.text[position].isupper() and not self.text[position - 1].isupper()

    def whole_lines(self, start: int, end: int) -> tuple[int, int]:
        line_end = self.text.find("\n", end)
        return self.text.rfind("\n", 0, start) + 1, len(self.text) if line_end < 0 else line_end

    def fills_its_line(self, start: int, end: int) -> bool:
        first, last = self.whole_lines(start, end)
        return not any(map(str.isalpha, self.text[first:start] + self.text[end:last]))

    def excerpt(self, start: int, end: int) -> str:
        """The lines of a match as one, shortened by whole words so that redaction still works."""
        first, last = self.whole_lines(start, end)
        before, after = self.text[first:start], self.text[end:last]
        if len(before) > _EXCERPT_MARGIN:
            cut = before.find(" ", -_EXCERPT_MARGIN)
            # A secret is known only by the label before it, so the two stay together.
            if label := SECRET_NAME.search(before, max(0, cut - _LABEL_REACH), max(0, cut)):
                cut = before.rfind(" ", 0, label.start())
            elif cut < 0:
                cut = len(before)
            before = "... " + before[cut + 1 :]
        if len(after) > _EXCERPT_MARGIN:
            after = after[:_EXCERPT_MARGIN].rpartition(" ")[0] + " ..."
        return " ".join((before + self.text[start:end] + after).split())


def _finder(haystack: bytes) -> Callable[[str], bool]:
    @functools.cache
    def is_there(needle: str) -> bool:
        return needle.encode() in haystack

    return is_there
