"""What was found by asking each stack, and each of its drivers, for devices."""

import re

from msgspec import Struct

from devcheck.model.failure import Failure
from devcheck.model.runtimes import BUNDLED, Kind, Runtime

# Drivers put their own name and version into a device's: "llvmpipe (LLVM 15.0.6, 256 bits)".
_DRIVER_IN_NAME = re.compile(r"\([^()]*(?:\d\.\d|RADV|LLVM|ACO)[^()]*\)")
# PoCL's CPU device was "pthread-..." before version 4 and is "cpu-..." since.
_POCL_PREFIX = re.compile(r"^(?:pthread|cpu)-")


class Device(Struct):
    id: str
    runtime: Runtime
    name: str
    software: bool
    # A saved report may leave it out, since the id says it too.
    kind: Kind = "cpu"
    # The id of its entry in `Report.hardware`: "cpu", "gpu0", "gpu1".
    hardware: str = ""
    vendor: str = ""
    vendor_id: int | None = None
    model_id: int | None = None
    integrated: bool = False
    memory_bytes: int | None = None
    # A compute capability ("9.0") or a gfx target ("gfx1100").
    capability: str | None = None
    driver: str | None = None
    features: list[str] = []
    pci_address: str | None = None
    uuid: str | None = None
    # False when --device left it out.
    selected: bool = True
    # Set when the device is listed but cannot be used, or stopped being usable.
    failure: Failure | None = None

    @property
    def emulated(self) -> bool:
        """A software Vulkan or OpenCL device. Few programs run on one, so its faults weigh less."""
        return self.software and self.runtime in BUNDLED

    @property
    def model(self) -> str:
        """Its name, less what a new driver would change."""
        return " ".join(_POCL_PREFIX.sub("", _DRIVER_IN_NAME.sub("", self.name)).split())


class Driver(Struct):
    """One enumeration, in a process of its own: a Vulkan or OpenCL ICD, or a torch back end."""

    name: str
    kind: Kind
    manifest: str | None = None
    devices: list[str] = []
    failure: Failure | None = None
    # The failure went away once Vulkan's implicit layers were turned off.
    layer_at_fault: bool = False
    warnings: list[str] = []
    # The GPU and torch libraries that the process had mapped after enumerating.
    libraries: list[str] = []


class Stack(Struct):
    """A runtime that the scan examined. One that --device ruled out has no record."""

    runtime: Runtime
    installed: bool = True
    version: str | None = None
    # What the imported library says of itself. torch: cuda, hip, xpu, architectures, path.
    build: dict[str, str] = {}
    # Set when it could not be imported.
    failure: Failure | None = None
    drivers: list[Driver] = []
