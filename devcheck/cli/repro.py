from pathlib import Path
from typing import Annotated

import typer

from devcheck.model.errors import BadInputError


def repro(
    report: Annotated[Path, typer.Argument(help="A scan's JSON report.", readable=False)],
    case: Annotated[
        str | None,
        typer.Argument(help="A failing case, such as repeat:dtype=float16. Omit to list them."),
    ] = None,
    device: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Where it failed. Needed if it failed on several devices."),
    ] = None,
    format: Annotated[
        str,
        typer.Option(metavar="text|markdown", help="The program alone, or a whole issue with it."),
    ] = "text",
) -> None:
    """Print a standalone program that shows a failing case.

    It exits non-zero while the bug is there. It holds source text from the report: if that is a
    stranger's, read it before you run it.
    """
    from devcheck.cli.output import print_text
    from devcheck.files.reports import load_report
    from devcheck.privacy import redact
    from devcheck.repro.failing import find_failing
    from devcheck.repro.issue import issue
    from devcheck.repro.listing import listing
    from devcheck.repro.program import reproducer

    writers = {"text": reproducer, "markdown": issue}
    if format not in writers:
        raise BadInputError(f"repro has no --format {format!r}: give text or markdown")
    saved = redact(load_report(report))
    if case is not None:
        print_text(writers[format](find_failing(saved, case, device)))
    elif format == "text":
        print_text(listing(saved, str(report), device))
    else:
        raise BadInputError("an issue is about one case: without --format, repro lists them")
