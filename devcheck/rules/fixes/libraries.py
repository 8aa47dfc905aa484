"""Install, replace or rebuild a library, and leave torch as it is."""

import posixpath
from collections.abc import Mapping, Sequence

from devcheck.model.facts import Facts
from devcheck.model.finding import Fix
from devcheck.model.inventory import Gpu
from devcheck.model.libraries import KnownLibrary, Library
from devcheck.model.report import Report
from devcheck.rules.fixes.shell import assignments
from devcheck.rules.fixes.wheels import pip_install, reinstall_fix
from devcheck.rules.stacks import torch_build


def install_beside_torch(facts: Facts, name: str, *options: str) -> str:
    """Without the pin, pip would replace torch with whichever the newest release asks for."""
    torch = facts.python.package("torch") if facts.python else None
    pin = [f"torch=={torch.version}"] if torch and name != "torch" else []
    return pip_install(facts, *options, name, *pin)


def building_options(row: KnownLibrary) -> list[str]:
    """One that pip may have to compile imports torch to do so, and an isolated build has none."""
    return ["--no-build-isolation"] * (row.on_torch and bool(row.build_variables))


def matching_release(facts: Facts, name: str) -> Fix:
    summary = f"Install the release of {name} that was made for this torch."
    return Fix(summary, [install_beside_torch(facts, name, "--upgrade")])


def other_build(report: Report, library: Library, gpus: Sequence[Gpu] = ()) -> list[Fix]:
    """For one that was built for another torch, CUDA, system or GPU."""
    facts, row, torch = report.facts, library.row, torch_build(report)
    if row.pairing and torch:
        return [reinstall_fix(facts, torch, "Install it together with torch, from one index.")]
    line = install_beside_torch(facts, library.name, "--upgrade", *building_options(row))
    newer = Fix(f"Install the newest {library.name} that takes this torch.", [line])
    variables = row.build_variables
    if row.name == "triton":
        return [Fix("Install a newer torch, which brings the Triton that it was tested with.")]
    if variables is None:
        return [newer, Fix("Or install a build of it for this machine, as its makers describe.")]
    if gpus and row.on_torch and all(gpu.torch_kind == "cuda" and gpu.capability for gpu in gpus):
        listed = ";".join(dict.fromkeys(gpu.capability or "" for gpu in gpus))
        variables = {**variables, "TORCH_CUDA_ARCH_LIST": listed}
    for gpu in gpus[:1]:
        variables = {**variables, **row.gpu_builds.get(gpu.torch_kind or "", {})}
    # A release that does not name its torch is compiled anew for each, so an upgrade may be idle.
    fixes = [newer, rebuild(facts, library, variables)]
    return fixes if any(each.startswith("torch=") for each in library.requires) else fixes[::-1]


def rebuild(facts: Facts, library: Library, variables: Mapping[str, str]) -> Fix:
    name = library.name
    options = ["--no-deps", "--no-cache-dir", "--no-binary", name]
    options += ["--no-build-isolation"] * library.row.on_torch
    line = pip_install(facts, *options, name, reinstall=True)
    summary = f"Compile {name} on this machine. For a GPU that takes its toolkit, and some time."
    return Fix(summary, [*assignments(facts, {**variables}), line])


def own_cublas(facts: Facts, library: Library, file: str) -> Fix:
    """For one that looks for cuBLAS only on the library path, and not in NVIDIA's wheels."""
    toolkit = file.rpartition(".")[2]
    wheel, folder = f"nvidia-cublas-cu{toolkit}", "cublas"
    if toolkit not in ("11", "12"):
        wheel, folder = f"nvidia-cublas=={toolkit}.*", f"cu{toolkit}"
    lib = posixpath.join(posixpath.dirname(library.path or ""), "nvidia", folder, "lib")
    path = ":".join(filter(None, [lib, facts.variables.get("LD_LIBRARY_PATH")]))
    lines = [pip_install(facts, wheel), *assignments(facts, {"LD_LIBRARY_PATH": path})]
    return Fix(f"Install cuBLAS {toolkit}, and put it on the library path.", lines)
