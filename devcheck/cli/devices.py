import functools
from typing import Annotated

import typer

from devcheck.cli import options
from devcheck.cli.output import deliver, plan_output
from devcheck.cli.scan import Libtorch, Python, Timeout
from devcheck.model.errors import BadInputError

Format = Annotated[str, typer.Option("--format", metavar="text|json", help="The format of stdout.")]
_INTERRUPTED = 130


def devices(
    python: Python = None,
    libtorch: Libtorch = None,
    timeout: Timeout = 60,
    format: Format = "text",
    files: options.OutputFiles = None,
    keep_private: options.KeepPrivate = False,
) -> None:
    """Show which stacks reach each GPU, and what to install.

    It judges nothing, and exits 0 whatever it finds. To gate, use `devcheck scan`.
    """
    from devcheck.cli.progress import live_progress
    from devcheck.cli.signals import stop_on_signal
    from devcheck.scanner.examination import examine
    from devcheck.scanner.options import ScanOptions

    output = plan_output(format, files)
    if others := {output.format, *output.files.values()} - {"text", "json"}:
        raise BadInputError(f"devices has no {min(others)} format: give text or json")
    stop = stop_on_signal()
    with live_progress() as progress:
        wanted = ScanOptions(
            python=python, libtorch=libtorch, timeout=timeout, progress=progress, stop=stop
        )
        report = examine(wanted, run_probes=False)
    if report.partial:
        # Half a survey would say that stacks do not reach hardware for which they were not asked.
        raise typer.Exit(_INTERRUPTED)

    from devcheck.privacy import redact
    from devcheck.render.reach import render
    from devcheck.rules.reach import survey

    answer = survey(report)
    deliver(functools.partial(render, answer if keep_private else redact(answer)), output)
