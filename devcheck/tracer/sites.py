"""Where the running op was called: the user's line, the library's line and the module."""

from __future__ import annotations

import glob
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any, NamedTuple

import torch

from .call_tree import Call, call_of
from .module_paths import module_in, path_of, path_of_gradient

# Who wrote a file, from the most telling to the least.
_USER, _CELL, _LIBRARY, _TORCH, _PLUMBING, _ENGINE = range(6)
_TORCH_FOLDER = os.path.dirname(torch.__file__) + os.sep
_MACHINERY = (os.path.dirname(__file__) + os.sep, "<frozen", "<eval_with_key")
_TORCH_PLUMBING = re.compile(r"_|overrides|utils/(_|checkpoint)|autograd/|nn/modules/module\.py")
_TRANSFORMS = tuple(
    _TORCH_FOLDER + name
    for name in (
        *("_dynamo", "_inductor", "_functorch", "_subclasses", "_ops", "export", "fx"),
        os.path.join("utils", "_python_dispatch"),
    )
)
_ENGINE_FILES = ("autograd/__init__.py", "autograd/graph.py")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_SCRIPTS = sysconfig.get_path("scripts") + os.sep
_INSTALLED = re.compile(r".*[\\/](?:site|dist)-packages[\\/]")
# IPython's `%%time` and its like compile their cell's text under these names.
_MAGICS = ("<timed ", "<magic-")
_KEY = "devcheck_location"
_running_node = torch._C._current_autograd_node

Site = tuple[str, int]


class Location(NamedTuple):
    """Hashable, and fit for JSON. `devcheck.workload.journals.location` reads it back."""

    # The user's innermost line; with none on the stack, a library's.
    site: Site
    # The innermost line of a library that this line called, from the package's name on.
    library: Site | None = None
    # Empty outside a module, and in the outermost module's own code.
    module: str = ""


UNKNOWN = Location(("<unknown>", 0))


class _Files(dict[str, tuple[int, str]]):
    """Each file's owner, and its name as a library's."""

    def __missing__(self, path: str) -> tuple[int, str]:
        name = _as_installed(path)
        if path.startswith(_TORCH_FOLDER):
            inner = path[len(_TORCH_FOLDER) :].replace(os.sep, "/")
            name, owner = f"torch/{inner}", _PLUMBING if _TORCH_PLUMBING.match(inner) else _TORCH
            owner = _ENGINE if inner in _ENGINE_FILES else owner
        elif path.startswith(_MACHINERY):
            owner = _PLUMBING
        elif name != path:
            owner = _LIBRARY
        elif path.startswith((_STANDARD_LIBRARY, _SCRIPTS)):
            # What merely starts a program or a thread.
            owner = _PLUMBING
        else:
            owner = _CELL if _cell(path) else _USER
        self[path] = known = owner, name.replace(os.sep, "/")
        return known


_files = _Files()


def _as_installed(path: str) -> str:
    """From its package's name on, if it is a library's. `pip --target` puts one anywhere."""
    for folder in sys.path[1:] if not _INSTALLED.match(path) else ():
        if isinstance(folder, str) and path.startswith(folder + os.sep):
            name = path[len(folder) + 1 :]
            package = glob.escape(os.path.join(folder, name.partition(os.sep)[0]))
            if glob.glob(f"{package}-*.dist-info"):
                return name
    return _INSTALLED.sub("", path)


def locate(innermost: FrameType | None = None, otherwise: Location = UNKNOWN) -> Location:
    """Of the running op, by default from the caller's stack. It needs no mode and no set-up.

    A backward op has its forward op's location if `remember` was told it. Else it has the line
    that started the backward pass, and the module whose parameter it serves.
    """
    return locate_op(innermost or sys._getframe(1), otherwise)


def locate_op(frame: FrameType | None, otherwise: Location) -> Location:
    """From the frame that called it, if its thread has any."""
    node = _running_node()
    own, is_programs, start = None, False, None
    if frame is not None:
        call = frame.f_trace
        memo, instruction = (call if type(call) is Call else call_of(frame)).memo, frame.f_lasti
        if node is None:
            try:
                return memo[instruction] or otherwise
            except KeyError:
                return memo.setdefault(instruction, _read(_stack(frame))) or otherwise
        own, is_programs, start = memo.get(~instruction) or memo.setdefault(
            ~instruction, _read_backward(_stack(frame))
        )
    elif node is None:
        return otherwise
    forward = _remembered(node)
    if forward is None:
        start = start or _read(_waiting_for_backward()) or own or otherwise
        forward = Location(start.site, start.library, path_of_gradient(node))
    if own is None:
        return forward
    site = own.site if is_programs else forward.site
    return Location(site, own.library, own.module or forward.module)


def site_of(innermost: FrameType | None, otherwise: Site = UNKNOWN.site) -> Site:
    return locate(innermost, Location(otherwise)).site


def outer_frames() -> Iterator[FrameType]:
    """The stack from the innermost frame outwards, less our own."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if not frame.f_code.co_filename.startswith(_MACHINERY):
            yield frame
        frame = frame.f_back


def caller() -> FrameType:
    """The first of those."""
    frame = sys._getframe(1)
    while frame.f_code.co_filename.startswith(_MACHINERY) and frame.f_back:
        frame = frame.f_back
    return frame


def is_users(frame: FrameType) -> bool:
    return _files[frame.f_code.co_filename][0] <= _CELL


def is_ours(code: CodeType) -> bool:
    return code.co_filename.startswith(_MACHINERY)


def is_in_a_transform(frame: FrameType) -> bool:
    """The compiler, an export or an op is running it, and will restore torch's state afterwards."""
    return any(each.f_code.co_filename.startswith(_TRANSFORMS) for each in _stack(frame))


def is_torch(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_TORCH_FOLDER)


def remember(tensors: list[Any], location: Location) -> None:
    """Keep it in the autograd nodes that made these tensors; it dies with the graph."""
    for tensor in tensors:
        try:
            node = tensor.grad_fn
        except RuntimeError:
            # A view that autograd will refuse. That is for the program to meet, if it uses it.
            continue
        if node is not None:
            node.metadata.setdefault(_KEY, location)


def _stack(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames


def _read(frames: list[FrameType], in_backward: bool = False) -> Location | None:
    """None if all of it is plumbing."""
    site, library, best = None, None, _PLUMBING
    for frame in frames:
        path = frame.f_code.co_filename
        owner, name = _files[path]
        if owner <= _CELL:
            site = _in_its_cell(frame, frames) if path.startswith(_MAGICS) else None
            site = site or ((owner == _CELL and _cell(path)) or path, frame.f_lineno or 0)
            break
        if owner < best:
            best, whole_path, library = owner, path, (name, frame.f_lineno or 0)
    if site is None:
        if library is None:
            return None
        site = whole_path, library[1]
    modules = [module for module in map(module_in, frames) if module is not None]
    return Location(site, library, path_of(modules, in_backward))


def _read_backward(frames: list[FrameType]) -> tuple[Location | None, bool, Location | None]:
    """Hooks, custom gradients and checkpoints run Python of their own inside the pass.

    Where that is, whether the user wrote it, and where the pass was started.
    """
    depth = next((i for i, frame in enumerate(frames) if _is_engine(frame)), len(frames))
    inside = frames[:depth]
    is_programs = any(_files[frame.f_code.co_filename][0] <= _CELL for frame in inside)
    return _read(inside, in_backward=True), is_programs, _read(frames[depth:])


def _cell(path: str) -> str | None:
    """The name that IPython's tracebacks give a cell. Each run of the cell changes it."""
    get_shell = getattr(sys.modules.get("IPython"), "get_ipython", None)
    compiler = getattr(get_shell and get_shell(), "compile", None)
    number = getattr(compiler, "_filename_map", {}).get(path)
    return None if number is None else f"Cell In[{number}]"


def _in_its_cell(magic: FrameType, frames: list[FrameType]) -> Site | None:
    below = 0
    for frame in frames[frames.index(magic) :]:
        if frame.f_code.co_name == "run_cell_magic":
            below = magic.f_lineno or 0
        elif cell := _cell(frame.f_code.co_filename):
            return cell, (frame.f_lineno or 0) + below
    return None


def _is_engine(frame: FrameType) -> bool:
    return _files[frame.f_code.co_filename][0] == _ENGINE


def _waiting_for_backward() -> list[FrameType]:
    """A GPU's backward pass runs in a thread of torch's own, while the program's waits."""
    return _stack(next(filter(_is_engine, sys._current_frames().values()), None))


def _remembered(node: Any) -> Location | None:
    location: Location | None = node.metadata.get(_KEY)
    if location is not None:
        return location
    # Autograd rebuilds a view's node after a write; the node behind it is the write's.
    behind = (following.metadata for following, _ in node.next_functions if following is not None)
    return next((metadata[_KEY] for metadata in behind if _KEY in metadata), None)
