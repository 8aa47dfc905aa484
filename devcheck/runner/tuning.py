"""Settings for a whole process: ours may make them, and the Python API may not."""

import atexit
import contextlib
import gc
import importlib
import os
import sys

# For glibc's mallopt: one heap, not one for each device's thread, and large arrays outside it.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MALLOC = {_M_ARENA_MAX: 1, _M_MMAP_THRESHOLD: 2 << 20, _M_TRIM_THRESHOLD: 16 << 20}
_OPEN_FILES = 1024


def tune_process() -> None:
    # Our arrays are small, so NumPy's threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Our many records form no cycles.
    gc.set_threshold(100_000)
    # Freeing them at the exit would take a third of a second.
    atexit.register(gc.freeze)
    # A device stands idle while its thread waits for the interpreter, by default 5 ms a message.
    sys.setswitchinterval(0.0003)
    if sys.platform != "win32":
        _allow_open_files()
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            for setting, value in _MALLOC.items():
                ctypes.CDLL(None).mallopt(setting, value)


def load_numpy_with_one_thread() -> None:
    """Its threads would take cores from a user's program, which must not inherit the variable."""
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        importlib.import_module("numpy")
        del os.environ["OPENBLAS_NUM_THREADS"]


def _allow_open_files() -> None:
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        wanted = hard if 0 <= hard < _OPEN_FILES else _OPEN_FILES
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
