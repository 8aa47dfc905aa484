import functools
from pathlib import Path
from typing import Annotated

import typer

from devcheck.cli import options
from devcheck.cli.output import deliver, plan_output
from devcheck.model.errors import BadInputError
from devcheck.model.words import some
from devcheck.runner.tuning import tune_process

_MOST_NAMED = 3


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
    """Put reports side by side, and name the nodes to drain.

    Exits 1 if a case that passes in the first report, or in most, does not pass in another, or if
    a node is slow or lacks a GPU. With a gate option, also if a report fails that gate. Exits 2 if
    one cannot be read; the others are still compared.
    """
    from devcheck.compare import compare as compare_reports
    from devcheck.compare.reading import read_node
    from devcheck.files.reports import short_names
    from devcheck.gate import load_gate_options
    from devcheck.render.comparison import render

    tune_process()
    output = plan_output(format, files, [*paths, baseline, *(policy or ())])
    gate = load_gate_options(require, fail_on, policy, baseline)
    reports = (read_node(path, keep_private=keep_private) for path in paths)
    comparison = compare_reports(zip(short_names(paths), reports, strict=True), gate)
    deliver(functools.partial(render, comparison), output)
    if dead := [f"{n.name}: {n.summary}" for n in comparison.reports if n.state == "dead"]:
        raise BadInputError(some(dead, _MOST_NAMED, "; "))
    raise typer.Exit(0 if comparison.verdict.passed else 1)
