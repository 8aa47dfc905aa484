"""torch cannot be imported, or runs on libraries that are not its own."""

import re
from collections.abc import Iterator

from devcheck.model.finding import Fix, Severity
from devcheck.model.packages import Shadow
from devcheck.model.report import Report
from devcheck.rules.fixes.shell import change_variables, without_entries
from devcheck.rules.fixes.wheels import install_torch, reinstall_fix
from devcheck.rules.rule import Observation, rule, subject
from devcheck.rules.stacks import describe, drivers, failure_text, import_failure, torch_build

_MISSING = re.compile(
    r"([\w.+-]{1,100}): cannot open shared object file"
    r"|(lib\S{1,100}) not found in the system path"
    r"|Library not loaded: (\S+)"
    r"|WinError 126\][^\"]{0,200}\"([^\"]+)\""
)
_WRONG_COPY = re.compile(r"undefined symbol|version `|Symbol not found")
_OWN_CODE = ("libtorch", "libc10")
_SHOWN = 4


def _blamed_shadows(report: Report) -> list[Shadow]:
    """Those that were loaded. After a failed import that is unknown, and the error must tell."""
    shadows = report.facts.python.shadows if report.facts.python else []
    failure = import_failure(report, "torch")
    if failure is None:
        loaded = {path for driver in drivers(report, "torch") for path in driver.libraries}
        return [shadow for shadow in shadows if shadow.real_path in loaded]
    text = failure_text(failure)
    any_may_be = failure.kind == "crash" or _WRONG_COPY.search(text)
    return [
        shadow
        for shadow in shadows
        if any_may_be or shadow.name.startswith(_OWN_CODE) or shadow.entry in text
    ]


@rule("torch-library-shadowed", "library-conflict")
def library_shadowed(report: Report) -> Iterator[Observation]:
    """A variable makes torch load another copy of a library that it brings itself.

    A libtorch on LD_LIBRARY_PATH, put there for tch or C++, breaks Python's torch with errors that
    seem unrelated; an older cuDNN, NCCL or nvJitLink gives undefined symbols. A copy that merely
    lies on the path and is not loaded is no fault.
    """
    shadows, facts = _blamed_shadows(report), report.facts
    if not shadows:
        return
    failed = import_failure(report, "torch") is not None
    entries: dict[str, set[str]] = {}
    for shadow in shadows:
        entries.setdefault(shadow.variable, set()).add(shadow.entry)
    variables = {name: without_entries(facts, name, each) for name, each in entries.items()}
    # CUDA's images put the toolkit on the path, and its libraries keep their ABI within a major.
    risky = "LD_PRELOAD" in entries or any(
        shadow.name.startswith((*_OWN_CODE, "libcudnn", "libnccl")) for shadow in shadows
    )
    severity: Severity = "error" if failed else "warning" if risky else "info"
    yield Observation(
        severity,
        f"{' and '.join(entries)} makes torch load libraries that are not its own"
        + (", and it cannot be imported." if failed else "."),
        [f"{shadow.name} comes from {shadow.entry}" for shadow in shadows[:_SHOWN]],
        [change_variables(facts, "Keep them off the path when Python runs.", variables)],
        runtimes=["torch"],
        explains=[subject("torch")] if failed else [],
    )


@rule("torch-library-missing", "library-missing")
def library_missing(report: Report) -> Iterator[Observation]:
    """torch cannot be imported, since a shared library that it needs is absent.

    CUDA builds get theirs from nvidia-* wheels, which `--no-deps`, a lock file made on another
    system, or uninstalling a wheel that shared their folder leaves out.
    """
    failure, build = import_failure(report, "torch"), torch_build(report)
    missing = _MISSING.search(failure_text(failure))
    if missing is None or _blamed_shadows(report):
        return
    library = next(filter(None, missing.groups()))
    fixes = [Fix(f"Install the system's package that holds {library}.")]
    if build and not re.match(r"lib(gomp|stdc|numa|atomic|z|mpi|openblas|drm)\b", library):
        fixes = [reinstall_fix(report.facts, build, "Install torch again, with what it needs.")]
    if report.facts.system.os == "windows":
        runtime = "winget install Microsoft.VCRedist.2015+.x64"
        fixes.insert(0, Fix("Install Microsoft's C++ runtime.", [runtime]))
    yield Observation(
        "error",
        f"torch cannot be imported: {library} cannot be loaded.",
        [describe(build)] if build else [],
        fixes,
        runtimes=["torch"],
        explains=[subject("torch")],
    )


@rule("glibc-too-old", "os-too-old")
def glibc_too_old(report: Report) -> Iterator[Observation]:
    """torch was built for a newer C library than this system has.

    Wheels need glibc 2.28 from torch 2.7 on, and in some builds of 2.6. glibc cannot be updated
    apart from the distribution.
    """
    needed = re.search(r"GLIBC_([\d.]+)' not found", failure_text(import_failure(report, "torch")))
    if needed is None or _blamed_shadows(report):
        return
    facts = report.facts
    yield Observation(
        "error",
        f"torch needs glibc {needed[1]}; this system has {facts.system.glibc or 'an older one'}.",
        fixes=[
            Fix("Run it in a container of a newer distribution."),
            Fix("Or install torch 2.5, for glibc 2.17.", [install_torch(facts, "torch==2.5.*")]),
        ],
        runtimes=["torch"],
        explains=[subject("torch")],
    )
