"""Linear algebra. Its solver libraries are slow to start, so nearly all of it is under --full."""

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
    positive_definite,
)

from ._axes import choices, integer_products, ranges, tall
from ._values import PAST_16_BITS, spread

_SIZE = 7
# The matrices have a condition number of about 3, so a stable algorithm's forward error is a
# small multiple of its backward error, which grows with the size.
_STABLE = Tolerance(ulps=lambda a: 32 * a.shape[-1], scale=lambda result: abs(result).max())
# These call `prod`, which CUDA compiles anew for each dtype and shape.
_COMPILED: dict[str, Any] = {"dtypes": ("float32",), "variants": ()}


def _solver(
    name: str,
    torch: str,
    reference: Any,
    *,
    right_side: bool = False,
    many: bool = False,
    **fields: Any,
) -> Probe:
    """`reference` is a function, or the call of an op."""

    def inputs(*batch: int, size: int) -> dict[str, Tensor]:
        matrix = {"a": Tensor((*batch, size, size), positive_definite())}
        return matrix | ({"b": Tensor((*batch, size, 3))} if right_side else {})

    usual: dict[str, Any] = {
        "dtypes": ("float32", "float64"),
        "variants": [
            Variant("shape=batched", inputs(3, size=_SIZE)),
            # Libraries change algorithm above 32 rows.
            Variant("shape=tiled", inputs(size=40)),
        ],
    }
    if many:
        # MPS leaves fewer than 12,288 elements to the CPU, so only this reaches its own kernels.
        usual["variants"].append(Variant("shape=many", inputs(256, size=_SIZE), ("float32",)))
    known = (
        {"op": reference}
        if isinstance(reference, str)
        else {"reference": reference, "tolerance": _STABLE}
    )
    return Probe(
        name,
        inputs(size=_SIZE),
        torch,
        full=True,
        **(usual | known | fields),
    )


def _exponential(a: Array) -> Any:
    roots, vectors = np.linalg.eigh(a)
    return vectors * np.exp(roots)[..., None, :] @ vectors.swapaxes(-1, -2)


def _solved(a: Array, b: Array) -> Any:
    return np.linalg.solve(a, b)


def _inverse(a: Array) -> Any:
    return np.linalg.inv(a)


# Factors are unique only up to sign and order, so they are judged by their product.
SOLVERS = [
    _solver("linalg.inv", "torch.linalg.inv(a)", _inverse, backward=("a",)),
    _solver("linalg.pinv", "torch.linalg.pinv(a)", _inverse, many=True),
    _solver(
        "linalg.solve", "torch.linalg.solve(a, b)", _solved, right_side=True, backward=("a", "b")
    ),
    _solver(
        "linalg.lstsq", "torch.linalg.lstsq(a, b).solution", _solved, right_side=True, many=True
    ),
    _solver(
        "linalg.solve_triangular",
        "torch.linalg.solve_triangular(a, b, upper=False)",
        lambda a, b: _solved(np.tril(a), b),
        right_side=True,
    ),
    _solver(
        "cholesky_solve",
        "torch.cholesky_solve(b, torch.linalg.cholesky(a))",
        _solved,
        right_side=True,
    ),
    _solver("linalg.cholesky", "torch.linalg.cholesky(a)", lambda a: np.linalg.cholesky(a)),
    _solver("linalg.det", "torch.linalg.det(a)", lambda a: np.linalg.det(a), **_COMPILED),
    _solver(
        "linalg.slogdet",
        "tuple(torch.linalg.slogdet(a))",
        lambda a: tuple(np.linalg.slogdet(a)),
        **_COMPILED,
    ),
    _solver(
        "linalg.lu", "p, low, up = torch.linalg.lu(a)\np @ low.tril() @ up.triu()", lambda a: a
    ),
    _solver(
        "linalg.qr",
        "q, r = torch.linalg.qr(a)\nq @ r.triu(), q.mT @ q",
        lambda a: (a, a @ _inverse(a)),
    ),
    _solver(
        "linalg.svd",
        "u, s, vh = torch.linalg.svd(a)\ns, u * s.unsqueeze(-2) @ vh",
        "_linalg_svd(a)[1, 0]",
        many=True,
    ),
    _solver(
        "linalg.eigh",
        "roots, vectors = torch.linalg.eigh(a)\nroots, vectors * roots.unsqueeze(-2) @ vectors.mT",
        "_linalg_eigh(a)",
        many=True,
    ),
    _solver("linalg.matrix_exp", "torch.linalg.matrix_exp(a)", _exponential),
    _solver("linalg.matrix_power", "torch.linalg.matrix_power(a, 3)", lambda a: a @ a @ a),
]

OTHERS = [
    Probe(
        "linalg.cross",
        inputs={"x": Tensor((7, 3)), "y": Tensor((7, 3))},
        torch="torch.linalg.cross(x, y)",
        out="torch.linalg.cross(x, y, out=out)",
        dtypes=(*FLOATS, "int64"),
        rare_dtypes=(*INTEGERS, "complex64"),
        reference=lambda x, y, dim=-1: np.cross(x, y, axis=dim),
        choices=[
            choices(
                {"x": (3, 3, 3), "y": (3, 3, 3)},
                replace={"tolerance": Tolerance(stored=2, scale=16)},
                dim=[0, 1],
            )
        ],
        tolerance=Tolerance(stored=2, scale=lambda x, y: (abs(x).max(1) * abs(y).max(1))[:, None]),
        backward=("x", "y"),
        batched=("x", "y"),
        variants=[
            Variant("size=empty", {"x": (0, 3), "y": (0, 3)}),
            Variant(
                "size=large", {"x": (PAST_16_BITS // 3 + 1, 3), "y": (PAST_16_BITS // 3 + 1, 3)}
            ),
            tall({"x": (PAST_16_BITS, 3), "y": (1, 3)}),
            Variant("values=wide", {"x": spread(0.7)}),
            *integer_products("xy"),
            ranges({"x": (64, 3), "y": (64, 3)}),
        ],
    ),
    Probe(
        "trace",
        inputs={"x": Tensor((7, 9))},
        torch="torch.trace(x)",
        op="trace(x)",
        backward=("x",),
        full=True,
    ),
    Probe(
        "kron",
        inputs={"x": Tensor((3, 2)), "y": Tensor((4, 5))},
        torch="torch.kron(x.contiguous(), y.contiguous())",
        reference=lambda x, y: np.kron(x, y),
        tolerance=Tolerance(),
        backward=("x", "y"),
        full=True,
    ),
]
