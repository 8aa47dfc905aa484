"""What NVIDIA's driver and toolkit leave in the file system and the kernel's log."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping

from devcheck.facts.commands import output_of
from devcheck.facts.root import Root
from devcheck.facts.variables import printable
from devcheck.model.vendors import Nvcc, Xid

_DRIVER_FOLDERS = (
    "/usr/lib/wsl/lib",
    "/usr/local/nvidia/lib64",
    "/usr/local/nvidia/lib",
    "/run/opengl-driver/lib",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
)
_STRAY_DRIVERS = (
    "/usr/local/nvidia/share/vulkan/icd.d/nvidia_icd.json",
    "/usr/local/nvidia/vulkan/icd.d/nvidia_icd.json",
    "/usr/local/nvidia/share/glvnd/egl_vendor.d/10_nvidia.json",
    *(f"{folder}/libnvidia-opencl.so.1" for folder in _DRIVER_FOLDERS),
)
_XID = re.compile(r"NVRM: Xid \((?:PCI:)?([0-9a-fA-F]{4}:\w\w:\w\w)[^)\n]*\): (\d{1,4})\b")
_MOST_LOG_RECORDS = 100_000


def read_kernel_module(root: Root) -> str | None:
    text = root.read("/proc/driver/nvidia/version") or root.read("/sys/module/nvidia/version") or ""
    version = re.search(r"(?<![\w.])\d{2,4}\.\d+(\.\d+)?(?![\w.])", text.partition("\n")[0])
    return version[0] if version else None


def find_libcuda_copies(root: Root, environment: Mapping[str, str]) -> list[str]:
    on_path = filter(None, environment.get("LD_LIBRARY_PATH", "").split(":"))
    paths = (os.path.join(folder, "libcuda.so.1") for folder in (*on_path, *_DRIVER_FOLDERS))
    return [printable(path) for path in dict.fromkeys(paths) if root.exists(path)]


def find_stray_drivers(root: Root) -> list[str]:
    return [path for path in _STRAY_DRIVERS if root.exists(path)]


def read_xids(root: Root) -> list[Xid]:
    """Empty where the kernel's log is for root only. Its lines name programs, so none is kept."""
    found = Counter(
        (int(code), slot.lower()) for text in _kernel_log(root) for slot, code in _XID.findall(text)
    )
    return [Xid(code, slot, count) for (code, slot), count in found.items()]


def _kernel_log(root: Root) -> Iterator[str]:
    try:
        descriptor = os.open(root.locate("/dev/kmsg"), os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return
    try:
        for _ in range(_MOST_LOG_RECORDS):
            record = os.read(descriptor, 65536)
            if not record:
                return
            yield record.decode(errors="replace")
    except OSError:
        # EAGAIN marks the log's end.
        return
    finally:
        os.close(descriptor)


def read_nvcc(environment: Mapping[str, str]) -> Nvcc | None:
    """The compiler that torch would build an extension with."""
    home = environment.get("CUDA_HOME") or environment.get("CUDA_PATH")
    on_path = os.pathsep.join([environment.get("PATH") or os.defpath, "/usr/local/cuda/bin"])
    path = shutil.which("nvcc", path=os.path.join(home, "bin") if home else on_path)
    release = re.search(r"release (\d+\.\d+)", output_of(path, "--version")) if path else None
    return Nvcc(printable(path), release[1]) if path and release else None
