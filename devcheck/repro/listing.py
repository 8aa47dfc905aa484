"""The failing cases of a report, for choosing one to reproduce."""

import shlex
from collections import defaultdict

from devcheck.model.finding import SEVERITIES
from devcheck.model.report import Report
from devcheck.model.result import BROKEN, Result, failed
from devcheck.model.words import count, some
from devcheck.render.escape import one_line, without_ci_commands
from devcheck.render.summary import repro_command
from devcheck.repro.failing import results_on

_REFUSALS_NAMED = 3
# In a longer list, an op that fails in one way gets a command only for its first case.
_MOST_ROWS = 20


def listing(report: Report, path: str, device_id: str | None) -> str:
    devices = {device.id: device for device in report.devices}
    failures = list(filter(failed, results_on(report, device_id)))
    failures.sort(key=lambda r: SEVERITIES.index(report.severity_of(r, devices[r.device])))
    # A refusal is no ordinary limit to a program that needs the op.
    known = [r for r in failures if r.known_bug and not r.sites]
    broken = [r for r in failures if r.status in BROKEN and (r.sites or not r.known_bug)]
    broken += [r for r in failures if r.status not in BROKEN and r.sites]
    ordinary = [r for r in failures if r.status not in BROKEN and not r.sites]
    where = f" on {device_id}" if device_id else ""
    if broken:
        lines = [f"{count(len(broken), 'case')} broke{where}:", *_rows(broken, path)]
    else:
        how = "broke in a new way" if known else "broke" if ordinary else "failed"
        lines = [f"No case {how}{where}."]
    if known:
        lines += ["", f"Known upstream bugs, in {count(len(known), 'case')}:", *_rows(known, path)]
    if ordinary:
        lines += ["", f"{count(len(ordinary), 'case')} refused:", *_refusals(ordinary)]
        lines += ["Each has a program too:", f"  {_command(ordinary[0], path)}"]
    if not broken and not report.verdict.passed:
        lines += ["", f"For why the scan failed: devcheck show {one_line(shlex.quote(path))}"]
    return without_ci_commands("\n".join(lines)) + "\n"


def _rows(results: list[Result], path: str) -> list[str]:
    status_width = max(len(result.status) for result in results)
    device_width = max(len(result.device) for result in results)
    alike: dict[tuple[str, ...], list[Result]] = defaultdict(list)
    for each in results:
        name = each.probe if len(results) > _MOST_ROWS else each.case
        alike[each.status, each.device, name].append(each)
    rows = []
    for first, *rest in alike.values():
        lead = f"  {first.status:{status_width}}  {first.device:{device_width}}  "
        rows.append(lead + _command(first, path))
        if rest:
            others = some([each.case for each in rest], 2)
            rows.append(f"{' ' * len(lead)}  also {one_line(others)}")
    return rows


def _command(result: Result, path: str) -> str:
    command = repro_command(result, path)
    return one_line(command or f"{result.case} has no program: {result.detail}")


def _refusals(results: list[Result]) -> list[str]:
    """Each probe's first case comes before any probe's second."""
    alike: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        alike[result.status, result.device].append(result)
    lines = []
    for (status, device), group in alike.items():
        first = {result.probe: result.case for result in reversed(group)}
        cases = sorted((r.case for r in group), key=lambda case: case not in first.values())
        lines.append(f"  {status} on {device}: {one_line(some(cases, _REFUSALS_NAMED))}")
    return lines
