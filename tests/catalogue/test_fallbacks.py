"""One scan of real torch with several ops broken, each calling for another fallback."""

import pytest

from tests.support.in_process import quick_scan
from tests.support.plants import planted
from tests.support.scans import results

PLANTS = """
@plant("silu")
def _(real, x):
    return real(x if x.is_contiguous() else torch.zeros(x.shape, dtype=x.dtype))

@plant("cos")
def _(real, x):
    return real(x) * (2 if x.dtype == torch.float16 else 1)

@plant("atan")
def _(real, x):
    if x.dtype == torch.float64:
        raise NotImplementedError("this device has no atan in float64")
    return real(x)

@plant("floor")
def _(real, x):
    return real(x) + (x.numel() > 65535)

@plant("addcdiv_")
def _(real, x, *others, **named):
    return x

@plant("index_select")
def _(real, x, dim, index):
    return real(x, dim, index).flip(dim)

@plant("_scaled_dot_product_flash_attention_for_cpu")
def _(real, *args, **named):
    result, sums = real(*args, **named)
    return -result, sums
"""
PROBES = ("silu", "cos", "atan", "floor", "addcdiv", "index_select", "scaled_dot_product_attention")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    variables = planted(tmp_path_factory.mktemp("plants"), PLANTS)
    return quick_scan("cpu", probe=PROBES, env=variables)[1]


def fallbacks(report, case):
    (result,) = results(report, case=case)
    return {fallback["name"]: fallback for fallback in result["fallbacks"]}


@pytest.mark.parametrize(
    ("case", "best"),
    [
        ("silu:layout=transposed", "contiguous"),
        ("cos:dtype=float16", "float32"),
        ("atan:dtype=float64", "float32"),
        ("floor:size=large", "chunks"),
        ("addcdiv:form=inplace,layout=transposed", "out of place"),
        ("index_select", "indexing"),
        ("scaled_dot_product_attention", "math backend"),
    ],
)
def test_the_best_fallback_comes_first_and_is_verified(report, case, best):
    first = next(iter(fallbacks(report, case).values()))
    assert (first["name"], first["verified"]) == (best, True)
    assert first["seconds"] > 0


def test_a_fallback_that_meets_the_same_fault_is_not_verified(report):
    in_place = fallbacks(report, "addcdiv:form=inplace,layout=transposed")["contiguous"]
    assert not in_place["verified"]
    assert "elements differ" in in_place["detail"]


def test_a_backend_that_the_device_lacks_is_not_verified(report):
    assert not fallbacks(report, "scaled_dot_product_attention")["efficient backend"]["verified"]


def test_only_a_narrower_dtype_is_said_to_lose_precision(report):
    assert fallbacks(report, "atan:dtype=float64")["float32"]["precision"] == "float32"
    assert not fallbacks(report, "cos:dtype=float16")["float32"].get("precision")


def test_a_fault_fails_only_the_cases_that_meet_its_trigger(report):
    wrong = [result["case"] for result in results(report, probe="floor", status="wrong")]
    assert wrong == ["floor:size=large"]
