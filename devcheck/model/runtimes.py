"""One descriptor for each runtime. docs/extending.md says how to add one."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Literal

from devcheck.model import framework_ops as ops

Language = Literal["python", "wgsl", "opencl-c"]


@dataclass(frozen=True)
class Descriptor:
    # In reports and selectors. Its reproducers come from `repro/templates/<name>.py.jinja`.
    name: str
    # In prose.
    title: str
    # Of its devices.
    kinds: tuple[str, ...]
    _: KW_ONLY
    # Its module in `devcheck/worker`, and the package that this imports. A native library has
    # neither: `scanner/libtorch.py` examines it.
    worker: str = ""
    package: str = ""
    # It comes with devcheck and runs in devcheck's interpreter. Any other runs in the user's.
    bundled: bool = False
    # Its devices' ids are `cuda:0`, not `<name>-cuda:0`. No two such runtimes may share a kind.
    bare_ids: bool = False
    # For its workers. None unsets one.
    variables: Mapping[str, str | None] = field(default_factory=dict)
    language: Language = "python"
    # What its programs and reproducers start with.
    imports: tuple[str, ...] = ()
    # For a Python runtime other than torch, the ops that it runs: by the name of an op's record,
    # statements over that op's arguments, of which the last is the result.
    ops: Mapping[str, str] = field(default_factory=dict)
    # Likewise for probes that are no single op, by the probe's name and over its inputs.
    probes: Mapping[str, str] = field(default_factory=dict)
    # Its fallbacks: another way to compute some ops; how it converts `{0}` to the dtype `{1}`; a
    # statement that float64 needs; and how a program has its CPU run one op.
    fallbacks: Mapping[str, str] = field(default_factory=dict)
    cast: str = ""
    float64_switch: str = ""
    on_cpu: str = ""
    # Kinds that take seconds to build each case. They are listed, and run only if asked for.
    slow_kinds: tuple[str, ...] = ()
    # Its worker has `build_together`, which compiles a batch of jobs in several threads.
    compiles_ahead: bool = False
    # Its workers may fork from one import, which starts no thread and touches no driver.
    forks: bool = True
    # Where its bugs are filed. Empty leaves them to the driver's maker.
    tracker: str = ""

    def device_id(self, kind: str, ordinal: int) -> str:
        prefix = "" if self.bare_ids else f"{self.name}-"
        return prefix + (kind if kind == "cpu" else f"{kind}:{ordinal}")


_TORCH_KINDS = ("cpu", "cuda", "rocm", "mps", "xpu")
# Other vendors' backends for torch. The last is any that has a name which is not listed here.
OUT_OF_TREE = ("npu", "hpu", "musa", "mlu", "gcu", "sdaa", "mtia", "privateuseone")
_DESCRIPTORS = [
    Descriptor(
        "torch",
        "Python torch",
        (*_TORCH_KINDS, *OUT_OF_TREE),
        worker="torch_runtime",
        package="torch",
        bare_ids=True,
        # With the first, an op that MPS lacks would run on the CPU. The second gives up IEEE's
        # accuracy, as TF32 does.
        variables={"PYTORCH_ENABLE_MPS_FALLBACK": None, "PYTORCH_MPS_FAST_MATH": None},
        imports=("import torch",),
        tracker="https://github.com/pytorch/pytorch/issues",
    ),
    Descriptor("libtorch", "libtorch", _TORCH_KINDS),
    Descriptor("rtorch", "R torch", _TORCH_KINDS),
    Descriptor(
        "wgpu",
        "wgpu",
        ("vulkan", "metal", "dx12"),
        worker="wgpu_runtime",
        package="wgpu",
        bundled=True,
        bare_ids=True,
        variables={"VK_LOADER_DEBUG": "error"},
        language="wgsl",
        imports=("import wgpu", "from wgpu.backends.wgpu_native.extras import set_instance_extras"),
        tracker="https://github.com/gfx-rs/wgpu/issues",
    ),
    Descriptor(
        "opencl",
        "OpenCL",
        ("opencl",),
        worker="opencl_runtime",
        package="pyopencl",
        bundled=True,
        bare_ids=True,
        # pyopencl's own cache needs a writable home, and drivers keep theirs anyway.
        variables={"PYOPENCL_NO_CACHE": "1"},
        language="opencl-c",
        imports=("import pyopencl as cl",),
    ),
    Descriptor(
        "jax",
        "JAX",
        ("cpu", "cuda", "rocm", "metal"),
        worker="jax_runtime",
        package="jax",
        # By default it takes three quarters of a GPU's memory.
        variables={"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "JAX_TRACEBACK_FILTERING": "off"},
        imports=("import jax", "import jax.numpy as jnp"),
        ops=ops.JAX_OPS,
        probes=ops.JAX_PROBES,
        fallbacks=ops.JAX_FALLBACKS,
        cast="{0}.astype(jnp.{1})",
        float64_switch='jax.config.update("jax_enable_x64", True)',
        on_cpu='operands = jax.device_put(operands, jax.devices("cpu")[0])',
        compiles_ahead=True,
        tracker="https://github.com/jax-ml/jax/issues",
    ),
    Descriptor(
        "onnxruntime",
        "ONNX Runtime",
        # One for each execution provider in `worker/onnx_providers.py`.
        (
            *("cpu", "cuda", "tensorrt", "rocm", "migraphx", "directml"),
            *("webgpu", "coreml", "openvino", "dnnl", "xnnpack"),
        ),
        worker="onnxruntime_runtime",
        package="onnxruntime",
        variables={"ORT_DISABLE_TELEMETRY": "1"},
        imports=("from onnx_graph import cast, constant, listed, node",),
        ops=ops.ONNX_OPS,
        probes=ops.ONNX_PROBES,
        fallbacks=ops.ONNX_FALLBACKS,
        cast='cast({0}, "{1}")',
        on_cpu='onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])',
        slow_kinds=("tensorrt", "migraphx", "coreml"),
        forks=False,
        tracker="https://github.com/microsoft/onnxruntime/issues",
    ),
    Descriptor(
        "tensorflow",
        "TensorFlow",
        ("cpu", "cuda", "rocm", "metal"),
        worker="tensorflow_runtime",
        package="tensorflow",
        # Only then does it say which library it could not load.
        variables={"TF_CPP_MIN_LOG_LEVEL": "0", "TF_CPP_VMODULE": "dso_loader=1"},
        imports=("import tensorflow as tf",),
        ops=ops.TENSORFLOW_OPS,
        probes=ops.TENSORFLOW_PROBES,
        fallbacks=ops.TENSORFLOW_FALLBACKS,
        cast="tf.cast({0}, tf.{1})",
        on_cpu='with tf.device("/CPU:0"):\n    result = op(x)',
        tracker="https://github.com/tensorflow/tensorflow/issues",
    ),
    Descriptor(
        "cupy",
        "CuPy",
        ("cuda", "rocm"),
        worker="cupy_runtime",
        package="cupy",
        variables={"CUPY_TF32": None},
        imports=("import cupy",),
        ops=ops.CUPY_OPS,
        probes=ops.CUPY_PROBES,
        fallbacks=ops.CUPY_FALLBACKS,
        cast="{0}.astype(cupy.{1})",
        forks=False,
        tracker="https://github.com/cupy/cupy/issues",
    ),
    Descriptor(
        "mlx",
        "MLX",
        ("cpu", "metal", "cuda"),
        worker="mlx_runtime",
        package="mlx",
        variables={"MLX_ENABLE_TF32": "0"},
        imports=("import mlx.core as mx",),
        ops=ops.MLX_OPS,
        probes=ops.MLX_PROBES,
        fallbacks=ops.MLX_FALLBACKS,
        cast="{0}.astype(mx.{1})",
        on_cpu="with mx.stream(mx.cpu):\n    result = op(x)",
        forks=False,
        tracker="https://github.com/ml-explore/mlx/issues",
    ),
]

RUNTIMES = {each.name: each for each in _DESCRIPTORS}
# Those that run the catalogue's cases.
WITH_WORKERS = tuple(each.name for each in _DESCRIPTORS if each.worker)
BUNDLED = tuple(each.name for each in _DESCRIPTORS if each.bundled)
# The user's, beside torch. Only a selector that names one matches it, so that having one installed
# changes no gate.
FRAMEWORKS = tuple(name for name in WITH_WORKERS if name not in ("torch", *BUNDLED))
KINDS = tuple(dict.fromkeys(kind for each in _DESCRIPTORS for kind in each.kinds))

if TYPE_CHECKING:
    Runtime = str
    Kind = str
else:
    # So that a saved report is checked against them.
    Runtime = Literal[tuple(RUNTIMES)]
    Kind = Literal[KINDS]
