"""Plant faults in real torch from outside, through a `sitecustomize` on PYTHONPATH."""

import textwrap

_HOOK = """
import importlib.machinery, sys

class AfterImport:
    def find_spec(self, name, path=None, target=None):
        if name not in SOURCES:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is not None:
            load = spec.loader.exec_module

            def load_and_plant(module):
                load(module)
                exec(SOURCES[name], NAMESPACE)

            spec.loader.exec_module = load_and_plant
        return spec

NAMESPACE = {}
sys.meta_path.insert(0, AfterImport())
"""

_PRELUDE = '''
import os, time, warnings
import torch

library = torch.library.Library("aten", "IMPL")

def plant(op, key="CPU"):
    """The decorated function replaces the op's kernel, and is given the real one first."""
    def register(broken):
        kernel = torch.library.get_kernel(f"aten::{op}", key)

        def replacement(keys, *args, **kwargs):
            return broken(lambda *a, **k: kernel.call_boxed(keys, *a, **k), *args, **kwargs)

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            library.impl(op, replacement, key, with_keyset=True)
    return register
'''

INDEX_REFUSED = """
@plant("index.Tensor")
def _(real, x, indices):
    raise NotImplementedError(
        "The operator 'aten::index.Tensor' is not currently implemented for this device."
    )
"""

SCATTER_ABORTS = """
@plant("scatter.src")
def _(real, *args):
    os.write(2, b"failed assertion `scatter: rank of the update must match'\\n")
    os.abort()
"""

LAYER_NORM_FAILS_ON_VIEWS = """
@plant("native_layer_norm")
def _(real, x, *args):
    if not x.is_contiguous():
        raise RuntimeError("view size is not compatible with input tensor's size and stride")
    return real(x, *args)
"""

REPEAT_FAILS_ON_LARGE_DIMENSIONS = """
@plant("repeat")
def _(real, x, times):
    if any(size > 1 and count > 1 for size, count in zip(reversed(x.shape), reversed(times))):
        raise RuntimeError("Can only repeat dimension with dim=1")
    return real(x, times)
"""

REPEAT_GIVES_WRONG_VALUES = """
@plant("repeat")
def _(real, x, times):
    return real(x, times).flip(-1)
"""

# For `at_startup`.
CHATTY = "import atexit; print('hello'); atexit.register(print, 'goodbye')"

FOUR_FAULTS = (
    INDEX_REFUSED,
    SCATTER_ABORTS,
    LAYER_NORM_FAILS_ON_VIEWS,
    REPEAT_FAILS_ON_LARGE_DIMENSIONS,
)
# Enough to find their fallbacks. Each case that crashes costs a worker.
CASES_OF_THE_FOUR = ["index.Tensor:dtype=float16", "scatter:dtype=float16", "layer_norm", "repeat"]


def planted(folder, *plants):
    """The variables under which any Python runs these plants once it has imported torch."""
    source = "\n".join([_PRELUDE, *map(textwrap.dedent, plants)])
    return after_import(folder, {"torch": source})


def after_import(folder, sources):
    """The variables under which any Python runs each source once it has imported that module."""
    return at_startup(folder, f"SOURCES = {sources!r}\n{_HOOK}")


def at_startup(folder, source):
    """The variables under which any Python runs this source as it starts."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sitecustomize.py").write_text(textwrap.dedent(source), encoding="utf-8")
    return {"PYTHONPATH": str(folder)}
