"""Stream a log, however it was saved or pasted, as passages of bounded size."""

import html
import itertools
import re
from collections import deque
from collections.abc import Iterator
from typing import BinaryIO

from devcheck.explain.passage import Passage
from devcheck.files.text import decoder_for
from devcheck.model.errors import BadInputError

# Small enough that most phrases lack a word in any one passage, and are ruled out at once.
BLOCK_BYTES = 1 << 16
# Longer than any phrase's match, so that none is lost between two passages.
_OVERLAP = 4000
_LONGEST_LINE = 2000
# The blocks at each end of a log that are read in full. What lies between them is skimmed.
_FULL_BLOCKS = 3

# A log that was rotated while its program kept writing begins with a run of zeros.
_HOLE = re.compile(rb"\A\0{3,}(?=[^\0])")
_BINARY_SIGNATURES = {
    b"\x1f\x8b": "a gzip archive",
    b"PK\x03\x04": "a zip archive",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"%PDF-": "a PDF document",
    b"\x7fELF": "a program or a core dump",
}
# Its facts quote what a healthy machine prints too, such as that it has no libcuda.
_REPORT = re.compile(r'\s*\{\s*"schema_version": ?\d+,\s*"kind": ?"\w+",\s*"devcheck_version"')
_NEVER_IN_TEXT = re.compile(r"[\x01-\x06\x10-\x1a\x1c-\x1f]")

# A colour code, also when its escape character was spelled out or lost on the way.
_COLOUR = re.compile(
    r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\][^\x07\x1b\n]{0,400}(?:\x07|\x1b\\)|\(B)"
    r"|(?:\^\[|\\x1[bB]|\\033|\\u001[bB]|\\e|\ufffd|\u241b|\u2190)\[[0-9;]{0,40}[mK]"
    r"|\[[0-9][0-9;]{0,40}m(?![\]s])"
)
# In a Windows path such as `torch\nn`, backslash and n are not a line's end.
_LINE_BREAK = re.compile(r"\r\n?|<br ?/?>|#012|\\(?:r\\)?n(?![a-z])")
_LINE_WITH_BACKSLASH = re.compile(r"\n[^\n\\]*\\[^\n]*")
_ESCAPE = re.compile(r"""\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt"'/\\])""")
_ESCAPED_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}
_DRIVE = re.compile(r"\b[A-Z]:\\(?!\\)")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|nbsp|#[0-9]{2,3}|#x[0-9a-fA-F]{2});")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff]")
# `gh run view --log` names the job and the step before each timestamp.
_JOB_AND_STEP = re.compile(r"\n[^\t\n]{1,200}\t[^\t\n]{1,200}\t(?=\d{4}-)")
# ComfyUI's error report gives an exception's class and its message as two items of a list.
_REPORTED = re.compile(r"Exception Type:[* ]{1,4}([\w.]{1,80})\n[-* ]{0,6}Exception Message:\**")
_SPACES = re.compile("   +")
_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
# What CI systems, launchers and quoting put before every line, and so inside a wrapped message.
_MARGIN = re.compile(
    rf"""\n(?:[ >|│┃]
    |\[?(?:\d{{4}}[-/]\d\d[-/]\d\d[T ])?{_TIME}\]?
    |[A-Z][a-z][a-z]\ [ \d]\d\ {_TIME}\ [\w.-]{{1,64}}\ [\w.\[\]-]{{1,64}}:
    |\[\ {{0,6}}\d{{1,9}}\.\d{{6}}\]
    |\[(?:rank|default)\d{{1,6}}\]:
    |\([\w -]{{0,40}}pid=\d{{1,9}}\)
    |ERROR\ \d\d-\d\d\ {_TIME}\ \[?[\w.:/]{{1,64}}\]
    |[a-z][\w.-]{{0,64}}[-_]\d{{1,3}}\ {{1,2}}\|
    |\#\d{{1,3}}\ \d{{1,5}}\.\d{{1,3}}\ |\#>|\#\#\[error\]|E\ \ |cargo:warning=
    ){{1,24}}""",
    re.VERBOSE,
)
_LONG_LINE = re.compile(rf"\n([^\n]{{{_LONGEST_LINE + 1},}})")
_PIECE = re.compile(rf".{{1,{_LONGEST_LINE}}}(?: |$)|.{{{_LONGEST_LINE}}}")


def passages(stream: BinaryIO, name: str) -> Iterator[Passage]:
    """Each passage begins with the last lines of the one before it."""
    overlap, offset = "", 0
    for block in _skimmed(_whole_lines(_decoded(stream, name))):
        text = overlap + clean(block)
        yield Passage(text, offset)
        kept_from = text.rfind("\n", 0, max(len(text) - _OVERLAP, 0)) + 1
        overlap, offset = text[kept_from:], offset + kept_from


def clean(block: str) -> str:
    """The words of some lines as the program wrote them. Each line, a long one cut, gets a
    line end before it.
    """
    text = _COLOUR.sub("", _LINE_WITH_BACKSLASH.sub(_unescaped, "\n" + block))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = _CONTROL.sub("", _LINE_BREAK.sub("\n", text))
    text = _JOB_AND_STEP.sub("\n", text)
    text = _SPACES.sub("  ", text.replace("\t", " ").replace("\xa0", " "))
    text = _REPORTED.sub(r"\1:", _MARGIN.sub("\n", text))
    return _LONG_LINE.sub(lambda line: "\n".join(["", *_PIECE.findall(line[1])]), text)


def _unescaped(line: re.Match[str]) -> str:
    """A line of JSON, or of a language's quoted string, as the text that it stands for."""
    if "\\" in _ESCAPE.sub("", line[0]) or _DRIVE.search(line[0]):
        return line[0]
    return _ESCAPE.sub(_character, line[0])


def _character(escape: re.Match[str]) -> str:
    name = escape[1]
    if len(name) == 1:
        return _ESCAPED_LETTERS.get(name, name)
    point = int(name[1:], 16)
    # Half of a surrogate pair cannot be printed.
    return "?" if 0xD800 <= point <= 0xDFFF else chr(point)


def _skimmed(blocks: Iterator[str]) -> Iterator[str]:
    yield from itertools.islice(blocks, _FULL_BLOCKS)
    last = deque(itertools.islice(blocks, _FULL_BLOCKS))
    following = next(blocks, None)
    if following is not None:
        # Imported here, since only a long log should pay for NumPy.
        from devcheck.explain.skimming import Skimmer

        skimmer, kept = Skimmer(), ""
        for block in itertools.chain([following], blocks):
            last.append(block)
            kept += skimmer.skim(f"{last.popleft()}\n{last[0][:_LONGEST_LINE]}")
            if len(kept) > BLOCK_BYTES:
                yield kept
                kept = ""
        yield kept
    yield from last


def _whole_lines(chunks: Iterator[str]) -> Iterator[str]:
    """Cut at a line's end; failing that at a space; failing that anywhere."""
    rest = ""
    for chunk in chunks:
        rest += chunk
        if len(rest) < BLOCK_BYTES:
            continue
        cut = next((at for end in "\n " if (at := rest.rfind(end, -_OVERLAP)) > 0), len(rest))
        yield rest[:cut]
        rest = rest[cut + 1 :]
    yield rest


def _decoded(stream: BinaryIO, name: str) -> Iterator[str]:
    head = _HOLE.sub(b"", stream.read(BLOCK_BYTES))
    for signature, what in _BINARY_SIGNATURES.items():
        if head.startswith(signature):
            raise BadInputError(f"{name} is {what}, not a text log")
    decoder = decoder_for(head)
    text = decoder.decode(head)
    if _is_binary(text):
        raise BadInputError(f"{name} is a binary file, not a text log")
    if _REPORT.match(text):
        raise BadInputError(f"{name} is a devcheck report, not a log: read it with devcheck show")
    yield text
    while chunk := stream.read(BLOCK_BYTES):
        yield decoder.decode(chunk)
    yield decoder.decode(b"", final=True)


def _is_binary(text: str) -> bool:
    """A few zeros are no proof: crashes leave them in logs, and so does appended UTF-16."""
    stray = len(_NEVER_IN_TEXT.findall(text))
    # Binary data that is taken for UTF-16 has hardly any ASCII, which every log has.
    foreign = len(text) > 200 and len(text.encode("ascii", "ignore")) < 0.02 * len(text)
    return foreign or stray > max(0.02 * len(text), 2) or text.count("\0") > 0.6 * len(text)
