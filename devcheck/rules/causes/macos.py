"""A Mac whose system or Python keeps torch from its GPU."""

import re
from collections.abc import Iterator

from devcheck.model.facts import Facts
from devcheck.model.finding import Fix
from devcheck.model.report import Report
from devcheck.model.versions import numbers
from devcheck.rules.access import offered_gpus, severity_for_torch
from devcheck.rules.fixes.wheels import install_torch
from devcheck.rules.rule import Observation, rule, subject
from devcheck.rules.stacks import (
    describe,
    examined,
    failure_text,
    import_failure,
    torch_build,
    torch_complaints,
    torch_devices,
    torch_uses,
)
from devcheck.rules.tables import torch_table

_FLOOR_SAID = re.compile(r"(?:supported on|built for) mac ?os(?: x)? (\d+\.\d+)", re.IGNORECASE)


def under_rosetta(facts: Facts) -> bool:
    intel_python = facts.python is not None and facts.python.architecture == "x86_64"
    return intel_python and (facts.system.chip or "").startswith("Apple")


@rule("macos-too-old", "os-too-old")
def macos_too_old(report: Report) -> Iterator[Observation]:
    """This torch needs a newer macOS for the GPU.

    MPS needs macOS 12.3 up to torch 2.5, 13 in torch 2.8, and 14 from torch 2.9. What torch itself
    says counts before those figures.
    """
    facts, build = report.facts, torch_build(report)
    if build is None or not examined(report, "torch", "mps") or torch_devices(report, "mps"):
        return
    if facts.system.os != "macos" or not facts.system.release:
        return
    failure, release = import_failure(report, "torch"), numbers(facts.system.release)
    complaints = [*torch_complaints(report, "mps"), failure_text(failure)]
    said = _FLOOR_SAID.search(" ".join(complaints))
    floors = torch_table().mps_floors
    listed = (
        floor.macos
        for floor in floors
        if numbers(floor.first) <= numbers(build.version) <= numbers(floor.last)
    )
    needed = said[1] if said else next(listed, None)
    if needed is None or release >= numbers(needed):
        return
    older = [
        Fix(
            f"Or install torch {floor.last}, whose MPS runs on macOS {floor.macos}.",
            [install_torch(facts, f"torch=={floor.last}.*")],
        )
        for floor in floors
        if numbers(floor.macos) <= release
    ]
    yield Observation(
        severity_for_torch(report, offered_gpus(report)),
        f"torch {build.version} needs macOS {needed} for the GPU; this is {facts.system.release}.",
        [describe(build), *filter(None, complaints[:1])],
        [Fix(f"Update macOS to {needed} or later.", ["softwareupdate --list"]), *older[:1]],
        runtimes=["torch"],
        explains=[subject("torch", None if failure and said else "mps")],
    )


@rule("python-under-rosetta", "wrong-vendor-build")
def rosetta(report: Report) -> Iterator[Observation]:
    """The examined Python is an Intel program, which Rosetta translates on this Apple chip.

    It can install only Intel builds of torch, and those end at 2.2.2. This follows from an Intel
    conda or Homebrew, often carried over from an older Mac.
    """
    facts = report.facts
    if not under_rosetta(facts) or not examined(report, "torch", "mps"):
        return
    works = torch_uses(report, "mps")
    fix = Fix(
        "Make a new environment with an arm64 Python, and install torch in that.",
        ["arch -arm64 /usr/bin/python3 -m venv arm64-env", "arm64-env/bin/pip install torch"],
    )
    yield Observation(
        "warning" if works else severity_for_torch(report, offered_gpus(report)),
        f"This Python is an Intel build, run by Rosetta on the {facts.system.chip}"
        + (", so torch cannot be updated." if works else ", and its torch does not reach the GPU."),
        [f"{facts.interpreter.path} is x86_64"] if facts.interpreter else [],
        [fix],
        runtimes=["torch"],
        explains=[] if works else [subject("torch", "mps")],
    )
