"""Which `nn.Module` is running, read from the stack: a hook would turn off torch's fast paths."""

from __future__ import annotations

import contextlib
import functools
import gc
import sys
import weakref
from collections.abc import Iterable
from types import CodeType, FrameType
from typing import Any

from torch.nn import Module
from torch.nn.modules.module import register_module_module_registration_hook

_SEES_ITS_LOCALS = frozenset({"locals", "vars", "eval", "exec"})
_LOCALS_ARE_COPIED = sys.version_info < (3, 13)
# The nodes between a parameter and the op that uses it.
_PREPARING = ("TBackward", "ToCopyBackward", "ViewBackward")


class _Tree:
    """The paths below one module. It keeps none of them alive."""

    def __init__(self, root: Any) -> None:
        key = id(root)
        self.root = weakref.ref(root, lambda _: _trees.pop(key, None))
        self._paths: dict[int, str] = {}
        # The types of modules that were not found, such as one that is made anew in each call.
        self._strays: set[type] = set()
        self._additions = _additions[0]

    def path_of(self, module: Any) -> str | None:
        path = self._paths.get(id(module))
        if path is not None and self._at(path) is module:
            return path
        if self._additions != _additions[0]:
            # A model that is still being built initialises layers before it holds them.
            self._additions, self._strays = _additions[0], set()
        root = self.root()
        if root is None or type(module) in self._strays:
            return None
        # It calls the program's own overrides, while another thread may change the model.
        with contextlib.suppress(Exception):
            self._paths = {id(each): path for path, each in Module.named_modules(root)}
        if id(module) not in self._paths:
            self._strays.add(type(module))
        return self._paths.get(id(module))

    @functools.cached_property
    def owners(self) -> dict[int, str]:
        """The path of each parameter's module, by the parameter's id."""
        with contextlib.suppress(Exception):
            parameters = Module.named_parameters(self.root())
            return {id(each): name.rpartition(".")[0] for name, each in parameters}
        return {}

    def _at(self, path: str) -> Any:
        module = self.root()
        for name in path.split(".") if path else ():
            # A ScriptModule's children are in a mapping without `get`.
            if module is None or name not in module._modules:
                return None
            module = module._modules[name]
        return module


def _count_an_addition(*added: Any) -> None:
    _additions[0] += 1


# How often any module was given a child.
_additions = [0]
register_module_module_registration_hook(_count_an_addition)
_trees: dict[int, _Tree] = {}
# Methods of other classes, by id.
_plain: dict[int, CodeType] = {}


def module_in(frame: FrameType) -> Any:
    """The module whose method runs in this frame, or None."""
    code = frame.f_code
    if (
        id(code) in _plain
        or not code.co_argcount
        or code.co_varnames[0] != "self"
        or code.co_name == "__init__"
    ):
        return None
    if _LOCALS_ARE_COPIED and not _SEES_ITS_LOCALS.isdisjoint(code.co_names):
        # Reading them would change the dictionary that the program holds.
        return None
    variables = frame.f_locals
    module = variables.get("self")
    if _LOCALS_ARE_COPIED and sys.gettrace() is None:
        # The copy would keep tensors alive. A debugger, though, writes it back.
        variables.clear()
    if not issubclass(type(module), Module):
        _plain[id(code)] = code
        return None
    return module if "_modules" in vars(module) else None


def path_of(running: list[Any], in_backward: bool = False) -> str:
    """The innermost of these modules, as the outermost that holds it names it. Innermost first."""
    for depth, module in enumerate(running):
        trees = [_tree(root) for root in reversed(running[depth:]) if root is not module]
        if in_backward:
            # A checkpoint runs a layer again, without the model around it.
            path = _longest(tree.path_of(module) for tree in _all_trees())
        else:
            path = next(filter(None, (tree.path_of(module) for tree in trees)), "")
        if path:
            return path
    return ""


def path_of_gradient(node: Any) -> str:
    """The module of a parameter whose gradient this autograd node computes."""
    if hasattr(node, "variable"):
        return _longest(tree.owners.get(id(node.variable)) for tree in _all_trees())
    steps = (
        following
        for following, _ in node.next_functions
        if hasattr(following, "variable") or type(following).__name__.startswith(_PREPARING)
    )
    return next(filter(None, map(path_of_gradient, steps)), "")


def _longest(paths: Iterable[str | None]) -> str:
    return max(filter(None, paths), key=len, default="")


def _tree(root: Any) -> _Tree:
    return _trees.get(id(root)) or _trees.setdefault(id(root), _Tree(root))


def _all_trees() -> list[_Tree]:
    if not _trees:
        _find_models()
    return list(_trees.values())


@functools.cache
def _find_models() -> None:
    """Nothing was located in the forward pass."""
    modules = [each for each in gc.get_objects() if issubclass(type(each), Module)]
    modules = [each for each in modules if "_modules" in vars(each)]
    held = {id(child) for each in modules for child in each._modules.values()}
    for each in modules:
        if id(each) not in held:
            _tree(each)
