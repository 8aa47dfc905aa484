"""What is known of a log's origin: from the log's clues, and from a scan of that machine."""

from collections.abc import Iterator
from dataclasses import dataclass

from devcheck.explain.families import Family
from devcheck.model.finding import Cause, Finding
from devcheck.model.inventory import all_gpus
from devcheck.model.report import Report
from devcheck.model.runtimes import Runtime

PROGRAMS = ("r", "rust", "python", "cpp")
_VENDORS = ("nvidia", "amd", "intel")
_SYSTEMS = ("wsl", "windows", "mac")
# Clues that no log can give, only a report.
REPORT_CLUES = ("gpu-libtorch", "cpu-libtorch", "no-gpu", "nvidia-driver")

_OTHER_STACKS: dict[str, set[Runtime]] = {
    "r": {"torch", "libtorch"},
    "rust": {"torch", "rtorch"},
    "python": {"libtorch", "rtorch"},
    "cpp": {"torch", "rtorch"},
}
# A stack has one build and one driver, so a report that names one of these causes means the same
# fault as the log. Two missing libraries or mismatched packages may well be two faults.
_ONE_TO_A_STACK: set[Cause] = {
    "cpu-only-build",
    "wrong-vendor-build",
    "backend-not-linked",
    "driver-missing",
    "driver-too-old",
    "driver-mismatch",
    "device-not-accessible",
    "wrong-device",
    "arch-unsupported",
}


@dataclass(frozen=True)
class Origin:
    clues: set[str]
    details: dict[str, str]
    scan: Report | None

    def finding_behind(self, family: Family) -> Finding | None:
        """The scan's finding that would make a program print this family's lines."""
        stacks = set(family.runtimes).difference(
            *(_OTHER_STACKS.get(clue, ()) for clue in self.clues)
        )
        fitting = (
            finding
            for finding in (self.scan.findings if self.scan else [])
            if _accounts_for(finding, family)
            and (not finding.runtimes or not stacks.isdisjoint(finding.runtimes))
        )
        return min(fitting, key=lambda finding: finding.cause != family.cause, default=None)


def find_origin(log_clues: set[str], details: dict[str, str], report: Report | None) -> Origin:
    known = set(_clues_of(report)) if report else set()
    clues = log_clues | known
    # One of each group holds: the first that the report gives, else the first that the log gives.
    for group in (PROGRAMS, _VENDORS, _SYSTEMS):
        candidates = [clue for source in (known, log_clues) for clue in group if clue in source]
        clues = clues.difference(group).union(candidates[:1])
    return Origin(clues, details, report)


def _accounts_for(finding: Finding, family: Family) -> bool:
    if finding.cause in _ONE_TO_A_STACK:
        return finding.severity != "info" and finding.cause in (family.cause, *family.may_be)
    return finding.severity == "error" and finding.cause in family.may_be


def _clues_of(report: Report) -> Iterator[str]:
    system, native = report.facts.system, report.facts.native
    gpus = all_gpus(report)
    discrete = [gpu for gpu in gpus if not gpu.integrated]
    yield from (gpu.vendor.lower() for gpu in discrete or gpus)
    applies = {
        "discrete": discrete,
        "no-gpu": not gpus,
        "nvidia-driver": any(gpu.driven and gpu.vendor == "NVIDIA" for gpu in gpus),
        "wsl": system.wsl,
        "windows": system.os == "windows",
        "mac": system.os == "macos",
        "container": system.container,
    }
    yield from (clue for clue, fact in applies.items() if fact)
    owners = (native.binary, native, native.project, native.r_torch)
    if libtorch := next((each.libtorch for each in owners if each and each.libtorch), None):
        yield "gpu-libtorch" if libtorch.gpu_library else "cpu-libtorch"
