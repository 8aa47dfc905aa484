"""Where a bug belongs, and the headings that the tracker's template asks for."""

import re
from dataclasses import dataclass

from devcheck.model.device import Device
from devcheck.model.runtimes import RUNTIMES


@dataclass(frozen=True)
class Headings:
    description: str = "Description"
    steps: str = "Steps to reproduce"
    outcome: str = "Expected and actual results"
    environment: str = "System information"


@dataclass(frozen=True)
class Tracker:
    name: str
    url: str = ""
    headings: Headings = Headings()


_HEADINGS = {
    "torch": Headings(description="\N{BUG} Describe the bug", environment="Versions"),
    "wgpu": Headings("Description", "Repro steps", "Expected vs observed behavior", "Platform"),
}
# The first pattern that a device's driver, vendor or name matches. Open drivers come before the
# makers of the hardware that they run on.
_DRIVERS = {
    r"portable computing language|\bpocl\b": Tracker("PoCL", "https://github.com/pocl/pocl/issues"),
    r"mesa|rusticl|clover|llvmpipe|\bradv\b": Tracker(
        "Mesa", "https://gitlab.freedesktop.org/mesa/mesa/-/issues"
    ),
    "nvidia": Tracker("NVIDIA", "https://forums.developer.nvidia.com"),
    "apple": Tracker("Apple", "https://feedbackassistant.apple.com"),
    "intel.*opencl.*graphics": Tracker(
        "Intel's compute runtime", "https://github.com/intel/compute-runtime/issues"
    ),
    "amd accelerated parallel": Tracker("ROCm", "https://github.com/ROCm/ROCm/issues"),
}


def tracker_for(device: Device) -> Tracker:
    """A framework answers for its results on every driver. OpenCL has no layer between."""
    runtime = RUNTIMES[device.runtime]
    if not runtime.tracker:
        return driver_tracker(device) or Tracker(f"the maker of this {runtime.title} driver")
    name = "PyTorch" if runtime.name == "torch" else runtime.title
    return Tracker(name, runtime.tracker, _HEADINGS.get(runtime.name, Headings()))


def driver_tracker(device: Device) -> Tracker | None:
    for text in (device.driver or "", f"{device.vendor} {device.name}"):
        for pattern, tracker in _DRIVERS.items():
            if re.search(pattern, text[:200], re.IGNORECASE):
                return tracker
    return None
