"""A comparison's tables: the nodes, what differs among them, and those to drain."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from devcheck.model.comparison import ComparedReport, Comparison, Difference, NodeSpeed, State
from devcheck.model.runtimes import BUNDLED
from devcheck.model.words import count, device_range, some
from devcheck.render.speed import span

MOST_NAMES = 5
_MOST_COLUMNS = 4
# Of a table, outside the HTML page.
_MOST_ROWS = 64
_MOST_PROBLEMS = 3
# Of each, the first that any node has.
_MAIN_FIGURES = (("matmul.bfloat16", "matmul.float32"), ("memory_bandwidth",))


@dataclass(frozen=True)
class Table:
    title: str
    head: list[str]
    rows: list[list[str]]
    note: str = ""


def tables(comparison: Comparison, *, whole: bool = False) -> list[Table]:
    """The first is that of the nodes, and the last that of those to drain."""
    nodes = comparison.reports
    between = [_odd_ones(comparison), _differences(comparison), _changes(comparison)]
    between.append(_problems("Worth a look", [n for n in nodes if not n.drain], MOST_NAMES))
    between = [table if whole else _shortened(table) for table in between if table.rows]
    drain = _problems("Nodes to drain", [node for node in nodes if node.drain], len(nodes))
    return [_nodes(nodes, whole), *between, drain if drain.rows else replace(drain, note="None.")]


def main_figures(nodes: Sequence[ComparedReport]) -> list[tuple[str, str]]:
    """The names and units of the measurements that stand for a node."""
    units = {speed.name: speed.unit for node in nodes for speed in node.speeds}
    found = (next((name for name in names if name in units), None) for names in _MAIN_FIGURES)
    return [(name, units[name]) for name in found if name]


def speed_of(node: ComparedReport, name: str) -> NodeSpeed | None:
    """By torch, where that measured it."""
    found = (speed for speed in node.speeds if speed.name == name)
    return min(found, key=lambda speed: (speed.runtime in BUNDLED, speed.value), default=None)


def _nodes(nodes: Sequence[ComparedReport], whole: bool) -> Table:
    figures = main_figures(nodes)
    # Where rows run out, nodes that are alike share one: first the healthy ones, then any.
    for sharing in ((), ("ok",), get_args(State)):
        groups: dict[object, list[ComparedReport]] = defaultdict(list)
        for node in nodes:
            alike = (node.state, node.drain, node.gpus, node.model, node.driver)
            groups[alike if node.state in sharing else id(node)].append(node)
        if whole or len(groups) <= _MOST_ROWS:
            break
    rows = [_node_row(group, [name for name, _ in figures]) for group in groups.values()]
    head = ["Node", "State", "GPUs", "Driver", *(unit for _, unit in figures)]
    names = " and ".join(name for name, _ in figures)
    notes = [f"Speeds are the slowest device's {names}."] * bool(figures)
    notes += ["HTML and JSON have a row for each node."] * (len(rows) < len(nodes))
    return Table("Nodes", head, rows, " ".join(notes))


def _node_row(alike: list[ComparedReport], names: list[str]) -> list[str]:
    node = alike[0]
    model = node.model.replace("NVIDIA ", "").replace("AMD ", "")
    gpus = f"{node.gpus} x {model}" if node.gpus else "-" if node.state == "dead" else "none"
    values = [[s.value for each in alike if (s := speed_of(each, name))] for name in names]
    return [
        node.name if len(alike) == 1 else count(len(alike), "node"),
        node.state.upper() if node.drain else node.state,
        gpus,
        node.driver or "-",
        *(span(each, "") if each else "-" for each in values),
    ]


def _problems(title: str, nodes: Sequence[ComparedReport], most_names: int) -> Table:
    names = defaultdict(list)
    for node in nodes:
        if node.problems:
            names[some(node.problems, _MOST_PROBLEMS, "; ")].append(node.name)
    rows = [[some(each, most_names), why] for why, each in names.items()]
    return Table(title, ["Node", "Why"], rows)


def _shortened(table: Table) -> Table:
    if (more := len(table.rows) - _MOST_ROWS) <= 0:
        return table
    note = f"HTML and JSON have {count(more, 'more row')}."
    return replace(table, rows=table.rows[:_MOST_ROWS], note=note)


def _odd_ones(comparison: Comparison) -> Table:
    told = {node.name: node.problems[:_MOST_PROBLEMS] for node in comparison.reports}
    names = defaultdict(list)
    for one in comparison.odd_ones:
        for reason in one.reasons:
            if reason not in told[one.report]:
                names[reason].append(one.report)
    rows = [[some(each, MOST_NAMES), reason] for reason, each in names.items()]
    return Table("The odd ones out", ["Report", "How"], rows)


def _differences(comparison: Comparison) -> Table:
    read = [index for index, node in enumerate(comparison.reports) if node.state != "dead"]
    names = [comparison.reports[index].name for index in read]
    rows = [
        [subject, *("-" if values[index] is None else values[index] or '""' for index in read)]
        for subject, values in _merged(comparison.differences, read)
    ]
    if len(names) <= _MOST_COLUMNS:
        return Table("Differences", ["Subject", *names], rows)
    return Table("Differences", ["Subject", "Value", "Reports"], _by_value(rows, names))


def _merged(differences: list[Difference], read: list[int]) -> list[tuple[str, list[str | None]]]:
    """Eight cards share a driver, and that is one difference, also where a node has only seven."""
    groups: dict[str, list[tuple[list[str], list[str | None]]]] = defaultdict(list)
    for each in differences:
        what = each.subject.removeprefix(each.device or "")
        # Of two reports, no other table names a device that only the second has.
        is_new = len(read) == 2 and each.values[read[0]] is None and what == " model"
        if each.device_missing and not is_new:
            continue
        for devices, values in groups[what]:
            if all(new in (None, old) for new, old in zip(each.values, values, strict=True)):
                devices.append(each.device or "")
                break
        else:
            groups[what].append(([each.device or ""], each.values))
    return [(device_range(ids) + what, values) for what in groups for ids, values in groups[what]]


def _by_value(rows: list[list[str]], names: list[str]) -> list[list[str]]:
    found = []
    for subject, *values in rows:
        holders = defaultdict(list)
        for name, value in zip(names, values, strict=True):
            holders[value].append(name)
        commonest = sorted(holders.items(), key=lambda item: -len(item[1]))
        found += [[subject, value, _which(each, names)] for value, each in commonest[:MOST_NAMES]]
        if rest := [name for _, each in commonest[MOST_NAMES:] for name in each]:
            found.append([subject, count(len(holders) - MOST_NAMES, "other"), _which(rest, names)])
    return found


def _which(names: list[str], among: list[str]) -> str:
    return (
        f"{len(names)} of {len(among)}" if 2 * len(names) > len(among) else some(names, MOST_NAMES)
    )


def _changes(comparison: Comparison) -> Table:
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for change in (each for each in comparison.changes if not each.device_missing):
        cases = f"{some(change.probes, MOST_NAMES)} ({len(change.cases):,} cases)"
        status = f"{change.before or 'not run'} -> {change.after or 'not run'}"
        which = change.cases[0] if len(change.cases) == 1 else cases
        kind = "fixed" if change.kind == "mended" else change.kind
        alike[kind, some(change.reports, MOST_NAMES), status, which].append(change.device)
    rows = [[*key[:2], device_range(devices), *key[2:]] for key, devices in alike.items()]
    first = next((node.name for node in comparison.reports if node.state != "dead"), "")
    return Table(f"Cases, against {first}", ["Change", "Report", "Device", "Status", "Cases"], rows)
