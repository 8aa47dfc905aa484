"""Which of torch's attention back ends a card has for a call.

It follows aten/src/ATen/native/transformers/cuda/sdp_utils.cpp.
"""

from collections.abc import Iterator
from typing import NamedTuple

from devcheck.model.finding import Fix
from devcheck.model.versions import numbers
from devcheck.model.workload import Signature
from devcheck.workload.predict.cuda_limits import card_limits
from devcheck.workload.predict.forecast import LIKELY, Forecast
from devcheck.workload.tensors import MISFITS, arguments_of, words

_EXPERIMENTAL = "TORCH_ROCM_AOTRITON_ENABLE_EXPERIMENTAL"
_HALVES = ("float16", "bfloat16")
_AMPERE = (8, 0)
_ALLOW_MATH = Fix("Add SDPBackend.MATH to the back ends that sdpa_kernel allows, or remove it.")
_MATH = (
    "Some attention has no fused kernel there. It runs as plain products, which are slower and "
    "take memory that grows with the square of the length."
)


class _Obstacle(NamedTuple):
    reason: str
    # False where it depends on what the tables do not know, such as cuDNN's version.
    certain: bool = True


def of_attention(signature: Signature, capability: str, release: str) -> Forecast:
    """The math back end takes any call, so only one that rules it out can fail."""
    try:
        call = _Call(signature, capability, release)
        obstacles = {name: call.obstacles(name) for name in call.allowed}
    except MISFITS:
        return Forecast("unknown", "its arguments are not those of attention")
    if usable := [name for name, found in obstacles.items() if not found]:
        return Forecast("likely", f"it can use {usable[0]} attention")
    worst = {name: max(found, key=lambda each: each.certain) for name, found in obstacles.items()}
    certain = all(each.certain for each in worst.values())
    if not call.is_forced:
        return Forecast("likely", "it runs as plain products", note=_MATH) if certain else LIKELY
    reasons = "; ".join(f"{name} attention {each.reason}" for name, each in worst.items())
    fixes = [_ALLOW_MATH]
    if any(len(found) == 1 and _EXPERIMENTAL in found[0].reason for found in obstacles.values()):
        fixes.append(Fix("Or turn the experimental kernels on.", variables={_EXPERIMENTAL: "1"}))
    detail = f"the program rules out the math back end, and {reasons or 'every other too'}"
    return Forecast("unsupported" if certain else "unknown", detail, "op-unsupported", (*fixes,))


class _Call:
    def __init__(self, signature: Signature, capability: str, release: str) -> None:
        self._values = values = arguments_of(signature)
        self._query, self._key, self._value = values["query"], values["key"], values["value"]
        self._tensors = self._query, self._key, self._value
        self._heads = [tensor.shape[-1] for tensor in self._tensors]
        self._capability, self._release = capability, release
        self._is_amd = capability.startswith("gfx")
        self._sm = numbers(capability)
        backends = values.get("backends")
        self.is_forced = backends is not None and "math" not in backends
        self.allowed = tuple(backends or ()) if self.is_forced else ("flash", "efficient")

    def obstacles(self, backend: str) -> list[_Obstacle]:
        own = {"flash": self._flash, "efficient": self._efficient, "cudnn": self._cudnn}[backend]
        return [*own(), *self._any_fused()]

    def _any_fused(self) -> Iterator[_Obstacle]:
        if any(tensor.layout != "strided" for tensor in self._tensors):
            yield _Obstacle("takes only some nested tensors", certain=False)
        elif any(len(tensor.shape) != 4 for tensor in self._tensors):
            yield _Obstacle("needs tensors of four dimensions", self._is_before("2.14"))
        elif any(each.strides[-1] != 1 and each.shape[-1] > 1 for each in self._tensors):
            yield _Obstacle("needs a stride of 1 in the last dimension")
        elif len({tensor.shape[0] for tensor in self._tensors}) > 1:
            yield _Obstacle("does not broadcast the batch")

    def _flash(self) -> Iterator[_Obstacle]:
        if self._is_amd:
            yield from self._aotriton()
        elif self._sm < _AMPERE:
            # Until 2.2 it was FlashAttention 1, which Turing has.
            was_enough = self._sm == (7, 5) and self._is_before("2.2")
            yield _Obstacle("needs compute capability 8.0", not was_enough)
        yield from self._dtype_among(_HALVES)
        if self._values.get("attn_mask") is not None:
            yield _Obstacle("takes no mask")
        if len(set(self._heads)) > 1 or self._heads[0] > 256:
            yield _Obstacle("needs one head size, of at most 256", not self._is_amd)
        if self._values.get("is_causal") and self._query.shape[-2] != self._key.shape[-2]:
            yield _Obstacle("needs as many queries as keys to be causal")
        # These have too little shared memory.
        is_small = not self._is_amd and ((8, 6) <= self._sm <= (8, 9) or self._sm[0] == 12)
        most = 256 if self._values.get("dropout_p") else 224
        if is_small and self._values.get("requires_grad") and 192 < self._heads[0] <= most:
            yield _Obstacle(f"cannot train heads of {self._heads[0]} on this GPU")

    def _efficient(self) -> Iterator[_Obstacle]:
        has_bfloat16 = self._is_amd or self._sm >= _AMPERE
        yield from self._dtype_among((*_HALVES[: 1 + has_bfloat16], "float32"))
        if self._is_amd:
            yield from self._aotriton()
            if len(set(self._heads)) > 1 or self._heads[0] > 256:
                yield _Obstacle("needs one head size, of at most 256", certain=False)
            mask = self._values.get("attn_mask")
            if mask is not None and mask.dtype not in ("bool", self._query.dtype):
                yield _Obstacle("needs a mask of bool or of the query's dtype", certain=False)
        if any(size % self._alignment() for size in self._heads):
            reason = f"needs a head size that is a multiple of {self._alignment()}"
            yield _Obstacle(reason, certain=not self._is_amd)
        if self._query.shape[-3:-2] != self._key.shape[-3:-2]:
            certain = self._is_before("2.13") and not self._is_amd
            yield _Obstacle("needs as many heads for keys as for queries", certain)

    def _cudnn(self) -> Iterator[_Obstacle]:
        if self._is_amd or self._sm < _AMPERE:
            yield _Obstacle("needs an NVIDIA GPU of compute capability 8.0")
        yield from self._dtype_among(_HALVES)
        if any(size % 8 or size > 128 for size in self._heads):
            certain = any(size % 8 or size > 256 for size in self._heads)
            yield _Obstacle("needs a head size that is a multiple of 8, up to 128", certain)
        is_short = 1 in (self._query.shape[-2], self._key.shape[-2])
        # Some releases want dropout in sixteenths.
        if self._is_before("2.5") or is_short or (self._values.get("dropout_p") or 0) * 16 % 1:
            yield _Obstacle("takes this call only in some releases", certain=False)

    def _aotriton(self) -> Iterator[_Obstacle]:
        target = self._capability
        row = next((r for r in card_limits().amd_attention if r.covers(self._release)), None)
        if row and target in words(row.experimental):
            yield _Obstacle(f"is off on {target} without {_EXPERIMENTAL}=1")
        elif not (row and target in words(row.targets)):
            is_old = target.startswith(("gfx8", "gfx10")) or target in ("gfx900", "gfx906")
            yield _Obstacle(f"is not built for {target}", is_old)

    def _dtype_among(self, dtypes: tuple[str, ...]) -> Iterator[_Obstacle]:
        if self._query.dtype not in dtypes:
            yield _Obstacle(f"does not take {self._query.dtype} there")

    def _alignment(self) -> int:
        """In elements: tensor cores read 16 bytes."""
        is_half = self._query.dtype in _HALVES
        if is_half and (self._is_amd or self._sm >= (7, 0)):
            return 8
        return 4 if self._is_amd or self._sm >= _AMPERE else 1

    def _is_before(self, release: str) -> bool:
        return numbers(self._release) < numbers(release)
