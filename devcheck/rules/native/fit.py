"""The four ways in which a build, installed or only locked, can miss this machine's GPUs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from devcheck.model.device import Runtime
from devcheck.model.finding import Fix, Severity
from devcheck.model.inventory import Gpu, all_gpus
from devcheck.model.packages import Flavour
from devcheck.model.report import Report
from devcheck.model.versions import major
from devcheck.rules.access import by_vendor, compute_gpus, names, withheld_by
from devcheck.rules.architectures import serves
from devcheck.rules.builds import driver_cuda
from devcheck.rules.fixes.drivers import nvidia_driver_fix
from devcheck.rules.rule import Observation, Subject, subject

# What a cause explains when its libtorch was only read. It ranks as a cause and absorbs nothing.
UNPROBED = subject("libtorch", name="unprobed")

_BACKENDS = {"cuda": "CUDA", "rocm": "ROCm", "xpu": "Intel GPUs", "mps": "Apple GPUs"}


@dataclass(frozen=True)
class Candidate:
    # The start of a sentence.
    title: str
    flavour: Flavour
    toolkit: str | None
    architectures: Sequence[str]
    evidence: Sequence[str]
    fixes: Callable[[list[Gpu]], list[Fix]]
    # None for a build that is not on this machine yet.
    runtime: Runtime | None = None
    # It is the one that the scan loaded as `runtime`.
    probed: bool = False
    # Why it is meant for a GPU even if there is none here.
    intent: str | None = None


def cpu_only(report: Report, build: Candidate) -> Iterator[Observation]:
    if build.flavour != "cpu":
        return
    if gpus := _best_gpus(report):
        message = f"{build.title} is a CPU-only build, so it cannot use {names(gpus)}."
        yield _observe(report, build, gpus, message)
    elif build.intent:
        yield _observe(report, build, [], f"{build.title} is a CPU-only build: {build.intent}.")


def wrong_vendor(report: Report, build: Candidate) -> Iterator[Observation]:
    gpus = _best_gpus(report) if build.flavour != "cpu" else []
    if gpus and not any(gpu.torch_kind == build.flavour for gpu in all_gpus(report)):
        backend = _BACKENDS[build.flavour]
        message = f"{build.title} is built for {backend}, which cannot drive {names(gpus)}."
        yield _observe(report, build, gpus, message)


def no_code_for_gpu(report: Report, build: Candidate) -> Iterator[Observation]:
    if not build.architectures:
        return
    gpus = _own_gpus(report, build)
    if lacking := [gpu for gpu in gpus if not _has_code(report, build, gpu)]:
        needed = ", ".join(dict.fromkeys(gpu.capability or "" for gpu in lacking))
        message = f"{build.title} has no code for {names(lacking)} ({needed})."
        compiled = f"It is compiled for {' '.join(build.architectures)}."
        yield _observe(report, build, lacking, message, [compiled])


def driver_too_old(report: Report, build: Candidate) -> Iterator[Observation]:
    if build.flavour != "cuda" or not build.toolkit:
        return
    driver, gpus = driver_cuda(report.facts), _own_gpus(report, build)
    # Within one major version an older driver does: NVIDIA's minor-version compatibility.
    if driver is None or driver[0] >= major(build.toolkit):
        return
    if gpus or not any(gpu.torch_kind == "cuda" for gpu in all_gpus(report)):
        message = (
            f"{build.title} is built for CUDA {build.toolkit}, and this driver serves only "
            f"CUDA {driver[0]}."
        )
        update = nvidia_driver_fix(report.facts, gpus)
        yield _observe(report, build, gpus, message, more_fixes=[update])


def severity_for(report: Report, gpus: Sequence[Gpu]) -> Severity:
    """That of an installed libtorch which can use none of these."""
    return "error" if any(not withheld_by(report, gpu) for gpu in gpus) else "warning"


def _best_gpus(report: Report) -> list[Gpu]:
    groups = by_vendor(compute_gpus(report))
    return min(groups, key=lambda group: group[0].torch_kind != "cuda", default=[])


def _own_gpus(report: Report, build: Candidate) -> list[Gpu]:
    """Those of its vendor, less any on which it was seen to work: a probe outranks a table."""
    statuses: dict[str, set[str]] = {}
    for result in report.results if build.probed else ():
        statuses.setdefault(result.device, set()).add(result.status)
    return [
        gpu
        for gpu in compute_gpus(report)
        if gpu.torch_kind == build.flavour
        and not any(
            device.runtime == build.runtime and statuses.get(device.id) == {"pass"}
            for device in gpu.devices
        )
    ]


def _has_code(report: Report, build: Candidate, gpu: Gpu) -> bool:
    if gpu.capability is None:
        return True
    if build.flavour == "cuda":
        return serves(build.architectures, gpu.capability)
    overridden = "HSA_OVERRIDE_GFX_VERSION" in report.facts.variables
    return overridden or gpu.capability in build.architectures


def _observe(
    report: Report,
    build: Candidate,
    gpus: list[Gpu],
    message: str,
    evidence: Sequence[str] = (),
    more_fixes: Sequence[Fix] = (),
) -> Observation:
    fixes = build.fixes(gpus)
    runtime = build.runtime
    return Observation(
        severity_for(report, gpus) if runtime else "warning",
        message,
        evidence=[*build.evidence, *evidence],
        fixes=[*fixes, *(fix for fix in more_fixes if fix not in fixes)],
        runtimes=[runtime] if runtime else [],
        explains=_explained(build, gpus),
    )


def _explained(build: Candidate, gpus: list[Gpu]) -> list[Subject]:
    if build.runtime is None:
        return []
    if not build.probed:
        return [UNPROBED]
    kinds = dict.fromkeys([build.flavour, *(gpu.torch_kind for gpu in gpus)])
    return [subject(build.runtime, kind) for kind in kinds if kind not in (None, "cpu")]
