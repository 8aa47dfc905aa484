from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from devcheck.model.errors import BadInputError

if TYPE_CHECKING:
    from devcheck.model.workload import Workload

# Everything from the first word of the command on is the program's own.
CONTEXT = {"allow_interspersed_args": False}


def trace(
    command: Annotated[list[str], typer.Argument(metavar="-- python app.py [ARGUMENTS]")],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="FILE", readable=False, help="The workload file."),
    ],
    on_cpu: Annotated[
        bool,
        typer.Option("--on-cpu", help="Run on the CPU what the program asks of cuda or mps."),
    ] = False,
    pretend: Annotated[
        str | None,
        typer.Option(
            metavar="TARGET",
            help="As --on-cpu, but only this GPU seems to be there: mps, cuda[@CAPABILITY], "
            "rocm[@GFX] or a card's name.",
        ),
    ] = None,
    stop_after: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="Stop the program this long after it has imported torch. "
            "The workload then counts as complete.",
        ),
    ] = None,
    keep_private: Annotated[
        bool, typer.Option("--keep-private", help="Keep the names in paths.")
    ] = False,
) -> None:
    """Record a program's ops, for `scan --workload` and `predict`."""
    from msgspec.structs import replace

    from devcheck.files.atomic import check_writable
    from devcheck.privacy import redact
    from devcheck.workload import trace as tracing
    from devcheck.workload.file import save_workload

    if stop_after is not None and not stop_after > 0:
        raise BadInputError(f"--stop-after must be a number of seconds above 0, not {stop_after}")
    if output.suffix == ".py":
        raise BadInputError(f"-o names the workload to write, and would replace {output}")
    check_writable(output)
    workload, hidden = tracing.trace(command, on_cpu=on_cpu, pretend=pretend, stop_after=stop_after)
    workload = replace(workload, private=True) if keep_private else redact(workload)
    save_workload(workload, output)
    for line in _summary(workload, output, hidden):
        typer.echo(f"devcheck: {line}", err=True)
    raise typer.Exit(workload.exit_code)


def _summary(workload: "Workload", output: Path, hidden: list[str]) -> list[str]:
    calls = sum(signature.count for signature in workload.signatures)
    lines = [f"wrote {output}: {len(workload.signatures):,} signatures from {calls:,} calls"]
    lines += [f"not checked: {o.what} at {o.sites[0]}: {o.reason}" for o in workload.not_checked]
    mixed = {
        each.location.site: None for each in workload.misplacements if each.fault != "hard-coded"
    }
    if mixed:
        lines.append(f"a GPU would refuse {', '.join(mixed)}: `devcheck predict` says why")
    if workload.cut_short:
        how = "failed" if workload.ending == "failed" else "was interrupted"
        for cause in dict.fromkeys(hidden or [f"the program {how}"]):
            lines.append(f"{cause}, so the workload is cut short and passes no gate")
    elif not workload.torch_version:
        lines.append("the program never imported torch")
    elif workload.on_cpu and not workload.signatures:
        lines.append("the program put nothing on a GPU: trace it without --on-cpu")
    return lines
