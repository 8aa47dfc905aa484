import functools
from pathlib import Path
from typing import Annotated

import typer

from devcheck.cli import options
from devcheck.cli.output import deliver, plan_output


def compare(
    paths: Annotated[
        list[Path], typer.Argument(metavar="REPORT...", help="Two or more scans, saved as JSON.")
    ],
    require: options.Require = None,
    fail_on: options.FailOn = None,
    policy: options.Policies = None,
    baseline: options.Baseline = None,
    format: options.Format = "text",
    files: options.OutputFiles = None,
    keep_private: options.KeepPrivate = False,
) -> None:
    """Put reports side by side: versions, changed cases and the odd machine out.

    Exits 1 if a case that passes in the first report, or in most, does not pass in another.
    With a gate option, also if a report fails that gate.
    """
    from devcheck.compare import compare as compare_reports
    from devcheck.files.reports import load_report, short_names
    from devcheck.gate import load_gate_options
    from devcheck.privacy import redact
    from devcheck.render.comparison import render

    output = plan_output(format, files, [*paths, baseline, *(policy or ())])
    gate = load_gate_options(require, fail_on, policy, baseline)
    reports = (report if keep_private else redact(report) for report in map(load_report, paths))
    comparison = compare_reports(zip(short_names(paths), reports, strict=True), gate)
    deliver(functools.partial(render, comparison), output)
    raise typer.Exit(0 if comparison.verdict.passed else 1)
