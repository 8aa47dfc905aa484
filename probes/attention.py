"""Attention, as torch chooses to run it and on each of its backends."""

import math
from collections.abc import Sequence
from typing import Any

from devcheck.authoring import (
    HALVES,
    Probe,
    Tensor,
    Variant,
    magnitude,
    uniform,
    values,
)
from devcheck.ops.call import parse_call

from ._axes import choices, only, ranges, torch_only
from ._kernels import (
    REALS,
    kernel,
)
from ._values import PAST_15_BITS, PAST_16_BITS, ladder

_CALL = "F.scaled_dot_product_attention(q, k, v, is_causal=causal)"
# Fused kernels take a pointer's alignment for granted, as every allocation and real view has it.
_LAYOUTS = ("transposed", "sliced", "expanded")


def _inputs(
    batch: int, heads: int, queries: int, keys: int, width: int, layouts: Sequence[str] = _LAYOUTS
) -> dict[str, Tensor]:
    return {
        "q": Tensor((batch, heads, queries, width), uniform(-2, 2), layouts=layouts),
        "k": Tensor((batch, heads, keys, width), uniform(-1, 1), layouts=layouts),
        "v": Tensor((batch, heads, keys, width), layouts=layouts),
    }


def _on_backend(backend: str) -> str:
    return f"""
        from torch.nn.attention import SDPBackend, sdpa_kernel
        with sdpa_kernel(SDPBackend.{backend}):
            result = {_CALL}
        result
    """


_BACKENDS = {
    "flash": "FLASH_ATTENTION",
    "efficient": "EFFICIENT_ATTENTION",
    "cudnn": "CUDNN_ATTENTION",
    "math": "MATH",
}


def _op(options: str) -> str:
    return f"scaled_dot_product_attention(q, k, v, {options})"


def _attention(name: str, torch: str, inputs: dict[str, Tensor], **fields: Any) -> Probe:
    op, batched = _op("is_causal=causal"), ("q", "k", "v")
    return Probe(name, inputs, torch, op=op, arguments={"causal": False}, batched=batched, **fields)


def _masked(axis: str, mask: Tensor) -> Variant:
    fields = {"torch": f"F.{_op('mask')}", "op": _op("mask")}
    return Variant(axis, {"mask": mask}, strided=axis == "mask=bool", replace=fields)


def _backend(name: str, dtypes: Sequence[str], kinds: Sequence[str]) -> Probe:
    """A backend refuses most layouts, so the probe above has those."""
    return _attention(
        f"attention.{name}",
        _on_backend(_BACKENDS[name]),
        _inputs(2, 3, 9, 9, 16, layouts=()),
        dtypes=dtypes,
        kinds=kinds,
        # cuDNN takes seconds to compile each backward pass.
        backward=() if name == "cudnn" else tuple("qkv"),
        default_backward=HALVES if name in ("flash", "efficient") else (),
        variants=[
            # cuDNN compiles a kernel for each new case.
            Variant("causal=true", {"causal": True}, full=name == "cudnn"),
            Variant("shape=tiled", _inputs(1, 2, 200, 200, 64, layouts=()), full=name == "cudnn"),
        ],
    )


# The softmax is found on the way through the keys, as in flash attention.
_KERNEL = kernel(
    """
    var top: Acc = Acc(0);
    var total: Acc = Acc(0);
    var mixed: Acc = Acc(0);
    for (var key: i32 = 0; key < select(k_n2, i2 + 1, $causal != 0); key++) {
        var score: Acc = Acc(0);
        for (var d: i32 = 0; d < q_n3; d++) {
            score += Acc(q[i0, i1, i2, d]) * Acc(k[i0, i1, key, d]);
        }
        score *= inverseSqrt(Acc(q_n3));
        let before: Acc = select(top, score, key == 0);
        top = max(before, score);
        total = total * exp(before - top) + exp(score - top);
        mixed = mixed * exp(before - top) + exp(score - top) * Acc(v[i0, i1, key, i3]);
    }
    out = T(mixed / total);
    """,
    REALS,
    wgsl_tolerance=lambda **known: parse_call(_op("is_causal=causal")).bounds(**known),
    # Loops of more than 2^16 turns are left to `long_loop`.
    variants=[
        Variant("size=medium", dtypes=()),
        Variant("size=large", _inputs(1, 1, PAST_16_BITS, 2, 1), ("float32",)),
    ],
)

_OPTIONS = only(
    choices(
        _inputs(2, 3, 9, 11, 16),
        attn_mask=[
            Variant(f"mask={name}-keys", {"attn_mask": Tensor((2, 1, 1, 11), given, dtype)})
            for name, given, dtype in (
                ("bool", values(1, 0, 1, 1, 0), "bool"),
                ("additive", values(0, -math.inf, 0.5, -1, 0), None),
            )
        ],
        scale=[0.625],
        enable_gqa=[Variant("heads=shared", {"q": (2, 6, 9, 16), "enable_gqa": True})],
        dropout_p=(),
    ),
    lambda causal=False, attn_mask=None: not (causal and attn_mask),
)

PROBES = [
    _attention(
        "scaled_dot_product_attention",
        _CALL,
        _inputs(2, 3, 9, 9, 16),
        backward=tuple("qkv"),
        # In a half type, torch may choose cuDNN.
        default_backward=("float32",),
        choices=[_OPTIONS],
        variants=[
            Variant("causal=true", {"causal": True}),
            Variant("shape=cross", _inputs(2, 3, 5, 11, 16)),
            Variant("shape=decoding", _inputs(1, 2, 1, 33, 64)),
            torch_only("shape=narrow-values", {"v": (2, 3, 9, 8)}),
            torch_only("rank=3", dict.fromkeys("qkv", (3, 9, 16))),
            # Every row keeps a key: the answer for one that does not differs between versions.
            _masked("mask=bool", Tensor((9, 9), values(1, 0, 1, 1, 0), "bool", layouts=_LAYOUTS)),
            _masked(
                "mask=additive",
                Tensor((2, 1, 9, 9), values(0, -math.inf, 0.5, -1, 0), layouts=_LAYOUTS),
            ),
            torch_only(
                "heads=interleaved",
                {},
                torch="""
                    by_token = [each.transpose(1, 2).contiguous() for each in (q, k, v)]
                    F.scaled_dot_product_attention(*(each.transpose(1, 2) for each in by_token))
                """,
                op=_op(""),
            ),
            torch_only(
                "heads=grouped",
                {"q": (2, 6, 9, 16)},
                torch="F.scaled_dot_product_attention(q, k, v, enable_gqa=True)",
                op=_op("enable_gqa=True"),
            ),
            Variant("size=empty", _inputs(0, 3, 9, 9, 16), ("float32",)),
            Variant("size=medium", _inputs(1, 1, PAST_15_BITS, 2, 4), ("float32",)),
            Variant("size=large", _inputs(1, 1, 1, PAST_16_BITS, 4), ("float32",)),
            Variant("size=batch", _inputs(PAST_16_BITS, 1, 1, 2, 1), ("float32",)),
            # Wide enough for the fused kernels, which have refused more than 65,535 batches.
            Variant("size=batch-tiled", _inputs(PAST_16_BITS, 1, 1, 2, 8), ("float32",), full=True),
            # exp() of these scores overflows unless the largest is subtracted first.
            Variant("values=large", {"q": uniform(-200, 200)}, ("float32",)),
            Variant("values=wide", {"v": magnitude(1, 3e4)}, ("float32", *HALVES)),
            ranges({"q": uniform(-0.02, 0.02), "k": ladder(), "v": (2, 3, 9, 16)}),
        ],
        kernel=_KERNEL,
    ),
    _backend("math", ("float32", *HALVES), ()),
    _backend("flash", HALVES, ("cpu", "cuda", "rocm")),
    _backend("efficient", ("float32", *HALVES), ("cuda", "rocm")),
    _backend("cudnn", HALVES, ("cuda",)),
]
