"""Get a libtorch that suits this machine, in the way of its consumer: C++, tch or R."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from devcheck.model.facts import Facts
from devcheck.model.finding import Fix
from devcheck.model.inventory import Gpu, names
from devcheck.model.native import Libtorch
from devcheck.model.packages import TorchBuild, cuda_tag
from devcheck.model.versions import numbers
from devcheck.rules.builds import best_build, is_arm, known_release, published, runs_on_driver
from devcheck.rules.fixes.shell import assignments, command
from devcheck.rules.fixes.source import OTHER_STACKS, Source
from devcheck.rules.fixes.wheels import INDEX
from devcheck.rules.native.consumers import Use, build_variables
from devcheck.rules.tables import consumer_table, torch_table

# torch-sys keeps its download, and its choice of libraries, until then.
REBUILD_TCH = ["cargo clean", "cargo build --release"]

INSTALL_R_TORCH = "install.packages('torch', repos = 'https://cloud.r-project.org')"

_DOWNLOADS = "https://download.pytorch.org/libtorch"
# Up to here the plain name of a Linux download is that of the old C++ ABI.
_LAST_WITH_ABI_IN_NAME = (2, 7)


def source_for(facts: Facts, use: Use) -> Source:
    return _RInstaller(facts, use) if use.consumer == "r" else _Downloads(facts, use)


@dataclass
class _Downloads(Source):
    """pytorch.org's archives, fetched by hand or by tch."""

    use: Use

    def builds(self) -> list[TorchBuild]:
        version = wanted_version(self.use)
        return [*published(self.facts, version), TorchBuild(version, "mps")]

    def fixes(self, gpus: list[Gpu], *, new_driver: bool = False) -> list[Fix]:
        use, named = self.use, self.facts.native.libtorch
        kind = gpus[0].torch_kind if gpus else "cuda"
        stale = use.linked and not use.libtorch.gpu_library
        # The user has fetched the right build, and the binary still loads the old one.
        if stale and named and named.gpu_library and named.flavour == kind:
            return [_switch_fix(self.facts, use, named)]
        return super().fixes(gpus, new_driver=new_driver)

    def install(self, build: TorchBuild, gpus: list[Gpu]) -> list[Fix]:
        facts, use = self.facts, self.use
        by_hand = download_fix(facts, use, build.tag)
        known = use.wants.cuda if use.wants else None
        offered = _offered(facts, build.version, known or _likely_downloads(build.version))
        own = best_build(facts, offered, gpus, new_driver=not runs_on_driver(facts, build))
        if own is None or use.consumer == "c++":
            return [by_hand]
        if known:
            return [tch_download_fix(facts, own.toolkit), by_hand]
        condition = (
            "Or, if its tch offers it," if use.consumer == "tch" else "Or, in a Rust project,"
        )
        return [by_hand, tch_download_fix(facts, own.toolkit, f"{condition} let")]

    def without_a_build(self, gpus: list[Gpu]) -> list[Fix]:
        facts, version = self.facts, wanted_version(self.use)
        fit = [
            each.version
            for each in torch_table().releases
            if best_build(facts, published(facts, each.version), gpus, new_driver=True)
        ]
        if not fit:
            return super().without_a_build(gpus)
        if known_release(version) is None:
            return [
                Fix(
                    f"Use a build of libtorch {version} that suits {names(gpus)}, from "
                    f"{_DOWNLOADS}/, as LIBTORCH. devcheck has no list of that release's builds."
                )
            ]
        partner = ", with the tch that is made for it" if self.use.consumer == "tch" else ""
        advice = f"Move to libtorch {' to '.join(dict.fromkeys([fit[-1], fit[0]]))}{partner}"
        return [Fix(f"devcheck knows no build of libtorch {version} for {names(gpus)}. {advice}.")]


@dataclass
class _RInstaller(Source):
    use: Use

    def builds(self) -> list[TorchBuild]:
        version, cuda = wanted_version(self.use), self.use.wants.cuda if self.use.wants else None
        return [*_offered(self.facts, version, cuda), TorchBuild("", "mps")]

    def install(self, build: TorchBuild, gpus: list[Gpu]) -> list[Fix]:
        if build.flavour == "mps":
            return [Fix("Install R for Apple's processors (arm64), and torch in it: it has MPS.")]
        return [r_install_fix(self.facts, build.toolkit)]

    def without_a_build(self, gpus: list[Gpu]) -> list[Fix]:
        # CRAN has only the newest.
        facts, row = self.facts, consumer_table().r_torch[-1]
        if build := best_build(facts, _offered(facts, row.libtorch[0], row.cuda), gpus):
            install = r_install_fix(facts, build.toolkit)
            move = f"Move to R torch {row.releases[-1]}, which has a build for {names(gpus)}."
            commands = [r_command(facts, INSTALL_R_TORCH), *install.commands]
            return [Fix(f"{move} {install.summary}", commands)]
        if gpus[0].torch_kind == "cuda":
            return [Fix(f"There is no good fix: devcheck knows no R torch for {names(gpus)}.")]
        lacking = "ROCm" if gpus[0].torch_kind == "rocm" else f"{gpus[0].vendor} GPU"
        summary = (
            f"There is no good fix: R's torch has no {lacking} build, nor one for OpenCL or "
            f"Vulkan, so it runs on the CPU here and not on {names(gpus)}. {OTHER_STACKS}; from R, "
            "the reticulate package calls Python's torch, and the OpenCL package runs OpenCL "
            "kernels."
        )
        return [Fix(summary)]


def _offered(facts: Facts, version: str, toolkits: list[str] | None) -> list[TorchBuild]:
    """The CUDA builds of a release that tch or R can download by itself."""
    builds = published(facts, version)
    return [each for each in builds if each.flavour == "cuda" and each.toolkit in (toolkits or ())]


def wanted_version(use: Use) -> str:
    """The one that its consumer needs, else the one that it has, else the newest known."""
    have = use.libtorch.version
    if use.wants and not (have and use.wants.accepts(have)):
        have = use.wants.libtorch[0]
    return ".".join(map(str, numbers(have or torch_table().releases[0].version, 3)))


def download_fix(facts: Facts, use: Use, tag: str) -> Fix:
    version = wanted_version(use)
    which = "arm64 build, with MPS," if facts.system.os == "macos" else f"{tag} build"
    summary = f"Use the {which} of libtorch {version}, and build the program again"
    url = _download_url(facts, version, tag, old_abi=_needs_old_abi(facts, use))
    if url is None:
        return Fix(
            f"{summary}. There is no such download, but the torch/ folder of "
            "the wheel serves as LIBTORCH.",
            [command(facts, "pip", "install", f"torch=={version}", "--index-url", INDEX + tag)],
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


def _switch_fix(facts: Facts, use: Use, libtorch: Libtorch) -> Fix:
    """Move a binary to a libtorch that is here already."""
    return Fix(
        f"Build it again against the {libtorch.build.tag} build in {libtorch.path}, and put "
        "that first on the loader's path.",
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


def _likely_downloads(version: str) -> list[str]:
    """Each tch has kept the CUDA builds of the one before it, where they were still made."""
    rows = [row for row in consumer_table().tch if numbers(row.libtorch[0]) <= numbers(version)]
    return next((row.cuda for row in reversed(rows) if row.cuda), [])


def _needs_old_abi(facts: Facts, use: Use) -> bool:
    binary = facts.native.binary
    return use.consumer != "tch" and binary is not None and binary.cxx11_abi is False


def _download_url(facts: Facts, version: str, tag: str, *, old_abi: bool) -> str | None:
    system = facts.system
    if system.os == "macos":
        return f"{_DOWNLOADS}/cpu/libtorch-macos-arm64-{version}.zip"
    if is_arm(facts) or tag == "xpu":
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
