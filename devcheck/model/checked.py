"""What `devcheck run --check` saw of a program's numbers. It holds statistics, and no values."""

from typing import Literal

from msgspec import Struct

from devcheck.model.location import Location
from devcheck.model.result import Fallback

# A wrong kernel; a dtype that is too narrow, for a result or for an epsilon; the program's own
# 0/0; a NaN that was not judged.
FaultKind = Literal["wrong", "overflow", "underflow", "undefined", "unjudged"]


class Fault(Struct):
    kind: FaultKind
    # As a scan names them. With several, the device gets most things wrong.
    ops: list[str]
    # Such as `cuda:0`.
    device: str
    dtypes: list[str]
    locations: list[Location]
    # In the backward pass. The locations are then those of the forward ops.
    backward: bool = False
    # "NaN" or "infinity", if it made one.
    gives: str = ""
    # Sentences.
    statistics: list[str] = []
    # Those that were tried on the call's own values, best first.
    fallbacks: list[Fallback] = []
    known_bug: str | None = None


class Checked(Struct):
    # How many calls were compared with a reference, and of which ops.
    calls: int = 0
    ops: list[str] = []
    faults: list[Fault] = []
