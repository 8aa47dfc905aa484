from pathlib import Path
from typing import Annotated

import typer

from devcheck.cli import options
from devcheck.cli.output import plan_output, say, summarise
from devcheck.model.errors import BadInputError
from devcheck.runner.tuning import load_numpy_with_one_thread


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- python app.py [ARGUMENTS]")],
    fixes: Annotated[
        Path | None,
        typer.Option(metavar="REPORT", help="Apply the fallbacks that this scan verified."),
    ] = None,
    mapped: Annotated[
        list[str] | None,
        typer.Option(
            "--map", metavar="FROM=TO", help="Send a device that the program names to another."
        ),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Judge the program's ops on its real values.")
    ] = False,
    keep_watching: Annotated[
        bool,
        typer.Option("--keep-watching", help="Watch every call of a long loop too. It is slower."),
    ] = False,
    files: options.OutputFiles = None,
    keep_private: options.KeepPrivate = False,
) -> None:
    """Run a program with fallbacks, or check its numbers."""
    if check:
        load_numpy_with_one_thread()
    from devcheck.files.reports import load_report
    from devcheck.privacy import redact
    from devcheck.run import report as running
    from devcheck.run.mapping import parse_mapping

    output = plan_output("text", files, [fixes])
    mapping = parse_mapping(mapped or ())
    scan = load_report(fixes) if fixes else None
    report, exit_code = running.run(
        command, fixes=scan, mapping=mapping, check=check, keep_watching=keep_watching
    )
    report.private = keep_private
    try:
        summarise(report if keep_private else redact(report), output)
    except BadInputError as error:
        # The program's own failure comes first.
        say(str(error))
        exit_code = exit_code or 2
    raise typer.Exit(exit_code)
