"""Choose the build of torch that suits a machine, by its GPUs, its driver and its Python."""

from collections.abc import Sequence
from dataclasses import dataclass

from devcheck.model.facts import Facts
from devcheck.model.inventory import Gpu
from devcheck.model.report import Report
from devcheck.model.versions import major, numbers
from devcheck.rules.access import compute_gpus
from devcheck.rules.architectures import serves
from devcheck.rules.tables import Override, Release, amd_table, nvidia_table, torch_table

_INDEX = "https://download.pytorch.org/whl/"
_PREFERRED_KINDS = ("cuda", "mps", "rocm", "xpu")


@dataclass(frozen=True)
class Build:
    # "cu126", "rocm7.2", "xpu" or "cpu". None is PyPI's own, as on a Mac.
    tag: str | None
    # Such as "2.14". None where the newest will do.
    release: str | None = None

    @property
    def index(self) -> str | None:
        return _INDEX + self.tag if self.tag else None

    @property
    def index_arguments(self) -> list[str]:
        return ["--index-url", self.index] if self.index else []

    @property
    def requirement(self) -> str:
        return f"torch=={self.release}.*" if self.release else "torch"


def suitable_build(facts: Facts) -> Build:
    """What to install here: the build for the best GPU that has one, else that for the CPU."""
    gpus = compute_gpus(Report(facts=facts))
    groups = ([gpu for gpu in gpus if gpu.torch_kind == kind] for kind in _PREFERRED_KINDS)
    builds = (build_for(facts, group) for group in groups if group)
    return next(filter(None, builds), Build(None if facts.system.os == "macos" else "cpu"))


def build_for(facts: Facts, gpus: list[Gpu], *, new_driver: bool = False) -> Build | None:
    """The build for these GPUs of one vendor, or None if pytorch.org has none."""
    kind = gpus[0].torch_kind
    if kind not in ("cuda", "rocm"):
        return {"mps": Build(None), "xpu": Build("xpu")}.get(kind or "")
    builds = (
        build_of_release(facts, release.version, gpus, new_driver=new_driver)
        for release in _releases(facts)
    )
    return next(filter(None, builds), None)


def build_of_release(
    facts: Facts, version: str, gpus: Sequence[Gpu], *, new_driver: bool = False
) -> Build | None:
    """The CUDA or ROCm build of one release for these GPUs. With none, for NVIDIA's driver."""
    kind = gpus[0].torch_kind if gpus else "cuda"
    if kind == "cuda" and (cuda := cuda_toolkit(facts, version, gpus, new_driver=new_driver)):
        return Build(cuda_tag(cuda), version)
    if kind == "rocm" and facts.system.os != "windows" and (rocm := _rocm_toolkit(version, gpus)):
        return Build(f"rocm{rocm}", version)
    return None


def cuda_toolkit(
    facts: Facts,
    version: str | None,
    gpus: Sequence[Gpu],
    among: Sequence[str] | None = None,
    *,
    new_driver: bool = False,
) -> str | None:
    """The newest CUDA of this release that suits these GPUs and, by default, this driver."""
    driver = None if new_driver else driver_cuda(facts)
    capabilities = [gpu.capability for gpu in gpus if gpu.capability]
    fit = [
        toolkit
        for toolkit, architectures in cuda_builds(facts, version).items()
        if (among is None or toolkit in among)
        and (driver is None or major(toolkit) <= driver[0])
        and all(serves(architectures, capability) for capability in capabilities)
    ]
    # A minor version above the driver's runs too, but cannot compile PTX on it.
    return max(
        fit, key=lambda each: (not driver or numbers(each) <= driver, numbers(each)), default=None
    )


def cuda_builds(facts: Facts, version: str | None) -> dict[str, list[str]]:
    """pytorch.org's builds of a release for this processor: each CUDA, with its architectures."""
    release = known_release(version)
    if release is None:
        return {}
    builds = release.cuda_arm if is_arm(facts) else release.cuda
    return {toolkit: [f"sm_{each}" for each in cubins] for toolkit, cubins in builds.items()}


def cuda_tag(toolkit: str) -> str:
    return f"cu{toolkit.replace('.', '')}"


def is_arm(facts: Facts) -> bool:
    return facts.system.architecture.lower() in ("aarch64", "arm64")


def known_release(version: str | None) -> Release | None:
    releases = torch_table().releases
    return next((each for each in releases if numbers(each.version) == numbers(version)), None)


def override_for(gpus: Sequence[Gpu]) -> Override | None:
    """The value of HSA_OVERRIDE_GFX_VERSION under which these GPUs run another's code."""
    targets = {gpu.capability for gpu in gpus if gpu.torch_kind == "rocm"}
    rows = amd_table().overrides if targets else []
    return next((row for row in rows if targets.issubset(row.targets)), None)


def driver_cuda(facts: Facts) -> tuple[int, ...] | None:
    """The newest CUDA that the installed driver serves. A stub or a stray library cannot tell."""
    libcuda, nvml = facts.nvidia.libcuda, facts.nvidia.nvml
    if libcuda and libcuda.version and libcuda.code not in (34, 803, 804):
        return numbers(libcuda.version)
    branch = major(facts.nvidia.kernel_module or (nvml.driver_version if nvml else None))
    floors = nvidia_table().driver_floors
    served = [cuda for cuda, floor in floors.items() if floor <= branch]
    return (max(served, default=min(floors) - 1), 0) if branch else None


def _releases(facts: Facts) -> list[Release]:
    """Those that this Python can install: the installed one first, then from new to old."""
    python = numbers(facts.python.version if facts.python else None)
    installed = numbers(facts.python.torch.version if facts.python and facts.python.torch else None)
    releases = torch_table().releases
    fit = [
        each for each in releases if numbers(each.python[0]) <= python <= numbers(each.python[1])
    ]
    return sorted(fit or releases, key=lambda release: numbers(release.version) != installed)


def _rocm_toolkit(version: str, gpus: Sequence[Gpu]) -> str | None:
    release, table = known_release(version), amd_table()
    if release is None or release.rocm is None:
        return None
    alias = {each: row.serves for row in table.overrides if row.safe for each in row.targets}
    needed = {alias.get(gpu.capability, gpu.capability) for gpu in gpus if gpu.capability}
    return release.rocm if needed.issubset(table.wheel_targets[major(release.rocm)]) else None
