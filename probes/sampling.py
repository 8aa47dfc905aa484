"""Random numbers, judged by their distribution.

The samples are sorted, and each must lie near its quantile. By the Dvoretzky-Kiefer-Wolfowitz
inequality, a right generator strays further than `_SLACK` less than once in a billion cases.
"""

import functools
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from devcheck.authoring import (
    FLOATS,
    INTEGERS,
    Array,
    Probe,
    Tensor,
    Tolerance,
    Variant,
    ending_in,
    values,
)
from devcheck.ops.tolerance import call_by_name

from ._axes import choices, medium, only, ranges, torch_only, widening
from ._values import PAST_15_BITS, PAST_16_BITS, POSITIVE_RANGE

# Takes `shares`, and any of the arguments, by name.
Quantiles = Callable[..., Any]

_SHAPE = (31, 33)
_COUNT = 31 * 33
_RANKS = (np.arange(_COUNT) + 0.5) / _COUNT
_SLACK = 0.11
# No number of all that a case draws lies further out than this share of the distribution.
_TAIL = 1e-15
# Python sorts them, so that a fault in torch's own sort is not blamed on the generator. The two
# ends are those of all the numbers, so that one left unwritten shows in a large tensor too.
_SORTED = f"""
drawn = drawn.cpu().reshape(-1).tolist()
sample = sorted(drawn[:: -(len(drawn) // {_COUNT})][:{_COUNT}])
torch.tensor([min(drawn), *sample[1:-1], max(drawn)], dtype=torch.float32)"""
# Outside every distribution here, so that an element left unwritten shows.
_UNWRITTEN = Tensor(_SHAPE, values(-77), written=True)
_ZERO: dict[str, Any] = {"reference": lambda x: x * 0, "tolerance": None, "returns": ("same",)}


def _distribution(
    name: str,
    statement: str,
    quantiles: Quantiles,
    x: Tensor = _UNWRITTEN,
    *,
    dtypes: Sequence[str] = FLOATS,
    variants: Sequence[Variant] = (),
    sized: bool = True,
    **fields: Any,
) -> Probe:
    def limits(given: Mapping[str, Any]) -> Array:
        ends = (np.clip(_RANKS + side, _TAIL, 1 - _TAIL) for side in (-_SLACK, _SLACK))
        return np.array([call_by_name(quantiles, given, shares=each) for each in ends], float)

    def tolerance(**given: Any) -> Tolerance:
        ends = limits(given)
        return Tolerance(stored=2, scale=abs(ends).max(0), absolute=np.ptp(ends, axis=0) / 2)

    sizes = [
        medium({"x": (PAST_15_BITS, 1)}, dtypes),
        # Past the limit in its first dimension and in its last, and a multiple of 8.
        Variant("size=large", {"x": (PAST_16_BITS + 7,)}),
        torch_only("size=empty", {"x": (0, 33)}, torch=statement, **_ZERO),
        # One number has no distribution to judge.
        torch_only("size=scalar", {"x": ()}, torch=f"({statement}).cpu() * 0", **_ZERO),
    ]
    return Probe(
        name,
        inputs={"x": x},
        torch=f"drawn = {statement}{_SORTED}",
        reference=lambda **given: limits(given).mean(0),
        tolerance=tolerance,
        dtypes=dtypes,
        returns=("float32",),
        variants=[*(sizes if sized else ()), *variants],
        **fields,
    )


_normal_quantile = functools.cache(statistics.NormalDist().inv_cdf)


def _normal(shares: Array) -> Any:
    return np.array(list(map(_normal_quantile, shares.tolist())))


_LIKE = Tensor(_SHAPE, layouts=("transposed", "sliced", "expanded"))
_DENSE = "memory_format=torch.contiguous_format"
# The weights 1, 0, 3 and 4, as the shares at which the next class begins.
_WEIGHTS = values(1, 0, 3, 4)
_SCALED_WEIGHTS = [float(s) * float(w) for s in POSITIVE_RANGE.values for w in _WEIGHTS.values]
_CLASS_EDGES = (1 / 8, 1 / 8, 4 / 8)


# The sum is linear in x, so x times its gradient is what dropout gave.
_DROPOUT_GRADIENT = f"""
leaf = x.detach().requires_grad_()
drawn = x * torch.autograd.grad(F.dropout(leaf, 0.75).sum(), leaf)[0]{_SORTED}"""


_CERTAIN = choices(
    {"p": 0.0, "training": True},
    "draws=none",
    {
        "torch": "F.dropout(x, p, training)",
        "reference": lambda x, p, training: x * (1 - p * training),
        "tolerance": None,
    },
    p=[1.0],
    training=[False],
)


def _like(name: str, quantiles: Quantiles) -> Probe:
    widened = {"torch": f"drawn = torch.{name}_like(x, dtype=torch.float32, {_DENSE}){_SORTED}"}
    given = choices(replace=widened, x=[widening(_LIKE)])
    return _distribution(
        name, f"torch.{name}_like(x)", quantiles, _LIKE, choices=[given], variants=[_of_shape(name)]
    )


def _of_shape(name: str, *arguments: str) -> Variant:
    """`torch.rand` and its kin are other ops than their `_like` forms."""
    call = f"torch.{name}({', '.join([*arguments, 'x.shape'])}, dtype=x.dtype, device=device)"
    return torch_only("shape=given", {}, torch=f"drawn = {call}{_SORTED}")


def _constant(statement: str, value: int, dtypes: Sequence[str] = FLOATS[1:]) -> list[Variant]:
    """With no spread, every element can be judged, and not only their distribution."""
    fields = {**_ZERO, "torch": statement, "reference": lambda x: np.full(x.shape, float(value))}
    return [
        torch_only("spread=none", {}, dtypes, **fields),
        torch_only("spread=none,size=large", {"x": (PAST_16_BITS + 7,)}, ("float32",), **fields),
    ]


def _is_a_range(low: float = -math.inf, high: float = math.inf) -> bool:
    return low < high


def _classes(shares: Array) -> Any:
    return np.searchsorted(_CLASS_EDGES, shares)


_SPELLED_OUT = {
    "torch": f"drawn = torch.randint_like(x, low, high, dtype=x.dtype, {_DENSE}){_SORTED}"
}

PROBES = [
    _distribution(
        "uniform_",
        "x.uniform_(low, high)",
        lambda shares, low, high: low + (high - low) * shares,
        arguments={"low": -1, "high": 3},
        choices=[only(choices(low=[0, 1.5], high=[0, -0.5]), _is_a_range)],
        variants=_constant("x.uniform_(0, 0)", 0),
    ),
    _distribution(
        "normal_",
        "x.normal_(mean, std)",
        lambda shares, mean, std: mean + std * _normal(shares),
        arguments={"mean": 1, "std": 2},
        choices=[choices(mean=[0, -7.5], std=[0])],
        variants=_constant("x.normal_(2, 0)", 2),
    ),
    _distribution("exponential_", "x.exponential_(2)", lambda shares: -np.log1p(-shares) / 2),
    _distribution(
        "bernoulli_",
        "x.bernoulli_(p)",
        lambda shares, p: shares > 1 - p,
        arguments={"p": 0.25},
        # Not 1, for which a generator that draws from (0, 1] may give a rare zero.
        choices=[choices(p=[0.0])],
        rare_dtypes=(*INTEGERS, "bool"),
        variants=_constant("x.bernoulli_(0.0)", 0, ("bfloat16", "int64", "uint8", "bool")),
    ),
    _like("rand", lambda shares: shares),
    _like("randn", _normal),
    _distribution(
        "randint",
        "torch.randint_like(x, low, high)",
        lambda shares, low, high: np.floor((high - low) * shares) + low,
        _LIKE,
        arguments={"low": -3, "high": 5},
        choices=[only(choices(replace=_SPELLED_OUT, low=[0, 2], high=[0, -1]), _is_a_range)],
        dtypes=("int64", "int32", "float32"),
        rare_dtypes=(*FLOATS[1:], "int16", "int8"),
        variants=[
            _of_shape("randint", "low", "high"),
            *_constant("torch.randint_like(x, 2, 3)", 2, ("int64", "int32", "int8")),
        ],
    ),
    _distribution(
        "dropout",
        "F.dropout(x, 0.75)",
        lambda shares: 12 * (shares > 0.75),
        Tensor(_SHAPE, values(3)),
        choices=[_CERTAIN],
        variants=[
            *_constant("F.dropout(x, 1.0)", 0, ("float32",)),
            ranges(
                {"x": _SHAPE},
                torch="kept = F.dropout(x, 0.75)\ntorch.where(kept == 0, 4 * x, kept)",
                reference=lambda x: 4 * x,
                tolerance=None,
            ),
            Variant(
                "form=backward",
                {},
                FLOATS,
                strided=True,
                full=True,
                replace={"torch": _DROPOUT_GRADIENT},
            ),
        ],
    ),
    _distribution(
        "dropout_",
        "F.dropout(x, 0.75, inplace=True)",
        lambda shares: 12 * (shares > 0.75),
        Tensor(_SHAPE, values(3), written=True),
    ),
    _distribution(
        "multinomial",
        "torch.multinomial(x, 1)",
        _classes,
        Tensor((_COUNT, 4), _WEIGHTS),
        sized=False,
        variants=[
            Variant(
                "replacement=true",
                {"x": (1, 4)},
                replace={"torch": f"drawn = torch.multinomial(x, {_COUNT}, True){_SORTED}"},
            ),
            Variant("size=tall", {"x": (PAST_16_BITS, 4)}),
            # Only the last of each row's 16 classes has a weight.
            torch_only(
                "draws=certain",
                {"x": Tensor((8, 16), values(*[0] * 15, 300))},
                torch="torch.multinomial(x, 1)",
                reference=lambda x: x.argmax(1)[:, None],
                returns=(),
            ),
            # Without replacement, it must draw each of the three classes that have a weight.
            torch_only(
                "draws=all",
                {"x": (8, 4)},
                torch="torch.multinomial(x, 3).cpu().sort(1).values",
                reference=lambda x: np.nonzero(x)[1].reshape(-1, 3),
                returns=(),
            ),
            # Each row has the same shares, on a scale of its own.
            torch_only(
                "values=range",
                {"x": values(*_SCALED_WEIGHTS)},
            ),
            # A vocabulary in which one token is certain.
            Variant(
                "size=large",
                {"x": Tensor((1, PAST_16_BITS), ending_in(values(0), 1))},
                replace={
                    "torch": "torch.multinomial(x, 1), torch.multinomial(x, 2, True)",
                    "reference": lambda x: (
                        x.argmax(1)[:, None],
                        x.argmax(1)[:, None].repeat(2, 1),
                    ),
                    "returns": (),
                },
            ),
        ],
    ),
    _distribution(
        "log_normal_",
        "x.log_normal_(0, 0.25)",
        lambda shares: np.exp(_normal(shares) / 4),
        full=True,
    ),
    _distribution(
        "geometric_",
        "x.geometric_(0.25)",
        # A generator that draws from (0, 1] gives a rare zero.
        lambda shares: np.ceil(np.log1p(-shares) / np.log(0.75)) * (shares > _TAIL),
        full=True,
    ),
    Probe(
        "randperm",
        inputs={},
        arguments={"count": 99},
        torch="""
            drawn = torch.randperm(count, device=device).tolist()
            set(drawn) == set(range(count)), len(drawn), drawn != list(range(count))
        """,
        reference=lambda count: (True, count, True),
        dtypes=("int64",),
        variants=[Variant("size=large", {"count": PAST_16_BITS})],
    ),
    Probe(
        "manual_seed",
        inputs={},
        torch="""
            seeded = [torch.Generator(device).manual_seed(seed) for seed in (7, 7, 8)]
            a, b, c = (torch.randn(99, generator=each, device=device).tolist() for each in seeded)
            a == b, a != c
        """,
        reference=lambda: (True, True),
        dtypes=("float32",),
    ),
]
