from pathlib import Path
from typing import Annotated

import typer

from devcheck.cli import options
from devcheck.cli.output import finish, plan_output


def show(
    path: Annotated[Path, typer.Argument(metavar="REPORT", help="A report saved as JSON.")],
    require: options.Require = None,
    fail_on: options.FailOn = None,
    policy: options.Policies = None,
    baseline: options.Baseline = None,
    format: options.Format = "text",
    files: options.OutputFiles = None,
    verbose: options.Verbose = False,
    keep_private: options.KeepPrivate = False,
) -> None:
    """Print a saved report, in any format, or judge it again.

    Without a gate option the saved verdict stands. With any, they alone decide.
    """
    from devcheck.files.reports import load_report
    from devcheck.gate import judge_saved, load_gate_options
    from devcheck.privacy import redact

    output = plan_output(format, files, [baseline, *(policy or ())])
    gate = load_gate_options(require, fail_on, policy, baseline)
    report = load_report(path)
    report.verdict = judge_saved(report, gate)
    finish(report if keep_private else redact(report), output, verbose=verbose)
