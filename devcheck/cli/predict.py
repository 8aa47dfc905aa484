from pathlib import Path
from typing import Annotated

import typer

from devcheck.cli import options
from devcheck.cli.output import finish, plan_output


def predict(
    workload: Annotated[
        Path, typer.Argument(metavar="WORKLOAD", help="What `devcheck trace` recorded.")
    ],
    target: Annotated[
        str,
        typer.Option(
            metavar="DEVICE",
            help="mps[@VERSION], cuda@CAPABILITY, rocm@GFX, a card's name such as T4 or MI300X, "
            "or the REPORT.json of a scan.",
        ),
    ],
    format: options.Format = "text",
    files: options.OutputFiles = None,
    keep_private: options.KeepPrivate = False,
) -> None:
    """Say how a traced program would fare on another device.

    Nothing is run: the answer comes from tables, or from that machine's scan.
    """
    from devcheck.privacy import redact
    from devcheck.workload import predict as predicting
    from devcheck.workload.file import load_workload

    output = plan_output(format, files, [workload, Path(target)])
    report = predicting.predict(load_workload(workload), target)
    report.private = keep_private
    finish(report if keep_private else redact(report), output)
