"""The torch that a Python project locks, against this machine and the companions locked with it."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from devcheck.model.facts import Facts
from devcheck.model.finding import Fix
from devcheck.model.inventory import Gpu, names
from devcheck.model.native import LockedPackage, LockFile, parse_build
from devcheck.model.packages import TorchBuild
from devcheck.model.report import Report
from devcheck.model.versions import in_range, major, numbers
from devcheck.rules import fit
from devcheck.rules.access import compute_gpus
from devcheck.rules.builds import published, suits
from devcheck.rules.companions import is_other_build, other_torch_needed, torch_needed_by_numpy
from devcheck.rules.fixes.source import Source
from devcheck.rules.fixes.wheels import INDEX, Wheels, pip_arguments
from devcheck.rules.native.resolve import Resolved, resolve, torches, with_architectures
from devcheck.rules.rule import Observation, rule
from devcheck.rules.tables import consumer_table, row_for

_Check = Callable[[Report, fit.Candidate], Iterator[Observation]]
_TOOLS = {"ci", "dev", "doc", "docs", "lint", "test", "testing", "tests"}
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
    """The project locks a build of torch that has no code for this GPU.

    Where the build's own list is not known, as with conda's and torch 1.x, it is judged by what
    its CUDA can compile for: the H100 needs 11.8, and Blackwell 12.8.
    """
    yield from _misfits(report, fit.no_code_for_gpu)
    yield from _r_misfits(report)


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
        pinned = [torch for torch in lock.named("torch") if torch.version]
        companions = [p for p in lock.named("torchvision", "torchaudio", "numpy") if p.version]
        for package in companions if pinned else ():
            clashes = [_clash(report.facts, package, torch) for torch in pinned]
            if all(clashes) and (clash := clashes[0]) and clash not in said:
                said.add(clash)
                evidence = [f"Both are locked in {lock.title}."]
                yield Observation(
                    "warning", f"The project locks {clash[0]}.", evidence, [Fix(clash[1])]
                )


@rule("locked-numpy-unbounded", "package-mismatch")
def numpy_unbounded(report: Report) -> Iterator[Observation]:
    """The project pins a torch that needs NumPy 1, and lets pip install NumPy 2.

    Unless another package holds NumPy back, `Tensor.numpy()` then fails with "Numpy is not
    available". A project that installed well before June 2024 can fail in this way today.
    """
    for lock in report.facts.native.lock_files:
        loose = [p for p in lock.named("numpy") if not p.version and p.source != "conda"]
        # NumPy 2 needs Python 3.9, and torch has had wheels for that since 1.7.1.
        old = [p for p in lock.named("python") if p.version and numbers(p.version) < (3, 9)]
        for torch in lock.named("torch") if loose and not old else ():
            first = torch_needed_by_numpy(report.facts, "2", torch.version)
            if first and numbers(torch.version) > (1, 7) and in_range("2.99", loose[0].allowed):
                yield Observation(
                    "info" if in_range("1.26.4", loose[0].allowed) else "warning",
                    f"The project allows NumPy 2, and its torch {torch.version} needs NumPy 1.",
                    [f"{lock.title} asks for numpy{loose[0].allowed}."],
                    [Fix(f"Ask for numpy<2, or torch {first} or later.")],
                )
                return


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
    named = parse_build(torch.build or "")
    build = named and TorchBuild(torch.version, named[0], toolkit=named[1])
    if build and is_other_build(name, version, package.build, build):
        return (
            f"the {package.build} build of {name} with the {torch.build} build of torch",
            f"Lock both from the {torch.build} index.",
        )
    return None


def _misfits(report: Report, check: _Check) -> Iterator[Observation]:
    """A project that locks several builds, one for each kind of machine, needs only one to suit."""
    # On a Mac there is one build, whichever index it comes from.
    locks = [] if report.facts.system.os == "macos" else report.facts.native.lock_files
    # The torch of the docs or the tests is no way to install the project, where it pins its own.
    main = [lock for lock in locks if not _is_for_tools(lock)]
    locks = main if any(torch.version for lock in main for torch in lock.named("torch")) else locks
    every = [resolve(report.facts, lock, torch) for lock in locks for torch in torches(lock)]
    settled = [each for each in every if not each.open_ended]
    if not settled and (report.facts.python and report.facts.python.torch):
        return
    # A range in pyproject.toml, or a bare `torch` among the tools, must not hide a pin.
    judged = [each for each in settled if each.exact] or settled or every
    if not all(each.build for each in judged):
        return
    distinct = {repr(each.build): _candidate(report, each) for each in reversed(judged)}
    builds = list(filter(None, reversed(distinct.values())))
    if not all(any(any(each(report, build)) for each in _CHECKS) for build in builds):
        return
    # The builds for other machines are beside the point, where there is one for these GPUs.
    meant = [build for build in builds if build.own_gpus]
    if not meant and (len(judged) < len(every) or _leaves_gpus_to_another(locks)):
        return
    # Whoever installs a bare `torch` for another vendor's GPU picks its index by hand.
    if not settled and check is fit.wrong_vendor:
        return
    for build in meant or builds:
        for seen in check(report, build):
            yield seen if settled else replace(seen, severity="info")


def _is_for_tools(lock: LockFile) -> bool:
    words = re.split(r"[^a-z]+", f"{os.path.basename(lock.path)} {lock.variant}".lower())
    # A dev file may well be the one for a GPU.
    return not _TOOLS.isdisjoint(words) and {"gpu", "cu", "cuda", "rocm"}.isdisjoint(words)


def _leaves_gpus_to_another(locks: list[LockFile]) -> bool:
    """Only requirements-cpu.txt names torch: the README has the GPU's installed by hand."""
    naming = [os.path.basename(lock.title) for lock in locks if torches(lock)]
    return len(naming) < len(locks) and all("cpu" in name.lower() for name in naming)


def _candidate(report: Report, it: Resolved) -> fit.Candidate | None:
    if it.build is None:
        return None
    name = f"torch {it.build.version}".strip()
    return fit.Candidate(
        f"The {name} that the project {'locks' if it.torch.version else 'would install'}",
        it.build,
        fit.gpus_for(report, it.build.flavour),
        _Relock(report.facts, it.torch),
        [it.evidence],
    )


def _r_misfits(report: Report) -> Iterator[Observation]:
    """R's torch downloads one of a few builds, of which one must suit."""
    native = report.facts.native
    # One that is installed is judged by its own files.
    for lock in [] if native.r_torch and native.r_torch.libtorch else native.lock_files:
        for package in lock.named("r-torch"):
            if (wants := row_for(package.version, consumer_table().r_torch)) is None:
                continue
            builds = [
                with_architectures(report.facts, TorchBuild(wants.libtorch[0], "cuda", "", cuda))
                for cuda in wants.cuda or ()
            ]
            gpus = [gpu for gpu in compute_gpus(report) if gpu.torch_kind == "cuda"]
            if builds and gpus and not any(suits(build, gpus) for build in builds):
                yield Observation(
                    "warning",
                    f"The R torch {package.version} that the project locks has no build with code "
                    f"for {names(gpus)}.",
                    [f"{lock.title} locks it; its newest build is for CUDA {builds[-1].toolkit}."],
                    [
                        Fix(
                            "Lock the current release.",
                            code='renv::install("torch"); renv::snapshot()',
                        )
                    ],
                )


@dataclass
class _Relock(Source):
    torch: LockedPackage

    def builds(self) -> list[TorchBuild]:
        return [*published(self.facts, self.torch.version), *Wheels(self.facts).builds()]

    def install(self, build: TorchBuild, gpus: list[Gpu]) -> list[Fix]:
        if self.torch.source == "conda" and build.flavour == "cuda":
            summary = "Depend on conda-forge's pytorch-gpu, and lock again on this machine."
            cuda = f">={build.toolkit},<{major(build.toolkit) + 1}"
            pins = f"- conda-forge::pytorch-gpu\n- cuda-version{cuda}\n"
            return [Fix(summary, code=pins)]
        exact = build.version.count(".") == 2
        pin = f"torch=={build.version}+{build.tag}" if exact else pip_arguments(build)[0]
        is_same = numbers(build.version) == numbers(self.torch.version or build.version)
        which = f"the {build.tag} build" + ("" if is_same else f" of torch {build.version}")
        summary = f"Lock {which}, and its companions, from its own index."
        return [Fix(summary, code=f"--extra-index-url {INDEX}{build.tag}\n{pin}\n")]
