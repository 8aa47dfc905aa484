"""Versioned JSON files, read into typed records."""

import os
import re
from collections.abc import Collection
from typing import TypeVar

import msgspec

from devcheck.files.text import FilePath, read_text
from devcheck.model.errors import BadInputError

LIMIT_BYTES = 256 * 2**20

Record = TypeVar("Record", bound=msgspec.Struct)
_CUT_WORD = re.compile(rb"[a-z]{0,4}")
# A whole number of this many digits may not fit a float, and no sum could be done with it.
_MOST_DIGITS = 300
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def load_json_record(
    path: FilePath,
    record_type: type[Record],
    *,
    what: str,
    version: int,
    version_field: str = "schema_version",
    required: tuple[str, ...] = (),
    limit_bytes: int = LIMIT_BYTES,
) -> Record:
    """Read a record of `version` or older. `required` are keys that mark a file as that kind."""
    name = f"the {what} {os.fspath(path)}"
    data = read_text(path, limit_bytes=limit_bytes, what=what).encode()
    _check_shape(data, name)
    try:
        keys = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        _check_version(keys.get(version_field), version, version_field, name)
        for key in (version_field, *required):
            if key not in keys:
                why = _other_kind(keys, version_field) or f"it has no {key}"
                raise BadInputError(f"{os.fspath(path)} is not a devcheck {what}: {why}")
        has_long_digits = b"0" * _MOST_DIGITS in data.translate(_DIGITS_AS_ZEROS)
        if has_long_digits and _has_huge_number(msgspec.json.decode(data)):
            raise BadInputError(f"{name} is not valid: a number has {_MOST_DIGITS} digits or more")
        return msgspec.json.decode(data, type=record_type)
    except msgspec.ValidationError as error:
        raise BadInputError(f"{name} is not valid: {error}") from None
    except msgspec.DecodeError as error:
        raise BadInputError(f"{name} {_describe_damage(data, error)}") from None
    except RecursionError:
        raise BadInputError(f"{name} is nested too deeply") from None


def _other_kind(keys: Collection[str], version_field: str) -> str | None:
    """devcheck's JSON files are easily taken for one another."""
    if version_field not in keys:
        if "workload_version" in keys:
            return "it is a workload, for `predict` and `scan --workload`"
        is_report = "schema_version" in keys and "verdict" in keys
        return "it is a report, and a workload comes from `trace`" if is_report else None
    if "drain" in keys:
        return "`compare` wrote it, and not `scan`"
    is_survey = set(keys) == {"schema_version", "hardware", "devices", "findings"}
    return "`devices` wrote it, and not `scan`" if is_survey else None


def _has_huge_number(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_huge_number, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int) and abs(value) >= 10 ** (_MOST_DIGITS - 1)


def _check_shape(data: bytes, name: str) -> None:
    if not data or data.isspace():
        raise BadInputError(f"{name} is empty")
    if re.match(rb"\s*```", data):
        raise BadInputError(f"{name} starts with the fence of a Markdown code block: leave it out")
    if not re.match(rb"\s*[{\[]", data):
        raise BadInputError(f"{name} is not a JSON object: save it with -o FILE.json")


def _check_version(raw: msgspec.Raw | None, newest: int, field: str, name: str) -> None:
    if raw is None:
        return
    found = msgspec.json.decode(raw)
    if type(found) is not int or found < 1:
        raise BadInputError(f"{name} is not valid: {field} must be a whole number from 1")
    if found > newest:
        raise BadInputError(
            f"{name} has {field} {found}, newer than this devcheck reads ({newest}): "
            "upgrade devcheck"
        )


def _describe_damage(data: bytes, error: msgspec.DecodeError) -> str:
    position = re.search(r"(.*) \(byte (\d+)\)", str(error))
    # A cut inside a string or a word, with a newline after it, shows as a bad last character.
    if position is None or _CUT_WORD.fullmatch(data[int(position[2]) :].strip()):
        return "is truncated: the JSON stops before its end"
    line = data.count(b"\n", 0, int(position[2])) + 1
    return f"is not valid JSON: line {line}: {position[1].removeprefix('JSON is malformed: ')}"
