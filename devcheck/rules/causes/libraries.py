"""Libraries built on torch or CUDA that do not work here."""

from collections.abc import Iterator

from msgspec.structs import replace

from devcheck.model.finding import Fix, Severity
from devcheck.model.libraries import LIBRARIES
from devcheck.model.native import NVIDIA_LIBRARY
from devcheck.model.report import Report
from devcheck.rules.fixes.libraries import (
    building_options,
    install_beside_torch,
    other_build,
    own_cublas,
    rebuild,
)
from devcheck.rules.fixes.shell import assignments, command
from devcheck.rules.fixes.wheels import facts_in, pip_install
from devcheck.rules.libraries import (
    MOST_UNMET,
    Fault,
    Reason,
    all_faults,
    is_required,
    unmet_in_words,
)
from devcheck.rules.rule import Observation, library_subject, rule
from devcheck.rules.stacks import describe, torch_build

_ABOUT_TORCH = ("other-torch", "other-cuda")


def _observe(report: Report, *reasons: Reason) -> Iterator[Observation]:
    torch = torch_build(report)
    for fault in all_faults(report):
        if fault.reason not in reasons:
            continue
        library = fault.library
        required = is_required(report, library)
        severity: Severity = "error" if required else "info" if fault.ordinary else "warning"
        evidence = [*fault.evidence, *list(unmet_in_words(report, library).values())[:MOST_UNMET]]
        yield Observation(
            severity,
            fault.message,
            [*evidence, *([describe(torch)] if torch and fault.reason in _ABOUT_TORCH else [])],
            _fixes(replace(report, facts=facts_in(report.facts, library.python)), fault),
            runtimes=["torch"] if library.row.on_torch and not required else [],
            devices=fault.devices,
            symptom_of=library_subject(library.name),
        )


def _fixes(report: Report, fault: Fault) -> list[Fix]:
    facts, library = report.facts, fault.library
    if fault.reason == "absent":
        rows = (row for row in LIBRARIES.values() if library.is_among([row.name, row.module]))
        # An import name, or a slip, may be some stranger's package on PyPI.
        lines = [install_beside_torch(facts, row.name, *building_options(row)) for row in rows]
        return [Fix("Install it in the examined Python, or choose another with --python.", lines)]
    if fault.reason == "unchecked" or fault.reason == "refused":
        return []
    if library.row.opens_later and fault.lacks.startswith(library.row.opens_later):
        return [own_cublas(facts, library, fault.lacks)]
    if fault.reason == "dependency":
        return [_dependency_fix(report, fault)]
    if fault.reason not in ("import", "kernel"):
        return other_build(report, library, fault.gpus)
    python = facts.interpreter.path if facts.interpreter else "python"
    statement = f"import {', '.join(library.modules)}"
    again = f"{library.name}=={library.version}"
    fixes = []
    if "compiler that it calls" in fault.message and "CC" in facts.variables:
        summary = f"CC names {facts.variables['CC']}. Unset it, or point it at a working compiler."
        fixes.append(Fix(summary, assignments(facts, {"CC": None})))
    if fault.reason == "import":
        line = command(facts, python, "-X", "faulthandler", "-c", statement)
        fixes.append(Fix("See where the import fails.", [line]))
    if library.version:
        line = pip_install(facts, "--no-deps", again, reinstall=True)
        fixes.append(Fix("If its files were damaged or overwritten, install it again.", [line]))
    return fixes


def _dependency_fix(report: Report, fault: Fault) -> Fix:
    facts, library, lacks = report.facts, fault.library, fault.lacks
    if not lacks:
        return Fix("Point TRITON_LIBCUDA_PATH at the folder that holds the driver's libcuda.so.1.")
    if lacks == "libcuda.so.1":
        return Fix("That file is part of NVIDIA's driver. In a container, pass a GPU in.")
    if NVIDIA_LIBRARY.match(lacks) and not library.row.on_torch:
        summary = f"Install the CUDA toolkit that has {lacks}, or build it with this one."
        built = library.row.gpu_builds.get("cuda")
        return Fix(summary, rebuild(facts, library, built).commands if built else [])
    if ".so" in lacks or lacks.endswith(".dylib"):
        return Fix(f"Install the package that holds {lacks}, or put it on the library path.")
    if lacks.startswith(tuple(library.modules)):
        summary = f"That is a part of {library.name}, which was installed without being built."
        return Fix(summary, other_build(report, library)[0].commands)
    lines = [install_beside_torch(facts, library.name)] if library.version else []
    return Fix(f"Install what {library.name} requires.", lines)


@rule("library-not-installed", "library-missing")
def not_installed(report: Report) -> Iterator[Observation]:
    """A library that --library or a policy requires is not in the examined Python."""
    return _observe(report, "absent")


@rule("library-other-torch", "package-mismatch")
def other_torch(report: Report) -> Iterator[Observation]:
    """A library was compiled or written for another torch.

    torch's C++ interface changes with each release, so an extension that does not keep to the
    stable part loads only beside the torch that it was built with. pip cannot tell where the
    library's metadata names no version, as flash-attn's does not.
    """
    return _observe(report, "other-torch")


@rule("library-other-cuda", "toolkit-mismatch")
def other_cuda(report: Report) -> Iterator[Observation]:
    """A library was built for another CUDA than torch brings or the driver serves.

    An extension counts on torch to load CUDA's libraries, and needs the same major version.
    """
    return _observe(report, "other-cuda")


@rule("library-no-code-for-gpu", "arch-unsupported")
def no_code_for_gpu(report: Report) -> Iterator[Observation]:
    """A library holds no kernel that this GPU can run.

    Its kernel failed in that way; or it has none that devcheck runs, and no file that it loads is
    compiled for this GPU. torch itself may well have code for it.
    """
    return _observe(report, "no-code")


@rule("library-cpu-only", "cpu-only-build")
def cpu_only(report: Report) -> Iterator[Observation]:
    """A library cannot use this machine's GPU, since it was built without support for it.

    llama-cpp-python is compiled for the CPU unless CMAKE_ARGS says otherwise, and then runs there
    without a word. That is only noted, unless the library is required.
    """
    return _observe(report, "cpu-only")


@rule("library-system-too-old", "os-too-old")
def system_too_old(report: Report) -> Iterator[Observation]:
    """A library was built for a newer glibc or libstdc++ than this system has."""
    return _observe(report, "old-system")


@rule("library-dependency-missing", "library-missing")
def dependency_missing(report: Report) -> Iterator[Observation]:
    """A library lacks a shared library or a Python module.

    CTranslate2 opens cuBLAS only when a model first runs, so that is tried for it. A library that
    lacks nothing but NVIDIA's driver is only noted.
    """
    return _observe(report, "dependency")


@rule("library-import-failed", "package-mismatch")
def import_failed(report: Report) -> Iterator[Observation]:
    """Importing a library raises, crashes or hangs, for no cause that another rule knows.

    Each library is imported in a process of its own, so it is not another library's doing.
    """
    return _observe(report, "import")


@rule("library-kernel-failed", "backend-bug")
def kernel_failed(report: Report) -> Iterator[Observation]:
    """A library imports, and its kernel raises, crashes, hangs or gives wrong values."""
    return _observe(report, "kernel")


@rule("library-kernel-not-run", "op-unsupported")
def kernel_not_run(report: Report) -> Iterator[Observation]:
    """A library refuses a device, or the device was too busy to try it.

    flash-attn needs compute capability 8.0, and Triton 7.0. It is only noted, unless the library
    is required.
    """
    return _observe(report, "refused", "unchecked")
