"""Checks the paths of every command while they are still text."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_type_hints

from typer.core import TyperCommand

from devcheck.files.paths import check_path, refuse_empty

# These are a path or a word, such as `python3` or `mps`, which their readers tell apart.
_PATHS_OR_WORDS = ("python", "target", "log")


class PathCheckingCommand(TyperCommand):
    # Any, since newer releases of typer carry a private copy of click.
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[0]
        hints = get_type_hints(self.callback)
        for parameter in self.params:
            name = parameter.name or ""
            for text in _texts(given.get(name)):
                if _holds_paths(hints[name]):
                    check_path(_label(parameter), text)
                elif name in _PATHS_OR_WORDS:
                    refuse_empty(_label(parameter), text)
        return super().parse_args(ctx, args)


def _texts(value: object) -> Iterator[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return (each for each in values if isinstance(each, str))


def _holds_paths(hint: object) -> bool:
    return hint is Path or any(map(_holds_paths, get_args(hint)))


def _label(parameter: Any) -> str:
    """`-o` for an option, `REPORT` for an argument."""
    flag: str = parameter.opts[0]
    return flag if flag.startswith("-") else (parameter.metavar or flag).strip("[]|-. ").upper()
