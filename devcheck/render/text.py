"""The report for a terminal. Its own signs are all ASCII."""

from enum import IntEnum

from devcheck.model.finding import Finding, Fix
from devcheck.model.report import Report
from devcheck.model.words import count
from devcheck.render import sites, speed, summary
from devcheck.render.escape import one_line, shorten, visible
from devcheck.render.hardware import briefly, hardware_groups, missing_stacks
from devcheck.render.matrix import Column, Matrix, is_failure, short_matrix
from devcheck.render.terminal import Screen, Span, Style

# Longer lines of prose are hard to read, however wide the terminal.
_WIDEST = 120
_MOST_REASONS = 8
_MOST_EVIDENCE_LINES = 12
_LONGEST_EVIDENCE = 600
_MOST_BRIEF_FINDINGS = 12
# How many findings about single cases are shown whole. Errors always are.
_MOST_WHOLE_WARNINGS, _MOST_WHOLE_LIMITS = 5, 3
# Of 24, with one left for the prompt.
_SCREEN_LINES = 23
_BULLET: Span = ("- ", "plain")
_QUOTE: Span = ("| ", "quiet")


class _Detail(IntEnum):
    LEAST, BRIEF, USUAL, ALL = range(4)


def render(report: Report, *, width: int = 80, colour: bool = False, verbose: bool = False) -> str:
    def draw(detail: _Detail, most: int = _MOST_BRIEF_FINDINGS) -> Screen:
        screen = Screen(min(width, _WIDEST), colour)
        _write(screen, report, detail, most)
        return screen

    if verbose or report.kind != "scan":
        return draw(_Detail.ALL).text()
    if not report.verdict.passed or any(map(_is_loud, report.findings)):
        return draw(_Detail.BRIEF).text()
    # A healthy scan shows as much as fits one screen.
    for detail in (_Detail.USUAL, _Detail.BRIEF):
        if (screen := draw(detail)).height <= _SCREEN_LINES:
            return screen.text()
    most = min(len(report.findings), _MOST_BRIEF_FINDINGS)
    while (screen := draw(_Detail.LEAST, most)).height > _SCREEN_LINES and most:
        most = max(most - (screen.height - _SCREEN_LINES + 1) // 2, 0)
    return screen.text()


def _write(screen: Screen, report: Report, detail: _Detail, most: int) -> None:
    """`most` is how many of each list of brief findings are shown."""
    headline = summary.headline(report)
    write_headline(screen, headline)
    if report.kind != "scan":
        _whole_findings(screen, report.findings)
        _workload(screen, report)
        for line in headline.coverage if report.checked else ():
            screen.paragraph(line, hanging=False)
        return
    write_devices(screen, report, brief=detail is _Detail.LEAST)
    _speed(screen, report, detail)
    failing = any(finding.cases and _is_loud(finding) for finding in report.findings) or (
        not report.verdict.passed and any(is_failure(r) and not r.known_bug for r in report.results)
    )
    if detail is _Detail.ALL or failing or (report.scope.probes and detail > _Detail.LEAST):
        _matrix(screen, short_matrix(report, with_core=detail is _Detail.ALL))
    _findings(screen, report, detail, most)
    _workload(screen, report)
    _footer(screen, report, detail)
    for line in headline.coverage:
        screen.paragraph(line, hanging=False)
    write_outcome(screen, headline)


def write_outcome(screen: Screen, headline: summary.Headline) -> None:
    style = "bold" if headline.tone == "quiet" else headline.tone
    screen.paragraph(headline.sentence, lead=(f"{headline.word}: ", style), hanging=False)


def write_headline(screen: Screen, headline: summary.Headline) -> None:
    write_outcome(screen, headline)
    reasons = [reason for reason in headline.reasons if reason != headline.sentence]
    for reason in reasons[:_MOST_REASONS]:
        screen.paragraph(reason, indent=2, lead=_BULLET)
    if (more := len(reasons) - _MOST_REASONS) > 0:
        screen.paragraph(f"and {count(more, 'more reason')}", indent=2, lead=_BULLET)
    for note in headline.notes:
        screen.paragraph(note, indent=2)


def write_devices(screen: Screen, report: Report, *, brief: bool = False) -> None:
    """`brief` leaves a line each to the frameworks, and beside a GPU to the processor."""
    screen.gap()
    groups = hardware_groups(report)
    if brief:
        groups = [briefly(group, beside_a_gpu=len(groups) > 1) for group in groups]
    routes = [route for group in groups for route in group.routes]
    ids_width = max((len(route.ids) for route in routes), default=0)
    stack_width = max((len(route.stack) for route in routes), default=0)
    for group in groups:
        screen.paragraph(group.title, style="bold")
        for route in group.routes:
            lead = one_line(route.ids).ljust(ids_width + 2) + one_line(route.stack).ljust(
                stack_width + 2
            )
            detail = shorten(one_line(route.detail), _LONGEST_EVIDENCE)
            style: Style = "plain" if route.usable else "bad"
            screen.paragraph(detail, indent=2, lead=(lead, "plain"), style=style)
        if group.also:
            screen.paragraph(group.also, indent=2)
        screen.phrases(group.speed, indent=2)
    for line in missing_stacks(report) or ([] if groups else ["No device was found."]):
        screen.paragraph(line)


def _speed(screen: Screen, report: Report, detail: _Detail) -> None:
    for title, line in speed.load_lines(report):
        screen.paragraph(line, lead=(f"{title}: ", "bold"), hanging=False)
    if detail is _Detail.ALL and report.measurements:
        screen.heading("Measurements")
        screen.table(speed.HEAD, [row.cells for row in speed.rows(report, merged=False)])


def _matrix(screen: Screen, matrix: Matrix) -> None:
    labels = [shorten(one_line(row), screen.width // 2) for row in ["Probe", *matrix.rows]]
    label_width = max(map(len, labels))
    for columns in _side_by_side(matrix.columns, screen.width - label_width):
        screen.gap()
        heads: list[Span] = [(_padded(column.label, column), "bold") for column in columns]
        screen.row([(labels[0].ljust(label_width), "bold"), *heads])
        for index, label in enumerate(labels[1:]):
            cells: list[Span] = [
                (_padded(column.cells[index].text, column), column.cells[index].tone)
                for column in columns
            ]
            screen.row([(label.ljust(label_width), "plain"), *cells])
    if matrix.legend:
        screen.paragraph(matrix.legend, style="quiet")


def _side_by_side(columns: list[Column], room: int) -> list[list[Column]]:
    """As many tables as it takes to fit every column in."""
    tables: list[list[Column]] = []
    for column in columns:
        if tables and sum(map(_width, [*tables[-1], column])) <= room:
            tables[-1].append(column)
        else:
            tables.append([column])
    return tables


def _width(column: Column) -> int:
    return 2 + max(len(one_line(column.label)), *(len(cell.text) for cell in column.cells))


def _padded(text: str, column: Column) -> str:
    return f"  {one_line(text)}".ljust(_width(column))


def _is_loud(finding: Finding) -> bool:
    return finding.severity != "info" and (not finding.known_bug or bool(finding.sites))


def _findings(screen: Screen, report: Report, detail: _Detail, most: int) -> None:
    if detail is _Detail.ALL:
        _whole_findings(screen, report.findings)
        return
    loud = list(filter(_is_loud, report.findings))
    quiet = [finding for finding in report.findings if not _is_loud(finding)]
    about_cases = [finding for finding in loud if finding.severity != "error" and finding.cases]
    brief = about_cases[_MOST_WHOLE_WARNINGS:]
    # Most refusals have no fix, and one line at the end stands for them all.
    notable = [f for f in quiet if not f.known_bug and (f.fixes or not f.cases)]
    if detail is _Detail.USUAL or loud or not report.verdict.passed:
        others = [finding for finding in notable if finding.cases][_MOST_WHOLE_LIMITS:]
    else:
        others = notable
    in_brief = set(map(id, [*brief, *others]))
    _whole_findings(screen, [f for f in (*loud, *notable) if id(f) not in in_brief])
    _brief_findings(screen, "Further findings", [*brief, *others], detail, most)
    # Where there is room for only some, a GPU's matter more than the CPU's.
    gpus = {device.id for device in report.devices if not device.software}
    known = sorted((f for f in quiet if f.known_bug), key=lambda f: gpus.isdisjoint(f.devices))
    _brief_findings(screen, "Known upstream bugs", known, detail, most)


def _whole_findings(screen: Screen, findings: list[Finding]) -> None:
    for finding in findings:
        screen.gap()
        write_finding(screen, finding)


def _brief_findings(
    screen: Screen, title: str, findings: list[Finding], detail: _Detail, most: int
) -> None:
    """A line for each; or, where even that is too long, for as many as there is room."""
    if not findings:
        return
    if detail > _Detail.LEAST:
        screen.gap()
    shown = findings[:most]
    which = f"all {len(findings)}" if len(shown) < len(findings) else "their evidence"
    screen.paragraph(f"(-v shows {which}, with sources and fixes)", lead=(f"{title} ", "bold"))
    for finding in shown:
        text = finding.message.removeprefix("Known bug on ")
        screen.paragraph(text, indent=2, lead=_severity(finding), hanging=False)
        if detail is _Detail.USUAL and finding.severity != "info" and finding.fixes:
            fix = finding.fixes[0]
            screen.paragraph(fix.summary, indent=4, lead=(f"{summary.fix_label(fix)}: ", "plain"))


def _severity(finding: Finding) -> Span:
    return f"{finding.severity.upper()} ", summary.TONE_OF_SEVERITY[finding.severity]


def write_finding(screen: Screen, finding: Finding) -> None:
    cause = "" if finding.cause == finding.code else f" ({finding.cause})"
    screen.paragraph(finding.code + cause, lead=_severity(finding), style="bold")
    screen.paragraph(finding.message, indent=2)
    if finding.sites or any(device not in finding.message for device in finding.devices):
        screen.paragraph(summary.finding_scope(finding), indent=2, lead=("Where: ", "plain"))
    lines = [
        line for item in finding.evidence for line in visible(item).split("\n") if line.strip()
    ]
    for line in lines[:_MOST_EVIDENCE_LINES]:
        screen.paragraph(shorten(line, _LONGEST_EVIDENCE), indent=2, lead=_QUOTE)
    if (more := len(lines) - _MOST_EVIDENCE_LINES) > 0:
        screen.paragraph(f"{count(more, 'more line')} in the JSON", indent=2, lead=_QUOTE)
    for fix in finding.fixes:
        write_fix(screen, fix)


def write_fix(screen: Screen, fix: Fix) -> None:
    label: Span = (f"{summary.fix_label(fix)}: ", "good" if fix.verified else "bold")
    screen.paragraph(fix.summary, indent=2, lead=label, hanging=False)
    for command in fix.shell_lines:
        # Indenting would spoil a here-document or a quoted string of several lines.
        screen.verbatim(command, indent=0 if "\n" in command.strip() else 6)
    if fix.code:
        screen.verbatim(fix.code, indent=6)


def _workload(screen: Screen, report: Report) -> None:
    failures, unchecked = sites.failures_by_site(report), sites.not_checked(report)
    if not (failures or report.scope.workload):
        return
    screen.heading(sites.workload_title(report))
    for site, at_site in failures.items():
        screen.paragraph(site, indent=2, style="bold")
        for group in at_site:
            screen.paragraph(group.headline, indent=4)
            if group.detail:
                detail = shorten(group.detail, _LONGEST_EVIDENCE)
                screen.paragraph(detail, indent=6, lead=_QUOTE)
            if group.fallback:
                screen.paragraph(f"Fallback: {summary.fallback_label(group.fallback)}", indent=6)
    if not failures:
        screen.paragraph(sites.NO_FAILURES, indent=2)
    if unchecked:
        screen.paragraph("Not checked:", indent=2, style="caution")
    for line in unchecked:
        screen.paragraph(line, indent=4, lead=_BULLET)


def _footer(screen: Screen, report: Report, detail: _Detail) -> None:
    steps = {}
    if result := summary.case_to_reproduce(report):
        steps["reproduce a failing case"] = summary.repro_command(result)
    if summary.has_fallbacks_to_apply(report):
        steps["apply the fallbacks"] = "devcheck run --fixes report.json -- python app.py"
    if steps:
        screen.gap()
        screen.paragraph(f"With the saved report (-o report.json), {' or '.join(steps)}:")
    for command in steps.values():
        screen.verbatim(command, indent=2)
    if detail > _Detail.LEAST:
        screen.gap()
    if detail is _Detail.ALL or not report.verdict.passed:
        screen.paragraph(summary.provenance(report), style="quiet")
