"""The journals of a traced program's processes, merged into signatures."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from devcheck.model.errors import BadInputError
from devcheck.model.misplacement import Fault, Misplacement
from devcheck.model.workload import Argument, Omission, Signature, Tensor
from devcheck.workload.journals import JournalLocation, journals_in, location, site
from devcheck.workload.lift import lift
from devcheck.workload.naming import gathered, the_call
from devcheck.workload.scalars import without_data


class _Event(Struct):
    event: str
    slot: int = 0
    op: str = ""
    arguments: tuple[Argument, ...] = ()
    outputs: tuple[Tensor, ...] = ()
    site: tuple[str, int] = ("<unknown>", 0)
    location: JournalLocation = (("<unknown>", 0), None, "")
    module: str = ""
    # None for what is not an op, and so has no device.
    device: str | None = None
    what: str = ""
    reason: str = ""
    version: str = ""
    python: str = ""
    fault: Fault = "mixed"


@dataclass
class Collected:
    torch_version: str = ""
    signatures: list[Signature] = field(default_factory=list)
    not_checked: list[Omission] = field(default_factory=list)
    attention_calls: list[Signature] = field(default_factory=list)
    peak_memory_bytes: int | None = None
    misplacements: list[Misplacement] = field(default_factory=list)
    dtype_by_device: list[str] = field(default_factory=list)


def collect(folder: Path, *, on_cpu: bool) -> Collected:
    events: list[_Event] = []
    seen: list[Signature] = []
    # Of each process. They are not added up, since each usually has a GPU of its own.
    peaks: list[tuple[str, int]] = []
    for own, counts in journals_in(folder, _Event, _indescribable):
        events += own
        seen += _signatures(own, counts)
        peaks += [(event.what, counts[event.slot]) for event in own if event.event == "peak"]
    for event in events:
        if event.event == "too-old":
            raise BadInputError(
                f"torch {event.version} of {event.python} is too old to trace: trace with "
                "torch 2.0 or newer; `devcheck predict` then answers for older releases too"
            )
    # What a program with a GPU keeps on the CPU will stay there on the target too.
    has_gpu = on_cpu or any(event.device not in (None, "cpu") for event in events)
    kind = "gpu" if has_gpu else "cpu"
    wanted = (signature for signature in seen if not (has_gpu and signature.device == "cpu"))
    omitted = (e for e in events if e.event == "omission" and not (has_gpu and e.device == "cpu"))
    asked = (e for e in events if e.event == "attention" and not (has_gpu and e.device == "cpu"))
    return Collected(
        next((event.version for event in events if event.event == "torch"), ""),
        _merge(without_data(lifted) for signature in wanted for lifted in lift(signature)),
        merge_omissions(Omission(e.what, e.reason, (site(*e.site),)) for e in omitted),
        attention_calls=_merge(without_data(_attention_call(event)) for event in asked),
        peak_memory_bytes=max((size for of, size in peaks if of == kind), default=0) or None,
        misplacements=_misplacements(events),
        dtype_by_device=sorted(
            _sites(events, "float64-by-device") - _sites(events, "float64-fixed")
        ),
    )


def _misplacements(events: list[_Event]) -> list[Misplacement]:
    found = (e for e in events if e.event == "misplacement")
    made = (Misplacement(e.fault, e.device or "", location(e.location), e.what) for e in found)
    return list(dict.fromkeys(made))


def _sites(events: list[_Event], event: str) -> set[str]:
    return {location(each.location).site for each in events if each.event == event}


def merge_omissions(omissions: Iterable[Omission]) -> list[Omission]:
    sites: dict[tuple[str, str], dict[str, None]] = {}
    for omission in omissions:
        known = sites.setdefault((omission.what, omission.reason), {})
        known.update(dict.fromkeys(omission.sites))
    return [Omission(what, reason, tuple(found)) for (what, reason), found in sites.items()]


def _indescribable(error: Exception) -> _Event:
    return _Event("omission", what="a call", reason=f"it cannot be described: {error}")


def _signatures(events: list[_Event], counts: Sequence[int]) -> Iterable[Signature]:
    calls: dict[int, Signature] = {}
    modules: dict[int, list[str]] = defaultdict(list)
    for event in events:
        if event.event == "module":
            modules[event.slot].append(event.module)
    for event in events:
        if event.event == "call":
            count, device = max(counts[event.slot], 1), event.device or "cpu"
            at = location(event.location)
            at = replace(at, modules=tuple(dict.fromkeys([*at.modules, *modules[event.slot]])))
            locations = (at,) if at.library or at.modules else ()
            calls[event.slot] = Signature(
                event.op, event.arguments, (at.site,), count, device, locations=locations
            )
        elif event.event == "return" and event.slot in calls:
            calls[event.slot] = replace(calls[event.slot], outputs=event.outputs)
        elif event.event == "retract":
            calls.pop(event.slot, None)
    return calls.values()


def _attention_call(event: _Event) -> Signature:
    at, device = location(event.location), event.device or "cpu"
    call = Signature("scaled_dot_product_attention", event.arguments, (at.site,), device=device)
    return replace(call, locations=(at,) if at.library or at.modules else ())


def _merge(signatures: Iterable[Signature]) -> list[Signature]:
    alike: dict[bytes, list[Signature]] = defaultdict(list)
    for signature in signatures:
        # As text, since 1, 1.0 and True are equal in Python and differ to torch.
        alike[msgspec.json.encode(the_call(signature))].append(signature)
    return [
        replace(gathered(group), count=sum(each.count for each in group))
        for group in alike.values()
    ]
