"""What the readers share: the file in hand, TOML, and a check of a document's shape."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from devcheck.files.text import read_text
from devcheck.model.errors import BadInputError
from devcheck.model.native import LockedPackage

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Shape = TypeVar("Shape")
# The packages of each environment that a file describes. The plain one has no name.
Variants = dict[str, list[LockedPackage]]
_LIMIT_BYTES = 32 * 2**20


class UnrelatedError(Exception):
    """The file is sound, and for another platform or purpose."""


@dataclass
class Reading:
    file: Path
    text: str
    includes: list[str] = field(default_factory=list)
    # What is wrong with each line that had to be left out.
    problems: list[str] = field(default_factory=list)
    # Parts that are sound, and could not be followed.
    unfollowed: list[str] = field(default_factory=list)


def text_of(file: Path) -> str:
    try:
        text = read_text(file, limit_bytes=_LIMIT_BYTES, what="project's file")
    except BadInputError as error:
        raise ValueError(str(error)) from None
    if "\0" in text:
        raise ValueError("it is not a text file")
    return text


def parse_toml(text: str) -> dict[str, Any]:
    try:
        document: dict[str, Any] = tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return document


def shaped(document: Any, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
