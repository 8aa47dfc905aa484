"""The Vulkan and OpenCL drivers that a loader would find, so that each can be tried alone."""

import fnmatch
import functools
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping

from devcheck.facts.native.ld_cache import read_ld_cache
from devcheck.facts.registry import DISPLAY_CLASS, registry_values
from devcheck.facts.root import Root
from devcheck.files.paths import check_path
from devcheck.model.facts import Manifest

_DISPLAY_ADAPTERS = rf"SYSTEM\CurrentControlSet\Control\Class\{DISPLAY_CLASS}"


def vulkan_manifests(environment: Mapping[str, str]) -> list[Manifest]:
    forced = environment.get("VK_DRIVER_FILES") or environment.get("VK_ICD_FILENAMES")
    if forced:
        places = _split(forced)
    else:
        places = [*_split(environment.get("VK_ADD_DRIVER_FILES")), *_vulkan_places(environment)]
    named = set(_split(forced))
    paths = (
        path
        for place in places
        for path in _files_at(place, ".json")
        if (path in named or os.path.exists(path)) and _is_enabled(path, environment)
    )
    return _mark_missing(map(_read_vulkan_manifest, _once_each(paths)), environment)


def opencl_manifests(environment: Mapping[str, str]) -> list[Manifest]:
    """Empty on macOS and Windows, whose loaders cannot be held to one driver."""
    if sys.platform != "linux":
        return []
    vendors = environment.get("OCL_ICD_VENDORS") or environment.get("OPENCL_VENDOR_PATH")
    folders = [vendors] if vendors else ["/etc/OpenCL/vendors", f"{sys.prefix}/etc/OpenCL/vendors"]
    files = [
        path
        for folder in folders
        for path in _files_at(folder, ".icd")
        if vendors or os.path.exists(path)
    ]
    paths = _once_each([*_split(environment.get("OCL_ICD_FILENAMES")), *files])
    return _mark_missing(map(_read_opencl_manifest, paths), environment)


def _mark_missing(manifests: Iterable[Manifest], environment: Mapping[str, str]) -> list[Manifest]:
    found = list(manifests)
    for manifest in found:
        # The linker expands $LIB and its like.
        if manifest.library and "$" not in manifest.library:
            manifest.library_missing = _is_missing(manifest.library, environment)
    return found


def _is_missing(library: str, environment: Mapping[str, str]) -> bool:
    if os.path.dirname(library):
        return not os.path.exists(library)
    # Without a cache, as on macOS or with musl, there is no telling where the linker looks.
    cached = _cached_folders()
    folders = [*_split(environment.get("LD_LIBRARY_PATH")), *cached, "/lib", "/usr/lib"]
    return bool(cached) and not any(os.path.exists(f"{folder}/{library}") for folder in folders)


@functools.cache
def _cached_folders() -> frozenset[str]:
    """The cache lists only sonames, and a manifest may name the full libpocl.so.2.10.0."""
    return frozenset(os.path.dirname(file) for files in read_ld_cache().values() for file in files)


def _split(paths: str | None) -> list[str]:
    return [path for path in (paths or "").split(os.pathsep) if path]


def _files_at(place: str, extension: str) -> list[str]:
    if not os.path.isdir(place):
        return [place]
    return [os.path.join(place, name) for name in Root().names(place) if name.endswith(extension)]


def _once_each(paths: Iterable[str]) -> list[str]:
    by_target: dict[str, str] = {}
    for path in paths:
        check_path("the driver's manifest", path)
        by_target.setdefault(os.path.realpath(path), path)
    return list(by_target.values())


def _vulkan_places(environment: Mapping[str, str]) -> list[str]:
    if sys.platform == "win32":
        return list(_registered_vulkan_drivers())
    home = environment.get("HOME", "/nonexistent")
    roots = [
        environment.get("XDG_CONFIG_HOME") or f"{home}/.config",
        *_split(environment.get("XDG_CONFIG_DIRS") or "/etc/xdg"),
        "/etc",
        environment.get("XDG_DATA_HOME") or f"{home}/.local/share",
        *_split(environment.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"),
    ]
    return [os.path.join(root, "vulkan", "icd.d") for root in roots]


def _is_enabled(path: str, environment: Mapping[str, str]) -> bool:
    def listed(variable: str) -> bool:
        patterns = environment.get(variable, "").lower().split(",")
        name = os.path.basename(path).lower()
        return any(each == "~all~" or fnmatch.fnmatchcase(name, each) for each in patterns)

    if environment.get("VK_LOADER_DRIVERS_SELECT"):
        return listed("VK_LOADER_DRIVERS_SELECT")
    return not listed("VK_LOADER_DRIVERS_DISABLE")


def _read_vulkan_manifest(path: str) -> Manifest:
    text = Root().read(path)
    if text is None:
        return Manifest("vulkan", path, problem="it is missing or cannot be read")
    try:
        library = json.loads(text)["ICD"]["library_path"]
    except (ValueError, RecursionError) as error:
        return Manifest("vulkan", path, problem=f"it is not valid JSON: {error}")
    except (KeyError, TypeError):
        library = None
    if not isinstance(library, str) or not library or not library.isprintable():
        return Manifest("vulkan", path, problem="it names no ICD.library_path")
    # A bare name is left to the dynamic linker; any other is relative to the manifest.
    if os.path.dirname(library):
        library = os.path.normpath(os.path.join(os.path.dirname(path), library))
    return Manifest("vulkan", path, library)


def _read_opencl_manifest(path: str) -> Manifest:
    if not path.endswith(".icd"):
        return Manifest("opencl", path, library=path)
    text = Root().read(path)
    if text is None:
        return Manifest("opencl", path, problem="it is missing or cannot be read")
    library = text.partition("\n")[0].strip()
    if not library or not library.isprintable():
        return Manifest("opencl", path, problem="it names no library")
    return Manifest("opencl", path, library)


def _registered_vulkan_drivers() -> Iterator[str]:
    """Each display adapter names its own; older drivers are listed under Khronos' key."""
    for adapter in range(32):
        named = registry_values(rf"{_DISPLAY_ADAPTERS}\{adapter:04}").get("VulkanDriverName", [])
        yield from map(str, named if isinstance(named, list) else [named])
    legacy = registry_values(r"SOFTWARE\Khronos\Vulkan\Drivers")
    yield from (path for path, disabled in legacy.items() if disabled == 0)
