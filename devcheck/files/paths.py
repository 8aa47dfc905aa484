"""Paths that name nothing: an empty one, and a relative one in a deleted working folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from devcheck.model.errors import BadInputError


def working_folder() -> Path | None:
    """None if it has been deleted."""
    try:
        return Path.cwd()
    except OSError:
        return None


def refuse_empty(name: str, value: str | os.PathLike[str]) -> None:
    """pathlib would take it for the working folder."""
    if not os.fspath(value):
        raise BadInputError(f"{name} is empty: give a path (is a variable unset?)")


def check_path(name: str, path: str | os.PathLike[str]) -> None:
    """`name` is the option, argument or variable that gave it."""
    refuse_empty(name, path)
    if not os.path.isabs(path) and working_folder() is None:
        raise BadInputError(
            f"{name} {os.fspath(path)} is a relative path, and the working folder has been deleted"
        )


def check_paths(
    **arguments: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None,
) -> None:
    for name, given in arguments.items():
        for path in [given] if isinstance(given, str | os.PathLike) else given or ():
            check_path(name, path)


def is_same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False
