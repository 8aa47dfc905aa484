"""Each libtorch that a report knows of, with who uses it and what that user wants of it."""

from dataclasses import dataclass
from typing import Literal

from devcheck.model.native import Libtorch, NativeFacts, TorchSys, parse_build
from devcheck.model.report import Report
from devcheck.model.runtimes import Runtime
from devcheck.rules.builds import known_release
from devcheck.rules.tables import Wants, consumer_table, key_for, row_for

# `unknown` is a libtorch that was named alone: it may serve C++ or tch.
Consumer = Literal["tch", "r", "c++", "unknown"]


@dataclass(frozen=True)
class Tch:
    """The tch of a project."""

    version: str
    # None for a release that is newer than the table.
    wants: Wants | None


@dataclass(frozen=True)
class Use:
    libtorch: Libtorch
    consumer: Consumer
    wants: Wants | None = None
    # The program of --binary loads it.
    linked: bool = False

    @property
    def runtime(self) -> Runtime:
        return "rtorch" if self.consumer == "r" else "libtorch"

    @property
    def probed(self) -> bool:
        return self.libtorch.origin not in ("--binary", "--project")

    @property
    def title(self) -> str:
        """The start of a sentence, such as "R torch's libtorch 2.5.1"."""
        name = f"libtorch {self.libtorch.version}" if self.libtorch.version else "libtorch"
        if self.consumer == "r":
            return f"R torch's {name}"
        if self.linked:
            return f"The {name} that the binary loads"
        if self.libtorch.origin == "--project":
            return f"The {name} that tch is built against"
        return f"The {name} of {self.libtorch.origin}"


def uses(report: Report) -> list[Use]:
    native = report.facts.native
    linked = native.binary.libtorch if native.binary else None
    named = native.libtorch or (project_libtorch(native) if not linked else None)
    if named and linked and same_libtorch(named, linked):
        found = [_use(native, named, linked=True)]
    else:
        found = [_use(native, each, linked=each is linked) for each in (linked, named) if each]
    if (package := native.r_torch) and package.libtorch:
        found.append(Use(package.libtorch, "r", row_for(package.version, consumer_table().r_torch)))
    return found


def planned_use(consumer: Consumer, wants: Wants | None = None, version: str | None = None) -> Use:
    """That of a libtorch which is not here yet."""
    return Use(Libtorch("", "--project", version=version), consumer, wants)


def same_libtorch(one: Libtorch, other: Libtorch) -> bool:
    return one.library_folder == other.library_folder


def project_libtorch(native: NativeFacts) -> Libtorch | None:
    overruled = "LIBTORCH_USE_PYTORCH" in build_variables(native)
    return native.project.libtorch if native.project and not overruled else None


def build_variables(native: NativeFacts) -> dict[str, str]:
    """tch's variables as a build of the project would see them."""
    return {**native.variables, **(native.project.variables if native.project else {})}


def project_tch(native: NativeFacts) -> Tch | None:
    project = native.project
    if project is None:
        return None
    versions = [crate.version for crate in project.named("tch") or project.named("torch-sys")]
    through_burn = (
        key_for(c.version, consumer_table().burn_tch) for c in project.named("burn-tch")
    )
    version = next(filter(None, (*versions, *through_burn)), None)
    if version is None:
        return None
    # It is torch-sys that checks the version, and Cargo may have given tch a later patch of it.
    lower_half = next((crate.version for crate in project.named("torch-sys")), version)
    row = row_for(lower_half, consumer_table().tch)
    return Tch(version, _own_wants(project.torch_sys, row) if project.torch_sys else row)


def _own_wants(script: TorchSys, row: Wants | None) -> Wants:
    accepted = [build[1] for build in map(parse_build, script.cuda_builds) if build and build[1]]
    release = known_release(script.libtorch_version)
    # Build scripts go on accepting builds that pytorch.org has stopped making.
    made = {*release.cuda, *((row and row.cuda) or ())} if release else set(accepted)
    cuda = [toolkit for toolkit in accepted if toolkit in made]
    return Wants([script.version], [script.libtorch_version], cuda or None)


def _use(native: NativeFacts, libtorch: Libtorch, *, linked: bool) -> Use:
    if tch := project_tch(native):
        return Use(libtorch, "tch", tch.wants, linked)
    binary = native.binary
    if binary and binary.language == "rust":
        rows = (row for row in consumer_table().tch if row.accepts(libtorch.version or ""))
        return Use(libtorch, "tch", next(rows, None), linked)
    through_variable = "LIBTORCH" in native.variables
    return Use(libtorch, "c++" if binary and not through_variable else "unknown", None, linked)
