"""Scrub one piece of text, or a fix's commands so that they still run."""

import os
import re
from collections.abc import Callable, Collection, Iterator

from devcheck.privacy.homes import own_home, owners
from devcheck.privacy.identity import Identity
from devcheck.privacy.ordinary import is_ordinary
from devcheck.privacy.patterns import PATTERNS, WORD_START, Substitution, literal

_Step = Callable[[str], str]

_MOST_PASSES = 4
_DOMAIN = r"(?:(?:\.[a-z][\w-]*){2,})?"
_MARK = re.compile(r"\[(?:user|host|address|email|uuid|id|serial|instance|token)\]")
_NOT_RUN = "Not run: part of this fix is redacted. Fill in the brackets, or use --keep-private."
_POSIX_QUOTED = r""""(?:[^"\\]|\\.)*"|'[^']*'|\\."""
_POSIX_PIECE = re.compile(f"({_POSIX_QUOTED})")
_POSIX_WORD = re.compile(rf"(?:{_POSIX_QUOTED}|\S)+")
_POWERSHELL_WORD = re.compile(r"'((?:[^']|'')*)'|\S+")
# NUL is in no command, so it can stand around an expansion's number until the quoting is known.
_EXPANSION = re.compile(r"\0(\d+)\0")


class Scrubber:
    def __init__(self, identity: Identity) -> None:
        self._identity = identity
        self._scrubbed: dict[str, str] = {}
        self._windows = identity.home is not None and not identity.home.startswith("/")
        self._expansions = list(identity.expansions.values())
        self._for_text = list(self._steps(for_commands=False))
        self._for_commands = list(self._steps(for_commands=True))

    def text(self, text: str) -> str:
        if text not in self._scrubbed:
            self._scrubbed[text] = _apply(self._for_text, text)
        return self._scrubbed[text]

    def commands(self, commands: list[str]) -> list[str]:
        """Names become what the shell turns back. If any cannot, no command of the fix runs."""
        refusal = f"throw '{_NOT_RUN}'" if self._windows else f"echo '{_NOT_RUN}' >&2; false"
        scrubbed = [self._command(command) for command in commands if _NOT_RUN not in command]
        if not any(map(_MARK.search, scrubbed)):
            return scrubbed
        return [*(re.sub("(?m)^(?!# )", "# ", command) for command in scrubbed), refusal]

    def _command(self, command: str) -> str:
        marked = _apply(self._for_commands, command.replace("\0", ""))
        if self._windows:
            return _POWERSHELL_WORD.sub(self._for_powershell, marked)
        pieces = _POSIX_PIECE.split("".join(map(self._printable, marked)))
        return "".join(map(self._for_posix_shell, pieces))

    def _steps(self, *, for_commands: bool) -> Iterator[_Step]:
        identity = self._identity
        expansions = identity.expansions if for_commands else {}
        numbers = {text: f"\0{number}\0" for number, text in enumerate(expansions)}

        def mark(text: str, otherwise: str) -> str:
            return numbers.get(text.replace("'\"'\"'", "'"), otherwise)

        def names(names: Collection[str], otherwise: str, then: str = "") -> Iterator[_Step]:
            telling = [name for name in names if not is_ordinary(name)]
            end = rf"(?![^\W_]){then}"
            return _literals(telling, lambda name: mark(name[0], otherwise), WORD_START, end)

        def homes(text: str) -> str:
            pieces, position = [], 0
            for start, end in owners(text, identity.users, identity.home):
                pieces += [text[position:start], mark(text[start:end], "[user]")]
                position = end
            return "".join([*pieces, text[position:]])

        yield from _literals(identity.secrets, "[token]")
        if identity.home and (identity.home in numbers or not for_commands):
            yield own_home(identity.home, mark(identity.home, "~")).apply
        yield homes
        yield from _literals(identity.hardware_ids, "[id]")
        yield from _literals(identity.addresses, "[address]", r"(?<![\d.])", r"(?!\d)")
        yield from (pattern.apply for pattern in PATTERNS)
        # Hosts come first, since one is often named after its user.
        yield from names(identity.hosts, "[host]", then=_DOMAIN)
        # Together, since one name may be the start of another.
        everyone = list(names(identity.users | identity.owners, "[user]"))
        if for_commands:
            yield _by_word(in_paths=everyone, elsewhere=list(names(identity.users, "[user]")))
        else:
            yield from everyone

    def _printable(self, character: str) -> str:
        """A report spells out a no-break space or a stray byte, which would change the path."""
        if character.isprintable() or character in "\0\n\t":
            return character
        octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(character))
        self._expansions.append(f"$(printf '{octal}')")
        return f"\0{len(self._expansions) - 1}\0"

    def _expand(self, text: str, spell: _Step = str) -> str:
        return _EXPANSION.sub(lambda number: spell(self._expansions[int(number[1])]), text)

    def _for_posix_shell(self, piece: str) -> str:
        """`piece` is a quoted string, or the text between two."""
        if piece.startswith('"'):
            return self._expand(piece, lambda name: re.sub(r"^\$(\w+)", r"${\1}", name))
        if piece.startswith("'") and "\0" in piece:
            return self._expand(piece, "'\"{}\"'".format).removeprefix("''")
        return self._expand(piece, '"{}"'.format)

    def _for_powershell(self, word: re.Match[str]) -> str:
        """It cannot join a variable to a quoted string, so the whole word is quoted anew."""
        if "\0" not in word[0]:
            return word[0]
        text = word[0] if word[1] is None else word[1].replace("''", "'")
        expanded = self._expand(re.sub('[`$"\u201c-\u201e]', r"`\g<0>", text))
        return f'"{expanded}"' if word.start() else f'& "{expanded}"'


def _apply(steps: list[_Step], text: str) -> str:
    """Until nothing changes, since a mark can lay bare the edge of another detail."""

    def once(text: str) -> str:
        for step in steps:
            text = step(text)
        return text

    for _ in range(_MOST_PASSES):
        before, text = text, once(text)
        # A long text has few changed lines, and only those need another look.
        changed = "\n".join(sorted(set(text.split("\n")) - set(before.split("\n"))))
        if not changed or once(changed) == changed:
            break
    return text


def _by_word(*, in_paths: list[_Step], elsewhere: list[_Step]) -> _Step:
    """A command's other words and its URLs are devcheck's own: /home/whl must not spoil them."""

    def scrub(word: re.Match[str]) -> str:
        is_path = re.search(r"[\\/]", word[0]) and "https://" not in word[0]
        return _apply(in_paths if is_path else elsewhere, word[0])

    return lambda command: _POSIX_WORD.sub(scrub, command)


def _literals(
    texts: Collection[str],
    mark: str | Callable[[re.Match[str]], str],
    before: str = "",
    after: str = "",
) -> Iterator[_Step]:
    if texts:
        longest_first = sorted(texts, key=len, reverse=True)
        clue = "|".join(literal(text.lower()) for text in longest_first)
        pattern = "|".join(map(literal, longest_first))
        yield Substitution(clue, f"{before}(?i:{pattern}){after}", mark).apply
