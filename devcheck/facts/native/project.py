"""The folder of `--project`: its lock files, and how tch would be built in it."""

import fnmatch
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from devcheck.facts.native import tch
from devcheck.facts.native.disk import names_in, text_if_any
from devcheck.facts.native.libtorch import read_libtorch
from devcheck.facts.native.locks import cargo, conda, pip, uv
from devcheck.files.text import read_text
from devcheck.model.errors import BadInputError
from devcheck.model.native import Libtorch, LockedPackage, LockFile, Project

_LIMIT_BYTES = 32 * 2**20
_INCLUDE = re.compile(r"\s*(?:--requirement|--constraint|-r|-c)[\s=]*([^\s#]+)")
_NOT_SOURCES = frozenset({"target", "node_modules", "vendor", "venv", "build", "tests"})
_READERS: dict[str, Callable[[str], list[LockedPackage]]] = {
    "cargo.lock": cargo.read_cargo_lock,
    "uv.lock": uv.read_toml_lock,
    "poetry.lock": uv.read_toml_lock,
    "pdm.lock": uv.read_toml_lock,
    "pylock*.toml": uv.read_toml_lock,
    "pixi.lock": conda.read_conda_yaml,
    "*conda-lock.y*ml": conda.read_conda_yaml,
    "environment*.y*ml": conda.read_conda_yaml,
}
# A package on each line. Only the content tells pip's from conda's.
_LISTS = (
    "*requirements*.txt",
    "requirements*.lock",
    "constraints*.txt",
    "conda*.lock",
    "conda*.txt",
    "spec-file.txt",
    "*explicit*.txt",
    "*explicit*.lock",
)


def read_project(path: Path, variables: Mapping[str, str]) -> Project:
    if not os.path.isdir(path):
        cause = (
            "is a file: give the folder that holds it" if os.path.exists(path) else "does not exist"
        )
        raise BadInputError(f"--project {path} {cause}")
    folder = Path(os.path.abspath(path))
    files = _find_lock_files(folder)
    if not files and not os.path.isfile(folder / "renv.lock"):
        hint = ": run `cargo generate-lockfile`" if os.path.isfile(folder / "Cargo.toml") else ""
        raise BadInputError(
            f"--project {path} holds no Cargo.lock, requirements, uv or conda lock file{hint}"
        )
    project = Project(str(folder), [_read_lock_file(file) for file in files])
    uses_tch = (lock for lock in project.lock_files if lock.named("tch", "torch-sys", "burn-tch"))
    if lock := next(uses_tch, None):
        _add_tch_build(project, lock, variables)
    return project


def _find_lock_files(folder: Path) -> list[Path]:
    """Those of the folder; failing that, its workspace's, or those one level down."""
    found = [*_lock_files_in(folder), *_matching(folder / "requirements", "*.txt")]
    if os.path.isfile(folder / "Cargo.toml") and folder / "Cargo.lock" not in found:
        above = (parent / "Cargo.lock" for parent in folder.parents)
        found += [*filter(os.path.isfile, above)][:1]
    return found or [file for below in _source_folders(folder) for file in _lock_files_in(below)]


def _source_folders(folder: Path) -> list[Path]:
    names = (name for name in names_in(folder) if name[0] != "." and name not in _NOT_SOURCES)
    return [folder / name for name in names if os.path.isdir(folder / name)]


def _cargo_manifests(workspace: Path) -> str:
    """The text of its own and of its members', which lie in places such as `crates/NAME`."""
    children = _source_folders(workspace)
    folders = [workspace, *children, *(each for c in children for each in _source_folders(c))]
    return "\n".join(text_if_any(folder / "Cargo.toml") for folder in folders)


def _lock_files_in(folder: Path) -> list[Path]:
    return _matching(folder, *_READERS, *_LISTS)


def _matching(folder: Path, *patterns: str) -> list[Path]:
    names = (name for name in names_in(folder) if _first_match(name, patterns))
    return [folder / name for name in names if os.path.isfile(folder / name)]


def _first_match(name: str, patterns: Iterable[str]) -> str | None:
    return next((pattern for pattern in patterns if fnmatch.fnmatch(name.lower(), pattern)), None)


def _read_lock_file(file: Path) -> LockFile:
    text = _read(file)
    try:
        if pattern := _first_match(file.name, _READERS):
            packages = _READERS[pattern](text)
        elif conda.is_conda_list(text):
            packages = conda.read_conda_list(text)
        else:
            packages = pip.read_requirements(_requirement_lines(file, set()))
    except ValueError as error:
        raise BadInputError(f"the lock file {file} is malformed: {error}") from None
    if pattern == "cargo.lock":
        packages = cargo.without_idle_backends(packages, _cargo_manifests(file.parent))
    return LockFile(str(file), [p for i, p in enumerate(packages) if p not in packages[:i]])


def _requirement_lines(file: Path, seen: set[str]) -> Iterator[str]:
    """Its lines and those of the files that it includes, each file once."""
    seen.add(os.path.realpath(file))
    for line in _read(file).replace("\\\n", " ").splitlines():
        include = _INCLUDE.match(line)
        if include is None:
            yield line
        elif os.path.isfile(other := file.parent / include[1]):
            if os.path.realpath(other) not in seen:
                yield from _requirement_lines(other, seen)
        elif "://" not in include[1]:
            raise ValueError(f"it includes {include[1]!r}, which does not exist")


def _read(file: Path) -> str:
    text = read_text(file, limit_bytes=_LIMIT_BYTES, what="lock file")
    if "\0" in text:
        raise BadInputError(f"the lock file {file} is not a text file")
    return text


def _add_tch_build(project: Project, lock: LockFile, variables: Mapping[str, str]) -> None:
    workspace = Path(lock.path).parent
    project.variables = tch.configured_variables(workspace, variables)
    project.libtorch = _default_libtorch(workspace, project.variables, variables)
    for crate in lock.named("torch-sys")[:1]:
        project.torch_sys = tch.read_torch_sys(crate.version, workspace, variables)


def _default_libtorch(
    workspace: Path, configured: Mapping[str, str], variables: Mapping[str, str]
) -> Libtorch | None:
    target = workspace / (variables.get("CARGO_TARGET_DIR") or "target")
    if configured.get("LIBTORCH"):
        root: Path | None = workspace / configured["LIBTORCH"]
    elif sys.platform == "linux" and os.path.exists("/usr/lib/libtorch.so"):
        root = Path("/usr")
    else:
        root = tch.downloaded_libtorch(target, "*") or tch.downloaded_libtorch(target, "*/*")
    return read_libtorch(root, "--project") if root else None
