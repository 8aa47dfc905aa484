"""A machine with no GPU, where Vulkan or OpenCL has no device on the CPU either."""

from collections.abc import Iterator

from devcheck.model.facts import Facts
from devcheck.model.finding import Fix
from devcheck.model.report import Report
from devcheck.model.runtimes import Runtime
from devcheck.rules import access
from devcheck.rules.fixes.drivers import (
    SOFTWARE_DRIVERS,
)
from devcheck.rules.fixes.shell import change_variables, install
from devcheck.rules.portable import (
    CHOOSING_VARIABLES,
    dead_drivers,
    unloaded_manifests,
    was_asked,
)
from devcheck.rules.rule import Observation, rule


@rule("software-drivers-missing", "driver-missing")
def software_drivers_missing(report: Report) -> Iterator[Observation]:
    """The machine has no GPU, and no software driver for Vulkan or OpenCL either.

    llvmpipe and PoCL run those kernels on the CPU, which is enough to test them. Without either,
    and without torch, there is no device at all, and a scan that ran nothing does not pass.
    """
    if report.facts.system.os != "linux" or access.offered_gpus(report):
        return
    bare = [runtime for runtime in SOFTWARE_DRIVERS if _offers_nothing(report, runtime)]
    if not bare:
        return
    facts = report.facts
    chosen = [
        name
        for runtime in bare
        for name in CHOOSING_VARIABLES[runtime]
        if facts.variables.get(name)
    ]
    search = change_variables(facts, "Let the loader search.", dict.fromkeys(chosen))
    yield Observation(
        "info" if report.devices else "warning",
        f"No driver offers a device to {' or '.join(bare)}, not even a software one.",
        [f"{name}={facts.variables[name]}" for name in chosen],
        [*([search] if chosen else []), *_software_fixes(facts, bare)],
        runtimes=bare,
    )


def _software_fixes(facts: Facts, runtimes: list[Runtime]) -> list[Fix]:
    fixes = []
    has_pocl = any("pocl" in each.path and not each.library_missing for each in facts.manifests)
    if has_pocl and "opencl" in runtimes:
        runtimes = [runtime for runtime in runtimes if runtime != "opencl"]
        summary = "PoCL is installed. It lists no device when it cannot write to its cache folder."
        fixes.append(Fix(summary, ['export POCL_CACHE_DIR="$(mktemp -d)"']))
    if runtimes:
        commands = install(facts, *(need for each in runtimes for need in SOFTWARE_DRIVERS[each]))
        wanted = " and ".join(
            "PoCL" if each == "opencl" else "Mesa's llvmpipe" for each in runtimes
        )
        fixes.append(Fix(f"To run those kernels on the CPU, install {wanted}.", commands))
    return fixes


def _offers_nothing(report: Report, runtime: Runtime) -> bool:
    listed = any(device.runtime == runtime for device in report.devices)
    told = dead_drivers(report, runtime) or (runtime == "wgpu" and unloaded_manifests(report))
    return was_asked(report, runtime) and not listed and not told
