"""Findings as the workflow commands that GitHub Actions turns into annotations."""

from devcheck.model.finding import Finding
from devcheck.model.report import Report
from devcheck.render import summary
from devcheck.render.escape import one_line, shorten, visible, without_ci_commands

_COMMAND_OF_SEVERITY = {"error": "error", "warning": "warning", "info": "notice"}
_LONGEST_MESSAGE = 4000


def annotations(report: Report) -> str:
    """One line for a failed gate and one for each finding, less a scan's `info` findings."""
    lines = []
    if report.kind != "explanation" and not report.verdict.passed:
        reasons = dict.fromkeys(filter(None, [report.verdict.summary, *report.verdict.reasons]))
        lines.append(_command("error", {"title": "devcheck failed"}, list(reasons)))
    lines += [
        _finding(finding, excused=report.kind == "scan" and report.verdict.passed)
        for finding in report.findings
        if finding.severity != "info" or report.kind == "explanation"
    ]
    return "".join(f"{line}\n" for line in lines)


def _finding(finding: Finding, *, excused: bool) -> str:
    properties = {"title": f"devcheck: {finding.code}"}
    file, _, line = finding.sites[0].rpartition(":") if finding.sites else ("", "", "")
    if file and line.isdecimal():
        properties |= {"file": file, "line": line}
    command = "warning" if excused else _COMMAND_OF_SEVERITY[finding.severity]
    return _command(command, properties, summary.finding_lines(finding))


def _command(name: str, properties: dict[str, str], lines: list[str]) -> str:
    pairs = ",".join(f"{key}={_property(value)}" for key, value in properties.items())
    message = shorten(visible("\n".join(lines)), _LONGEST_MESSAGE)
    return f"::{name} {pairs}::{_data(message)}"


def _data(text: str) -> str:
    return without_ci_commands(text).replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(one_line(text)).replace(":", "%3A").replace(",", "%2C")
