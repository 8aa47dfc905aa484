"""The torch that a Python project locks, against the companions that it locks with it."""

from collections.abc import Iterator
from typing import NamedTuple

from devcheck.model.facts import Facts
from devcheck.model.finding import Fix
from devcheck.model.native import LockedPackage, parse_build
from devcheck.model.report import Report
from devcheck.model.versions import major, numbers
from devcheck.rules.native.tables import pypi_table
from devcheck.rules.rule import Observation, rule
from devcheck.rules.tables import torch_table


class _Clash(NamedTuple):
    message: str
    remedy: str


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
                yield Observation(
                    "warning",
                    clash.message,
                    [f"Both are locked in {lock.path}."],
                    [Fix(clash.remedy)],
                )


def _clash(facts: Facts, package: LockedPackage, torch: LockedPackage) -> _Clash | None:
    if package.name == "numpy":
        return _numpy_clash(facts, package, torch)
    return _version_clash(package, torch) or _build_clash(package, torch)


def _numpy_clash(facts: Facts, numpy: LockedPackage, torch: LockedPackage) -> _Clash | None:
    first = torch_table().numpy_2.get(facts.system.os, "2.3")
    if major(numpy.version) < 2 or numbers(torch.version, 3) >= numbers(first, 3):
        return None
    return _Clash(
        f"The project locks NumPy {numpy.version}, and its torch {torch.version} needs NumPy 1.",
        f"Lock numpy<2, or torch {first} or later.",
    )


def _version_clash(package: LockedPackage, torch: LockedPackage) -> _Clash | None:
    row, version = pypi_table().companions[package.name], numbers(package.version, 3)
    if version >= numbers(row.stable, 3):
        needed, met = (
            f"{row.stable_torch} or later",
            numbers(torch.version, 3) >= numbers(row.stable_torch, 3),
        )
    elif package.version in row.irregular or numbers(row.first, 3) <= version:
        needed = row.irregular.get(package.version) or f"2.{version[1] - row.offset}.{version[2]}"
        # conda's packages, and pins such as 2.2.*, fix only the minor version.
        loose = (
            "conda" in (package.source, torch.source)
            or min(package.version.count("."), torch.version.count(".")) < 2
        )
        met = numbers(torch.version, 2 if loose else 3) == numbers(needed, 2 if loose else 3)
    else:
        return None
    if met:
        return None
    return _Clash(
        f"The project locks {package.name} {package.version}, which needs torch {needed}, with "
        f"torch {torch.version}.",
        f"Lock torch {needed}; or drop the pin of {package.name}, and let the installer match it.",
    )


def _build_clash(package: LockedPackage, torch: LockedPackage) -> _Clash | None:
    ours, theirs = (parse_build(each.build or "") for each in (package, torch))
    if not (ours and theirs) or (ours[0], major(ours[1])) == (theirs[0], major(theirs[1])):
        return None
    return _Clash(
        f"The project locks the {package.build} build of {package.name} with the {torch.build} "
        "build of torch.",
        f"Lock both from the {torch.build} index.",
    )
