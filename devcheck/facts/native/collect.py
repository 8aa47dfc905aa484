"""Gather the native facts. Readers are imported when needed: most scans need none of them."""

import os
from collections.abc import Mapping
from pathlib import Path

from devcheck.facts.interpreter import local_environments
from devcheck.facts.native.r_torch import read_r_torch
from devcheck.model.errors import BadInputError
from devcheck.model.native import TCH_VARIABLES, Libtorch, LibtorchOrigin, NativeFacts

_RECORDED = (*TCH_VARIABLES, "TORCH_HOME")
# In tch's order of precedence.
_NAMING: tuple[LibtorchOrigin, ...] = ("LIBTORCH_LIB", "LIBTORCH")


def read_native(libtorch: Path | None, binary: Path | None, project: Path | None) -> NativeFacts:
    variables = os.environ
    facts = NativeFacts(
        variables={name: variables[name] for name in _RECORDED if name in variables}
    )
    if libtorch:
        facts.libtorch = _from_flag(libtorch, variables)
    elif name := next(filter(variables.get, _NAMING), None):
        facts.libtorch = _read_libtorch(Path(variables[name]), name, variables)
    if project:
        from devcheck.facts.native.project import read_project

        facts.project = read_project(project, variables)
    if binary:
        from devcheck.facts.native.binary import read_binary

        meant = (facts.libtorch, facts.project.libtorch if facts.project else None)
        folders = [found.library_folder for found in meant if found and found.library_folder]
        facts.binary = read_binary(binary, variables, folders)
    facts.r_torch = read_r_torch(variables, project)
    facts.local_environments = list(local_environments(project))
    return facts


def _read_libtorch(path: Path, origin: LibtorchOrigin, variables: Mapping[str, str]) -> Libtorch:
    from devcheck.facts.native.libtorch import read_libtorch, with_dependencies

    return with_dependencies(read_libtorch(path, origin), variables)


def _from_flag(flag: Path, variables: Mapping[str, str]) -> Libtorch:
    """A wrong flag is bad input, where a wrong variable is a fact about the machine."""
    if not os.path.isdir(flag):
        cause = "is a file: give the unpacked folder" if os.path.exists(flag) else "does not exist"
        raise BadInputError(f"--libtorch {flag} {cause}")
    libtorch = _read_libtorch(flag, "--libtorch", variables)
    if not libtorch.libraries and not libtorch.version:
        raise BadInputError(
            f"--libtorch {flag} is not a libtorch folder: it has no lib/libtorch_cpu, "
            "no build-version and none of torch's headers"
        )
    return libtorch
