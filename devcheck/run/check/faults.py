"""From the judged calls and the NaNs that escaped to faults: one for each cause."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from devcheck.model.checked import Fault, FaultKind
from devcheck.model.location import merged
from devcheck.model.result import Result
from devcheck.model.words import count, listed
from devcheck.model.workload import Signature
from devcheck.ops import dtypes
from devcheck.rules.known_bugs import bugs_of, is_case_of, is_of_its_kind
from devcheck.run.check import trials
from devcheck.run.check.judging import peak
from devcheck.run.check.session import Example, Record, Session
from devcheck.tracer.journal import ABOVE, BELOW, NAN, slot_of_unused
from devcheck.workload.journals import JournalLocation, journals_in, location
from devcheck.workload.naming import case_id, probe_name
from devcheck.workload.predict.conditions import holds
from devcheck.workload.tensors import base_name, named_tensors, words

# With so many wrong ops, it is the device or its copies that are broken.
_MANY = 12
# In bounds.
_FAR_OFF = 1e4
# Ops that an epsilon keeps from zero, and how many lines before them it may be added.
_POLES, _NEARBY = re.compile(r"div|rsqrt|reciprocal|^log(2|10)?$"), 3
_ESCAPES = {
    "parameter": "It was written to a parameter.",
    "number": "The program read it as a number.",
    "result": "It spread to a result that the program did not discard.",
    "divisor": "The program divided by it, which gave zeros.",
}


class _Event(Struct):
    event: str
    process: str = ""
    origin: int = -1
    parent: int = -1
    time: float = 0.0
    op: str = ""
    dtype: str = ""
    device: str = ""
    location: JournalLocation | None = None
    flags: int = 0
    backward: bool = False
    masks: bool = False
    how: str = ""
    reason: str = ""


@dataclass
class _Process:
    name: str = ""
    # It has a loss scaler, or trained on after a gradient overflowed.
    recovers: bool = False
    origins: dict[int, _Event] = field(default_factory=dict)
    escapes: list[_Event] = field(default_factory=list)
    # The user's lines that guard a float16 tensor with a number that is 0 in that dtype.
    lost_epsilons: list[tuple[str, int]] = field(default_factory=list)


@dataclass(frozen=True)
class _Escape:
    kind: FaultKind
    process: str
    origin: _Event
    how: str


def _read_processes(folder: Path, session: Session) -> list[_Process]:
    processes = []
    for events, counts in journals_in(folder, _Event):
        process = _Process()
        for event in events:
            process.name = process.name or event.process
            process.recovers |= event.event == "recovers"
            if event.event == "origin":
                process.origins[event.origin] = event
            elif event.event == "escape":
                process.escapes.append(event)
            elif event.event == "lost-epsilon" and event.location:
                process.lost_epsilons.append(event.location[0])
            elif event.event == "passed-over":
                session.passed_over[event.reason][event.op] = None
        process.escapes += [
            _Event("escape", origin=origin, how="result", flags=flags)
            for origin in process.origins
            for flags in range(1, (NAN | ABOVE | BELOW) + 1)
            if counts[slot_of_unused(origin, flags)]
        ]
        processes.append(process)
    return processes


def find_faults(folder: Path, session: Session) -> list[Fault]:
    escapes = [each for p in _read_processes(folder, session) for each in _escapes(p, session)]
    faults = _wrong_kernels(session)
    by_kind: dict[FaultKind, list[_Escape]] = defaultdict(list)
    for escape in escapes:
        by_kind[escape.kind].append(escape)
    for escape in by_kind.pop("wrong", [])[:1]:
        for fault in [each for each in faults if each.gives][:1]:
            fault.statistics.append(_ESCAPES[escape.how])
    for kind, group in by_kind.items():
        fault = _of_escapes(kind, group, session)
        began = min(each.origin.time for each in group)
        cause = next((each for each in faults if _may_mislead(each, began, session)), None)
        if cause is None:
            faults.append(fault)
        else:
            where = f"{fault.gives} at {fault.locations[0].site}"
            cause.statistics.append(f"That may be why {fault.ops[0]} gives {where}.")
    return faults


def _may_mislead(fault: Fault, began: float, session: Session) -> bool:
    """A result that is finite and far off sends the ops after it out of their range."""
    if fault.kind != "wrong" or fault.gives or fault.known_bug:
        return False
    record = session.records[fault.ops[0], fault.device]
    if record.wrong.first_time > began:
        return False
    example = record.example
    mismatch = example and example.judgement.wrong and example.judgement.wrong.mismatch
    return not mismatch or (mismatch.error_over_bound or math.inf) > _FAR_OFF


def _escapes(process: _Process, session: Session) -> Iterator[_Escape]:
    def kind_of(origin: _Event) -> FaultKind:
        found = session.origins.get((process.name, origin.origin))
        if not origin.flags:
            return "undefined"
        if found == "undefined" and _needed_an_epsilon(origin, process):
            return "underflow"
        return found if found in ("wrong", "overflow", "undefined") else "unjudged"  # type: ignore[return-value]

    ranks = list(_ESCAPES)
    for escape in sorted(process.escapes, key=lambda each: (each.origin, ranks.index(each.how))):
        chain = [process.origins[escape.origin]]
        while 0 <= chain[-1].parent < chain[-1].origin:
            chain.append(process.origins[chain[-1].parent])
        # The earliest that is to blame. What follows from an infinity is no fault of its own.
        blamed = (e for kind in ("wrong", "overflow") for e in chain[::-1] if kind_of(e) == kind)
        origin = next(blamed, chain[-1])
        kind = kind_of(origin)
        if kind == "wrong" or _matters(escape, origin, kind, process.recovers):
            yield _Escape(kind, process.name, origin, escape.how)


def _needed_an_epsilon(origin: _Event, process: _Process) -> bool:
    if not (origin.location and origin.dtype == "float16" and _POLES.search(origin.op)):
        return False
    file, line = origin.location[0]
    return any(each == file and 0 <= line - n <= _NEARBY for each, n in process.lost_epsilons)


def _matters(escape: _Event, origin: _Event, kind: FaultKind, recovers: bool) -> bool:
    if escape.how == "parameter":
        return True
    if recovers and origin.backward and kind != "undefined":
        return False
    if escape.flags & NAN:
        return True
    if kind == "overflow":
        return not (origin.masks and escape.flags == BELOW)
    # Schedules and log-probabilities hold infinities on purpose. A loss does not.
    return escape.how == "number" and bool(escape.flags & ABOVE)


def _of_escapes(kind: FaultKind, escapes: list[_Escape], session: Session) -> Fault:
    first = escapes[0]
    origin, key = first.origin, (first.process, first.origin.origin)
    places = {each.origin.location: None for each in escapes if each.origin.op == origin.op}
    others = len({each.origin.location for each in escapes}) - len(places)
    fault = Fault(
        kind,
        [probe_name(Signature(origin.op, (), ("",)))],
        origin.device,
        [origin.dtype],
        merged(location(each) for each in places if each),
        origin.backward,
        "infinity" if origin.flags and not origin.flags & NAN else "NaN",
    )
    if example := session.overflows.get(key):
        size, limit = example.judgement.overflow or 0, dtypes.value_range(origin.dtype)[1]
        reach = (
            f"reaches {_about(size)}" if limit < size < math.inf else "or a step to it is too large"
        )
        fault.ops = [example.judgement.bound.check.probe]
        fault.statistics.append(
            f"Its inputs reach {_about(peak(example.judgement.bound))}. The right result {reach}, "
            f"and {origin.dtype} ends at {limit:.5g}."
        )
        workers = session.workers(example.snapshot.header)
        fault.fallbacks = list(trials.for_an_overflow(workers, example.snapshot, origin.dtype))
    elif kind == "underflow":
        fault.statistics.append("Its epsilon is below 3e-08, which is 0 in float16.")
    elif kind == "unjudged":
        fault.statistics.append(f"It was not judged: {_why_not(session, key, origin)}.")
    elif not origin.flags:
        fault.statistics.append("They hold a NaN that no op made: it came with the program's data.")
    elif origin.dtype == "float16" and "div" in origin.op:
        fault.statistics.append("In float16 a divisor below 3e-08 becomes 0.")
    fault.statistics.append(_ESCAPES[first.how])
    if others:
        fault.statistics.append(f"Other ops do the same in {count(others, 'more place')}.")
    return fault


def _why_not(session: Session, key: tuple[str, int], origin: _Event) -> str:
    reasons = (why for why, ops in session.passed_over.items() if base_name(origin.op) in ops)
    return session.origins.get(key) or next(reasons, "its values were gone")


def _wrong_kernels(session: Session) -> list[Fault]:
    wrong = {key: (r, r.example) for key, r in session.records.items() if r.example}
    faults = []
    for device in dict.fromkeys(device for _, device in wrong):
        own = {name: pair for (name, where), pair in wrong.items() if where == device}
        # The CPU reference is made of the CPU's other ops.
        certain = {n: pair for n, pair in own.items() if pair[1].judgement.bound.check.reference}
        if certain and device == "cpu":
            doubted = dict.fromkeys(own.keys() - certain.keys())
            if doubted:
                session.passed_over["its reference may rest on an op that is wrong"] |= doubted
            own = certain
        if len(own) < _MANY:
            faults += [_wrong_kernel(session, name, *pair) for name, pair in own.items()]
            continue
        fault = _wrong_kernel(session, *next((name, *pair) for name, pair in own.items()))
        fault.ops, fault.fallbacks, fault.known_bug = list(own), [], None
        fault.statistics.append("So many wrong ops point to the device, or to its copies.")
        faults.append(fault)
    return faults


def _wrong_kernel(session: Session, name: str, record: Record, example: Example) -> Fault:
    header, judged = example.snapshot.header, example.judgement
    workers = session.workers(header)
    got = [each.values for each in judged.bound.got.values() if header.origin >= 0]
    statistics = [judged.statistics, _conditions(record, header.whole)]
    if header.replaced:
        statistics.append("A fallback had replaced this call, so that fix does not work here.")
    return Fault(
        "wrong",
        [name],
        header.device,
        list(record.wrong.dtypes),
        merged([header.place, *record.wrong.places]),
        header.backward,
        ("NaN" if any(np.isnan(each).any() for each in got) else "infinity") if got else "",
        statistics,
        trials.for_a_wrong_kernel(workers, example.snapshot, judged),
        _known_bug(session, example),
    )


def _conditions(record: Record, whole: Signature) -> str:
    right, wrong = record.right, record.wrong
    only = [f"in {listed(list(wrong.dtypes))}"]
    if right.calls and wrong.strided == {True} and False in right.strided:
        only.append("on tensors that are not contiguous")
    if right.calls and wrong.least_peak > right.greatest_peak:
        only.append(f"where its inputs reach {_about(wrong.least_peak)} or more")
    shapes = ", ".join(str(list(tensor.shape)) for _, tensor in list(named_tensors(whole))[:3])
    calls = f"{wrong.calls:,} of {count(wrong.calls + right.calls, 'judged call')}"
    return f"It was wrong in {calls}, {', '.join(only)}." + f" One took {shapes}." * bool(shapes)


def _known_bug(session: Session, example: Example) -> str | None:
    header, wrong = example.snapshot.header, example.judgement.wrong
    assert wrong is not None
    device = session.workers(header).target(header.device).device
    case = case_id(header.whole)
    if any(tensor.offset for _, tensor in named_tensors(header.whole)):
        case = case.replace(",call=", ",layout=offset,call=") if "layout" not in case else case
    result = Result(device.id, "", case, "wrong", detail=wrong.detail, mismatch=wrong.mismatch)
    for bug in bugs_of(device, header.torch.version):
        is_its_call = (
            base_name(header.op) in words(bug.ops) and bug.when and holds(bug.when, header.whole)
        )
        # What the row expects of the failure's text is what a probe's buffers hold.
        fits = msgspec.structs.replace(bug, detail="") if is_its_call else bug
        if (is_its_call or is_case_of(result, bug)) and is_of_its_kind(result, fits):
            return bug.id
    return None


def _about(size: float) -> str:
    """One digit, so that no value can be read from it."""
    return f"about {float(f'{size:.0e}'):g}"
