"""R's torch package against the libraries that it downloads."""

from collections.abc import Iterator

from devcheck.model.finding import Fix
from devcheck.model.native import RTorch
from devcheck.model.report import Report
from devcheck.model.versions import numbers
from devcheck.rules.access import compute_gpus
from devcheck.rules.native.consumers import planned_use
from devcheck.rules.native.fixes import r_install_fix, source_for
from devcheck.rules.rule import Observation, rule, subject
from devcheck.rules.tables import consumer_table, row_for


@rule("r-torch-incomplete", "library-missing")
def incomplete(report: Report) -> Iterator[Observation]:
    """R's torch package is installed without libtorch, or without its wrapper, lantern.

    The package downloads both on its first interactive use, into TORCH_HOME if that is set. Until
    then it stops with "Lantern is not loaded". Python's torch keeps its models in TORCH_HOME too,
    so setting it for Python makes R look in the wrong place.
    """
    package = report.facts.native.r_torch
    if package is None or (package.libtorch and package.has_lantern):
        return
    parts = {"libtorch": package.libtorch, "lantern": package.has_lantern}
    lacking = " and ".join(name for name, present in parts.items() if not present)
    moved = " (TORCH_HOME)" if package.home != package.path else ""
    yield Observation(
        "warning",
        f"R's torch cannot start: it has not downloaded {lacking}.",
        evidence=[f"The package is in {package.path}, and looks in {package.home}{moved}."],
        fixes=_install_fixes(report, package),
        runtimes=["rtorch"],
        explains=[] if package.libtorch else [subject("rtorch")],
    )


@rule("r-torch-libtorch-version", "package-mismatch")
def libtorch_version(report: Report) -> Iterator[Observation]:
    """R's torch package has the libtorch of another of its releases.

    Updating the package leaves the old libraries in TORCH_HOME, and they are not replaced unasked.
    """
    package = report.facts.native.r_torch
    have = package.libtorch.version if package and package.libtorch else None
    wants = row_for(package.version, consumer_table().r_torch) if package and have else None
    if package and wants and numbers(have) != numbers(wants.libtorch[0]):
        yield Observation(
            "warning",
            f"R torch {package.version} needs libtorch {wants.libtorch[0]}, and has {have}.",
            evidence=[f"That libtorch is in {package.home}."],
            fixes=_install_fixes(report, package),
            runtimes=["rtorch"],
        )


def _install_fixes(report: Report, package: RTorch) -> list[Fix]:
    gpus = [gpu for gpu in compute_gpus(report) if gpu.torch_kind == "cuda"]
    if not gpus:
        return [r_install_fix(report.facts)]
    wants = row_for(package.version, consumer_table().r_torch)
    return source_for(report.facts, planned_use("r", wants)).fixes(gpus)
