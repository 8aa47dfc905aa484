"""The torch that a Python project locks, against this machine."""

import functools
from collections.abc import Callable, Iterator

from devcheck.model.facts import Facts
from devcheck.model.finding import Fix
from devcheck.model.inventory import Gpu
from devcheck.model.native import LockedPackage, LockFile, parse_build
from devcheck.model.packages import Flavour
from devcheck.model.report import Report
from devcheck.model.versions import major
from devcheck.rules.access import names
from devcheck.rules.builds import build_for, build_of_release, cuda_builds, known_release
from devcheck.rules.native import fit
from devcheck.rules.native.tables import key_for, pypi_table
from devcheck.rules.rule import Observation, rule
from devcheck.rules.tables import amd_table

_Check = Callable[[Report, fit.Candidate], Iterator[Observation]]
_CHECKS = (fit.cpu_only, fit.wrong_vendor, fit.no_code_for_gpu, fit.driver_too_old)


@rule("locked-torch-cpu-only", "cpu-only-build")
def cpu_only(report: Report) -> Iterator[Observation]:
    """The project locks a CPU-only torch, and this machine has a GPU."""
    return _misfits(report, fit.cpu_only)


@rule("locked-torch-wrong-vendor", "wrong-vendor-build")
def wrong_vendor(report: Report) -> Iterator[Observation]:
    """The project locks a torch for another vendor's GPUs. On Linux, PyPI's is for NVIDIA's."""
    return _misfits(report, fit.wrong_vendor)


@rule("locked-torch-arch-unsupported", "arch-unsupported")
def arch_unsupported(report: Report) -> Iterator[Observation]:
    """The project locks a build of torch that has no code for this GPU."""
    return _misfits(report, fit.no_code_for_gpu)


@rule("locked-torch-driver-too-old", "driver-too-old")
def driver_too_old(report: Report) -> Iterator[Observation]:
    """The project locks a torch for a newer major version of CUDA than the driver serves."""
    return _misfits(report, fit.driver_too_old)


def _misfits(report: Report, check: _Check) -> Iterator[Observation]:
    """A project that locks several builds, one for each kind of machine, needs only one to suit."""
    builds = {
        (torch.version, torch.build, torch.source): _candidate(report.facts, lock, torch)
        for lock in reversed(report.facts.native.lock_files)
        for torch in lock.named("torch")
    }
    known = [build for build in builds.values() if build]
    if len(known) == len(builds) and all(
        any(any(each(report, build)) for each in _CHECKS) for build in known
    ):
        for build in known:
            yield from check(report, build)


def _candidate(facts: Facts, lock: LockFile, torch: LockedPackage) -> fit.Candidate | None:
    build = _build(facts, torch)
    if build is None:
        return None
    flavour, toolkit = build
    source = f"the {torch.build} build" if torch.build else "PyPI's own build"
    return fit.Candidate(
        title=f"The torch {torch.version} that the project locks",
        flavour=flavour,
        toolkit=toolkit,
        architectures=_architectures(facts, torch, flavour, toolkit),
        evidence=[f"{lock.path} locks {source}."],
        fixes=functools.partial(_relock_fixes, facts, torch),
    )


def _build(facts: Facts, torch: LockedPackage) -> tuple[Flavour, str | None] | None:
    system = facts.system
    # On a Mac there is one build, whichever index it comes from.
    if system.os == "macos":
        return None
    if torch.build:
        return parse_build(torch.build)
    if torch.source != "pypi" or known_release(torch.version) is None:
        return None
    if system.os == "windows":
        return "cpu", None
    return (
        ("cuda", key_for(torch.version, pypi_table().cuda))
        if system.architecture == "x86_64"
        else None
    )


def _architectures(
    facts: Facts, torch: LockedPackage, flavour: Flavour, toolkit: str | None
) -> list[str]:
    """The tables know only pytorch.org's wheels."""
    if torch.source == "conda":
        return []
    if flavour != "rocm":
        return cuda_builds(facts, torch.version).get(toolkit or "", [])
    release = known_release(torch.version)
    known = release is not None and release.rocm is not None and release.rocm == toolkit
    return amd_table().wheel_targets[major(toolkit)] if known else []


def _relock_fixes(facts: Facts, torch: LockedPackage, gpus: list[Gpu]) -> list[Fix]:
    build = build_of_release(facts, torch.version, gpus)
    if build is None and gpus:
        build = build_for(facts, gpus)
    if build is None or build.index is None:
        return [Fix(f"devcheck knows no build of torch that suits {names(gpus) or 'this driver'}.")]
    if torch.source == "conda" and gpus and gpus[0].torch_kind == "cuda":
        return [Fix("Depend on conda-forge's pytorch-gpu, and lock again on this machine.")]
    same_release = build.release == torch.version and torch.version.count(".") == 2
    pin = f"torch=={torch.version}+{build.tag}" if same_release else build.requirement
    summary = f"Lock the {build.tag} build, and its companions, from its own index."
    return [Fix(summary, code=f"--extra-index-url {build.index}\n{pin}\n")]
