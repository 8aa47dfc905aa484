"""Install a GPU's kernel driver, or the Vulkan and OpenCL drivers above it."""

from devcheck.model.facts import Facts, Manifest
from devcheck.model.finding import Fix
from devcheck.model.inventory import Gpu
from devcheck.model.machine import AMD, INTEL, NVIDIA
from devcheck.model.runtimes import RUNTIMES, Runtime
from devcheck.model.versions import major, numbers
from devcheck.rules.fixes.shell import (
    as_root,
    assignments,
    change_variables,
    command,
    distribution,
    install,
)
from devcheck.rules.tables import nvidia_table

_NVIDIA_GUIDE = "https://docs.nvidia.com/datacenter/tesla/driver-installation-guide"
# The rows of distributions.yaml that give each stack a device on the CPU: llvmpipe and PoCL.
SOFTWARE_DRIVERS: dict[Runtime, tuple[str, ...]] = {
    "wgpu": ("vulkan-loader", "vulkan-mesa"),
    "opencl": ("opencl-cpu",),
}
_DOWNLOADS = {
    NVIDIA: "https://www.nvidia.com/drivers",
    AMD: "https://www.amd.com/support",
    INTEL: "https://downloadcenter.intel.com",
}


def windows_driver_fix(facts: Facts, vendor_id: int | None) -> Fix:
    source = _DOWNLOADS.get(vendor_id or 0, "the GPU's maker")
    summary = f"Install the current Windows driver from {source}"
    if not facts.system.wsl:
        return Fix(f"{summary}, and restart.")
    return Fix(
        f"{summary} in Windows, then restart WSL. Never install a Linux GPU driver inside WSL.",
        ["wsl.exe --shutdown"],
    )


def last_branch(gpus: list[Gpu]) -> int | None:
    """The last NVIDIA driver branch that drives all of these, if they have been dropped since."""
    return min(
        (
            branch
            for below, branch in nvidia_table().last_branches.items()
            for gpu in gpus
            if gpu.capability and numbers(gpu.capability) < numbers(below)
        ),
        default=None,
    )


def nvidia_driver_fix(facts: Facts, gpus: list[Gpu]) -> Fix:
    system = facts.system
    if system.os == "windows" or system.wsl:
        return windows_driver_fix(facts, NVIDIA)
    last = last_branch(gpus)
    branch = last or max(nvidia_table().driver_floors.values())
    limit = ", the last for this GPU" if last else " or later"
    summary = f"Install NVIDIA's driver (branch {branch}{limit})"
    if system.container:
        return Fix(f"{summary} on the host: a container cannot bring its own. See {_NVIDIA_GUIDE}")
    # The open kernel module drives only the GPUs that are still supported.
    commands = install(facts, "nvidia-closed" if last else "nvidia-open", branch=branch)
    known = distribution(facts)
    notes = [f"{summary} and reboot."]
    if not commands or (known and known.needs_nvidia_repository):
        notes.append(f"It comes from NVIDIA's package repository: see {_NVIDIA_GUIDE}")
    if system.secure_boot:
        notes.append("Secure Boot is on, so the kernel module must be signed.")
    return Fix(" ".join(notes), [*commands, "sudo reboot"] if commands else [])


def amd_driver_fix(facts: Facts) -> Fix:
    if facts.system.os == "windows" or facts.system.wsl:
        return windows_driver_fix(facts, AMD)
    summary = "Install the kernel's amdgpu module and its firmware, which cloud images leave out"
    if facts.system.container:
        return Fix(f"{summary}, on the host.")
    return Fix(f"{summary}.", [*install(facts, "amdgpu"), "sudo modprobe amdgpu"])


def nvidia_part_fix(facts: Facts, need: str, part: str, capability: str) -> Fix:
    """Add a library of NVIDIA's driver, which must be of the kernel module's very version."""
    if facts.system.container:
        wanted = ",".join(dict.fromkeys(["compute", "utility", capability]))
        return Fix(
            f"Start the container with the `{capability}` capability, which mounts {part}.",
            [f"docker run --gpus all -e NVIDIA_DRIVER_CAPABILITIES={wanted} IMAGE"],
        )
    nvml = facts.nvidia.nvml
    version = facts.nvidia.kernel_module or (nvml.driver_version if nvml else None)
    commands = install(facts, need, branch=major(version)) if version else []
    return Fix(f"Install {part}, of the driver's version ({version or 'unknown'}).", commands)


def portable_driver_fixes(facts: Facts, runtime: Runtime, gpu: Gpu) -> list[Fix]:
    """How to let wgpu or OpenCL reach a GPU whose kernel driver works."""
    if "opencl" in RUNTIMES[runtime].kinds:
        return _opencl_fixes(facts, gpu)
    return _wgpu_fixes(facts, gpu) if "vulkan" in RUNTIMES[runtime].kinds else []


def _wgpu_fixes(facts: Facts, gpu: Gpu) -> list[Fix]:
    if facts.system.os == "macos":
        return [Fix("Metal is part of macOS: update it.")]
    if facts.system.os == "windows":
        return [windows_driver_fix(facts, gpu.vendor_id)]
    if facts.system.wsl:
        return [Fix("There is no good fix: WSL has no native Vulkan driver. Run it in Windows.")]
    if gpu.vendor_id != NVIDIA:
        commands = install(facts, "vulkan-loader", "vulkan-mesa")
        return [Fix("Install Mesa's Vulkan drivers.", commands)]
    fixes = [stray_vulkan_fix(facts), _egl_fix(facts)]
    part = nvidia_part_fix(facts, "nvidia-vulkan", "NVIDIA's Vulkan driver", "graphics")
    return [*filter(None, fixes), part]


def stray_vulkan_fix(facts: Facts) -> Fix | None:
    manifest = next((path for path in facts.stray_drivers if "/vulkan/" in path), None)
    if manifest is None or any("nvidia" in each.path for each in vulkan_manifests(facts)):
        return None
    # Loaders before 1.3.207 read only the second name.
    variables: dict[str, str | None] = {"VK_DRIVER_FILES": manifest, "VK_ICD_FILENAMES": manifest}
    if egl := next((path for path in facts.stray_drivers if "/glvnd/" in path), None):
        variables["__EGL_VENDOR_LIBRARY_FILENAMES"] = egl
    summary = "Name NVIDIA's manifest, which lies where the loader does not look."
    return change_variables(facts, summary, variables)


def vulkan_manifests(facts: Facts) -> list[Manifest]:
    return [manifest for manifest in facts.manifests if manifest.api == "vulkan"]


def load_error(facts: Facts, library: str) -> str | None:
    return next((loader.error for loader in facts.loaders if loader.name == library), None)


def _egl_fix(facts: Facts) -> Fix | None:
    if not load_error(facts, "libEGL.so.1"):
        return None
    summary = "Install libEGL.so.1, which NVIDIA's Vulkan driver needs even without a screen."
    return Fix(summary, install(facts, "egl-loader"))


def _opencl_fixes(facts: Facts, gpu: Gpu) -> list[Fix]:
    if facts.system.os == "macos":
        return [Fix("There is no good fix: only Apple can supply OpenCL, and has deprecated it.")]
    if facts.system.os == "windows":
        return [windows_driver_fix(facts, gpu.vendor_id)]
    if gpu.vendor_id == INTEL:
        return [Fix("Install Intel's compute runtime.", install(facts, "opencl-intel"))]
    if facts.system.wsl:
        return [Fix("There is no good fix: WSL passes no OpenCL driver in. Run it in Windows.")]
    if gpu.vendor_id == NVIDIA and gpu.capability in nvidia_table().jetson:
        return [Fix("There is no good fix: NVIDIA makes no OpenCL driver for Jetson.")]
    if gpu.vendor_id == NVIDIA:
        return [_nvidia_opencl_fix(facts)]
    commands = install(facts, "opencl-amd") if gpu.vendor_id == AMD else []
    if any("mesa" in line for line in commands):
        commands += assignments(facts, {"RUSTICL_ENABLE": "radeonsi"})
    return [Fix("Install an OpenCL driver for it: its maker's, or Mesa's Rusticl.", commands)]


def _nvidia_opencl_fix(facts: Facts) -> Fix:
    library = next((path for path in facts.stray_drivers if "opencl" in path), None)
    if library is None:
        return nvidia_part_fix(facts, "nvidia-opencl", "NVIDIA's OpenCL driver", "compute")
    register = as_root(facts, "tee /etc/OpenCL/vendors/nvidia.icd")
    return Fix(
        "Register NVIDIA's OpenCL driver, which is installed but which no .icd file names.",
        [
            as_root(facts, "mkdir -p /etc/OpenCL/vendors"),
            f"{command(facts, 'echo', library)} | {register}",
        ],
    )


def xpu_driver_fix(facts: Facts) -> Fix:
    if facts.system.os == "windows":
        return windows_driver_fix(facts, INTEL)
    summary = "Install Intel's Level Zero driver. torch supports Arc and Max GPUs, not older ones."
    return Fix(summary, install(facts, "xpu"))
