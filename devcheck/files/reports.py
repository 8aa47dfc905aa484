import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from devcheck.files.records import load_json_record
from devcheck.files.text import FilePath
from devcheck.model.errors import BadInputError
from devcheck.model.inventory import take_inventory
from devcheck.model.report import SCHEMA_VERSION, Report
from devcheck.model.runtimes import KINDS

# Every field has a default, so without these any JSON object would read as a clean report.
REQUIRED_KEYS = ("verdict", "findings", "devices", "results")
_DEVICE_ID = re.compile(rf"(?:[a-z0-9_]+-)?(?:{'|'.join(KINDS)})(?::[0-9]{{1,4}})?")
_ARGUMENT_LEVELS = 64


def load_report(path: FilePath, *, what: str = "report") -> Report:
    report = load_json_record(
        path, Report, what=what, version=SCHEMA_VERSION, required=REQUIRED_KEYS
    )
    if problem := next(_contradictions(report), None):
        raise BadInputError(f"the {what} {os.fspath(path)} is not valid: {problem}")
    for device in report.devices:
        device.kind = next(kind for kind in KINDS if device.id.partition(":")[0].endswith(kind))
    if report.kind == "scan" and not report.hardware:
        take_inventory(report)
    return report


def _contradictions(report: Report) -> Iterator[str]:
    """What the types allow and the gate could not judge."""
    # The only field whose type sets no depth. What could just be parsed could not be written again.
    arguments = (result.replay.case.arguments for result in report.results if result.replay)
    if any(_is_deeper(each, _ARGUMENT_LEVELS) for each in arguments):
        yield f"a case's arguments are nested deeper than the limit of {_ARGUMENT_LEVELS} levels"
    ids = Counter(device.id for device in report.devices)
    for device_id, times in ids.items():
        if not _DEVICE_ID.fullmatch(device_id):
            yield f"{device_id!r} is not a device id"
        if times > 1:
            yield f"it lists {device_id} twice"
    if report.kind == "scan":
        for result in report.results:
            if result.device not in ids:
                yield f"it has a result on {result.device}, which is not among its devices"
            if result.status == "likely":
                yield f"{result.case} is 'likely', which only a prediction can say"


def _is_deeper(value: object, levels: int) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels < 0 or any(_is_deeper(item, levels - 1) for item in items)


def short_names(paths: Sequence[Path]) -> list[str]:
    """A name for each file, with no more of its folders than it takes to tell them apart."""
    # A name that is not UTF-8 arrives with surrogates, which no format can hold.
    parts = [Path(str(path).encode(errors="replace").decode()).parts for path in paths]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    seen: Counter[str] = Counter()
    names = []
    for name in (Path(*each[-depth:]).as_posix() for each in parts):
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
