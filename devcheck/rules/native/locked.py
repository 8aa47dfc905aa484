"""The torch that a Python project locks, against this machine and the companions locked with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from devcheck.model.facts import Facts
from devcheck.model.finding import Fix
from devcheck.model.inventory import Gpu
from devcheck.model.native import LockedPackage, LockFile, parse_build
from devcheck.model.packages import TorchBuild
from devcheck.model.report import Report
from devcheck.rules import fit
from devcheck.rules.builds import as_published, known_release, published
from devcheck.rules.companions import is_other_build, other_torch_needed, torch_needed_by_numpy
from devcheck.rules.fixes.source import Source
from devcheck.rules.fixes.wheels import INDEX, Wheels, pip_arguments
from devcheck.rules.rule import Observation, rule
from devcheck.rules.tables import key_for, torch_table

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


@rule("locked-companion-mismatch", "package-mismatch")
def companion_mismatch(report: Report) -> Iterator[Observation]:
    """The project locks a torchvision, torchaudio or NumPy that does not go with its torch.

    torchvision and torchaudio are compiled against one version and one build of torch, and torch
    before 2.3 against NumPy 1. Installers check the versions of the first two, and nothing else.
    """
    said = set()
    for lock in report.facts.native.lock_files:
        torches = lock.named("torch")
        for package in lock.named("torchvision", "torchaudio", "numpy") if torches else ():
            clashes = [_clash(report.facts, package, torch) for torch in torches]
            if all(clashes) and (clash := clashes[0]) and clash not in said:
                said.add(clash)
                evidence = [f"Both are locked in {lock.path}."]
                yield Observation(
                    "warning", f"The project locks {clash[0]}.", evidence, [Fix(clash[1])]
                )


def _clash(facts: Facts, package: LockedPackage, torch: LockedPackage) -> tuple[str, str] | None:
    """What is locked, and what to lock instead."""
    name, version, conda = package.name, package.version, "conda" in (package.source, torch.source)
    if name == "numpy" and (first := torch_needed_by_numpy(facts, version, torch.version)):
        return (
            f"NumPy {version}, and its torch {torch.version} needs NumPy 1",
            f"Lock numpy<2, or torch {first} or later.",
        )
    if needed := other_torch_needed(name, version, torch.version, conda=conda):
        return (
            f"{name} {version}, which needs torch {needed}, with torch {torch.version}",
            f"Lock torch {needed}; or drop the pin of {name}, and let the installer match it.",
        )
    build = _build(facts, torch) if torch.build else None
    if build and is_other_build(name, version, package.build, build):
        return (
            f"the {package.build} build of {name} with the {torch.build} build of torch",
            f"Lock both from the {torch.build} index.",
        )
    return None


def _misfits(report: Report, check: _Check) -> Iterator[Observation]:
    """A project that locks several builds, one for each kind of machine, needs only one to suit."""
    builds = {
        (torch.version, torch.build, torch.source): _candidate(report, lock, torch)
        for lock in reversed(report.facts.native.lock_files)
        for torch in lock.named("torch")
    }
    known = [build for build in builds.values() if build]
    if len(known) == len(builds) and all(
        any(any(each(report, build)) for each in _CHECKS) for build in known
    ):
        for build in known:
            yield from check(report, build)


def _candidate(report: Report, lock: LockFile, torch: LockedPackage) -> fit.Candidate | None:
    facts, build = report.facts, _build(report.facts, torch)
    # On a Mac there is one build, whichever index it comes from.
    if build is None or facts.system.os == "macos":
        return None
    named = f"the {torch.build} build" if torch.build else "PyPI's own build"
    return fit.Candidate(
        f"The torch {torch.version} that the project locks",
        build if torch.source == "conda" else as_published(facts, build),
        fit.gpus_for(report, build.flavour),
        _Relock(facts, torch),
        [f"{lock.path} locks {named}."],
    )


def _build(facts: Facts, torch: LockedPackage) -> TorchBuild | None:
    if named := parse_build(torch.build or ""):
        return TorchBuild(torch.version, named[0], toolkit=named[1])
    if torch.build or torch.source != "pypi" or known_release(torch.version) is None:
        return None
    if facts.system.os == "windows":
        return TorchBuild(torch.version, "cpu")
    build = TorchBuild(
        torch.version, "cuda", toolkit=key_for(torch.version, torch_table().pypi_cuda)
    )
    return build if facts.system.architecture == "x86_64" else None


@dataclass
class _Relock(Source):
    torch: LockedPackage

    def builds(self) -> list[TorchBuild]:
        return [*published(self.facts, self.torch.version), *Wheels(self.facts).builds()]

    def install(self, build: TorchBuild, gpus: list[Gpu]) -> list[Fix]:
        if self.torch.source == "conda" and build.flavour == "cuda":
            return [Fix("Depend on conda-forge's pytorch-gpu, and lock again on this machine.")]
        exact = build.version.count(".") == 2
        pin = f"torch=={build.version}+{build.tag}" if exact else pip_arguments(build)[0]
        summary = f"Lock the {build.tag} build, and its companions, from its own index."
        return [Fix(summary, code=f"--extra-index-url {INDEX}{build.tag}\n{pin}\n")]
