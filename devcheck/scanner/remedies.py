"""Try the fixes that are only a change of variables."""

from collections.abc import Callable

from devcheck.model.device import Device, Driver, Stack
from devcheck.model.report import Report
from devcheck.model.runtimes import Runtime
from devcheck.rules.access import compute_gpus
from devcheck.runner.worker import Variables

# Examine one stack again under changed variables, and run a kernel on each selected device.
Rescan = Callable[[Runtime, Variables], tuple[Stack, list[Device]]]


def verify_remedies(report: Report, trial: Rescan) -> None:
    """Mark a fix as verified if, under its variables, a stack does better and nothing worse."""
    stacks = [stack for stack in report.stacks if stack.installed]
    for finding in report.findings:
        for fix in finding.fixes:
            if fix.variables and not fix.verified:
                fix.verified = any(
                    _is_better(report, stack, *trial(stack.runtime, fix.variables))
                    for stack in stacks
                    if stack.runtime in finding.runtimes
                )


def _is_better(report: Report, stack: Stack, new_stack: Stack, new_devices: list[Device]) -> bool:
    devices = [device for device in report.devices if device.runtime == stack.runtime]
    faults, new_faults = _faults(stack, devices), _faults(new_stack, new_devices)
    # Falling back to llvmpipe fixes nothing where there is a GPU.
    gpus_only = bool(compute_gpus(report)) and stack.failure is None
    gain = _working(new_devices, gpus_only) - _working(devices, gpus_only)
    if gain:
        return gain > 0 and new_faults <= faults
    # Leaving out what fails is a fix too, if all that worked still does.
    return faults > 0 and new_faults == 0 and _working(new_devices, gpus_only) > 0


def _faults(stack: Stack, devices: list[Device]) -> int:
    parts: list[Stack | Driver | Device] = [stack, *stack.drivers, *devices]
    return sum(part.failure is not None for part in parts)


def _working(devices: list[Device], gpus_only: bool) -> int:
    # One that --device left out was not asked to run anything.
    tried = (device for device in devices if device.selected)
    return sum(device.failure is None and not (gpus_only and device.software) for device in tried)
