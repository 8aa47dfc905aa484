"""The tables: families of errors, the clues that tell them apart, and their fixes."""

import functools
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from devcheck.explain.passage import Passage
from devcheck.explain.phrase import Phrase
from devcheck.model.finding import Cause
from devcheck.model.runtimes import Runtime

_HERE = Path(__file__).parent
# How wrappers print a library's status, when they give only its number.
_SAYS = "(error|failure|err|status|failed with error|failed with status|returned error)"
_CALLS = (
    "(cudamalloc|cudamemcpy|cudasetdevice|cudaget|cudadevice|cudastream|cudalaunch|cudafree"
    "|cuinit|cudevice|cuctx|cumem|cumodule|culaunch)*"
)
_STATUS_PHRASES = {
    "cuda": (
        f"cuda (runtime |driver |api |call |initialization |){_SAYS} (code |with error |)",
        "cuda error in * ",
        "error cudasuccess ",
        f"{_CALLS} (failed|returned|err) (with |)(error |status |)(code |)",
    ),
    "hip": (f"hip {_SAYS} (code |)",),
    "cublas": (f"cublas (api |){_SAYS} (code |)", "cublas failed "),
    "cudnn": (f"cudnn {_SAYS} (code |)",),
}


class Remedy(Struct, forbid_unknown_fields=True):
    """A fix, and the clues that decide whether it suits the log's author."""

    summary: str
    commands: list[str] = []
    code: str = ""
    # The same code in each language that it can be written in.
    snippets: dict[str, str] = {}
    # It gives way to the build that a scan would name, where the log tells enough.
    build: bool = False
    # Any of `when` must hold, all of `needs`, and none of `unless`.
    when: list[str] = []
    needs: list[str] = []
    unless: list[str] = []


class Family(Struct, forbid_unknown_fields=True):
    """One row of a table. docs/explain.md describes the fields."""

    code: str
    cause: Cause
    weight: int
    match: str
    message: str
    fixes: list[str | Remedy]
    source: str
    runtimes: list[Runtime] = []
    ignore: str = ""
    # More phrases, under the clue that makes them harmless.
    match_unless: dict[str, str] = {}
    statuses: dict[str, list[int]] = {}
    needs: list[str] = []
    unless: list[str] = []
    favoured_by: list[str] = []
    may_be: list[Cause] = []
    # Lines that a wider family took before this one was split off. They keep its code.
    released_as: dict[str, str] = {}

    def code_for(self, evidence: str) -> str:
        line = Passage(evidence)
        older = (c for c, text in self.released_as.items() if Phrase(text).is_in(line))
        return next(older, self.code)

    def phrases_given(self, clues: set[str]) -> str:
        if not self.match_unless:
            return self.match
        more = (lines for clue, lines in self.match_unless.items() if clue not in clues)
        return "".join([self.match, *more])

    def remedies(self) -> list[Remedy]:
        """A name stands for a list of remedies in fixes.yaml."""
        groups = (shared_fixes()[fix] if isinstance(fix, str) else [fix] for fix in self.fixes)
        return [remedy for group in groups for remedy in group]


class _Table(Struct, forbid_unknown_fields=True):
    runtimes: list[Runtime]
    families: list[Family]


class LogRule(NamedTuple):
    code: str
    cause: Cause
    # What `devcheck rules CODE` prints. Its first line is the summary.
    explanation: str


@functools.cache
def all_families() -> tuple[Family, ...]:
    paths = sorted((_HERE / "tables").glob("*.yaml"))
    tables = [msgspec.yaml.decode(path.read_bytes(), type=_Table) for path in paths]
    return tuple(
        msgspec.structs.replace(
            family, runtimes=family.runtimes or table.runtimes, match=_with_statuses(family)
        )
        for table in tables
        for family in table.families
    )


def _with_statuses(family: Family) -> str:
    numbered = (
        f"{start}({'|'.join(map(str, numbers))})"
        for library, numbers in family.statuses.items()
        for start in _STATUS_PHRASES[library]
    )
    return "".join(f"{line}\n" for line in (*family.match.splitlines(), *numbered))


@functools.cache
def all_clues() -> dict[str, str]:
    return msgspec.yaml.decode((_HERE / "clues.yaml").read_bytes(), type=dict[str, str])


@functools.cache
def shared_fixes() -> dict[str, list[Remedy]]:
    """Those for one framework come before the general ones of the same name."""
    special, general = (
        msgspec.yaml.decode((_HERE / name).read_bytes(), type=dict[str, list[Remedy]])
        for name in ("framework_fixes.yaml", "fixes.yaml")
    )
    return {name: special.get(name, []) + general.get(name, []) for name in special | general}


@functools.cache
def phrases(lines: str) -> tuple[Phrase, ...]:
    return tuple(map(Phrase, lines.splitlines()))


def log_rules() -> list[LogRule]:
    """Every code that `explain` can give, in order."""
    return sorted(LogRule(f.code, f.cause, _explanation(f)) for f in all_families())


def _explanation(family: Family) -> str:
    summary, stop, detail = family.message.partition(". ")
    paragraphs = [
        summary + stop.strip(),
        detail,
        "\n".join(f"- {remedy.summary}" for remedy in family.remedies()),
        f"`devcheck explain` finds this in a log. Source: {family.source}",
    ]
    return "\n\n".join(filter(None, paragraphs))
