"""Results as a table of probes by devices."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from devcheck.model.report import Report
from devcheck.model.result import BROKEN, REFUSED, Result, Status
from devcheck.model.words import count, device_range
from devcheck.render.summary import Tone

_MOST_ROWS_SHOWN_WHOLE = 15
# Beside the core probes.
_MOST_FAILING_ROWS = 8
_FINE: frozenset[Status] = frozenset({"pass", "likely"})


@dataclass(frozen=True)
class Cell:
    text: str
    tone: Tone
    # Some of its cases are fine and some are not, though none is broken.
    mixed: bool = False


@dataclass(frozen=True)
class Column:
    label: str
    cells: tuple[Cell, ...]


@dataclass(frozen=True)
class Matrix:
    rows: list[str]
    columns: list[Column]
    legend: str


class Grid:
    """Every result, by probe and device. Core probes come first."""

    def __init__(self, report: Report) -> None:
        self._results: dict[tuple[str, str], list[Result]] = defaultdict(list)
        for result in report.results:
            self._results[result.probe, result.device].append(result)
        probes = {probe for probe, _ in self._results}
        core = (probe for names in report.scope.core_probes.values() for probe in names)
        self.core = [probe for probe in dict.fromkeys(core) if probe in probes]
        self.probes = self.core + sorted(probes.difference(self.core))
        tested = dict.fromkeys(device for _, device in self._results)
        listed = [device.id for device in report.devices if device.id in tested]
        self.devices = list(dict.fromkeys([*listed, *tested]))

    def results(self, probes: Iterable[str], device: str) -> list[Result]:
        return [result for probe in probes for result in self._results.get((probe, device), ())]


def is_fine(result: Result) -> bool:
    return result.status in _FINE


def is_failure(result: Result) -> bool:
    """A refusal is an ordinary limit, unless the user's own program needs that case."""
    return result.status in BROKEN or (bool(result.sites) and result.status in REFUSED)


def cell(results: list[Result]) -> Cell:
    if not results:
        return Cell("-", "quiet")
    statuses = Counter(result.status for result in results)
    broken = list(filter(is_failure, results))
    if broken and all(result.known_bug and not result.sites for result in broken):
        return Cell(f"{len(broken)} known", "caution")
    if failures := {result.status for result in broken}:
        word = next(iter(failures)) if len(failures) == 1 else "failing"
        return Cell(f"{sum(statuses[status] for status in failures)} {word}", "bad")
    fine = sum(statuses[status] for status in _FINE)
    if 0 < fine < len(results):
        return Cell(f"{fine}/{len(results)}", "caution", mixed=True)
    commonest = statuses.most_common(1)[0][0]
    return Cell(commonest, "good" if fine else "caution")


def legend(report: Report, cells: Iterable[Cell]) -> str:
    if not any(each.mixed for each in cells):
        return ""
    if report.kind == "prediction":
        return "n/m: n of m signatures are likely to run; the others are unknown."
    return "n/m: n of m cases passed; the others were refused or skipped."


def short_matrix(report: Report, *, with_core: bool = True) -> Matrix:
    """Rows for core and failing probes, one for the rest, and one column for devices alike."""
    grid = Grid(report)
    shown = _probes_with_rows(report, grid, with_core)
    rows = [(probe, [probe]) for probe in shown]
    if rest := [probe for probe in grid.probes if probe not in shown]:
        rows.append((count(len(rest), "other probe"), rest))
    models = {device.id: (device.runtime, device.kind, device.name) for device in report.devices}
    alike: dict[tuple[object, tuple[Cell, ...]], list[str]] = {}
    for device in grid.devices:
        cells = tuple(cell(grid.results(probes, device)) for _, probes in rows)
        alike.setdefault((models.get(device, device), cells), []).append(device)
    columns = [Column(device_range(ids), cells) for (_, cells), ids in alike.items()]
    every_cell = (each for column in columns for each in column.cells)
    return Matrix([label for label, _ in rows], columns, legend(report, every_cell))


def _probes_with_rows(report: Report, grid: Grid, with_core: bool) -> list[str]:
    if len(grid.probes) <= (_MOST_ROWS_SHOWN_WHOLE if with_core else _MOST_FAILING_ROWS):
        return grid.probes
    loud = (f for f in report.findings if f.severity != "info" and not f.known_bug)
    named = {case for finding in loud for case in finding.cases}
    severe = {r.probe for r in report.results if r.case in named and not is_fine(r)}
    failing = severe | {r.probe for r in report.results if is_failure(r) and not r.known_bug}
    core = grid.core if with_core else []
    ranked = sorted(failing.difference(core), key=lambda probe: (probe not in severe, probe))
    return core + ranked[:_MOST_FAILING_ROWS]
