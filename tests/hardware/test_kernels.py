"""The WGSL and OpenCL kernels on a real GPU of any vendor."""

import pytest

from tests.support.cli import scan
from tests.support.scans import results

pytestmark = pytest.mark.hardware

_KINDS = ("vulkan", "metal", "dx12", "opencl")
_NVIDIA = 0x10DE


def _selecting(selectors):
    return [word for selector in selectors for word in ("--device", selector)]


@pytest.fixture(scope="module")
def gpus():
    _, report = scan(*_selecting(_KINDS), "--probe", "transfer:size=empty")
    found = [device for device in report["devices"] if not device["software"]]
    return found or pytest.skip("no GPU")


@pytest.fixture(scope="module")
def report(gpus):
    return scan(*_selecting(gpu["id"] for gpu in gpus))[1]


def test_sixty_probes_pass_on_each(gpus, report):
    for gpu in gpus:
        assert len({r["probe"] for r in results(report, device=gpu["id"], status="pass")}) >= 60


def test_whatever_fails_has_a_verified_fallback(report):
    failed = [r for r in report["results"] if r["status"] not in ("pass", "unsupported")]
    unfixed = [
        (result["device"], result["case"])
        for result in failed
        if not any(fallback["verified"] for fallback in result["fallbacks"])
    ]
    assert unfixed == []


@pytest.mark.parametrize("probe", ["fmod", "remainder"])
def test_nvidias_vulkan_remainder_is_found_and_rewritten(gpus, report, probe):
    cards = [g for g in gpus if g["kind"] == "vulkan" and g.get("vendor_id") == _NVIDIA]
    if not cards:
        pytest.skip("no NVIDIA card under Vulkan")
    [result] = results(report, device=cards[0]["id"], case=f"{probe}:dtype=int32")
    if result["status"] == "pass":
        pytest.skip("this driver or this wgpu has fixed it")
    assert result["status"] == "wrong"
    best = result["fallbacks"][0]
    assert (best["name"], best["verified"]) == ("divide, multiply and subtract", True)
