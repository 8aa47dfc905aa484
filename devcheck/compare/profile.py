"""What a comparison needs of one report, so that a large fleet need not be held in memory."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from devcheck.model.comparison import ComparedReport
from devcheck.model.device import Device
from devcheck.model.report import Report
from devcheck.model.result import Status
from devcheck.model.runtimes import RUNTIMES


@dataclass(frozen=True)
class Profile:
    report: ComparedReport
    private: bool
    # Versions, devices, variables and findings, by subject.
    traits: dict[str, str]
    # By device label, then by case.
    statuses: dict[str, dict[str, Status]]


class Profiler:
    """Gives the devices that play one part in several reports one label.

    Unlike a baseline it ignores the model, since comparing one card with another is a fair use.
    """

    def __init__(self) -> None:
        self.probe_of_case: dict[str, str] = {}
        self._labels: dict[tuple[object, int], str] = {}

    def profile(self, name: str, report: Report) -> Profile:
        labels = dict(self._label_devices(report))
        statuses: dict[str, dict[str, Status]] = {label: {} for label in labels.values()}
        for result in report.results:
            device = labels.get(result.device, result.device)
            of_case = statuses.setdefault(device, {})
            # Where a case is listed twice, its pass does not hide its failure.
            if of_case.get(result.case, "pass") == "pass":
                of_case[sys.intern(result.case)] = result.status
            self.probe_of_case[result.case] = result.probe
        traits = {subject: value for subject, value in _traits(report, labels) if value is not None}
        verdict = report.verdict
        summary = verdict.summary or next(iter(verdict.reasons), "")
        compared = ComparedReport(name, report.created, verdict.passed, report.partial, summary)
        return Profile(compared, report.private, traits, statuses)

    def _label_devices(self, report: Report) -> Iterator[tuple[str, str]]:
        seen: Counter[object] = Counter()
        for device in report.devices:
            part = (device.runtime, device.kind, device.software, device.integrated)
            slot = (part, seen[part])
            seen[part] += 1
            if slot not in self._labels:
                taken = device.id in self._labels.values()
                self._labels[slot] = f"{device.id} ({device.model})" if taken else device.id
            yield device.id, self._labels[slot]


def _traits(report: Report, labels: dict[str, str]) -> Iterator[tuple[str, str | None]]:
    yield "verdict", "passed" if report.verdict.passed else "failed"
    for finding in report.findings:
        if finding.severity != "info":
            yield f"finding {finding.code}", finding.severity
    yield from _software(report)
    for device in report.devices:
        for subject, value in _device_traits(device, report):
            yield f"{labels[device.id]} {subject}", value
    yield from report.facts.variables.items()
    yield "scan", " ".join([report.scope.level, *report.scope.devices, *report.scope.probes])
    yield "devcheck", report.devcheck_version


def _software(report: Report) -> Iterator[tuple[str, str | None]]:
    facts = report.facts
    for package in facts.python.packages if facts.python else ():
        yield package.name, package.version
    for stack in report.stacks:
        yield RUNTIMES[stack.runtime].package or stack.runtime, stack.version
        for toolkit in ("cuda", "hip", "xpu"):
            yield f"{stack.runtime}'s {toolkit}", stack.build.get(toolkit)
    yield "NVIDIA kernel module", facts.nvidia.kernel_module
    yield "CUDA driver API", facts.nvidia.libcuda.version if facts.nvidia.libcuda else None
    yield "ROCm", facts.amd.rocm_version
    yield "Python", facts.interpreter.version if facts.interpreter else None
    yield "system", f"{facts.system.distribution or facts.system.os} {facts.system.architecture}"
    yield "system release", facts.system.release
    yield "instance type", facts.system.instance_type


def _device_traits(device: Device, report: Report) -> Iterator[tuple[str, str | None]]:
    yield "model", device.model
    yield "driver", report.driver_of(device)
    yield "capability", device.capability
    # A software device's memory is the host's, of which a varying part is free.
    if device.memory_bytes and not device.software:
        yield "memory", f"{device.memory_bytes / 2**30:.0f} GiB"
