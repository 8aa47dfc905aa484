"""conda's lock files: explicit and exported lists, environment.yml, conda-lock.yml, pixi.lock."""

import platform
import re
import sys
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from devcheck.facts.native.locks import pip
from devcheck.facts.native.locks.documents import shaped
from devcheck.files.strict_yaml import parse_yaml
from devcheck.model.native import LockedPackage

_ARCHIVE = re.compile(r"/([\w-]+)/([\w.-]+)-([^-/]+)-([^-/]+)\.(?:conda|tar\.bz2)")
_SPEC = re.compile(r"(?:\S+::)?([\w.-]+)(?:\s*={1,2}\s*|\s+)(\d[\w.+]*?)(?:\.?\*)?(?:[=\s]+(\S+))?")
_CUDA_PINS = ("pytorch-cuda", "cuda-version", "cudatoolkit")


class _Entry(Struct):
    """A package of conda-lock.yml, or of pixi.lock, which gives only `conda` or `pypi`."""

    name: str = ""
    version: str = ""
    manager: str = "conda"
    platform: str = ""
    url: str = ""
    conda: str = ""
    pypi: str = ""


class _Document(Struct):
    dependencies: list[str | dict[str, Any]] = []
    package: list[_Entry] = []
    packages: list[_Entry] = []


def is_conda_list(text: str) -> bool:
    """`conda list --export` is often saved as requirements.txt."""
    return bool(re.search(r"(?m)^(@EXPLICIT|# platform: |[\w.-]+=\d[^=\s]*=\w)", text))


def read_conda_list(text: str) -> list[LockedPackage]:
    pip_lines = re.findall(r"(?m)^# pip (.*)", text)
    return _conda_packages(text.splitlines()) + pip.read_requirements(pip_lines)


def read_conda_yaml(text: str) -> list[LockedPackage]:
    document = shaped(parse_yaml(text), _Document)
    specs = [entry for entry in document.dependencies if isinstance(entry, str)]
    sections = [entry for entry in document.dependencies if isinstance(entry, dict)]
    pip_lines = [line for entry in sections for line in shaped(entry.get("pip") or [], list[str])]
    for entry in (*document.package, *document.packages):
        if entry.platform not in ("", this_platform()):
            continue
        if entry.pypi or entry.manager == "pip":
            pip_lines += _pip_lines(entry)
        else:
            url = entry.conda or entry.url
            specs.append(url if _ARCHIVE.search(url) else f"{entry.name}={entry.version}")
    return _conda_packages(specs) + pip.read_requirements(pip_lines)


def this_platform() -> str:
    system = {"darwin": "osx", "win32": "win"}.get(sys.platform, "linux")
    machine = platform.machine().lower()
    return f"{system}-{'64' if machine in ('x86_64', 'amd64') else machine}"


def _pip_lines(entry: _Entry) -> list[str]:
    """pixi lists every platform's wheels together; their file names tell which is ours."""
    system = {"darwin": "macosx", "win32": "win_"}.get(sys.platform, "linux")
    if entry.pypi.endswith(".whl") and system not in entry.pypi.rpartition("-")[2]:
        return []
    return [f"{entry.name}=={entry.version}"]


def _conda_packages(specs: Iterable[str]) -> list[LockedPackage]:
    stripped = [spec.partition("#")[0].strip() for spec in specs]
    pins = list(filter(None, map(_pin, stripped)))
    cuda = next((version for name, version, _ in pins if name in _CUDA_PINS), None)
    fallback = "cpu" if "cpuonly" in stripped else cuda and "cu" + "".join(cuda.split(".")[:2])
    packages = []
    for conda_name, version, build in pins:
        name = "torch" if conda_name == "pytorch" else conda_name
        if build.startswith("pypi") and name in pip.PACKAGES:
            packages.append(pip.python_package(name, version, [], on_pypi=True))
        elif name in pip.PACKAGES:
            tag = _build_tag(build) if build else fallback
            packages.append(LockedPackage(name, version, tag if name != "numpy" else None, "conda"))
    return packages


def _pin(spec: str) -> tuple[str, str, str] | None:
    if archive := _ARCHIVE.search(spec):
        return (archive[2], archive[3], archive[4]) if archive[1] == this_platform() else None
    match = _SPEC.fullmatch(spec)
    return (match[1], match[2], match[3] or "") if match else None


def _build_tag(build: str) -> str | None:
    """`cuda126_mkl_py312…`, `py3.11_cuda12.1_cudnn8…` and `py311_cu121` each name a CUDA."""
    if cuda := re.search(r"cu(?:da)?(\d+)\.?(\d)(?!\d)", build):
        return f"cu{cuda[1]}{cuda[2]}"
    return "cpu" if "cpu" in build else None
