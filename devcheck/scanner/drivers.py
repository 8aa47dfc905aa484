"""A runtime's drivers, and how a worker is held to one of them."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from devcheck.facts.manifests import opencl_manifests, vulkan_manifests
from devcheck.model.facts import Manifest
from devcheck.model.runtimes import Descriptor, Kind
from devcheck.runner.worker import Variables


@dataclass(frozen=True)
class DriverSlot:
    """One driver, and the variables that hold a worker to it."""

    name: str
    kind: Kind
    manifest: Manifest | None = None
    variables: Variables = field(default_factory=dict)


def driver_slots(
    runtime: Descriptor, about: Mapping[str, Any], environment: Mapping[str, str]
) -> list[DriverSlot]:
    """`about` is what the imported library says of itself. It may leave out some of its kinds."""
    if runtime.language == "wgsl":
        return _wgpu_drivers(environment)
    if runtime.language == "opencl-c":
        return _opencl_drivers(environment)
    return [DriverSlot(kind, kind) for kind in about.get("kinds", runtime.kinds)]


def _wgpu_drivers(environment: Mapping[str, str]) -> list[DriverSlot]:
    slots = [
        _slot(
            "vulkan",
            manifest,
            {"VK_DRIVER_FILES": manifest.path, "VK_ICD_FILENAMES": manifest.path},
        )
        for manifest in vulkan_manifests(environment)
    ]
    if sys.platform == "darwin":
        return [DriverSlot("metal", "metal"), *slots]
    # Where we find no manifest, the loader may know of a place that we do not.
    slots = slots or [DriverSlot("vulkan", "vulkan")]
    return [DriverSlot("dx12", "dx12"), *slots] if sys.platform == "win32" else slots


def _opencl_drivers(environment: Mapping[str, str]) -> list[DriverSlot]:
    slots = [
        _slot(
            "opencl",
            manifest,
            {"OCL_ICD_VENDORS": _anchored(manifest.path), "OCL_ICD_FILENAMES": None},
        )
        for manifest in opencl_manifests(environment)
    ]
    return slots or [DriverSlot("opencl", "opencl")]


def _anchored(path: str) -> str:
    return os.path.abspath(path) if path.endswith(".icd") else path


def _slot(kind: Kind, manifest: Manifest, variables: Variables) -> DriverSlot:
    return DriverSlot(os.path.basename(manifest.path), kind, manifest, variables)
