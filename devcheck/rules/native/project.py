"""Which of a project's files were read, and what that leaves unchecked."""

import os
from collections import defaultdict
from collections.abc import Iterator

from devcheck.model.finding import Fix
from devcheck.model.native import LockedPackage, LockFile, Project
from devcheck.model.report import Report
from devcheck.model.words import listed, some
from devcheck.rules.access import compute_gpus
from devcheck.rules.native.resolve import resolve, torches
from devcheck.rules.rule import Observation, rule
from devcheck.rules.tables import consumer_table, row_for

_SHOWN = 6
# Other rules judge these, or say that they were not run.
_ACCOUNTED_FOR = ("numpy", "python", "torchvision", "torchaudio", "tch", "torch-sys", "wgpu")


@rule("project-files-read", "not-portability")
def files_read(report: Report) -> Iterator[Observation]:
    """The files of --project that were read, what they ask for, and what was not checked.

    Nothing is built, installed or resolved, so a package that only another package asks for is
    seen only in a full lock file.
    """
    project = report.facts.native.project
    if project is None:
        return
    paths = (path for lock in project.lock_files for path in (lock.path, *lock.includes))
    files = [_short(project, path) for path in paths]
    packages = [(lock, each) for lock in project.lock_files for each in lock.packages]
    named = [_name(each) for _, each in packages if not each.name.startswith(("python", "nvidia-"))]
    unchecked = [_name(each) for lock, each in packages if not _is_judged(report, lock, each)]
    skipped = [each for each in project.passed_over if _short(project, each.path) not in files]
    message = f"Read from the project: {_some(files) or 'no lock file'}."
    if skipped:
        message += f" Passed over: {_some([_short(project, each.path) for each in skipped])}."
    if unchecked:
        message += f" Not checked against a GPU or driver: {_some(unchecked)}."
    elif not set(named).difference(_name(each) for each in project.named("numpy")):
        message += " No GPU package is named there, so none was checked."
    by_reason = defaultdict(list)
    for each in (each for each in project.passed_over if not each.malformed):
        by_reason[each.reason].append(_short(project, each.path))
    yield Observation(
        "info",
        message,
        [
            *([f"They name {', '.join(dict.fromkeys(named))}."] if named else []),
            *(f"{_some(files)}: {reason}." for reason, files in by_reason.items()),
        ],
    )


@rule("project-file-malformed", "not-portability")
def file_malformed(report: Report) -> Iterator[Observation]:
    """A file of the project, or some lines of it, could not be read. The rest was."""
    project = report.facts.native.project
    for each in project.passed_over if project else ():
        if project and each.malformed:
            part = "Part of " * any(lock.path == each.path for lock in project.lock_files)
            yield Observation(
                "warning",
                f"{part}{_short(project, each.path)} was passed over: {each.reason}.",
                fixes=[Fix("Correct it: the installer will refuse it too.")],
            )


@rule("project-not-locked", "not-portability")
def not_locked(report: Report) -> Iterator[Observation]:
    """A Cargo.toml names GPU crates, and there is no Cargo.lock to give their versions."""
    project = report.facts.native.project
    if project and (crates := project.unlocked_crates):
        yield Observation(
            "warning",
            f"{listed(crates)} {'were' if crates[1:] else 'was'} not checked: the project has no "
            "Cargo.lock.",
            fixes=[Fix("Make one, and scan again.", ["cargo generate-lockfile"])],
        )


def _is_judged(report: Report, lock: LockFile, package: LockedPackage) -> bool:
    if package.name == "torch":
        it = resolve(report.facts, lock, package)
        return it.build is not None and not it.open_ended and bool(compute_gpus(report))
    if package.name == "r-torch":
        installed = report.facts.native.r_torch
        is_in_the_table = row_for(package.version, consumer_table().r_torch) is not None
        if installed is None or not installed.libtorch:
            return is_in_the_table and any(gpu.torch_kind == "cuda" for gpu in compute_gpus(report))
        return installed.version == package.version
    if package.name in ("torchvision", "torchaudio"):
        return bool(torches(lock))
    # torch brings its own cuDNN and NCCL.
    return package.name in _ACCOUNTED_FOR or package.name.startswith(("burn", "nvidia-"))


def _name(package: LockedPackage) -> str:
    name = f"R's {package.name[2:]}" if package.source == "cran" else package.name
    if not package.version:
        return f"{name}{package.allowed}" if package.allowed else f"{name} (not pinned)"
    return f"{name} {package.version}{f'+{package.build}' if package.build else ''}"


def _short(project: Project, path: str) -> str:
    return path.removeprefix(project.path + os.sep)


def _some(items: list[str]) -> str:
    return some(list(dict.fromkeys(items)), _SHOWN)
