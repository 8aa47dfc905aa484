"""Reading and writing by index or by mask."""

from typing import Any

import numpy as np

from devcheck.ops.domains import whole
from devcheck.ops.dtypes import Array
from devcheck.ops.parts import VALUE
from devcheck.ops.record import Function, Op, OpFallback
from devcheck.ops.tolerance import Tolerance

# Small whole numbers add up exactly, in any order and in any dtype.
_ADDED = whole(-2, 2)
Index = tuple[Any, ...]


def along(self: Array, dim: int, index: Any) -> Index:
    return (slice(None),) * (dim % self.ndim) + (index,) if self.ndim else ()


def assigned(self: Array, where: Any, values: Any) -> Array:
    """A Python number takes the tensor's kind."""
    result = np.array(self, np.result_type(self, values) if np.ndim(values) else None)
    result[where] = values
    return result


def _combined(function: np.ufunc) -> Function:
    def combined(self: Array, where: Any, values: Any) -> Array:
        result = self.copy()
        function.at(result, where, values)
        return result

    return combined


_added = _combined(np.add)
_REDUCTIONS: dict[str | None, Function] = {
    None: assigned,
    **dict.fromkeys(("sum", "add", "mean"), _added),
    **dict.fromkeys(("prod", "multiply"), _combined(np.multiply)),
    "amax": _combined(np.maximum),
    "amin": _combined(np.minimum),
}


def _accumulated(reference: Function, source: str) -> Function:
    def bound(**given: Any) -> Tolerance | None:
        """Each atomic addition rounds to the dtype, unless the terms are small whole numbers."""
        if given.get("reduce") == "mean":
            return Tolerance(ulps=4, stored=1)
        terms = given[source] * given.get("alpha", 1)
        adds = given.get("accumulate", True) and given.get("reduce", "sum") == "sum"
        if not adds or (abs(terms).max(initial=0) <= 8 and np.all(terms == np.round(terms))):
            return None
        sizes = reference(
            **given | {n: abs(given[n]) for n in ("self", source, "alpha") if n in given}
        )
        return Tolerance(stored=4, scale=sizes)

    return bound


def _subscript(indices: list[Any]) -> Index:
    return tuple(slice(None) if index is None else index for index in indices)


def _index_put(
    self: Array, indices: list[Any], values: Array, accumulate: bool = False, unsafe: bool = False
) -> Any:
    where = _subscript(indices)
    values = values.reshape(values.shape[max(values.ndim - self[where].ndim, 0) :])
    return (_added if accumulate else assigned)(self, where, values)


def _index_add(self: Array, dim: int, index: Array, source: Array, alpha: Any = 1) -> Any:
    return _added(self, along(self, dim, index), source if alpha == 1 else alpha * source)


def _scattered(index: Array, dim: int) -> Index:
    grid: list[Array] = list(np.indices(index.shape, sparse=True))
    grid[dim] = index
    return tuple(grid)


def _scatter(self: Array, dim: int, index: Array, src: Any, reduce: str | None = None) -> Any:
    if index.size == 0:
        return self
    target, index = np.atleast_1d(self, index)
    if isinstance(src, np.ndarray):
        src = np.atleast_1d(src)[tuple(map(slice, index.shape))]
    return _REDUCTIONS[reduce](target, _scattered(index, dim), src).reshape(self.shape)


def _scatter_add(self: Array, dim: int, index: Array, src: Array) -> Any:
    return _scatter(self, dim, index, src, "add")


def _scatter_reduce(
    self: Array, dim: int, index: Array, src: Array, reduce: str, include_self: bool = True
) -> Any:
    start = self
    if not include_self:
        # Any one of its terms is where an extreme may start.
        neutral = {"sum": 0, "mean": 0, "prod": 1}.get(reduce, src)
        start = _scatter(self, dim, index, neutral)
    result = _scatter(start, dim, index, src, reduce)
    if reduce != "mean":
        return result
    terms = _scatter(np.full(self.shape, int(include_self)), dim, index, 1, "add")
    return result / np.maximum(terms, 1)


def _gather(self: Array, dim: int, index: Array) -> Any:
    return np.atleast_1d(self)[_scattered(np.atleast_1d(index), dim)].reshape(index.shape)


def _embedding_backward(
    grad_output: Array, indices: Array, num_weights: int, padding_idx: int, scale_grad_by_freq: bool
) -> Any:
    rows = grad_output * (indices != padding_idx)[..., None]
    if scale_grad_by_freq:
        rows = rows / np.bincount(indices.ravel())[indices][..., None]
    return _added(np.zeros((num_weights, grad_output.shape[-1])), indices, rows)


def _embedding_gradient(
    grad_output: Array, weight: Array, indices: Array, padding_idx: int, scale_grad_by_freq: bool
) -> dict[str, Any]:
    options = len(weight), padding_idx, scale_grad_by_freq
    return {"weight": _embedding_backward(grad_output, indices, *options)}


def _embedding_gradient_bound(grad_output: Array, **given: Any) -> dict[str, Tolerance]:
    """Each use of a row may round its sum to the dtype."""
    sizes = _embedding_gradient(abs(grad_output), **given)["weight"]
    given["scale_grad_by_freq"] = False
    uses = _embedding_gradient(np.ones_like(grad_output), **given)["weight"]
    return {"weight": Tolerance(ulps=2, scale=sizes, stored=uses / 2)}


def _masked_scatter(self: Array, mask: Array, source: Array) -> Array:
    self, mask = np.broadcast_arrays(self, mask)
    return assigned(self, mask, source.reshape(-1)[: mask.sum()])


# `picked` is the tensor with the indexed dimensions as one, and `flat` the positions in it.
_FLATTENED = """
    dims, flat, dim = [], 0, 0
    for index in indices:
        is_mask = index is not None and index.dtype in (torch.bool, torch.uint8)
        taken = index.dim() if is_mask else 1
        if index is not None:
            size = math.prod(self.shape[dim : dim + taken])
            picks = index.reshape(-1).nonzero().squeeze(1) if is_mask else index.long()
            picks = picks + (picks < 0) * size
            # An index that is out of range stays so.
            picks = picks.masked_fill(picks < 0, self.numel()) + (picks >= size) * self.numel()
            flat, dims = flat * size + picks.to(self.device), [*dims, *range(dim, dim + taken)]
        dim += taken
    # Indices that are not neighbours put their dimensions first.
    first = dims[0] if dims[-1] - dims[0] < len(dims) else 0
    places = list(range(first, first + len(dims)))
    moved = self.movedim(dims, places)
    picked = moved.flatten(first, places[-1])
    before, after = picked.shape[:first], picked.shape[first + 1 :]
"""
_READ = "    picked.index_select(first, flat.reshape(-1)).reshape((*before, *flat.shape, *after))"
_WRITE = """    shape = (1,) * values.dim() + (*before, *flat.shape, *after)
    given = values.to(picked).expand(shape)
    given = given.reshape(*before, flat.numel(), *after)
    write = picked.index_add if accumulate else picked.index_copy
    write(first, flat.reshape(-1), given).reshape(moved.shape).movedim(places, dims)
"""
# The padding row must get no gradient.
_EMBEDDING = """
    rows = weight[indices]
    if padding_idx is not None and padding_idx >= 0:
        rows = torch.where((indices == padding_idx).unsqueeze(-1), rows.detach(), rows)
    assert not scale_grad_by_freq
    rows
"""
_GRID = """
    ranges = [torch.arange(size, device=self.device) for size in index.shape]
    places = list(torch.meshgrid(*ranges, indexing="ij"))
    places[dim] = index
"""
_SOURCE = "src[tuple(slice(size) for size in index.shape)]"
# Only positions go through index_put, whose backward pass would need indexing.
_SCATTER = f"""    assert reduce is None
    given = {_SOURCE} if torch.is_tensor(src) else self.new_full(index.shape, src)
    order = torch.arange(1, index.numel() + 1, device=self.device).view(index.shape)
    winners = torch.zeros_like(self, dtype=torch.int64).index_put(places, order)
    given = torch.cat([given.new_zeros(1), given.reshape(-1)])
    written = given.index_select(0, winners.reshape(-1))
    torch.where(winners > 0, written.view(self.shape), self)
"""


def _has_dimensions(self: Array, index: Array) -> bool:
    return self.ndim > 0 and index.ndim > 0


def _by_rows(name: str, accumulates: bool) -> OpFallback:
    def holds(self: Array, indices: list[Any], values: Array, accumulate: bool) -> bool:
        rows = (*indices[0].shape, *self.shape[1:]) if len(indices) == 1 else None
        is_list = values.shape == rows and indices[0].ndim == 1 and indices[0].dtype != bool
        return is_list and accumulate == accumulates

    source = f"""
        (rows,) = indices
        assert rows.dtype != torch.bool and {"" if accumulates else "not "}accumulate
        self.{name}(0, (rows + (rows < 0) * len(self)).to(self.device), values)
    """
    return OpFallback(name, source, holds)


def _by_index_put(source: str, accumulate: bool = False) -> list[OpFallback]:
    moved = f"self.movedim(dim, 0).index_put((index,), {source}, {accumulate}).movedim(0, dim)"
    return [OpFallback("index_put", moved, _has_dimensions)]


OPS = [
    Op(
        "index _unsafe_index",
        lambda self, indices: self[_subscript(indices)],
        fallbacks=[OpFallback("index_select", _FLATTENED + _READ)],
    ),
    Op(
        "index_put _index_put_impl _unsafe_index_put",
        _index_put,
        _accumulated(_index_put, "values"),
        inputs=_ADDED,
        fallbacks=[
            _by_rows("index_copy", accumulates=False),
            _by_rows("index_add", accumulates=True),
            OpFallback(
                "where",
                """
                (mask,) = indices
                assert mask.shape == self.shape and not (values.dim() or accumulate)
                torch.where(mask.to(self.device), values.to(self), self)
                """,
                lambda self, indices, values, accumulate: (
                    [(each.dtype, each.shape) for each in indices if each is not None]
                    == [(bool, self.shape)]
                    and not (values.ndim or accumulate)
                ),
            ),
            OpFallback("index_copy or index_add", _FLATTENED + _WRITE),
        ],
        complex=True,
    ),
    Op(
        "index_select",
        lambda self, dim, index: self.take(index.ravel(), dim) if self.ndim else self,
        fallbacks=[
            OpFallback(
                "indexing",
                "self.movedim(dim, 0)[index.reshape(-1)].movedim(0, dim)",
                lambda self: self.ndim,
            )
        ],
    ),
    Op(
        "gather",
        _gather,
        fallbacks=[OpFallback("indexing", _GRID + "    self[tuple(places)]", _has_dimensions)],
    ),
    Op(
        "embedding",
        lambda weight, indices, padding_idx=-1, scale_grad_by_freq=False: weight[indices],
        gradient=_embedding_gradient,
        gradient_bound=_embedding_gradient_bound,
        fallbacks=[
            OpFallback("indexing", _EMBEDDING, lambda scale_grad_by_freq: not scale_grad_by_freq)
        ],
    ),
    Op(
        "embedding_dense_backward",
        _embedding_backward,
        inputs=_ADDED,
        holds=lambda scale_grad_by_freq: not scale_grad_by_freq,
    ),
    Op("take", lambda self, index: self.take(index)),
    Op(
        "masked_select",
        lambda self, mask: np.extract(*np.broadcast_arrays(mask, self)),
        inputs=_ADDED,
        fallbacks=[
            OpFallback(
                "nonzero",
                """
                self, mask = torch.broadcast_tensors(self, mask)
                self.reshape(-1).index_select(0, mask.reshape(-1).nonzero().squeeze(1))
                """,
            )
        ],
    ),
    Op("nonzero", lambda self: np.argwhere(self), inputs=_ADDED),
    Op(
        "one_hot",
        lambda self, num_classes: (self[..., None] == np.arange(num_classes)).astype(int),
        inputs=whole(0, 0),
        fallbacks=[
            OpFallback(
                "comparison",
                "(self[..., None] == torch.arange(num_classes, device=self.device)).long()",
            )
        ],
    ),
    Op(
        "index_copy",
        lambda self, dim, index, source: assigned(self, along(self, dim, index), source),
        fallbacks=_by_index_put("source.movedim(dim, 0)"),
    ),
    Op(
        "index_fill",
        lambda self, dim, index, value: assigned(self, along(self, dim, index), value),
        fallbacks=_by_index_put(VALUE),
    ),
    Op(
        "index_add",
        _index_add,
        _accumulated(_index_add, "source"),
        inputs=_ADDED,
        fallbacks=_by_index_put(
            "(source if alpha == 1 else alpha * source).movedim(dim, 0)", accumulate=True
        ),
        complex=True,
    ),
    Op(
        "scatter",
        _scatter,
        aliases={"value": "src"},
        inputs=_ADDED,
        fallbacks=[
            OpFallback(
                "index_put",
                _GRID + _SCATTER,
                lambda self, index, reduce: reduce is None and _has_dimensions(self, index),
            )
        ],
        holds=lambda reduce=None: reduce is None,
    ),
    Op(
        "scatter_add",
        _scatter_add,
        _accumulated(_scatter_add, "src"),
        inputs=_ADDED,
        fallbacks=[
            OpFallback(
                "index_put", f"{_GRID}    self.index_put(places, {_SOURCE}, True)", _has_dimensions
            )
        ],
        complex=True,
    ),
    Op(
        "scatter_reduce",
        _scatter_reduce,
        _accumulated(_scatter_reduce, "src"),
        inputs=_ADDED,
        # A product of many terms may overflow, and a mean of integers is rounded.
        holds=lambda reduce: reduce not in ("prod", "mean"),
    ),
    Op("masked_scatter", _masked_scatter),
]
