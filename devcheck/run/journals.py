"""What the processes of a run wrote down, merged."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from devcheck.model.location import Location, merged
from devcheck.model.replacement import Replacement
from devcheck.tracer.journal import RUNNING
from devcheck.workload.journals import JournalLocation, journals_in, location


class Event(Struct):
    event: str
    slot: int = 0
    time_slot: int = 0
    replacement: Replacement | None = None
    location: JournalLocation | None = None
    text: str = ""
    version: str = ""
    what: str = ""
    device: str = ""
    code: str = ""
    # Whether all the calls that share its slot were made at its lines.
    is_exact: bool = False

    @property
    def locations(self) -> list[Location]:
        return [location(self.location)] if self.location else []


@dataclass
class Journals:
    replacements: list[Replacement] = field(default_factory=list)
    # By their kinds. Of the ops that began, `running` has those that never returned.
    events: dict[str, list[Event]] = field(default_factory=lambda: defaultdict(list))

    def texts(self, kind: str) -> list[str]:
        return list(dict.fromkeys(event.text or event.version for event in self.events[kind]))

    @property
    def tracebacks(self) -> str:
        """Of the errors that ended a process or a thread."""
        return "\n".join(self.texts("uncaught"))


def read_journals(folder: Path) -> Journals:
    read = Journals()
    for events, counts in journals_in(folder, Event):
        _read(events, counts, read)
    read.replacements = _merged(read.replacements)
    return read


def _read(events: list[Event], counts: Sequence[int], read: Journals) -> None:
    by_slot: dict[int, Replacement] = {}
    for event in events:
        if event.replacement:
            calls, seconds = counts[event.slot], counts[event.time_slot] / 1e9
            by_slot[event.slot] = replace(event.replacement, calls=calls, seconds=seconds)
        elif event.event == "replaced-at":
            by_slot[event.slot].locations += event.locations
        elif event.event != "began":
            read.events[event.event].append(event)
        elif event.slot == counts[RUNNING]:
            if counts[event.slot] and event.location:
                # It is the first call's. A later one may be in another module.
                event.location = (*event.location[:2], "") if event.is_exact else None
            read.events["running"].append(event)
    read.replacements += by_slot.values()


def _merged(replacements: list[Replacement]) -> list[Replacement]:
    alike: dict[tuple[str, ...], list[Replacement]] = {}
    for each in replacements:
        alike.setdefault((each.origin, each.what, each.by, each.device), []).append(each)
    return [
        replace(
            group[0],
            calls=sum(each.calls for each in group),
            seconds=round(sum(each.seconds for each in group), 6),
            locations=merged(at for each in group for at in each.locations),
        )
        for group in alike.values()
    ]
