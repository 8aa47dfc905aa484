"""Run jobs through JAX, each compiled as one program."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import pkgutil
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable

import jax
import jax.numpy as jnp
import numpy as np

from . import arrays
from .channel import Message
from .jobs import UnsupportedError

_X64 = "jax_enable_x64"
_HAS_X64 = bool(jax.config.read(_X64))
_PLATFORMS = {"metal": "METAL"}

# Timing a GPU's rival kernels takes seconds and half a gigabyte, and picks another each time.
_WITHOUT_TUNING = {"xla_gpu_autotune_level": 0}

_device: Any = None
_has_started = False
_built: dict[str, Any] = {}


def about() -> dict[str, Any]:
    """It must not start a back end: workers fork from this process."""
    import jaxlib

    folders = getattr(importlib.util.find_spec("jax_plugins"), "submodule_search_locations", None)
    plugins = [each.name for each in pkgutil.iter_modules(folders or [])]
    # Before 0.4.26, and on conda-forge, CUDA may be part of jaxlib itself.
    inside = [
        kind for kind in ("cuda", "rocm") if any(Path(jaxlib.__path__[0], kind).glob("_solver*"))
    ]
    found = re.findall(r"(cuda|rocm|metal)(\d*)", " ".join([*inside, *plugins]))
    build = {kind: version or "yes" for kind, version in found}
    return {
        "version": jax.__version__,
        "kinds": ["cpu", *build],
        "build": {
            **build,
            "jaxlib": jaxlib.__version__,
            "path": os.path.dirname(jax.__file__),
            "precision": "TF32 is off",
        },
    }


def list_devices(kind: str) -> dict[str, Any]:
    return arrays.listing(kind, _find)


def _find(kind: str) -> arrays.Devices:
    found = _devices(kind)
    if kind == "cpu":
        return arrays.cpu()
    return [arrays.gpu(kind, _ordinal(each), each.device_kind) for each in found]


def _ordinal(device: Any) -> int:
    ordinal: int | None = getattr(device, "local_hardware_id", None)
    return device.id if ordinal is None else ordinal


def _devices(kind: str) -> list[Any]:
    global _has_started
    if kind == "cpu" and not _has_started:
        # Or JAX would take a context on every GPU too.
        jax.config.update("jax_platforms", "cpu")
    _has_started = True
    return list(jax.local_devices(backend=_PLATFORMS.get(kind, kind)))


def open_device(kind: str, index: int) -> None:
    global _device
    chosen = f"jax_{kind}_visible_devices"
    if not _has_started and jax.config.values.get(chosen) == "all":
        jax.config.update(chosen, str(index))
        index = 0
    _device = _devices(kind)[index]
    jax.config.update("jax_default_matmul_precision", "highest")
    canary()


def canary() -> None:
    ones = jax.device_put(np.ones(4, np.float32), _device)
    arrays.any_of(lambda: np.asarray(-ones), lambda: np.asarray(ones + ones))


def build_together(jobs: list[Message], threads: int) -> None:
    """XLA compiles without holding the interpreter. A job that fails here will say so itself."""
    jax.config.update(_X64, _HAS_X64)
    sharding = jax.sharding.SingleDeviceSharding(_device)
    _built.clear()

    def build(job: Message, lowered: Any) -> None:
        _built[_key(job)] = lowered.compile(_WITHOUT_TUNING)

    with ThreadPoolExecutor(threads) as pool, jax.default_device(_device):
        for job in jobs:
            dtypes = {each["dtype"] for each in job["operands"]}
            if _X64 in job["source"] or "float64" in dtypes or arrays.wants_cpu(job):
                continue
            with contextlib.suppress(Exception):
                operands = {
                    each["name"]: jax.ShapeDtypeStruct(
                        each["shape"],
                        jax.dtypes.canonicalize_dtype(each["dtype"]),
                        sharding=sharding,
                    )
                    for each in job["operands"]
                }
                pool.submit(build, job, _jitted(arrays.program(job["source"])).lower(**operands))


def _key(job: Message) -> str:
    return repr((job["source"], job["operands"]))


def run(
    job: Message, buffers: list[bytearray], enter: Callable[[str], None]
) -> tuple[Message, list[Any]]:
    # A fallback that turns it on must not do so for later jobs.
    has_x64 = _HAS_X64 or _X64 in job["source"]
    jax.config.update(_X64, has_x64)
    device = jax.local_devices(backend="cpu")[0] if arrays.wants_cpu(job) else _device
    dtypes = {operand["dtype"] for operand in job["operands"]}

    def upload(dtype: str, shape: list[int], data: bytearray) -> Any:
        values = jax.device_put(np.frombuffer(data, jnp.dtype(dtype)).reshape(shape), device)
        if dtype == "float64" and values.dtype != dtype:
            raise UnsupportedError(f"JAX turns the dtype float64 into float32 without {_X64}")
        return values

    def build(function: Callable[..., Any], operands: dict[str, Any]) -> Callable[[], Any]:
        with jax.default_device(device):
            compiled = _built.get(_key(job)) or _jitted(function).lower(**operands).compile()
        return lambda: jax.block_until_ready(compiled(**operands))

    def download(result: Any) -> arrays.Host:
        if device.platform != "cpu" and {each.platform for each in result.devices()} == {"cpu"}:
            arrays.note_fallback("JAX left its result there")
        values = np.asarray(result)
        # Its indices are 32 bits wide by default.
        if values.dtype == np.int32 and "int32" not in dtypes:
            values = values.astype(np.int64)
        return values.dtype.name, list(values.shape), values.tobytes()

    return arrays.run_job(job, buffers, enter, upload=upload, build=build, download=download)


@functools.cache
def _jitted(function: Callable[..., Any]) -> Any:
    return jax.jit(function)
