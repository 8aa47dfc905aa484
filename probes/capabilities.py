"""What a program needs of a device besides single ops."""

from typing import Any

import numpy as np

from devcheck.authoring import Array, Probe, Tensor, Tolerance, Variant, uniform, whole
from devcheck.ops.dtypes import epsilon

from ._axes import GPUS
from ._values import PAST_16_BITS, WIDE

_DISCRETE = ("cuda", "rocm", "xpu")
_LARGE = Variant("size=large", {"x": (1, PAST_16_BITS)})

# Bytes. Where torch cannot tell, the answer is what any machine can spare.
_FREE = """
free = 128 << 20
backend = getattr(torch, device.type, None)
if hasattr(backend, "mem_get_info"):
    free = backend.mem_get_info(device)[0]
elif hasattr(backend, "recommended_max_memory"):
    free = backend.recommended_max_memory() - backend.driver_allocated_memory()
"""
# torch's allocator would keep the memory for the rest of the scan.
_RELEASE = 'getattr(backend, "empty_cache", list)()'


def _autocast(dtype: str) -> dict[str, Any]:
    return {
        "torch": f"""
            with torch.autocast(device.type, torch.{dtype}):
                result = F.linear(x, weight)
            if result.dtype == x.dtype:
                raise NotImplementedError("autocast to {dtype} is turned off on this device")
            result
        """,
        "returns": (dtype,),
        # Both operands are rounded on the way in.
        "tolerance": Tolerance(
            absolute=lambda x, weight: 2 * epsilon(dtype) * (abs(x) @ abs(weight).T)
        ),
    }


def _gradients(x: Array, weight: Array) -> tuple[Any, Any]:
    slope = 1 - np.tanh(x @ weight.T) ** 2
    return slope @ weight, slope.T @ x


PROBES = [
    Probe(
        "autocast",
        inputs={"x": Tensor((9, 16)), "weight": Tensor((8, 16))},
        reference=lambda x, weight: x @ weight.T,
        dtypes=("float32",),
        variants=[Variant("target=bfloat16", replace=_autocast("bfloat16"))],
        **_autocast("float16"),
    ),
    Probe(
        "autograd",
        inputs={
            "x": Tensor((9, 16), uniform(-1, 1)),
            "weight": Tensor((8, 16), uniform(-0.5, 0.5)),
        },
        torch="""
            leaves = [x.detach().requires_grad_(), weight.detach().requires_grad_()]
            torch.autograd.grad(F.linear(*leaves).tanh().sum(), leaves)
        """,
        reference=_gradients,
        # A slope is off by some roundings of 1, and at most 9 of them are added up.
        tolerance=Tolerance(ulps=32, stored=2, scale=9),
        dtypes=("float32", "float16"),
    ),
    Probe(
        "pin_memory",
        inputs={"x": Tensor((7, 9), WIDE, on_host=True, layouts=("transposed", "offset"))},
        torch="""
            there = x.pin_memory().to(device, non_blocking=True)
            back = torch.empty(x.shape, dtype=x.dtype, pin_memory=True)
            back.copy_(there, non_blocking=True)
            getattr(torch, device.type).synchronize()
            back
        """,
        reference=lambda x: x,
        dtypes=("float32", "int64"),
        variants=[_LARGE],
        kinds=_DISCRETE,
    ),
    Probe(
        "model_upload",
        inputs={"x": Tensor((1024,), whole(-99, 99), on_host=True, layouts=())},
        arguments={"megabytes": 512},
        torch=f"""{_FREE}
layer = x.repeat(4096)
count = min(megabytes << 20, free // 4) // (layer.numel() * layer.element_size())
layers = []
for number in range(max(count, 1)):
    layer[0] = number
    layers.append(layer.to(device, copy=True))
in_order = [each[0].item() for each in layers] == list(range(len(layers)))
ends = [each[-len(x) :].tolist() for each in layers]
del layers
{_RELEASE}
torch.tensor(ends[-1]), in_order and all(end == ends[-1] for end in ends)
""",
        reference=lambda x: (x, True),
        dtypes=("float32",),
        variants=[Variant("size=large", {"megabytes": 8192}, full=True)],
    ),
    Probe(
        "large_tensor",
        inputs={"x": Tensor((64,), whole(0, 99), layouts=())},
        torch=f"""{_FREE}
if free < 12 << 30:
    raise NotImplementedError("a tensor of more than 2^32 elements is tried only with 12 GB free")
huge = torch.ones(2**32 + len(x), dtype=x.dtype, device=device)
huge[-len(x) :] = x
huge += 1
ends = huge[: len(x)].cpu(), huge[-len(x) :].cpu()
del huge
{_RELEASE}
ends
""",
        reference=lambda x: (np.full_like(x, 2), x + 1),
        dtypes=("uint8",),
        kinds=GPUS,
        full=True,
    ),
    Probe(
        "peer_copy",
        inputs={"x": Tensor((7, 9), WIDE)},
        torch="""
            count = getattr(torch, device.type).device_count()
            if count < 2:
                raise NotImplementedError("there is no second GPU to copy to")
            there = x.to(torch.device(device.type, (device.index + 1) % count))
            there.cpu(), there.to(device)
        """,
        reference=lambda x: (x, x),
        dtypes=("float32",),
        variants=[_LARGE],
        kinds=_DISCRETE,
        full=True,
    ),
    Probe(
        "compile",
        # Each layout would be another compilation.
        inputs={"x": Tensor((7, 33), layouts=())},
        torch="""
            def layer(x):
                return (x * x + 1).sum(1)
            torch.compile(layer, options={"compile_threads": 1})(x)
        """,
        reference=lambda x: (x * x + 1).sum(1),
        tolerance=Tolerance(ulps=36),
        dtypes=("float32",),
        full=True,
    ),
]
