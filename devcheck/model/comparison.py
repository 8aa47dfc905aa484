"""Several reports side by side: the answer of `devcheck compare`."""

from typing import Literal

from msgspec import Struct

from devcheck.model.report import SCHEMA_VERSION
from devcheck.model.result import Status
from devcheck.model.verdict import Verdict

ChangeKind = Literal["regressed", "missing", "mended", "changed"]


class ComparedReport(Struct):
    # As much of its path as tells it from the others.
    name: str
    created: str
    passed: bool
    partial: bool
    # The reason of its headline.
    summary: str = ""


class Difference(Struct):
    """A version, a device or a variable that is not the same in every report."""

    subject: str
    # One for each report, in order. None where it has no such thing.
    values: list[str | None]


class Change(Struct):
    """Cases of one device that went the same way since the first report."""

    kind: ChangeKind
    device: str
    # None where the report lacks the case.
    before: Status | None
    after: Status | None
    probes: list[str]
    cases: list[str]
    reports: list[str]


class OddOne(Struct):
    """A report that departs from what most of a fleet has."""

    report: str
    # It fails, or did not run, something that most pass.
    worse: bool
    reasons: list[str]


class Comparison(Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    kind: Literal["comparison"] = "comparison"
    # Personal details were kept, so it is not safe to post.
    private: bool = False
    verdict: Verdict
    reports: list[ComparedReport]
    # The oddest first. Empty for fewer than three reports.
    odd_ones: list[OddOne]
    differences: list[Difference]
    changes: list[Change]
