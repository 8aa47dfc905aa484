"""Read a policy. Whatever is not understood is refused, since ignoring it would loosen the gate."""

import datetime
import re
from collections.abc import Callable
from typing import Any

from devcheck.files.strict_yaml import Value, load_yaml
from devcheck.files.text import FilePath
from devcheck.gate.policy import (
    FAIL_ON,
    POLICY_VERSION,
    Memory,
    Policy,
    Requirement,
    Waiver,
)
from devcheck.model.dtypes import DTYPES
from devcheck.model.errors import BadInputError
from devcheck.model.result import BROKEN, REFUSED
from devcheck.model.selector import Selector, parse_selector
from devcheck.model.versions import parse_range

_UNITS = {"mb": 10**6, "gb": 10**9, "tb": 10**12, "mib": 2**20, "gib": 2**30, "tib": 2**40}
_MEMORY = re.compile(r"(?:>= ?)?((\d{1,9}(?:\.\d{1,9})?) ?([A-Za-z]{2,3}))")

Readers = dict[str, Callable[[Value], Any]]


def load_policy(path: FilePath) -> Policy:
    document = load_yaml(path, what="policy")
    # First, since a newer version may have keys that this one would call unknown.
    version = document.peek("schema_version")
    if version and _count(version) > POLICY_VERSION:
        version.refuse(
            f"schema_version {version.text()} is newer than this devcheck reads "
            f"({POLICY_VERSION}): upgrade devcheck"
        )
    fields = _read(document, _POLICY)
    fields.pop("schema_version", None)
    if not any(fields.values()):
        document.refuse("the policy asks for nothing: it may be truncated")
    return Policy(**fields)


def _read(value: Value, readers: Readers, *, required: str | None = None) -> dict[str, Any]:
    fields = {name: readers[name](field) for name, field in value.fields(readers).items()}
    if required and required not in fields:
        value.refuse(f"{value.name} has no {required}")
    return fields


def _list_of(reader: Callable[[Value], Any]) -> Callable[[Value], tuple[Any, ...]]:
    return lambda value: tuple(map(reader, value.entries()))


def _requirement(value: Value) -> Requirement:
    if value.is_text():
        return Requirement(_selector(value))
    return Requirement(**_read(value, _REQUIREMENT, required="kind"))


def _waiver(value: Value) -> Waiver:
    waiver = Waiver(**_read(value, _WAIVER, required="reason"))
    if not (waiver.code or waiver.probe or waiver.case or waiver.dtype):
        value.refuse("a waiver must say what it waives: give a code, probe, case or dtype")
    return waiver


def _selector(value: Value) -> Selector:
    text = value.text("a selector such as cuda or torch:gpu")
    try:
        return parse_selector(text)
    except BadInputError as error:
        value.refuse(str(error))


def _count(value: Value) -> int:
    wanted = "a whole number from 1"
    if not re.fullmatch(r"[1-9][0-9]{0,8}", value.text(wanted)):
        value.expected(wanted)
    return int(value.text())


def _memory(value: Value) -> Memory:
    wanted = "a size with its unit, such as 24 GB or 16 GiB"
    match = _MEMORY.fullmatch(value.text(wanted))
    if match is None or match[3].lower() not in _UNITS:
        value.expected(wanted)
    return Memory(match[1], int(float(match[2]) * _UNITS[match[3].lower()]))


def _version_range(value: Value) -> str:
    wanted = 'a lowest version or a range, such as 2.4 or ">=2.4,<3"'
    return parse_range(value.text(wanted)) or value.expected(wanted)


def _capability(value: Value) -> str:
    wanted = 'a compute capability or a gfx target, such as 8.0, ">=8.0,<10" or gfx90a'
    return parse_range(value.text(wanted), gfx=True) or value.expected(wanted)


def _dtype(value: Value) -> str:
    return value.choice(tuple(DTYPES))


def _date(value: Value) -> datetime.date:
    wanted = "a date written as YYYY-MM-DD"
    try:
        return datetime.datetime.strptime(value.text(wanted), "%Y-%m-%d").date()
    except ValueError:
        value.expected(wanted)


_REQUIREMENT: Readers = {
    "kind": _selector,
    "count": _count,
    "memory": _memory,
    "capability": _capability,
    "driver": _version_range,
    "torch": _version_range,
    "probes": _list_of(Value.text),
    "dtypes": _list_of(_dtype),
}
_WAIVER: Readers = {
    "code": Value.text,
    "probe": Value.text,
    "case": Value.text,
    "dtype": _dtype,
    "status": lambda value: value.choice(sorted(BROKEN | REFUSED)),
    "device": _selector,
    "reason": Value.text,
    "expires": _date,
}
_POLICY: Readers = {
    "devices": _list_of(_requirement),
    "probes": _list_of(Value.text),
    "dtypes": _list_of(_dtype),
    "waivers": _list_of(_waiver),
    "fail_on": lambda value: value.choice(FAIL_ON),
    "schema_version": _count,
}
