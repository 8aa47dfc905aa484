"""Make a call valid again after its sizes were capped, where it does arithmetic on them."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from devcheck.model.workload import Signature, Tensor
from devcheck.workload.replay.layout import resized
from devcheck.workload.tensors import Values, arguments_of, base_name, with_values, words

# Takes the capped call's arguments, with its first output as `result`, and those of the whole
# call. Returns those that must change.
_Adjustment = Callable[[Values, Values], Values]

_WIDEST_PADDING = 16
_WIDEST_ELEMENT = 16


def has_derived_shapes(signature: Signature) -> bool:
    return _name(signature) in _ADJUSTMENTS


def adjust_shapes(capped: Signature, whole: Signature) -> Signature:
    if not has_derived_shapes(whole):
        return capped
    changes = _ADJUSTMENTS[_name(whole)](_values(capped), _values(whole))
    if "result" in changes:
        capped = replace(capped, outputs=(changes["result"],))
    return with_values(capped, **changes)


def _name(signature: Signature) -> str:
    return signature.op if signature.op == "view.dtype" else base_name(signature.op)


def _values(signature: Signature) -> Values:
    outputs = signature.outputs or ()
    return {**arguments_of(signature), "result": next(iter(outputs), None), "pieces": outputs}


def _sized(tensor: Tensor, dim: int, size: int) -> Tensor:
    shape = list(tensor.shape)
    shape[dim] = size
    return resized(tensor, shape)


def _select(new: Values, old: Values) -> Values:
    length = (new.get("input_sizes") or new["self"].shape)[new["dim"]]
    return {"index": max(-length, min(new["index"], length - 1))}


def _slice(new: Values, old: Values) -> Values:
    dim, step = new.get("dim", 0), new.get("step", 1)
    whole, length = ((v.get("input_sizes") or v["self"].shape)[dim] for v in (old, new))
    part = "grad_output" if "grad_output" in new else "result"
    count = new[part].shape[dim]
    start = min(slice(old.get("start"), None).indices(whole)[0], length - count)
    count = min(count, len(range(start, length, step)))
    end = start + count * step
    return {"start": start, "end": end, part: _sized(new[part], dim, count)}


def _split(new: Values, old: Values) -> Values:
    dim = new.get("dim", 0)
    sizes = tuple(piece.shape[dim] for piece in new["pieces"])
    whole = _sized(new["self"], dim, sum(sizes))
    return {"self": whole, "split_size": sizes[0], "split_sizes": sizes}


def _rank(new: Values, old: Values) -> Values:
    return {"k": min(new["k"], new["self"].shape[new.get("dim", -1)])}


def _pad(new: Values, old: Values) -> Values:
    shape, pads = list(new["self"].shape), []
    for position, pad in enumerate(new["pad"]):
        dim = -1 - position // 2
        pads.append(max(min(pad, _WIDEST_PADDING), -(shape[dim] // 2)))
        shape[dim] += pads[-1]
    return {"pad": tuple(pads), "result": resized(new["result"], shape)}


def _count(new: Values, old: Values) -> Values:
    shape = new["result"].shape
    return {"n": shape[0], "m": shape[-1], "steps": shape[0], "num_samples": shape[-1]}


def _arange(new: Values, old: Values) -> Values:
    return {"end": new.get("start", 0) + new["result"].shape[0] * new.get("step", 1)}


def _pixels(new: Values, old: Values) -> Values:
    shuffles = "upscale_factor" in new
    factor = new["upscale_factor" if shuffles else "downscale_factor"]
    deep, wide = ("self", "result") if shuffles else ("result", "self")
    *batch, channels, height, width = new[deep].shape
    channels = max(channels // factor**2, 1)
    return {
        deep: _sized(new[deep], -3, channels * factor**2),
        wide: resized(new[wide], (*batch, channels, height * factor, width * factor)),
    }


def _columns(new: Values, old: Values) -> Values:
    """An image, and its windows as columns."""
    image, columns = ("result", "self") if "output_size" in new else ("self", "result")
    *batch, channels, height, width = new[image].shape
    geometry = [new[name] for name in ("kernel_size", "dilation", "padding", "stride")]
    sides, positions = [], 1
    for side, window, dilation, padding, stride in zip((height, width), *geometry, strict=True):
        reach = dilation * (window - 1) + 1
        sides.append(max(side, reach))
        positions *= (sides[-1] + 2 * padding - reach) // stride + 1
    return {
        image: resized(new[image], (*batch, channels, *sides)),
        columns: resized(new[columns], (*batch, channels * math.prod(geometry[0]), positions)),
        "output_size": tuple(sides),
    }


def _reinterpreted(new: Values, old: Values) -> Values:
    if new["self"].shape[-1] == old["self"].shape[-1]:
        return {"result": _sized(new["result"], -1, old["result"].shape[-1])}
    length = -(-new["self"].shape[-1] // _WIDEST_ELEMENT) * _WIDEST_ELEMENT
    after = length * old["result"].shape[-1] // old["self"].shape[-1]
    return {"self": _sized(new["self"], -1, length), "result": _sized(new["result"], -1, after)}


def _recurrent(new: Values, old: Values) -> Values:
    gates = old["params"][0].shape[0] // old["result"].shape[-1]
    rows = gates * new["result"].shape[-1]
    return {"params": tuple(_sized(weight, 0, rows) for weight in new["params"])}


def _strides(new: Values, old: Values) -> Values:
    return {"stride": new["result"].strides}


def _table(new: Values, old: Values) -> Values:
    rows = new.get("num_weights") or new["weight"].shape[0]
    padding = new.get("padding_idx")
    return {"padding_idx": padding and min(padding, rows - 1)}


_ADJUSTMENTS: dict[str, _Adjustment] = {
    name: function
    for names, function in (
        ("select select_backward", _select),
        ("slice slice_backward", _slice),
        ("split unsafe_split split_with_sizes", _split),
        ("topk kthvalue", _rank),
        ("constant_pad_nd", _pad),
        ("eye randperm linspace multinomial", _count),
        ("arange", _arange),
        ("pixel_shuffle pixel_unshuffle", _pixels),
        ("im2col col2im", _columns),
        ("view.dtype", _reinterpreted),
        ("lstm gru rnn_tanh rnn_relu", _recurrent),
        ("empty_strided new_empty_strided", _strides),
        ("embedding embedding_dense_backward embedding_bag _embedding_bag", _table),
        ("_embedding_bag_forward_only", _table),
    )
    for name in words(names)
}
