import sys
from pathlib import Path
from typing import Annotated

import typer

from devcheck.cli import options
from devcheck.cli.output import finish, plan_output


def explain(
    log: Annotated[
        str, typer.Argument(metavar="[LOG | -]", help="A file of error output, or - for stdin.")
    ] = "-",
    report: Annotated[
        Path | None,
        typer.Option(
            "--report",
            metavar="REPORT",
            help="A scan's JSON report from the same machine, to choose between causes.",
        ),
    ] = None,
    format: options.Format = "text",
    files: options.OutputFiles = None,
    keep_private: options.KeepPrivate = False,
) -> None:
    """Name the causes of the errors in a log, most likely first.

    It needs no torch and no GPU, so the log may come from another machine.
    """
    from devcheck.explain.explainer import explain_file
    from devcheck.files.paths import check_paths
    from devcheck.files.reports import load_report
    from devcheck.privacy import redact

    path = None if log == "-" else Path(log)
    check_paths(LOG=path)
    output = plan_output(format, files, [path, report])
    scan = load_report(report) if report else None
    if path is None and sys.stdin and sys.stdin.isatty():
        print("Paste the log, then press Ctrl-D (Ctrl-Z and Enter on Windows).", file=sys.stderr)
    explanation = explain_file(path, scan)
    explanation.private = keep_private
    finish(explanation if keep_private else redact(explanation), output)
