"""Reads what each process of a program wrote down through `devcheck.tracer.journal`."""

import array
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from devcheck.files.paths import working_folder
from devcheck.model.location import Location
from devcheck.tracer.journal import COUNTS_SUFFIX, EVENTS_SUFFIX

# The tracer's `Location`, as a journal has it: the user's line, the library's, and the module.
JournalLocation = tuple[tuple[str, int], tuple[str, int] | None, str]
_Event = TypeVar("_Event")


def journals_in(
    folder: Path, kind: type[_Event], unreadable: Callable[[Exception], _Event] | None = None
) -> Iterator[tuple[list[_Event], "array.array[int]"]]:
    """The events and the counts of each. `unreadable` stands in for an event of another shape."""
    decoder = msgspec.json.Decoder(kind)
    for path in sorted(folder.glob(f"*{EVENTS_SUFFIX}")):
        events = []
        # What follows the last newline was cut off when the process was killed.
        for line in path.read_bytes().split(b"\n")[:-1]:
            try:
                events.append(decoder.decode(line))
            except msgspec.DecodeError as error:
                events += [unreadable(error)] if unreadable else []
        yield events, array.array("Q", path.with_suffix(COUNTS_SUFFIX).read_bytes())


def location(written: JournalLocation) -> Location:
    line, library, module = written
    library_line = f"{library[0]}:{library[1]}" if library else ""
    return Location(site(*line), library_line, (module,) if module else ())


def site(path: str, line: int) -> str:
    """Relative to where the program was started, when the file lies below it."""
    if (folder := working_folder()) and Path(path).is_relative_to(folder):
        path = Path(path).relative_to(folder).as_posix()
    return f"{path}:{line}"
