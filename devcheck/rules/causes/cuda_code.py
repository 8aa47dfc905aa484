"""torch lists an NVIDIA GPU, and has no kernel that runs on it."""

from collections.abc import Iterator
from dataclasses import replace

from devcheck.model.device import Device
from devcheck.model.inventory import all_gpus
from devcheck.model.report import Report
from devcheck.rules import fit
from devcheck.rules.builds import has_code
from devcheck.rules.fixes.shell import change_variables
from devcheck.rules.rule import Observation, device_subjects, rule
from devcheck.rules.stacks import describe, failure_text, torch_build, torch_devices

_NO_CODE = ("no kernel image", "JIT compilation was disabled", "NO_BINARY_FOR_GPU")
_JIT_VARIABLES = ("CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT", "CUDA_DISABLE_PTX_JIT")


def _without_code(report: Report, *, by_variable: bool) -> list[Device]:
    """Only what failed when it ran counts: a list of architectures alone proves nothing."""
    build, devices = torch_build(report), []
    for device in (each for each in torch_devices(report, "cuda") if each.failure):
        built = build is None or has_code(build, device.capability)
        said = any(sign in failure_text(device.failure) for sign in _NO_CODE)
        if (said or not built) and by_variable == bool(built and _jit_variables(report)):
            devices.append(device)
    return devices


def _jit_variables(report: Report) -> list[str]:
    """The variables that keep the driver from some of a build's code."""
    return [name for name in _JIT_VARIABLES if report.facts.variables.get(name, "0") != "0"]


@rule("cuda-arch-unsupported", "arch-unsupported")
def arch_unsupported(report: Report) -> Iterator[Observation]:
    """This build of torch has no code for this GPU's compute capability.

    torch.cuda.is_available() is True, and then every kernel fails with "no kernel image is
    available". A cubin runs on its own major version from its minor up, so sm_86 serves 8.9; PTX
    runs on anything newer. CUDA 13 builds begin at 7.5, although driver 580 still drives older
    GPUs; Blackwell needs CUDA 12.8.
    """
    devices = _without_code(report, by_variable=False)
    if not devices:
        return
    in_use = [gpu for gpu in all_gpus(report) if any(each.kind == "cuda" for each in gpu.devices)]
    gpus = [gpu for gpu in in_use if any(device in gpu.devices for device in devices)]
    seen = fit.lacks_code(report, fit.python_torch(report, in_use), gpus, "compute capability ")
    ids = [device.id for device in devices]
    yield replace(seen, severity="error", devices=ids, explains=device_subjects(devices))


@rule("cuda-jit-variable", "arch-unsupported")
def jit_variable(report: Report) -> Iterator[Observation]:
    """A variable keeps the driver from the only code that torch has for this GPU.

    CUDA_FORCE_PTX_JIT makes it ignore compiled kernels and use PTX, of which most builds of torch
    hold none. CUDA_DISABLE_PTX_JIT does the reverse.
    """
    devices = _without_code(report, by_variable=True)
    if not devices:
        return
    facts, build, wrong = report.facts, torch_build(report), _jit_variables(report)
    settings = " and ".join(f"{name}={facts.variables[name]}" for name in wrong)
    yield Observation(
        "error",
        f"With {settings}, the driver ignores the code that torch has for the {devices[0].name}.",
        [describe(build), fit.compiled_for(build)] if build else [],
        [change_variables(facts, "Unset it.", dict.fromkeys(wrong))],
        runtimes=["torch"],
        devices=[device.id for device in devices],
        explains=device_subjects(devices),
    )
