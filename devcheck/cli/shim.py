from pathlib import Path
from typing import Annotated

import typer

from devcheck.model.errors import BadInputError


def shim(
    report: Annotated[Path, typer.Argument(help="A scan's JSON report.", readable=False)],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE", readable=False, help="Write it here, not to stdout."
        ),
    ] = None,
) -> None:
    """Write a scan's verified fallbacks as a module.

    It applies them on import, and needs only torch.
    """
    from devcheck.cli.output import print_text, say
    from devcheck.files.atomic import check_writable, write_atomically
    from devcheck.files.reports import load_report
    from devcheck.model.versions import in_range
    from devcheck.model.words import count, some
    from devcheck.privacy import redact
    from devcheck.run import source
    from devcheck.run.choice import choose

    if output is not None:
        check_writable(output, sparing=[report])
        if output.suffix == ".json":
            raise BadInputError(f"-o names the Python module to write, which {output} is not")
    choices = choose(redact(load_report(report)))
    text = source.shim(choices)
    if output is None:
        print_text(text)
    else:
        write_atomically(output, text)
    ops = ["/".join(fix.ops.split()) for fix in choices.fixes]
    # An op may need a fix on each device, or for two kinds of failure.
    fixed = list(dict.fromkeys([*(each.dtype for each in choices.missing_dtypes), *ops]))
    what = f"{count(len(fixed), 'fallback')}: {some(fixed, 8)}" if fixed else "nothing to apply"
    say(f"the shim for torch {choices.torch_version} has {what}")
    if in_range(choices.torch_version, "<2"):
        say("a shim needs torch 2.0 or newer: upgrade, and scan again")
    if choices.unfixed:
        say(f"no verified fallback can be applied for {some(choices.unfixed, 8)}")
