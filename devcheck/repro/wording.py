"""What the program and the issue both say of a failing case."""

from devcheck.model.device import Device
from devcheck.model.result import case_axes
from devcheck.repro.failing import Failing

_SYMPTOMS = {
    "wrong": "gives wrong results",
    "error": "raises an error",
    "crash": "crashes the process",
    "timeout": "hangs",
    "unsupported": "is not supported",
    "cpu-fallback": "silently falls back to the CPU",
}
_API_OF_KIND = {
    "rocm": "ROCm",
    "vulkan": "Vulkan",
    "metal": "Metal",
    "dx12": "DX12",
    "opencl": "OpenCL",
}


def api_of(device: Device) -> str:
    return _API_OF_KIND.get(device.kind, device.kind.upper())


def title(failing: Failing) -> str:
    """Such as "Vulkan: WGSL fmod (int32) gives wrong results on NVIDIA H100"."""
    device, result = failing.device, failing.result
    language = "WGSL " if failing.replay.program.language == "wgsl" else ""
    axes = {"dtype": result.dtype} | case_axes(result.case)
    # A digest that tells a workload's calls apart means nothing to a reader.
    axes.pop("call", None)
    traits = [value if axis == "dtype" else f"{axis}={value}" for axis, value in axes.items()]
    details = ", ".join(filter(None, traits))
    subject = f"{result.probe} ({details})" if details else result.probe
    return f"{api_of(device)}: {language}{subject} {_SYMPTOMS[result.status]} on {device.name}"
