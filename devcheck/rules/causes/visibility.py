"""A GPU with a working driver that this process is not shown, or may not open."""

import re
import shlex
from collections.abc import Iterator

from devcheck.model.facts import Facts
from devcheck.model.finding import Fix
from devcheck.model.inventory import Gpu, all_gpus, hardware_evidence, names
from devcheck.model.machine import AMD, INTEL, NVIDIA
from devcheck.model.report import Report
from devcheck.rules import access
from devcheck.rules.cuda_state import driver_evidence, obstacle
from devcheck.rules.fixes.shell import assignments, change_variables
from devcheck.rules.rule import Observation, rule
from devcheck.rules.stacks import examined, torch_devices, torch_flavour

_CONTAINER_FLAGS = {
    NVIDIA: "--gpus all",
    AMD: "--device /dev/kfd --device /dev/dri",
    INTEL: "--device /dev/dri",
}


@rule("gpu-withheld", "device-not-accessible")
def withheld(report: Report) -> Iterator[Observation]:
    """A GPU is withheld on purpose, by a variable, a scheduler, a container or passthrough.

    An empty or -1 visibility variable is the usual way to ask for the CPU, so devcheck does not
    override it. Being given some of a machine's GPUs is routine, and only noted.
    """
    for gpus in access.by_vendor(access.compute_gpus(report)):
        reasons = {gpu: reason for gpu in gpus if (reason := access.withheld_by(report, gpu))}
        if not reasons or not access.asked_anywhere(report, gpus[0]):
            continue
        hidden, whole = list(reasons), len(reasons) == len(gpus)
        by, fix = _withholder(report.facts, hidden[0], reasons[hidden[0]])
        variable = reasons[hidden[0]] == "variable"
        routes = access.compute_routes if variable else access.every_route
        yield Observation(
            "warning" if whole else "info",
            f"{by} withholds {names(hidden)} from this process.",
            hardware_evidence(report.facts, hidden),
            [fix],
            explains=routes(report, hidden[0]) if whole else [],
        )


def _withholder(facts: Facts, gpu: Gpu, reason: str) -> tuple[str, Fix]:
    system = facts.system
    if reason == "passthrough":
        return "vfio-pci", Fix("It is set aside for a virtual machine: run there, or unbind it.")
    if system.scheduler:
        commands = ["srun --gpus=1 devcheck scan"] if system.scheduler == "slurm" else []
        return f"The scheduler ({system.scheduler})", Fix("Ask for a GPU for the job.", commands)
    if name := access.blanking_variable(facts, gpu.vendor_id):
        setting = f"{name}={shlex.quote(facts.variables[name])}"
        return setting, Fix("If that is not meant, unset it.", assignments(facts, {name: None}))
    by = f"The container ({system.container})"
    if system.container == "kubernetes":
        return by, Fix("Ask for a GPU in the pod's resource limits, such as nvidia.com/gpu: 1.")
    if system.container == "apptainer":
        return by, Fix("Start the container with --nv, or --rocm for an AMD GPU.")
    line = f"docker run {_CONTAINER_FLAGS.get(gpu.vendor_id or 0, '')} IMAGE"
    return by, Fix("Pass the GPU in when the container starts.", [line])


@rule("gpu-hidden-by-variable", "device-not-accessible")
def hidden_by_variable(report: Report) -> Iterator[Observation]:
    """A visibility variable names a GPU that this machine does not have, which hides them all.

    CUDA_VISIBLE_DEVICES, HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES count from 0, among the GPUs
    that a container or job was given. The list ends at its first invalid entry.
    """
    facts = report.facts
    for gpus in access.by_vendor(access.offered_gpus(report)):
        wrong = _mistaken_variables(report, gpus)
        if not wrong:
            continue
        settings = " and ".join(f"{name}={shlex.quote(facts.variables[name])}" for name in wrong)
        unset: dict[str, str | None] = dict.fromkeys(wrong)
        yield Observation(
            access.severity_for_torch(report, gpus),
            f"{settings} names no GPU of this machine, and so hides {names(gpus)}.",
            driver_evidence(report) if gpus[0].vendor_id == NVIDIA else [],
            [
                Fix("Do not overwrite the value that the scheduler sets.")
                if facts.system.scheduler
                else change_variables(facts, "Unset it, or count from 0.", unset)
            ],
            runtimes=[*access.TORCHES, "opencl"],
            explains=access.compute_routes(report, gpus[0]),
        )


def _mistaken_variables(report: Report, gpus: list[Gpu]) -> list[str]:
    chosen = access.visibility(report.facts, gpus[0].vendor_id)
    if gpus[0].vendor_id == NVIDIA:
        return list(chosen) if obstacle(report) == "hidden" else []
    count = sum(node.readable for node in report.facts.amd.nodes)
    asked = torch_flavour(report) == "rocm" and examined(report, "torch", "rocm")
    if not (count and asked) or torch_devices(report, "rocm"):
        return []
    firsts = {name: re.match(r"\s*(\d{1,9})", value) for name, value in chosen.items()}
    return [name for name, first in firsts.items() if first and int(first[1]) >= count]


@rule("gpu-permission-denied", "device-not-accessible")
def permission_denied(report: Report) -> Iterator[Observation]:
    """This user may not open the GPU's device files.

    AMD and Intel GPUs need /dev/dri/renderD*, and ROCm /dev/kfd as well; those mostly belong to
    the group `render` or `video`. Access itself is tested, not membership of a group.
    """
    for gpus in access.by_vendor(access.offered_gpus(report)):
        files = access.locked_files(report.facts, gpus[0].vendor_id)
        in_use = any(gpu.reached_by(*access.TORCHES) for gpu in gpus)
        if not files or in_use or not access.asked_anywhere(report, gpus[0]):
            continue
        groups = sorted({file.group for file in files if file.group and file.group != "root"})
        fix = Fix("Have an administrator give this user read and write access to them.")
        if report.facts.system.container:
            fix = Fix("Start the container with --group-add and the id of the files' group.")
        elif groups:
            line = f'sudo usermod -aG {shlex.quote(",".join(groups))} "$USER"'
            fix = Fix("Join the files' group, then log in again.", [line])
        yield Observation(
            access.severity_for_torch(report, gpus),
            f"This user may not open the device files of {names(gpus)}.",
            [f"no access to {file.path} (group {file.group or 'unknown'})" for file in files],
            [fix],
            explains=access.every_route(report, gpus[0]),
        )


@rule("gpu-left-out", "device-not-accessible")
def left_out(report: Report) -> Iterator[Observation]:
    """torch uses some of a vendor's GPUs, but does not list this one.

    That is routine where a visibility variable chooses among them. Otherwise the driver has given
    this one up: it is too old for the branch, it is bound to another driver, or it is failing.
    """
    for gpus in access.by_vendor(access.offered_gpus(report)):
        missed = [gpu for gpu in gpus if not any(each.runtime == "torch" for each in gpu.devices)]
        if not missed or len(missed) == len(gpus):
            continue
        chosen = access.visibility(report.facts, gpus[0].vendor_id)
        yield Observation(
            "info" if chosen else access.severity_for_torch(report, missed),
            f"torch lists {len(gpus) - len(missed)} of {len(gpus)} {gpus[0].vendor} GPUs, "
            f"and not {names(missed)}.",
            [f"{name}={value}" for name, value in chosen.items()]
            or hardware_evidence(report.facts, missed),
            [] if chosen else [Fix("The kernel's log tells why.", ["sudo dmesg | tail -n 100"])],
            runtimes=["torch"],
        )


@rule("integrated-gpu-unused", "driver-missing")
def integrated_unused(report: Report) -> Iterator[Observation]:
    """No stack reaches the processor's own GPU.

    That is no fault: few people compute on it. `devcheck devices` tells what it would need.
    """
    counted = {gpu.name for gpu in access.compute_gpus(report)}
    for gpu in all_gpus(report):
        if gpu.name not in counted and not gpu.devices and access.asked_everywhere(report, gpu):
            fix = Fix("See what each stack would need.", ["devcheck devices"])
            message = f"No stack reaches the integrated {gpu.name}."
            yield Observation("info", message, hardware_evidence(report.facts, [gpu]), [fix])
