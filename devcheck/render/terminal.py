"""Lines for a terminal. All text is made harmless here, before any colour is added."""

import textwrap
from collections.abc import Sequence
from typing import Literal

from devcheck.render.escape import one_line, visible, without_ci_commands
from devcheck.render.summary import Tone

Style = Tone | Literal["bold", "plain"]
Span = tuple[str, Style]

_ANSI: dict[Style, str] = {"good": "32", "bad": "1;31", "caution": "33", "quiet": "2", "bold": "1"}
_NARROWEST = 40


class Screen:
    def __init__(self, width: int = 80, colour: bool = False) -> None:
        self.width = max(width, _NARROWEST)
        self._colour = colour
        self._lines: list[str] = []

    def text(self) -> str:
        return "\n".join(self._lines) + "\n"

    @property
    def height(self) -> int:
        return len(self._lines)

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def heading(self, title: str) -> None:
        self.gap()
        self.paragraph(title, style="bold")

    def paragraph(
        self,
        text: str,
        *,
        indent: int = 0,
        lead: Span = ("", "plain"),
        style: Style = "plain",
        hanging: bool = True,
    ) -> None:
        """Wrapped prose after `lead`; later lines start under its first word if `hanging`."""
        label = visible(lead[0])
        margin = len(label) if hanging and len(label) <= self.width // 2 else 2
        lines = wrap(one_line(text), self.width, indent + len(label), indent + margin)
        first = lines[0].lstrip() if lines else ""
        self.row([(" " * indent, "plain"), (label, lead[1]), (first, style)])
        for line in lines[1:]:
            self.row([(line, style)])

    def verbatim(self, text: str, *, indent: int = 0) -> None:
        """Something to paste: never wrapped."""
        for line in visible(text).strip("\n").split("\n"):
            self.row([(" " * indent + line, "plain")])

    def row(self, spans: Sequence[Span]) -> None:
        spans = [(visible(text).replace("\n", " "), style) for text, style in spans]
        plain = "".join(text for text, _ in spans).rstrip()
        safe = without_ci_commands(plain)
        if self._colour and safe == plain:
            safe = "".join(_paint(text, style) for text, style in spans).rstrip()
        self._lines.append(safe)


def wrap(text: str, width: int, first_indent: int = 0, indent: int = 0) -> list[str]:
    return textwrap.wrap(
        text,
        width,
        initial_indent=" " * first_indent,
        subsequent_indent=" " * indent,
        # A path, URL or case id must survive being copied.
        break_long_words=False,
        break_on_hyphens=False,
    )


def _paint(text: str, style: Style) -> str:
    words = text.strip()
    if not words or style == "plain":
        return text
    return text.replace(words, f"\x1b[{_ANSI[style]}m{words}\x1b[0m", 1)
