"""The folder of `--project`: its lock files, and how tch would be built in it."""

import fnmatch
import os
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from devcheck.facts.native import tch
from devcheck.facts.native.disk import names_in, source_folders, text_if_any
from devcheck.facts.native.libtorch import read_libtorch
from devcheck.facts.native.locks import cargo, conda, json_locks, pip, pyproject, setuptools, uv
from devcheck.facts.native.locks.documents import Reading, UnrelatedError, Variants, text_of
from devcheck.facts.native.locks.platforms import other_platform
from devcheck.model.errors import BadInputError
from devcheck.model.native import Libtorch, LockFile, PassedOver, Project
from devcheck.model.overwriting import shared_folder
from devcheck.model.words import count


def _read_list(reading: Reading) -> Variants:
    """A package on each line. Only the content tells pip's from conda's."""
    if conda.is_conda_list(reading.text):
        return {"": conda.read_conda_list(reading)}
    return {"": pip.read_requirements(reading.text.splitlines(), reading)}


_READERS: dict[str, Callable[[Reading], Variants]] = {
    "cargo.lock": cargo.read_cargo_lock,
    "uv.lock poetry.lock pdm.lock pylock*.toml": uv.read_toml_lock,
    "pyproject.toml": pyproject.read_pyproject,
    "setup.py": setuptools.read_setup_py,
    "setup.cfg": setuptools.read_setup_cfg,
    "pipfile.lock": json_locks.read_pipfile_lock,
    "renv.lock": json_locks.read_renv_lock,
    "pixi.lock *.yml *.yaml": conda.read_conda_yaml,
    "*.txt *.lock *.in": _read_list,
}
_NAMES = (
    "cargo.lock uv.lock poetry.lock pdm.lock pylock*.toml pyproject.toml pipfile.lock renv.lock "
    "setup.py setup.cfg "
    "pixi.lock *conda-lock.y*ml environment*.y*ml *requir*.txt req*.txt requirements*.lock "
    "*constraints*.txt conda*.lock conda*.txt spec-file.txt *explicit*.txt *explicit*.lock"
)
# Folders that hold the project's own lists under any name, as in requirements/cuda.txt.
_OWN_FOLDERS = re.compile(r"requirements?|reqs|envs?|environments?|conda|deps")
_OWN_LISTS = "*.txt"
_NOT_READ = "pipfile pixi.toml dockerfile*"
_NOT_PYTHON = re.compile(r"\b(apt|deb|dpkg|yum|dnf|rpm|apk|brew|system|os|r|npm|readme|license)\b")
_BELOW = "in a folder below, which --project can name"
_LOCKS_OF_PYPROJECT = ("uv.lock", "poetry.lock", "pdm.lock")


def read_project(path: Path, variables: Mapping[str, str]) -> Project:
    if not os.path.isdir(path):
        cause = (
            "is a file: give the folder that holds it" if os.path.exists(path) else "does not exist"
        )
        raise BadInputError(f"--project {path} {cause}")
    folder = Path(os.path.abspath(path))
    project = Project(str(folder))
    files = _own_files(folder)
    for file in files:
        _add(project, file)
    # The files at the top of a repository of several parts often say nothing of GPUs.
    told = any(p.name not in ("numpy", "python") for f in project.lock_files for p in f.packages)
    for file in (file for each in source_folders(folder) for file in _files_in(each)):
        if file not in files and told:
            project.passed_over.append(PassedOver(str(file), _BELOW))
        elif file not in files:
            _add(project, file)
    if os.path.isfile(folder / "Cargo.toml") and not any(f.name == "Cargo.lock" for f in files):
        project.unlocked_crates = cargo.crates_named(cargo.manifests_of(folder))
    _refuse_if_nothing_was_read(project, path)
    included = {file for lock in project.lock_files for file in lock.includes}
    project.passed_over = [p for p in project.passed_over if p.malformed or p.path not in included]
    for file in _matching(folder, _NOT_READ):
        project.passed_over.append(PassedOver(str(file), "of a kind that devcheck does not read"))
    uses_tch = (lock for lock in project.lock_files if lock.named("tch", "torch-sys", "burn-tch"))
    if lock := next(uses_tch, None):
        _add_tch_build(project, lock, variables)
    return project


def _refuse_if_nothing_was_read(project: Project, path: Path) -> None:
    if project.lock_files or project.unlocked_crates:
        return
    if odd := next((each for each in project.passed_over if each.malformed), None):
        raise BadInputError(f"the project's file {odd.path} is malformed: {odd.reason}")
    if not project.passed_over:
        hint = ": run `cargo generate-lockfile`" if os.path.isfile(path / "Cargo.toml") else ""
        raise BadInputError(
            f"--project {path} holds no Cargo.lock, pyproject.toml, requirements, uv, conda or "
            f"renv lock file{hint}"
        )


def _own_files(folder: Path) -> list[Path]:
    """Those of the folder and of its folders of lists; for a member, its Cargo workspace's too."""
    found = _files_in(folder)
    for own in (each for each in source_folders(folder) if _OWN_FOLDERS.fullmatch(each.name)):
        for each in (own, *source_folders(own)):
            found += _files_in(each, _OWN_LISTS if own.name.startswith("req") else "")
    if os.path.isfile(folder / "Cargo.toml") and folder / "Cargo.lock" not in found:
        above = (parent / "Cargo.lock" for parent in folder.parents)
        found += [*filter(os.path.isfile, above)][:1]
    return found


def _files_in(folder: Path, more: str = "") -> list[Path]:
    """A conda environment may have any name. What pip-compile reads counts until it is compiled."""
    named = _matching(folder, f"{_NAMES} {more}")
    yamls = (file for file in _matching(folder, "*.yml *.yaml") if file not in named)
    sources = _matching(folder, "requirements*.in")
    return [
        *named,
        *(file for file in yamls if _is_environment(text_if_any(file))),
        *(file for file in sources if file.with_suffix(".txt") not in named),
    ]


def _is_environment(text: str) -> bool:
    marks = (r"^dependencies:", r"^channels:|^[ \t]*- *(python|pip|pytorch)\b")
    return all(re.search(mark, text, re.MULTILINE) for mark in marks)


def _matching(folder: Path, patterns: str) -> list[Path]:
    names = (name for name in names_in(folder) if _matches(name, patterns))
    return [folder / name for name in names if os.path.isfile(folder / name)]


def _matches(name: str, patterns: str) -> bool:
    return any(fnmatch.fnmatch(name.lower(), pattern) for pattern in patterns.split())


def _add(project: Project, file: Path) -> None:
    try:
        _check_related(os.path.relpath(file, project.path))
        reading = Reading(file, text_of(file))
        reader = next(read for patterns, read in _READERS.items() if _matches(file.name, patterns))
        variants = reader(reading)
    except (UnrelatedError, ValueError) as error:
        project.passed_over.append(PassedOver(str(file), str(error), isinstance(error, ValueError)))
        return
    if file.name == "pyproject.toml" and any(
        os.path.isfile(file.with_name(name)) for name in _LOCKS_OF_PYPROJECT
    ):
        # Its lock file has the versions, though not always the platforms.
        variants = {k: [p for p in v if shared_folder(p.name)] for k, v in variants.items()}
    known = []
    for name, packages in variants.items():
        if packages not in known:
            known.append(packages)
            project.lock_files.append(LockFile(str(file), packages, name, reading.includes))
    if problems := list(dict.fromkeys(reading.problems)):
        more = f", with {count(len(problems) - 1, 'more line')}" if problems[1:] else ""
        project.passed_over.append(PassedOver(str(file), f"{problems[0]}{more}", malformed=True))
    project.passed_over += [PassedOver(str(file), reason) for reason in reading.unfollowed]


def _check_related(name: str) -> None:
    if other := other_platform(name):
        raise UnrelatedError(f"for {other}")
    if name.endswith(".txt") and _NOT_PYTHON.search(
        os.path.basename(name).lower().replace("_", " ")
    ):
        raise UnrelatedError("not a list of Python's packages")


def _add_tch_build(project: Project, lock: LockFile, variables: Mapping[str, str]) -> None:
    workspace = Path(lock.path).parent
    project.tch_may_be_off = cargo.tch_may_be_off(lock)
    project.variables = tch.configured_variables(workspace, variables, project.passed_over)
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
