"""Install or replace torch in the examined interpreter."""

import re

from devcheck.model.facts import Facts
from devcheck.model.finding import Fix
from devcheck.model.inventory import Gpu
from devcheck.model.packages import TorchBuild
from devcheck.model.report import Report
from devcheck.model.versions import numbers
from devcheck.rules.access import compute_gpus, names
from devcheck.rules.builds import Build, build_for, driver_cuda, override_for
from devcheck.rules.fixes.shell import assignments, change_variables, command
from devcheck.rules.stacks import torch_flavour
from devcheck.rules.tables import Override, amd_table, nvidia_table

COMPANIONS = ("torchvision", "torchaudio")
_OTHER_STACKS = "Vulkan and OpenCL, through wgpu for example, do not depend on it."


def pip_install(facts: Facts, *arguments: str, reinstall: bool = False) -> str:
    python = _python_to_change(facts)
    # An environment that uv made has no pip.
    if facts.python and any(package.installer == "uv" for package in facts.python.packages):
        again = ["--reinstall"] if reinstall else []
        return command(facts, "uv", "pip", "install", "--python", python, *again, *arguments)
    again = ["--force-reinstall"] if reinstall else []
    return command(facts, python, "-m", "pip", "install", *again, *arguments)


def _python_to_change(facts: Facts) -> str:
    """With no torch anywhere, it belongs in the user's own Python rather than in devcheck's."""
    chosen = facts.interpreter
    if chosen is None:
        return "python"
    # pip refuses to change a distribution's Python. One that is broken has its reason in brackets.
    own = (
        p for p in chosen.passed_over if not p.startswith(("/usr/bin/", "/bin/")) and p[-1] != ")"
    )
    return chosen.path if chosen.has_torch else next(own, chosen.path)


def install_build(facts: Facts, build: Build) -> str:
    """The companions come along, since each is compiled against one build of torch."""
    python = facts.python
    companions = [name for name in COMPANIONS if python and python.package(name)]
    replacing = python is not None and python.torch is not None
    arguments = [build.requirement, *companions, *build.index_arguments]
    return pip_install(facts, *arguments, reinstall=replacing)


def reinstall_fix(facts: Facts, torch: TorchBuild, summary: str) -> Fix:
    """The same torch again, with companions and libraries that its installer picks to match."""
    release = ".".join(map(str, numbers(torch.version, 3)))
    if _installed_by_conda(facts):
        return Fix(summary, [command(facts, "conda", "install", "--force-reinstall", "pytorch")])
    tag = re.search(r"\+(cpu|xpu|cu\d+|rocm[\d.]*\d)$", torch.version)
    return Fix(summary, [install_build(facts, Build(tag[1] if tag else None, release))])


def _installed_by_conda(facts: Facts) -> bool:
    torch = facts.python.package("torch") if facts.python else None
    return torch is not None and torch.installer == "conda"


def torch_fixes(facts: Facts, gpus: list[Gpu], *, new_driver: bool = False) -> list[Fix]:
    """How to get a torch that drives these GPUs of one vendor, or that there is no good way."""
    build = build_for(facts, gpus, new_driver=new_driver)
    if build is None:
        return _without_a_build(facts, gpus, new_driver)
    summary = f"Install the {build.tag or 'macOS'} build of torch, {_fit(facts, gpus, new_driver)}"
    commands = [install_build(facts, build), *safe_override(facts, gpus)]
    return [Fix(f"{summary}.", commands), *_from_conda(facts, gpus)]


def other_build_fixes(report: Report, gpus: list[Gpu]) -> list[Fix]:
    """As `torch_fixes`, but it never replaces a torch that is meant for another of the GPUs."""
    facts, flavour = report.facts, torch_flavour(report)
    others = [gpu for gpu in compute_gpus(report) if gpu.torch_kind != gpus[0].torch_kind]
    in_use = any(gpu.torch_kind == flavour or gpus[0].integrated for gpu in others)
    build = build_for(facts, gpus)
    if build is None or not in_use:
        return torch_fixes(facts, gpus)
    summary = (
        f"One build of torch serves one vendor. In another environment, install the {build.tag} "
        f"build, {_fit(facts, gpus, new_driver=False)}."
    )
    line = command(facts, "pip", "install", build.requirement, *build.index_arguments)
    return [Fix(summary, [line, *safe_override(facts, gpus)])]


def _fit(facts: Facts, gpus: list[Gpu], new_driver: bool) -> str:
    """How sure it is that the build serves these GPUs."""
    kind = gpus[0].torch_kind
    if kind == "xpu":
        return "which serves Intel's Arc and Max GPUs, and no older ones"
    if kind != "mps" and not all(gpu.capability for gpu in gpus):
        return f"and scan again: the architecture of {names(gpus)} is not known yet"
    driver = " and this driver" if kind == "cuda" and driver_cuda(facts) and not new_driver else ""
    return f"which suits {names(gpus)}{driver}"


def _from_conda(facts: Facts, gpus: list[Gpu]) -> list[Fix]:
    if not _installed_by_conda(facts) or gpus[0].torch_kind != "cuda":
        return []
    summary = "Or, since conda installed this torch, let it pick a GPU build for this driver."
    return [Fix(summary, ["conda install -c conda-forge pytorch-gpu"])]


def safe_override(facts: Facts, gpus: list[Gpu]) -> list[str]:
    """The command, if any, without which a ROCm build has no code for these GPUs."""
    override = override_for(gpus)
    if override is None or not override.safe:
        return []
    return assignments(facts, {"HSA_OVERRIDE_GFX_VERSION": override.value})


def override_fix(facts: Facts, override: Override) -> Fix:
    variables: dict[str, str | None] = {"HSA_OVERRIDE_GFX_VERSION": override.value}
    summary = f"Run the code for {override.serves} on it. AMD does not support this"
    if override.safe:
        return change_variables(
            facts, f"{summary}, but the instruction set is the same.", variables
        )
    return Fix(f"{summary}, and it can hang the GPU.", assignments(facts, variables))


def _without_a_build(facts: Facts, gpus: list[Gpu], new_driver: bool) -> list[Fix]:
    gpu = gpus[0]
    if gpu.torch_kind == "rocm":
        return _without_a_rocm_build(facts, gpus)
    if gpu.torch_kind != "cuda":
        return [Fix(f"There is no good fix: torch has no back end for {names(gpus)}.")]
    if gpu.capability in nvidia_table().jetson:
        return [Fix("Install NVIDIA's torch for this JetPack: pytorch.org builds none for Jetson.")]
    if not new_driver and build_for(facts, gpus, new_driver=True):
        then = torch_fixes(facts, gpus, new_driver=True)[0]
        summary = "No build suits both this GPU and this driver: update the driver, then torch."
        return [Fix(summary, then.commands)]
    return [
        Fix(
            f"No build that devcheck knows has code for {names(gpus)} on this Python. For a new "
            "GPU, try the newest torch; for an old one, build torch from source."
        )
    ]


def _without_a_rocm_build(facts: Facts, gpus: list[Gpu]) -> list[Fix]:
    if facts.system.os == "windows":
        return [Fix(f"pytorch.org has no ROCm build for Windows; see AMD's own. {_OTHER_STACKS}")]
    table = amd_table()
    targets = sorted({gpu.capability for gpu in gpus if gpu.capability})
    summary = f"There is no good fix: no pytorch.org wheel has code for {', '.join(targets)}"
    override = override_for(gpus)
    if override is None:
        summary += ", and no value of HSA_OVERRIDE_GFX_VERSION is known to help"
    fixes = [Fix(f"{summary}. {_OTHER_STACKS}")]
    if set(targets).issubset(table.nightly_targets):
        extras = ",".join(f"device-{target}" for target in targets)
        line = pip_install(
            facts, f"torch[{extras}]", "--index-url", table.nightly_index, reinstall=True
        )
        fixes.append(Fix("AMD's nightly channel builds it; devcheck has not seen it work.", [line]))
    return [*fixes, override_fix(facts, override)] if override else fixes
