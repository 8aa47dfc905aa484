"""Get a libtorch that suits this machine, in the way of its consumer: C++, tch or R."""

import shlex
from collections.abc import Sequence

from devcheck.model.facts import Facts
from devcheck.model.finding import Fix
from devcheck.model.inventory import Gpu
from devcheck.model.native import Libtorch
from devcheck.model.versions import numbers
from devcheck.rules.access import names
from devcheck.rules.builds import (
    Build,
    build_of_release,
    cuda_tag,
    cuda_toolkit,
    is_arm,
    known_release,
)
from devcheck.rules.fixes.drivers import nvidia_driver_fix
from devcheck.rules.fixes.shell import assignments, command
from devcheck.rules.fixes.wheels import safe_override
from devcheck.rules.native.consumers import Use, build_variables
from devcheck.rules.native.tables import consumer_table
from devcheck.rules.tables import torch_table

# torch-sys keeps its download, and its choice of libraries, until then.
REBUILD_TCH = ["cargo clean", "cargo build --release"]

INSTALL_R_TORCH = "install.packages('torch', repos = 'https://cloud.r-project.org')"

_DOWNLOADS = "https://download.pytorch.org/libtorch"
# Up to here the plain name of a Linux download is that of the old C++ ABI.
_LAST_WITH_ABI_IN_NAME = (2, 7)
_OTHER_STACKS = "`devcheck devices` shows which other stacks reach it"


def gpu_build_fixes(facts: Facts, use: Use, gpus: Sequence[Gpu]) -> list[Fix]:
    """For these GPUs of one vendor. With none, for the NVIDIA machine where it is meant to run."""
    kind = gpus[0].torch_kind if gpus else "cuda"
    version = wanted_version(use)
    if kind == "cuda":
        return _cuda_fixes(facts, use, list(gpus))
    if use.consumer == "r":
        return [_r_fix_without_cuda(facts, list(gpus))]
    if kind == "mps":
        return [download_fix(facts, use, "cpu", "libtorch for Apple's processors, which has MPS")]
    if (rocm := build_of_release(facts, version, gpus)) and rocm.tag:
        fix = download_fix(facts, use, rocm.tag)
        return [Fix(fix.summary, [*fix.commands, *safe_override(facts, list(gpus))])]
    burn = ", such as wgpu, on which Burn can run" if use.consumer == "tch" else ""
    return [
        Fix(
            f"There is no good fix: devcheck knows no build of libtorch {version} for "
            f"{names(list(gpus))}. {_OTHER_STACKS}{burn}."
        )
    ]


def wanted_version(use: Use) -> str:
    """The one that its consumer needs, else the one that it has, else the newest known."""
    have = use.libtorch.version
    if use.wants and not (have and use.wants.accepts(have)):
        have = use.wants.libtorch[0]
    return ".".join(map(str, numbers(have or torch_table().releases[0].version, 3)))


def download_fix(facts: Facts, use: Use, tag: str, what: str | None = None) -> Fix:
    version = wanted_version(use)
    summary = f"Use {what or f'the {tag} build of libtorch {version}'}, and build the program again"
    url = _download_url(facts, version, tag, old_abi=_needs_old_abi(facts, use))
    if url is None:
        return Fix(
            f"{summary}. There is no such download for this processor, but the torch/ folder of "
            "the wheel serves as LIBTORCH.",
            [command(facts, "pip", "install", f"torch=={version}", *Build(tag).index_arguments)],
        )
    name = f"libtorch-{version}-{tag}"
    overruling = {"LIBTORCH_LIB", "LIBTORCH_USE_PYTORCH"} & set(facts.native.variables)
    commands = [
        *_fetch(facts, url, name),
        *assignments(facts, dict.fromkeys(sorted(overruling))),
        *(REBUILD_TCH if use.consumer == "tch" else []),
    ]
    cmake = "" if use.consumer == "tch" else ' (for CMake: -DCMAKE_PREFIX_PATH="$LIBTORCH")'
    return Fix(f"{summary}{cmake}.", commands)


def switch_fix(facts: Facts, use: Use, libtorch: Libtorch) -> Fix:
    """Move a binary to a libtorch that is here already."""
    return Fix(
        f"Build it again against the {libtorch.tag} build in {libtorch.path}, and put that first "
        "on the loader's path.",
        [
            *assignments(facts, {"LIBTORCH": libtorch.path}),
            prepend_library_path([libtorch.library_folder or libtorch.path]),
            *(REBUILD_TCH if use.consumer == "tch" else []),
        ],
    )


def tch_download_fix(facts: Facts, toolkit: str | None, condition: str = "Let") -> Fix:
    """With no toolkit, the build for the CPU."""
    tag = cuda_tag(toolkit) if toolkit else None
    in_the_way = {"LIBTORCH", "LIBTORCH_LIB", "LIBTORCH_USE_PYTORCH"} & set(
        build_variables(facts.native)
    )
    variables = {**dict.fromkeys(sorted(in_the_way)), "TORCH_CUDA_VERSION": tag}
    configured = facts.native.project.variables if facts.native.project else {}
    edit = " Change .cargo/config.toml to match." if set(variables) & set(configured) else ""
    return Fix(
        f"{condition} tch download the {tag or 'CPU'} build (its feature download-libtorch, which "
        f"Burn turns on). It keeps an earlier download until `cargo clean`.{edit}",
        [*assignments(facts, variables), *REBUILD_TCH],
    )


def r_install_fix(facts: Facts, toolkit: str | None = None) -> Fix:
    choose = f"Sys.setenv(CUDA = '{toolkit}'); " if toolkit else ""
    summary = "Have R's torch download its libraries afresh."
    if toolkit:
        summary = (
            f"Install the CUDA {toolkit} build of R's torch. It needs the CUDA {toolkit} toolkit "
            "and cuDNN on the machine; without a toolkit, its installer picks the CPU build."
        )
    return Fix(summary, [r_command(facts, f"{choose}torch::install_torch(reinstall = TRUE)")])


def r_command(facts: Facts, code: str) -> str:
    # Double quotes keep the command legible on a POSIX shell, and R takes either kind.
    return command(
        facts, "Rscript", "-e", code if facts.system.os == "windows" else code.replace("'", '"')
    )


def prepend_library_path(folders: Sequence[str]) -> str:
    joined = shlex.quote(":".join(folders))
    return f'export LD_LIBRARY_PATH={joined}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"'


def _cuda_fixes(facts: Facts, use: Use, gpus: list[Gpu], *, new_driver: bool = False) -> list[Fix]:
    version = wanted_version(use)
    downloadable = use.wants.cuda if use.wants else None
    own = cuda_toolkit(facts, version, gpus, downloadable or [], new_driver=new_driver)
    toolkit = (
        own if use.consumer == "r" else cuda_toolkit(facts, version, gpus, new_driver=new_driver)
    )
    if toolkit is None:
        then = [] if new_driver else _cuda_fixes(facts, use, gpus, new_driver=True)
        if then and cuda_toolkit(facts, version, gpus, new_driver=True):
            return [nvidia_driver_fix(facts, gpus), *then]
        return [_other_release_fix(facts, use, gpus)]
    if use.consumer == "r":
        return [r_install_fix(facts, toolkit)]
    by_hand = download_fix(facts, use, cuda_tag(toolkit))
    if own:
        return [tch_download_fix(facts, own), by_hand]
    likely = _likely_download(facts, version, gpus) if downloadable is None else None
    if likely is None or use.consumer == "c++":
        return [by_hand]
    condition = "Or, if its tch offers it," if use.consumer == "tch" else "Or, in a Rust project,"
    return [by_hand, tch_download_fix(facts, likely, f"{condition} let")]


def _likely_download(facts: Facts, version: str, gpus: list[Gpu]) -> str | None:
    """Each tch has kept the CUDA builds of the one before it, where they were still made."""
    rows = [row for row in consumer_table().tch if numbers(row.libtorch[0]) <= numbers(version)]
    offered = next((row.cuda for row in reversed(rows) if row.cuda), [])
    return cuda_toolkit(facts, version, gpus, offered)


def _other_release_fix(facts: Facts, use: Use, gpus: list[Gpu]) -> Fix:
    version = wanted_version(use)
    target = names(gpus) or "the machine where it will run"
    if use.consumer == "r":
        return _other_r_release_fix(facts, gpus)
    if known_release(version) is None:
        return Fix(
            f"Use a CUDA build of libtorch {version} that suits {target}, from {_DOWNLOADS}/, as "
            "LIBTORCH or through TORCH_CUDA_VERSION. devcheck has no list of that release's builds."
        )
    fit = [
        each.version
        for each in torch_table().releases
        if cuda_toolkit(facts, each.version, gpus, new_driver=True)
    ]
    partner = ", with the tch that is made for it" if use.consumer == "tch" else ""
    span = " to ".join(dict.fromkeys([*fit[-1:], *fit[:1]]))
    advice = f"Move to libtorch {span}{partner}" if fit else "Build it from source"
    return Fix(f"devcheck knows no build of libtorch {version} for {target}. {advice}.")


def _other_r_release_fix(facts: Facts, gpus: list[Gpu]) -> Fix:
    for row in reversed(consumer_table().r_torch):
        if toolkit := cuda_toolkit(facts, row.libtorch[0], gpus, row.cuda):
            install = r_install_fix(facts, toolkit)
            return Fix(
                f"Move to R torch {row.releases[-1]}, which has a build for {names(gpus)}. "
                + install.summary,
                [r_command(facts, INSTALL_R_TORCH), *install.commands],
            )
    return Fix(
        f"There is no good fix: no R torch that devcheck knows has a build for {names(gpus)}."
    )


def _r_fix_without_cuda(facts: Facts, gpus: list[Gpu]) -> Fix:
    if gpus[0].torch_kind == "mps":
        return Fix("Install R for Apple's processors (arm64), and torch in it: that build has MPS.")
    lacking = "ROCm" if gpus[0].torch_kind == "rocm" else f"{gpus[0].vendor} GPU"
    return Fix(
        f"There is no good fix: R's torch has no {lacking} build, nor one for OpenCL or Vulkan, so "
        f"it runs on the CPU here and not on {names(gpus)}. {_OTHER_STACKS}; from R, the "
        "reticulate package calls Python's torch, and the OpenCL package runs OpenCL kernels."
    )


def _needs_old_abi(facts: Facts, use: Use) -> bool:
    binary = facts.native.binary
    return use.consumer != "tch" and binary is not None and binary.cxx11_abi is False


def _download_url(facts: Facts, version: str, tag: str, *, old_abi: bool) -> str | None:
    system = facts.system
    if system.os == "macos":
        return f"{_DOWNLOADS}/cpu/libtorch-macos-arm64-{version}.zip"
    if is_arm(facts):
        return None
    named_abi = numbers(version) <= _LAST_WITH_ABI_IN_NAME and not old_abi
    variant = "win-" if system.os == "windows" else "cxx11-abi-" if named_abi else ""
    return f"{_DOWNLOADS}/{tag}/libtorch-{variant}shared-with-deps-{version}%2B{tag}.zip"


def _fetch(facts: Facts, url: str, name: str) -> list[str]:
    if facts.system.os == "windows":
        return [
            command(facts, "Invoke-WebRequest", url, "-OutFile", f"{name}.zip"),
            command(facts, "Expand-Archive", f"{name}.zip", name),
            f'$env:LIBTORCH = "$PWD\\{name}\\libtorch"',
            '$env:Path = "$env:LIBTORCH\\lib;$env:Path"',
        ]
    path = "DYLD_LIBRARY_PATH" if facts.system.os == "macos" else "LD_LIBRARY_PATH"
    return [
        command(facts, "curl", "-fLo", f"{name}.zip", url),
        command(facts, "unzip", "-q", f"{name}.zip", "-d", name),
        f'export LIBTORCH="$PWD"/{shlex.quote(name)}/libtorch',
        f'export {path}="$LIBTORCH/lib${{{path}:+:${path}}}"',
    ]
