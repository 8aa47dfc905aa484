"""A Rust project's tch against the libtorch that it would be built with."""

from collections.abc import Iterator

from devcheck.model.finding import Fix
from devcheck.model.native import Libtorch, parse_build
from devcheck.model.packages import TorchBuild, cuda_tag
from devcheck.model.report import Report
from devcheck.model.versions import numbers
from devcheck.rules.access import compute_gpus
from devcheck.rules.builds import as_published, known_release
from devcheck.rules.fit import Candidate, gpus_for
from devcheck.rules.fixes.shell import assignments
from devcheck.rules.native.consumers import Use, build_variables, planned_use, project_tch, uses
from devcheck.rules.native.fixes import REBUILD_TCH, download_fix, source_for, tch_download_fix
from devcheck.rules.rule import Observation, rule
from devcheck.rules.tables import consumer_table


@rule("tch-libtorch-version", "package-mismatch")
def libtorch_version(report: Report) -> Iterator[Observation]:
    """The project's tch is made for another version of libtorch than the one it would be given.

    Each tch is generated from one libtorch. Its build refuses any other, even another patch
    release, unless LIBTORCH_BYPASS_VERSION_CHECK is set or the folder has no build-version file.
    Another minor version then fails to compile or to link instead.
    """
    facts = report.facts
    tch = project_tch(facts.native)
    use = _build_use(report) if tch else None
    have = use.libtorch.version if use else None
    if not (tch and tch.wants and use and have) or tch.wants.accepts(have):
        return
    checked = use.libtorch.build_version and "LIBTORCH_BYPASS_VERSION_CHECK" not in build_variables(
        facts.native
    )
    wanted = tch.wants.libtorch[0]
    if checked or numbers(have) != numbers(wanted):
        yield Observation(
            "warning",
            f"tch {tch.version} needs libtorch {wanted}, and would be built against {have}.",
            evidence=[
                f"That libtorch is in {use.libtorch.path}.",
                "tch's build will refuse it." if checked else "tch's build will not check this.",
            ],
            fixes=[*_same_build_fixes(report, use), *_other_tch_fixes(have)],
            runtimes=["libtorch"],
        )


@rule("tch-libtorch-abi", "package-mismatch")
def libtorch_abi(report: Report) -> Iterator[Observation]:
    """tch would be compiled for another C++ ABI than its libtorch has.

    It assumes the C++11 ABI unless LIBTORCH_CXX11_ABI is 0. Wheels up to torch 2.6 have the old
    one, and linking then fails on symbols with `__cxx11` in their names.
    """
    facts = report.facts
    use = _build_use(report) if project_tch(facts.native) else None
    setting = build_variables(facts.native).get("LIBTORCH_CXX11_ABI", "1").strip()
    if use is None or use.libtorch.cxx11_abi in (None, setting != "0"):
        return
    needed = "1" if use.libtorch.cxx11_abi else "0"
    commands = [*assignments(facts, {"LIBTORCH_CXX11_ABI": needed}), *REBUILD_TCH]
    yield Observation(
        "warning",
        f"tch would be compiled with _GLIBCXX_USE_CXX11_ABI={setting}; its libtorch has {needed}.",
        evidence=[f"That libtorch is in {use.libtorch.path}."],
        fixes=[Fix("Give tch the ABI of its libtorch.", commands)],
        runtimes=["libtorch"],
    )


@rule("tch-cuda-version-unavailable", "package-mismatch")
def cuda_version_unavailable(report: Report) -> Iterator[Observation]:
    """TORCH_CUDA_VERSION names a build that the project's tch cannot download.

    Each tch accepts a short list of values, not all of which exist for its libtorch. On macOS it
    accepts none. The variable is not read when LIBTORCH or LIBTORCH_USE_PYTORCH is set.
    """
    facts = report.facts
    tch, variables = project_tch(facts.native), build_variables(facts.native)
    value = variables.get("TORCH_CUDA_VERSION")
    if tch is None or value is None or {"LIBTORCH", "LIBTORCH_USE_PYTORCH"} & set(variables):
        return
    offered = [] if facts.system.os == "macos" else tch.wants.cuda if tch.wants else None
    if offered is None or _requested_toolkit(value) in offered:
        return
    gpus = [gpu for gpu in compute_gpus(report) if gpu.torch_kind == "cuda"]
    fixes = [tch_download_fix(facts, max(offered, key=numbers, default=None))]
    if offered and tch.wants and known_release(tch.wants.libtorch[0]):
        fixes = source_for(facts, planned_use("tch", tch.wants)).fixes(gpus)
    yield Observation(
        "warning",
        f"TORCH_CUDA_VERSION is {value!r}, a build that tch {tch.version} cannot download.",
        evidence=[f"It can download: {', '.join(map(cuda_tag, offered)) or 'no CUDA build'}."],
        fixes=fixes,
        runtimes=["libtorch"],
    )


def planned_download(report: Report) -> Candidate | None:
    """The libtorch that a first build of the project would download."""
    facts = report.facts
    tch = project_tch(facts.native)
    if tch is None or _build_use(report) or facts.system.os == "macos":
        return None
    value = build_variables(facts.native).get("TORCH_CUDA_VERSION")
    toolkit = None if value is None else _requested_toolkit(value)
    if value is not None and not (tch.wants and toolkit in (tch.wants.cuda or ())):
        return None
    version = tch.wants.libtorch[0] if tch.wants else ""
    build = TorchBuild(version, "cuda" if toolkit else "cpu", toolkit=toolkit)
    return Candidate(
        f"The libtorch that tch {tch.version} would download",
        as_published(facts, build),
        gpus_for(report, build.flavour),
        source_for(facts, planned_use("tch", tch.wants)),
        [f"LIBTORCH is not set, and TORCH_CUDA_VERSION is {value or 'not set'}."],
    )


def _build_use(report: Report) -> Use | None:
    """What tch would be built against. --libtorch, which the user named, outranks the variables."""
    native, python = report.facts.native, report.facts.python
    named = native.libtorch is not None and native.libtorch.origin == "--libtorch"
    if named or "LIBTORCH_USE_PYTORCH" not in build_variables(native):
        found = [use for use in uses(report) if use.consumer == "tch"]
        return min(found, key=lambda use: not use.probed, default=None)
    torch, tch = python.torch if python else None, project_tch(native)
    if torch is None or tch is None:
        return None
    version = torch.version.partition("+")[0]
    wheel = Libtorch(
        torch.path, "--project", version=version, build_version=torch.version, flavour=torch.flavour
    )
    return Use(wheel, "tch", tch.wants)


def _requested_toolkit(value: str) -> str | None:
    """As torch-sys reads it: 12.1, 12.1.0, 121 and cu121 are one."""
    digits = "".join(value.strip().lower().removeprefix("cu").split(".")[:2])
    build = parse_build(f"cu{digits}") if digits.isdecimal() else None
    return build[1] if build else None


def _same_build_fixes(report: Report, use: Use) -> list[Fix]:
    """The wanted version, with the GPU support that the present one has."""
    if use.libtorch.flavour in ("cpu", "mps"):
        return [download_fix(report.facts, use, "cpu")]
    gpus = [gpu for gpu in compute_gpus(report) if gpu.torch_kind == use.libtorch.flavour]
    return source_for(report.facts, use).fixes(gpus)


def _other_tch_fixes(libtorch_version: str) -> list[Fix]:
    rows = [row for row in consumer_table().tch if row.accepts(libtorch_version)]
    return [
        Fix(f"Or move to tch {row.releases[-1]}, which is made for libtorch {libtorch_version}.")
        for row in rows
    ]
