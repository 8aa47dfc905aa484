"""A report's devices, grouped by the hardware behind them."""

from dataclasses import dataclass

from devcheck.model.device import Device, Runtime
from devcheck.model.machine import System
from devcheck.model.report import Report
from devcheck.model.words import device_range


@dataclass(frozen=True)
class Route:
    """One stack's way to a piece of hardware, or to each of several alike."""

    ids: str
    stack: str
    detail: str
    usable: bool


@dataclass(frozen=True)
class Hardware:
    title: str
    routes: list[Route]


def hardware_groups(report: Report) -> list[Hardware]:
    """GPUs first, with those that are alike in every respect as one entry; then the CPU."""
    cards: dict[str, list[Device]] = {}
    for device in report.devices:
        if not device.software:
            cards.setdefault(device.hardware or device.id, []).append(device)
    alike: dict[object, list[list[Device]]] = {}
    for card in cards.values():
        likeness = (_card_name(card), *((d.runtime, d.kind, _detail(report, d)) for d in card))
        alike.setdefault(likeness, []).append(card)
    groups = [_gpus(report, same) for same in alike.values()]
    if software := [_route(report, [device]) for device in report.devices if device.software]:
        groups.append(Hardware("CPU (software devices)", software))
    return groups


def missing_stacks(report: Report) -> list[str]:
    """One line for each stack that was examined and gave no device."""
    lines = []
    for stack in report.stacks:
        if any(device.runtime == stack.runtime for device in report.devices):
            continue
        if not stack.installed:
            lines.append(f"{stack.runtime}: not installed")
        else:
            absent = "no device before the interruption" if report.partial else "no device"
            state = "failed to load" if stack.failure else absent
            lines.append(f"{stack_name(report, stack.runtime)}: {state}")
    return lines


def stack_name(report: Report, runtime: Runtime) -> str:
    stack = report.stack(runtime)
    library = "pyopencl" if runtime == "opencl" else runtime
    return f"{library} {stack.version}" if stack and stack.version else runtime


def system_name(system: System) -> str:
    name = system.distribution or system.os
    remarks = [
        system.release,
        system.architecture,
        system.wsl and f"WSL {system.wsl}",
        system.container and f"in {system.container}",
    ]
    return ", ".join(str(part) for part in [name, *remarks] if part)


def _gpus(report: Report, cards: list[list[Device]]) -> Hardware:
    label = "GPU" if len(cards) == 1 else f"{len(cards)} GPUs"
    routes = [_route(report, list(devices)) for devices in zip(*cards, strict=True)]
    return Hardware(f"{label}: {_card_name(cards[0])}", routes)


def _card_name(card: list[Device]) -> str:
    memory = next((device.memory_bytes for device in card if device.memory_bytes), None)
    parts = [
        card[0].name,
        f"{memory / 2**30:.1f} GiB" if memory else "",
        "integrated" if any(device.integrated for device in card) else "",
    ]
    return ", ".join(filter(None, parts))


def _route(report: Report, devices: list[Device]) -> Route:
    first = devices[0]
    ids = device_range([device.id for device in devices])
    return Route(
        ids, stack_name(report, first.runtime), _detail(report, first), first.failure is None
    )


def _detail(report: Report, device: Device) -> str:
    if device.failure:
        return "UNUSABLE: " + device.failure.message.strip().partition("\n")[0]
    driver = None if device.software else report.driver_of(device)
    parts = [
        "" if device.selected else "not selected",
        device.name if device.software else "",
        f"capability {device.capability}" if device.capability else "",
        f"driver {driver}" if driver else "",
    ]
    return ", ".join(filter(None, parts))
