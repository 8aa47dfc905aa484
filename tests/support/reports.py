"""Small builders of reports, for tests that need no real scan."""

import msgspec

from devcheck.gate import GateOptions, judge
from devcheck.model.device import Device, Stack
from devcheck.model.finding import Finding
from devcheck.model.inventory import take_inventory
from devcheck.model.report import Report, Scope
from devcheck.model.result import Result, case_axes

CORE_PROBES = ["repeat", "layer_norm", "float64"]
EDGE = "conv2d:layout=sliced"
CASES = [
    "repeat",
    "repeat:times=large",
    "layer_norm",
    "layer_norm:dtype=float16",
    "float64:dtype=float64",
    "conv2d",
    EDGE,
]
_STACK_VERSIONS = {"torch": "2.13.0+cu130", "wgpu": "0.33.0", "opencl": "2026.1"}


def cpu(**fields):
    return _device("cpu", "torch", "Some CPU", True, fields)


def cuda(ordinal=0, **fields):
    card = {
        "hardware": f"gpu{ordinal}",
        "vendor": "NVIDIA",
        "memory_bytes": 80 * 2**30,
        "capability": "9.0",
        "driver": "580.65.06",
    }
    return _device(f"cuda:{ordinal}", "torch", "NVIDIA H100", False, card | fields)


def rocm(ordinal=0, **fields):
    card = {"hardware": f"gpu{ordinal}", "vendor": "AMD", "capability": "gfx1100"}
    return _device(f"rocm:{ordinal}", "torch", "AMD Radeon RX 7900 XTX", False, card | fields)


def vulkan_gpu(ordinal=0, **fields):
    card = {"hardware": "gpu0", "vendor": "NVIDIA"}
    return _device(f"vulkan:{ordinal}", "wgpu", "NVIDIA H100", False, card | fields)


def llvmpipe(ordinal=0, **fields):
    return _device(f"vulkan:{ordinal}", "wgpu", "llvmpipe (LLVM 15.0.6, 256 bits)", True, fields)


def result(device, case, status="pass", **fields):
    fields = {"dtype": case_axes(case).get("dtype", "float32")} | fields
    return Result(device, case.partition(":")[0], case, status, **fields)


def finding(severity="error", code="some-fault", **fields):
    fields = {"cause": "backend-bug", "message": "Something is wrong."} | fields
    return Finding(code=code, severity=severity, **fields)


def report(*devices, statuses=None, cases=CASES, scope=None, **fields):
    """A judged scan in which every case passes on every selected device.

    `statuses` maps (device id, case) to another status, or to None to leave the case out.
    """
    devices = list(devices or [cpu()])
    grid = {(d.id, case): "pass" for d in devices if d.selected for case in cases}
    grid |= statuses or {}
    runtimes = list(dict.fromkeys(device.runtime for device in devices))
    defaults = {
        "devcheck_version": "0.1.0",
        "devices": devices,
        "scope": Scope(core_probes=dict.fromkeys(runtimes, CORE_PROBES), **(scope or {})),
        "stacks": [Stack(name, version=_STACK_VERSIONS.get(name)) for name in runtimes],
        "results": [result(*where, status) for where, status in grid.items() if status],
    }
    built = Report(**(defaults | fields))
    take_inventory(built)
    if "verdict" not in fields:
        built.verdict = judge(built, GateOptions())
    return built


def failing(*devices, on, cases=("repeat",), status="wrong", severity="error", **fields):
    """A scan in which `cases` fail on the device `on`, with the finding that says so."""
    runtime = next(device.runtime for device in devices if device.id == on)
    found = finding(severity, "wrong-values", runtimes=[runtime], devices=[on], cases=list(cases))
    statuses = {(on, case): status for case in cases}
    return report(*devices, statuses=statuses, findings=[found], **fields)


def save(record, path):
    path.write_bytes(msgspec.json.format(msgspec.json.encode(record)))
    return path


def _device(device_id, runtime, name, software, fields):
    kind = device_id.partition(":")[0]
    defaults = {"name": name, "hardware": "cpu", "kind": kind}
    return Device(id=device_id, runtime=runtime, software=software, **(defaults | fields))
